//! Sums of records, for the status page, the report and the advice.

use std::collections::{BTreeMap, BTreeSet};

use derive_more::Add;
use serde::{Deserialize, Serialize};

use super::{
    Amount, AmountRange, ExchangeRecord, MissedDeadline, Outcome, PAIRS_PER_NAME, ResponseFigures, RouteKind,
    Saving, ToolActivity, Wait, tools::Obstacles,
};
use crate::{
    rules::Action,
    wire::{Name, OTHER, Tokens},
};

/// Each map of names is bounded: names past its limit are summed as `other`.
#[derive(Debug, Clone, Default)]
pub struct Totals {
    /// In the order of `Outcome::ALL`.
    pub requests: [u64; Outcome::ALL.len()],
    /// Those to the Messages route.
    pub messages_requests: u64,
    /// By app: the requests that a rule refused, or that were past a limit.
    pub refusals: BTreeMap<Name, u64>,
    pub all: AppTotals,
    pub apps: BTreeMap<Name, AppTotals>,
    /// Under an empty name, the apps without a team. Only the settings name teams.
    pub teams: BTreeMap<Name, AppTotals>,
    /// By app, then by tool.
    pub tools: BTreeMap<(Name, Name), ToolTotals>,
    /// By rule, then by app.
    pub findings: BTreeMap<&'static str, BTreeMap<Name, ActionCounts>>,
    pub unpriced_models: BTreeSet<Name>,
    /// By app, then by tool.
    pub overdue_calls: BTreeMap<(Name, Name), u64>,
    limits: Limits,
}

#[derive(Debug, Clone, Default)]
struct Limits {
    max_names: usize,
    /// Does not count towards `max_names`.
    default_app: Name,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct AppTotals {
    pub billed_responses: u64,
    pub unsampled_responses: u64,
    pub tokens: Tokens,
    pub usd: f64,
    pub unpriced_tokens: u64,
    pub programmatic_result_bytes: u64,
    pub unmetered_requests: u64,
    pub saving: SavingTotals,
    pub unreported_output: AmountRange,
    /// The part of its central figure that is in no dollar figure.
    pub unreported_unpriced_tokens: f64,
    /// Without the time that is free.
    pub container_seconds: f64,
    pub container_usd: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ToolTotals {
    pub programmatic_calls: u64,
    pub programmatic_results: u64,
    pub programmatic_bytes: u64,
    pub results_near_deadline: u64,
    pub saving: SavingTotals,
    pub direct_results: u64,
    pub direct_bytes: u64,
    /// The input that its direct results made up, and the number of responses that read them.
    pub direct_input: Amount,
    pub direct_input_turns: u64,
    pub obstacles: Obstacles,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct SavingTotals {
    pub sum: Saving,
    pub responses: u64,
    /// Those of them that are in the tokens, but not in the dollars.
    pub unpriced_responses: u64,
}

impl SavingTotals {
    fn add(&mut self, saving: Saving, is_priced: bool) {
        if saving != Saving::default() {
            self.sum = self.sum + saving;
            self.responses += 1;
            self.unpriced_responses += u64::from(!is_priced);
        }
    }

    /// Whether the whole range is below zero: in dollars, and in tokens where they have no price.
    pub fn is_loss(&self) -> bool {
        let high = self.sum.net().high;
        self.responses > 0
            && (self.unpriced_responses == self.responses || high.usd < 0.0)
            && (self.unpriced_responses == 0 || high.tokens < 0.0)
    }
}

/// Ordered by refusals, then repairs, then warnings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Add)]
pub struct ActionCounts {
    pub denied: u64,
    pub repaired: u64,
    pub warned: u64,
    /// Of the warnings in observe mode, those that enforce mode would have made refusals and repairs.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub would_deny: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub would_repair: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl ActionCounts {
    pub fn of(action: Action, would: Option<Action>, count: u64) -> Self {
        let count_if = |applies| if applies { count } else { 0 };
        Self {
            denied: count_if(action == Action::Deny),
            repaired: count_if(action == Action::Repair),
            warned: count_if(action == Action::Warn),
            would_deny: count_if(would == Some(Action::Deny)),
            would_repair: count_if(would == Some(Action::Repair)),
        }
    }

    pub fn total(self) -> u64 {
        self.denied + self.repaired + self.warned
    }
}

impl Totals {
    pub fn new(max_names: usize, default_app: Name) -> Self {
        Self { limits: Limits { max_names, default_app }, ..Self::default() }
    }

    pub fn requests(&self, outcome: Outcome) -> u64 {
        self.requests[outcome as usize]
    }

    pub fn add_exchange(&mut self, record: &ExchangeRecord) {
        self.requests[record.outcome as usize] += 1;
        self.messages_requests += u64::from(record.route == RouteKind::Messages);
        for finding in &record.findings {
            let by_app = self.findings.entry(finding.rule).or_default();
            let counts = by_app.entry(self.limits.admit(by_app, record)).or_default();
            *counts = *counts + ActionCounts::of(finding.action, finding.would, 1);
        }
        if record.outcome.is_refusal() {
            *self.refusals.entry(self.limits.admit(&self.refusals, record)).or_default() += 1;
        }

        let response = &record.response;
        // An app without usage takes no place from one that has some.
        if response.bill.is_none()
            && response.tools.is_empty()
            && response.container.is_none()
            && !response.unsampled
            && record.unmetered.is_none()
        {
            return;
        }
        let app = self.limits.admit(&self.apps, record);
        self.all.add(record);
        self.teams.entry(record.team.clone().unwrap_or_default()).or_default().add(record);
        self.apps.entry(app.clone()).or_default().add(record);
        for activity in &response.tools {
            let mut key = (app.clone(), activity.tool.clone());
            if self.tools.len() >= PAIRS_PER_NAME * self.limits.max_names && !self.tools.contains_key(&key) {
                key.1 = Name::const_new(OTHER);
            }
            self.tools.entry(key).or_default().add(activity, response);
        }
        let charges = response.bill.iter().flat_map(|bill| &bill.charges);
        for charge in charges.filter(|charge| charge.usd.is_none()) {
            if self.unpriced_models.len() < self.limits.max_names {
                self.unpriced_models.insert(charge.model.clone());
            }
        }
    }

    pub fn add_missed_deadline(&mut self, record: &MissedDeadline) {
        let mut key = (record.app.clone(), record.tool.clone());
        if self.overdue_calls.len() >= self.limits.max_names && !self.overdue_calls.contains_key(&key) {
            key = (Name::const_new(OTHER), Name::const_new(OTHER));
        }
        *self.overdue_calls.entry(key).or_default() += record.calls;
    }
}

impl Limits {
    /// The record's app if the settings name it, or the map has it or has room for it. Else `other`.
    fn admit<V>(&self, apps: &BTreeMap<Name, V>, record: &ExchangeRecord) -> Name {
        let app = &record.app;
        let is_full = || apps.len() >= self.max_names + usize::from(apps.contains_key(&self.default_app));
        match record.is_app_configured || apps.contains_key(app) || *app == self.default_app || !is_full() {
            true => app.clone(),
            false => Name::const_new(OTHER),
        }
    }
}

impl AppTotals {
    fn add(&mut self, record: &ExchangeRecord) {
        let response = &record.response;
        self.unmetered_requests += u64::from(record.unmetered.is_some());
        self.billed_responses += u64::from(response.bill.is_some());
        self.unsampled_responses += u64::from(response.unsampled);
        for charge in response.bill.iter().flat_map(|bill| &bill.charges) {
            self.tokens = self.tokens + charge.tokens;
            match charge.usd {
                Some(usd) => self.usd += usd,
                None => self.unpriced_tokens += charge.tokens.total(),
            }
        }
        self.programmatic_result_bytes +=
            response.tools.iter().map(|activity| activity.programmatic.result_bytes).sum::<u64>();
        self.saving.add(response.saving.unwrap_or_default(), response.is_priced);
        if let Some(output) = response.unreported_output {
            self.unreported_output = self.unreported_output + output;
            self.unreported_unpriced_tokens += if response.is_priced { 0.0 } else { output.central.tokens };
        }
        if let Some(container) = response.container.as_ref().filter(|container| !container.free) {
            self.container_seconds += container.seconds;
            self.container_usd += container.usd;
        }
    }
}

impl ToolTotals {
    fn add(&mut self, activity: &ToolActivity, response: &ResponseFigures) {
        self.programmatic_calls += activity.programmatic.calls;
        self.programmatic_results += activity.programmatic.results;
        self.programmatic_bytes += activity.programmatic.result_bytes;
        if response.wait.is_some_and(Wait::is_near_deadline) {
            self.results_near_deadline += activity.programmatic.results;
        }
        self.saving.add(activity.saving, response.is_priced);
        self.direct_results += activity.direct.results;
        self.direct_bytes += activity.direct.result_bytes;
        self.direct_input = self.direct_input + activity.direct_input;
        self.direct_input_turns += u64::from(activity.direct_input != Amount::default());
        if activity.direct.results > 0 {
            // A definition can be fixed, so the latest one counts. A tool that once returned an image may again.
            let non_text_results = self.obstacles.non_text_results || activity.obstacles.non_text_results;
            self.obstacles = Obstacles { non_text_results, ..activity.obstacles };
        }
    }
}
