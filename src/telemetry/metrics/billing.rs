//! What each model billed in each app, and apart from that, what PTC is estimated to have saved.

use std::sync::{Arc, OnceLock};

use prometheus::{Counter, CounterVec, IntCounter, IntCounterVec};

use super::{
    labels::{ByApp, Label},
    register::{Amounts, Register},
};
use crate::{
    accounting::{Amount, Estimate},
    wire::{ByClass, CLASS_NAMES, Name, Tokens},
};

/// How a request's tools may be called, for comparing cohorts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Calling {
    Programmatic,
    Direct,
    None,
    /// The request was not read, or continues a thread whose tools are not known.
    Unknown,
}

impl Calling {
    fn as_str(self) -> &'static str {
        ["programmatic", "direct", "none", "unknown"][self as usize]
    }
}

pub struct Billing {
    by_app: ByApp<ModelSeries>,
    responses: IntCounterVec,
    tokens: IntCounterVec,
    usd: CounterVec,
    unpriced_responses: IntCounter,
    unpriced_tokens: IntCounterVec,
    unsampled: IntCounterVec,
    turns: IntCounterVec,
    avoided: Amounts<CounterVec>,
    overhead: Amounts<CounterVec>,
    container_seconds: CounterVec,
    container_usd: CounterVec,
}

/// Each group appears when it is first needed, so that an app has only the series that it uses.
struct ModelSeries {
    model: Name,
    app: Name,
    billed: [OnceLock<Billed>; 4],
    unpriced: OnceLock<IntCounter>,
    estimated: OnceLock<Estimated>,
    containers: OnceLock<Containers>,
}

struct Billed {
    responses: IntCounter,
    tokens: ByClass<IntCounter>,
    /// Absent, and not zero, for a model without prices.
    usd: OnceLock<Counter>,
}

struct Estimated {
    unsampled: IntCounter,
    turns: IntCounter,
    avoided: Amounts<Counter>,
    overhead: Amounts<Counter>,
}

struct Containers {
    billed_seconds: Counter,
    free_seconds: Counter,
    usd: Counter,
}

/// The totals of one model in one app.
#[derive(Debug, Default)]
pub struct ModelFigures {
    pub model: Name,
    pub app: Name,
    pub responses: u64,
    pub tokens: Tokens,
    pub usd: f64,
    pub unpriced_tokens: u64,
    pub unsampled: u64,
    pub turns: u64,
    pub avoided: Amount,
    pub overhead: Amount,
    pub container_seconds: f64,
    pub container_usd: f64,
}

impl Billing {
    pub(super) fn new(register: Register, apps: Arc<Label>, label_values: usize) -> Self {
        let (by_app, by_cohort) = (&["model", "app"], &["model", "app", "calling"]);
        Self {
            by_app: ByApp::new(apps, label_values),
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
                "Those tokens and web searches at list price.",
                by_cohort,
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
            avoided: register.amounts(
                "ptc_estimated_avoided",
                "What direct calling would have added",
                by_app,
            ),
            overhead: register.amounts(
                "ptc_estimated_overhead",
                "What PTC's prompt, scripts and their output added",
                by_app,
            ),
            container_seconds: register.sums(
                "ptc_estimated_container_seconds_total",
                "Container time, before the organization's free hours.",
                &["model", "app", "billing"],
            ),
            container_usd: register.sums(
                "ptc_estimated_container_usd_total",
                "Billed container time at list price, before the organization's free hours.",
                by_app,
            ),
        }
    }

    fn series(&self, model: &str, app: &str) -> Arc<ModelSeries> {
        self.by_app.get(model, app, |model, app| ModelSeries {
            model,
            app,
            billed: Default::default(),
            unpriced: OnceLock::new(),
            estimated: OnceLock::new(),
            containers: OnceLock::new(),
        })
    }

    /// `responses` is 0 for an iteration within one. `usd` is `None` for a model without prices.
    pub fn bill(
        &self,
        model: &str,
        app: &str,
        calling: Calling,
        responses: u64,
        tokens: &Tokens,
        usd: Option<f64>,
    ) {
        let series = self.series(model, app);
        let [model, app, calling_label] = [&*series.model, &*series.app, calling.as_str()];
        let billed = series.billed[calling as usize].get_or_init(|| Billed {
            responses: self.responses.with_label_values(&[model, app, calling_label]),
            tokens: CLASS_NAMES
                .map(|&class| self.tokens.with_label_values(&[model, app, calling_label, class])),
            usd: OnceLock::new(),
        });
        billed.responses.inc_by(responses);
        billed.tokens.zip_with(tokens, |counter, &count| counter.inc_by(count));
        match usd {
            Some(usd) => billed
                .usd
                .get_or_init(|| self.usd.with_label_values(&[model, app, calling_label]))
                .inc_by(usd),
            None => {
                self.unpriced_responses.inc();
                let unpriced =
                    series.unpriced.get_or_init(|| self.unpriced_tokens.with_label_values(&[model, app]));
                unpriced.inc_by(tokens.total());
            }
        }
    }

    fn with_estimated(&self, model: &str, app: &str, count: impl FnOnce(&Estimated)) {
        let series = self.series(model, app);
        let labels = &[&*series.model, &*series.app];
        count(series.estimated.get_or_init(|| Estimated {
            unsampled: self.unsampled.with_label_values(labels),
            turns: self.turns.with_label_values(labels),
            avoided: self.avoided.with(labels),
            overhead: self.overhead.with(labels),
        }));
    }

    pub fn unsampled(&self, model: &str, app: &str) {
        self.with_estimated(model, app, |series| series.unsampled.inc());
    }

    pub fn estimate(&self, model: &str, app: &str, estimate: &Estimate) {
        self.with_estimated(model, app, |series| {
            series.turns.inc();
            series.avoided.add(estimate.avoided);
            series.overhead.add(estimate.overhead);
        });
    }

    /// `usd` is `None` where the time is free.
    pub fn container_time(&self, model: &str, app: &str, seconds: f64, usd: Option<f64>) {
        let series = self.series(model, app);
        let [model, app] = [&*series.model, &*series.app];
        let containers = series.containers.get_or_init(|| Containers {
            billed_seconds: self.container_seconds.with_label_values(&[model, app, "billed"]),
            free_seconds: self.container_seconds.with_label_values(&[model, app, "free"]),
            usd: self.container_usd.with_label_values(&[model, app]),
        });
        let counter = if usd.is_some() { &containers.billed_seconds } else { &containers.free_seconds };
        counter.inc_by(seconds);
        containers.usd.inc_by(usd.unwrap_or(0.0));
    }

    pub fn figures(&self) -> Vec<ModelFigures> {
        self.by_app.all().iter().map(|series| series.figures()).collect()
    }
}

impl ModelSeries {
    fn figures(&self) -> ModelFigures {
        let mut figures = ModelFigures {
            model: self.model.clone(),
            app: self.app.clone(),
            unpriced_tokens: self.unpriced.get().map_or(0, IntCounter::get),
            ..ModelFigures::default()
        };
        for billed in self.billed.iter().filter_map(OnceLock::get) {
            figures.responses += billed.responses.get();
            figures.usd += billed.usd.get().map_or(0.0, Counter::get);
            figures.tokens = figures.tokens + billed.tokens.map(IntCounter::get);
        }
        if let Some(estimated) = self.estimated.get() {
            (figures.unsampled, figures.turns) = (estimated.unsampled.get(), estimated.turns.get());
            (figures.avoided, figures.overhead) = (estimated.avoided.get(), estimated.overhead.get());
        }
        if let Some(containers) = self.containers.get() {
            figures.container_seconds = containers.billed_seconds.get();
            figures.container_usd = containers.usd.get();
        }
        figures
    }
}
