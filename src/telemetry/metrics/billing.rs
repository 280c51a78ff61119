//! What each model billed in each app, and apart from that, what PTC is estimated to have saved.

use std::{
    cell::LazyCell,
    sync::{Arc, OnceLock},
};

use prometheus::{Counter, CounterVec, IntCounter, IntCounterVec};

use super::{
    amounts::{AmountMetrics, AmountSeries, SAVING_PARTS, SavingMetrics, SavingSeries, saving_parts},
    labels::{ByApp, CappedLabel},
    register::Register,
};
use crate::{
    accounting::{AmountRange, BatchBill, Calling, Charge, ContainerUse, ExchangeRecord},
    wire::{ByClass, CLASS_NAMES, Name, UNKNOWN},
};

pub(super) struct Billing {
    by_app: ByApp<ModelSeries>,
    responses: IntCounterVec,
    tokens: IntCounterVec,
    usd: CounterVec,
    separate_usd: CounterVec,
    unpriced_responses: IntCounter,
    unpriced_tokens: IntCounterVec,
    unsampled: IntCounterVec,
    turns: IntCounterVec,
    saving: SavingMetrics,
    unreported_output: AmountMetrics<3>,
    container_seconds: CounterVec,
    container_usd: CounterVec,
}

/// Each group appears when it is first needed, so that an app has only the series that it uses.
struct ModelSeries {
    model: Name,
    app: Name,
    billed: [OnceLock<Billed>; Calling::ALL.len()],
    unpriced: OnceLock<IntCounter>,
    estimated: OnceLock<EstimateCounters>,
    unreported_output: AmountSeries<3>,
    containers: OnceLock<ContainerCounters>,
}

struct Billed {
    responses: IntCounter,
    tokens: ByClass<IntCounter>,
    /// Absent, and not zero, for a model without prices.
    usd: OnceLock<Counter>,
}

struct EstimateCounters {
    unsampled: IntCounter,
    turns: IntCounter,
    saving: SavingSeries,
}

struct ContainerCounters {
    billed_seconds: Counter,
    free_seconds: Counter,
    usd: Counter,
}

impl Billing {
    pub fn new(register: Register, apps: Arc<CappedLabel>, label_values: usize) -> Self {
        let (by_app, by_cohort) = (&["model", "app"], &["model", "app", "calling"]);
        Self {
            by_app: ByApp::new("model", apps, label_values),
            responses: register.counts(
                "ptc_billed_responses_total",
                "Responses that billed tokens.",
                by_cohort,
            ),
            tokens: register.counts(
                "ptc_billed_tokens_total",
                "Tokens that the API reported as used.",
                &["model", "app", "calling", "class"],
            ),
            usd: register.sums(
                "ptc_billed_usd_total",
                "Those tokens and web searches at the settings' prices.",
                by_cohort,
            ),
            separate_usd: register.sums(
                "ptc_separately_billed_usd_total",
                "Usage that is billed to a customer or under Priority Tier, with no discount.",
                &["model", "app", "billing"],
            ),
            unpriced_responses: register.count(
                "ptc_unpriced_responses_total",
                "Responses, and iterations within them, of a model without prices.",
            ),
            unpriced_tokens: register.counts(
                "ptc_unpriced_tokens_total",
                "Billed tokens that no dollar figure includes.",
                by_app,
            ),
            unsampled: register.counts(
                "ptc_unsampled_responses_total",
                "Resumptions of code that billed no token.",
                by_app,
            ),
            turns: register.counts(
                "ptc_estimated_responses_total",
                "Billed responses that the estimate covers.",
                by_app,
            ),
            saving: AmountMetrics::new(register, "ptc_estimated", SAVING_PARTS, by_app),
            unreported_output: AmountMetrics::new(
                register,
                "ptc_estimated_unreported_output",
                [
                    ("", "Output that a stream carried, but broke off before reporting"),
                    ("_low", "The low end of the output that streams did not report"),
                    ("_high", "The high end of the output that streams did not report"),
                ],
                by_app,
            ),
            container_seconds: register.sums(
                "ptc_estimated_container_seconds_total",
                "Container time, before the organization's free hours.",
                &["model", "app", "billing"],
            ),
            container_usd: register.sums(
                "ptc_estimated_container_usd_total",
                "Billed container time, before the organization's free hours.",
                by_app,
            ),
        }
    }

    fn series(&self, model: &Name, app: &Name) -> Arc<ModelSeries> {
        self.by_app.get(model, app, |model, app| ModelSeries {
            model,
            app,
            billed: Default::default(),
            unpriced: OnceLock::new(),
            estimated: OnceLock::new(),
            unreported_output: AmountSeries::default(),
            containers: OnceLock::new(),
        })
    }

    pub fn count(&self, record: &ExchangeRecord) {
        let response = &record.response;
        let series = LazyCell::new(|| {
            let model = response.model.as_ref().or(record.requested_model.as_ref());
            self.series(model.unwrap_or(&Name::const_new(UNKNOWN)), &record.app)
        });
        if let Some(bill) = &response.bill {
            for (position, charge) in bill.charges.iter().enumerate() {
                let series = self.series(&charge.model, &record.app);
                self.count_charge(&series, bill.calling, charge, (position == 0).into());
            }
        }
        if response.unsampled || response.saving.is_some() {
            let (estimated, parts) =
                (self.estimated(&series), saving_parts(response.saving.unwrap_or_default()));
            estimated.unsampled.inc_by(response.unsampled.into());
            estimated.turns.inc_by(response.saving.is_some().into());
            self.saving.add(&estimated.saving, &[&series.model, &series.app], parts, response.is_priced);
        }
        if let Some(AmountRange { low, central, high }) = response.unreported_output {
            let labels = [&*series.model, &*series.app];
            self.unreported_output.add(
                &series.unreported_output,
                &labels,
                [central, low, high],
                response.is_priced,
            );
        }
        if let Some(container) = response.container.as_ref().filter(|container| container.seconds > 0.0) {
            self.count_container(&series, container);
        }
    }

    pub fn count_batch(&self, bill: &BatchBill) {
        for (charge, sum) in bill.charges.iter().zip(&bill.detail.charges) {
            self.count_charge(
                &self.series(&charge.model, &bill.app),
                Calling::Unknown,
                charge,
                sum.responses,
            );
        }
    }

    fn count_charge(&self, series: &ModelSeries, calling: Calling, charge: &Charge, responses: u64) {
        let labels @ [model, app, cohort] = [&*series.model, &*series.app, calling.as_str()];
        let billed = series.billed[calling as usize].get_or_init(|| Billed {
            responses: self.responses.with_label_values(&labels),
            tokens: CLASS_NAMES.map(|&class| self.tokens.with_label_values(&[model, app, cohort, class])),
            usd: OnceLock::new(),
        });
        billed.responses.inc_by(responses);
        billed.tokens.zip_with(&charge.tokens, |counter, &count| counter.inc_by(count));
        match charge.usd {
            Some(usd) if let Some(billing) = charge.billed_separately => {
                self.separate_usd.with_label_values(&[model, app, billing.as_str()]).inc_by(usd)
            }
            Some(usd) => billed.usd.get_or_init(|| self.usd.with_label_values(&labels)).inc_by(usd),
            None => {
                self.unpriced_responses.inc_by(responses.max(1));
                let unpriced =
                    series.unpriced.get_or_init(|| self.unpriced_tokens.with_label_values(&[model, app]));
                unpriced.inc_by(charge.tokens.total());
            }
        }
    }

    fn estimated<'a>(&self, series: &'a ModelSeries) -> &'a EstimateCounters {
        let labels = &[&*series.model, &*series.app];
        series.estimated.get_or_init(|| EstimateCounters {
            unsampled: self.unsampled.with_label_values(labels),
            turns: self.turns.with_label_values(labels),
            saving: AmountSeries::default(),
        })
    }

    fn count_container(&self, series: &ModelSeries, container: &ContainerUse) {
        let [model, app] = [&*series.model, &*series.app];
        let counters = series.containers.get_or_init(|| ContainerCounters {
            billed_seconds: self.container_seconds.with_label_values(&[model, app, "billed"]),
            free_seconds: self.container_seconds.with_label_values(&[model, app, "free"]),
            usd: self.container_usd.with_label_values(&[model, app]),
        });
        if container.free { &counters.free_seconds } else { &counters.billed_seconds }
            .inc_by(container.seconds);
        counters.usd.inc_by(container.usd);
    }
}
