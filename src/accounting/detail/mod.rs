//! What is kept of a record, and what all totals are summed from.
//!
//! Its JSON is the history's stored format: a field may be added, but none may be renamed or change its meaning.

mod encoding;

use serde::{Deserialize, Serialize};

use self::encoding::Encoding;
use super::{
    Amount, AmountRange, Bill, CacheMiss, CallCounts, Charge, ExchangeRecord, MissedDeadline, ModelPrices,
    Obstacles, PromptReuse, RuleFinding, SavingFactors, SeparateBilling, ToolActivity, Wait,
};
use crate::{
    accounting::Arm,
    rules::Action,
    wire::{ByClass, Name, Terms, Tokens},
};

/// The `outcome` of the records that are not exchanges.
pub const MISSED_DEADLINE: &str = "missed_deadline";
pub const DROPPED: &str = "dropped";

/// Defines a struct whose JSON leaves out each field that is empty or zero.
macro_rules! sparse {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[$field_doc])* #[serde(skip_serializing_if = "is_default")] pub $field: $type,)*
        }
    };
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

sparse! {
    RecordDetail {
        app: Name,
        team: Name,
        key: Name,
        route: Name,
        outcome: Name,
        status: u16,
        ms: u64,
        /// The model that answered, or else the requested one.
        model: Name,
        stop_reason: Name,
        trace_id: Name,
        error_type: Name,
        error: String,
        unforeseen: bool,
        uninspected: Vec<Name>,
        unmetered: Name,
        unsampled: bool,
        partial: bool,
        findings: Vec<FindingDetail>,
        charges: Vec<ChargeDetail>,
        /// The label of the prices that its dollars are at.
        prices: Name,
        /// The model has no price, so no estimate has dollars.
        unpriced: bool,
        /// With the tools' `factors`: the tokens of the largest prompt, billed or direct, that the estimate compared.
        largest_prompt: u64,
        /// The estimated output that a cut stream did not report.
        #[serde(with = "encoding")]
        unreported: AmountRange,
        tools: Vec<ToolDetail>,
        code_runs: u64,
        code_errors: Vec<Name>,
        failed_scripts: u64,
        container_seconds: f64,
        container_usd: f64,
        /// That of the pause to which this request brought results, or whose deadline was missed.
        #[serde(with = "encoding")]
        wait: Option<Wait>,
        /// Why a deadline was missed.
        cause: Name,
        dropped: u64,
        trial: Name,
        arm: Option<Arm>,
        /// The trial changed its tools.
        changed: bool,
        /// It offered tools, and `tools` is empty.
        unused_tools: bool,
        parallel_disabled: bool,
        /// The tool that `tool_choice` names, or `*` for `any`.
        forced_tool: Name,
        text_after_results: bool,
        code_tool_conflict: bool,
        follows_up: bool,
        cache_miss: Option<Box<CacheMiss>>,
        /// The API's own.
        cache_miss_reason: Name,
        #[serde(with = "encoding")]
        reuse: Option<Box<PromptReuse>>,
        #[serde(with = "encoding")]
        offered: OfferedTools,
    }
}

sparse! {
    FindingDetail {
        rule: Name,
        action: Option<Action>,
        would: Option<Action>,
        api_disagrees: bool,
        pointer: Name,
        count: u64,
    }
}

sparse! {
    ChargeDetail {
        /// Empty for the record's own.
        model: Name,
        #[serde(with = "encoding")]
        tokens: Tokens,
        web_searches: u64,
        usd: Option<f64>,
        #[serde(with = "encoding")]
        terms: Terms,
        /// Its label, where `history reprice` has made that differ from the record's.
        prices: Option<Name>,
        /// These two only in a sum of a batch's results.
        responses: u64,
        largest_prompt: Option<u64>,
    }
}

sparse! {
    ToolDetail {
        name: Name,
        #[serde(with = "encoding")]
        programmatic: CallCounts,
        #[serde(with = "encoding")]
        direct: CallCounts,
        timeouts: u64,
        overdue: u64,
        #[serde(with = "encoding")]
        obstacles: Obstacles,
        #[serde(with = "encoding")]
        estimate: SavingParts<Amount>,
        /// For a model that had no prices when it was recorded: the estimate's dollars for each class of token, at a rate of 1.
        #[serde(with = "encoding")]
        factors: Option<Box<ByClass<SavingParts<f64>>>>,
        #[serde(with = "encoding")]
        direct_input: Amount,
        /// With the record's `offered`.
        definition_bytes: u64,
    }
}

/// The client's own tools that a request did not defer, if there were many.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct OfferedTools {
    pub count: u64,
    pub bytes: u64,
    /// With its other tools and its system prompt.
    pub head_bytes: u64,
}

/// The central net saving is `avoided` less `overhead`.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SavingParts<T> {
    pub avoided: T,
    pub overhead: T,
    pub net_low: T,
    pub net_high: T,
}

impl<T> SavingParts<T> {
    fn map(self, convert: impl Fn(T) -> T) -> Self {
        let [avoided, overhead, net_low, net_high] =
            [self.avoided, self.overhead, self.net_low, self.net_high].map(convert);
        Self { avoided, overhead, net_low, net_high }
    }
}

impl RecordDetail {
    pub fn of_exchange(record: &ExchangeRecord) -> Self {
        let response = &record.response;
        let model = response.model.as_ref().or(record.requested_model.as_ref()).cloned().unwrap_or_default();
        let charges = response.bill.iter().flat_map(|bill| &bill.charges);
        let container = response.container.as_ref().filter(|container| !container.free);
        let finding = |finding: &RuleFinding| FindingDetail {
            rule: Name::const_new(finding.rule),
            action: Some(finding.action),
            would: finding.would,
            api_disagrees: finding.api_disagrees,
            pointer: finding.pointer.clone(),
            count: finding.count as u64,
        };
        Self {
            app: record.app.clone(),
            team: record.team.clone().unwrap_or_default(),
            key: record.key.clone().unwrap_or_default(),
            route: Name::const_new(record.route.as_str()),
            outcome: Name::const_new(record.outcome.as_str()),
            status: record.status.unwrap_or(0),
            ms: record.duration.as_millis() as u64,
            stop_reason: response.stop_reason.clone().unwrap_or_default(),
            trace_id: record.trace.as_ref().map(|trace| trace.trace_id().into()).unwrap_or_default(),
            error_type: record.error_type.clone().unwrap_or_default(),
            error: record.error.clone().unwrap_or_default(),
            unforeseen: response.unforeseen_refusal,
            uninspected: record.uninspected.iter().map(|reason| Name::const_new(reason.as_str())).collect(),
            unmetered: Name::const_new(record.unmetered.map_or("", |reason| reason.as_str())),
            unsampled: response.unsampled,
            partial: response.partial,
            findings: record.findings.iter().map(finding).collect(),
            charges: charges.map(|charge| ChargeDetail::new(charge, &model)).collect(),
            prices: response.prices.clone(),
            unpriced: !response.is_priced && response.tokens.is_some(),
            largest_prompt: (response.tools.iter())
                .filter_map(|tool| Some(tool.factors.as_ref()?.input.largest_prompt.ceil() as u64))
                .max()
                .unwrap_or(0),
            unreported: response.unreported_output.unwrap_or_default(),
            tools: response
                .tools
                .iter()
                .map(|tool| ToolDetail::new(tool, response.saving.is_some()))
                .collect(),
            code_runs: response.code_runs,
            code_errors: response.code_errors.clone(),
            failed_scripts: response.failed_scripts,
            container_seconds: container.map_or(0.0, |container| container.seconds),
            container_usd: container.map_or(0.0, |container| container.usd),
            wait: response.wait,
            trial: record.place().map(|place| place.trial.name.clone()).unwrap_or_default(),
            arm: record.place().map(|place| place.arm),
            changed: record.place().is_some_and(|place| place.is_changed()),
            unused_tools: response.tools.is_empty()
                && response.bill.as_ref().is_some_and(Bill::offered_tools),
            parallel_disabled: record.habits.parallel_disabled,
            forced_tool: record.habits.forced_tool.clone(),
            text_after_results: record.habits.text_after_results,
            code_tool_conflict: record.habits.code_tool_conflict,
            follows_up: record.habits.follows_up,
            cache_miss: response.cache.miss.clone(),
            cache_miss_reason: response.cache.cache_miss_reason.clone().unwrap_or_default(),
            reuse: response.cache.reuse.clone(),
            offered: (response.cache.head_with_many_tools.as_ref())
                .map(|head| OfferedTools {
                    count: head.own_tools.0,
                    bytes: head.own_tools.1,
                    head_bytes: head.bytes,
                })
                .unwrap_or_default(),
            model,
            ..Self::default()
        }
    }

    pub fn of_missed_deadline(record: &MissedDeadline) -> Self {
        Self {
            app: record.app.clone(),
            team: record.team.clone().unwrap_or_default(),
            outcome: Name::const_new(MISSED_DEADLINE),
            tools: vec![ToolDetail {
                name: record.tool.clone(),
                overdue: record.calls,
                ..ToolDetail::default()
            }],
            wait: Some(Wait::new(record.allowed, record.allowed)),
            cause: Name::const_new(record.cause.as_str()),
            ..Self::default()
        }
    }

    pub fn of_dropped(count: u64) -> Self {
        Self { outcome: Name::const_new(DROPPED), dropped: count, ..Self::default() }
    }

    /// Cuts the digits that are noise, and would be a third of its JSON. What is stored must be summed only after
    /// this, so that totals agree with single records.
    pub fn round(&mut self) {
        let AmountRange { low, central, high } = &mut self.unreported;
        [low, central, high].into_iter().for_each(|amount| *amount = round_amount(*amount));
        self.container_seconds = round(self.container_seconds, 3);
        self.container_usd = round(self.container_usd, 10);
        self.wait = Encoding::decode(self.wait.encode());
        if let Some(miss) = &mut self.cache_miss {
            miss.estimated_usd = miss.estimated_usd.map(|usd| round(usd, 9));
        }
        for charge in &mut self.charges {
            charge.usd = charge.usd.map(|usd| round(usd, 12));
        }
        for tool in &mut self.tools {
            tool.estimate = tool.estimate.map(round_amount);
            tool.direct_input = round_amount(tool.direct_input);
            if let Some(factors) = &mut tool.factors {
                **factors = factors.map(|parts| parts.map(|factor| round(factor, 3)));
            }
        }
    }

    pub fn is_estimated(&self) -> bool {
        self.tools.iter().any(ToolDetail::has_estimate)
    }

    pub fn is_exchange(&self) -> bool {
        self.outcome != MISSED_DEADLINE && self.outcome != DROPPED
    }

    /// Whether its request has the model's earlier turns.
    pub fn continues_conversation(&self) -> bool {
        self.follows_up || self.tools.iter().any(|tool| tool.programmatic.results + tool.direct.results > 0)
    }

    pub fn model_of<'a>(&'a self, charge: &'a ChargeDetail) -> &'a Name {
        if charge.model.is_empty() { &self.model } else { &charge.model }
    }

    /// That of the response's own model.
    pub fn own_charge(&self) -> Option<&ChargeDetail> {
        self.charges.iter().find(|charge| charge.model.is_empty())
    }
}

impl ChargeDetail {
    fn new(charge: &Charge, own_model: &str) -> Self {
        let Charge { tokens, web_searches, usd, terms, .. } = *charge;
        let model = if charge.model == own_model { Name::default() } else { charge.model.clone() };
        Self { model, tokens, web_searches, usd, terms, ..Self::default() }
    }

    /// The input that decides its tier.
    pub fn prompt(&self) -> u64 {
        self.largest_prompt.unwrap_or(self.tokens.all_input())
    }

    pub(super) fn usd_for(&self, billing: Option<SeparateBilling>) -> f64 {
        self.usd.filter(|_| SeparateBilling::of(self.terms) == billing).unwrap_or(0.0)
    }

    pub fn cost(&self, prices: &ModelPrices) -> f64 {
        prices.cost(self.terms, self.prompt(), &self.tokens, self.web_searches)
    }
}

impl ToolDetail {
    /// The tools' shares add up to the exchange's estimate, so they count only if it has one.
    fn new(tool: &ToolActivity, is_estimated: bool) -> Self {
        let saving = if is_estimated { tool.saving } else { Default::default() };
        let AmountRange { low: net_low, high: net_high, .. } = saving.net();
        let factors = |&SavingFactors { avoided, overhead, net_low, net_high, .. }: &_| SavingParts {
            avoided,
            overhead,
            net_low,
            net_high,
        };
        Self {
            name: tool.tool.clone(),
            programmatic: tool.programmatic,
            direct: tool.direct,
            timeouts: tool.timeouts,
            overdue: 0,
            obstacles: tool.obstacles,
            estimate: SavingParts { avoided: saving.avoided, overhead: saving.overhead, net_low, net_high },
            factors: tool
                .factors
                .as_ref()
                .filter(|_| is_estimated)
                .map(|by_class| Box::new(by_class.map(factors))),
            direct_input: tool.direct_input,
            definition_bytes: tool.definition_bytes,
        }
    }

    pub fn has_estimate(&self) -> bool {
        self.estimate != SavingParts::default()
    }
}

pub(super) fn round(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (number * scale).round() / scale
}

fn round_amount(amount: Amount) -> Amount {
    Amount { tokens: round(amount.tokens, 2), usd: round(amount.usd, 9) }
}
