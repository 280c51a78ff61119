//! Sums by app, team, tool and rule: what the status page and `report` show. A running gateway adds
//! the rows of its records, and a period those of the history.

use std::collections::{BTreeMap, BTreeSet};

use derive_more::{Add, AddAssign, Sum};
use serde::{Deserialize, Serialize};

use super::{NameLimit, Outcome, PAIRS_PER_NAME, RecordDetail, RowKey, Sums, rows};
use crate::wire::Name;

#[derive(Debug, Clone)]
pub struct Totals {
    pub all: Sums,
    /// By outcome.
    pub requests: BTreeMap<Name, u64>,
    pub apps: BTreeMap<Name, Sums>,
    /// By app.
    pub failed_requests: BTreeMap<Name, u64>,
    /// Under an empty name, the apps without a team. Only the settings name teams, so they need no limit.
    pub teams: BTreeMap<Name, Sums>,
    /// By app, then by tool.
    pub tools: BTreeMap<(Name, Name), Sums>,
    /// By rule, then by app.
    pub findings: BTreeMap<Name, BTreeMap<Name, ActionCounts>>,
    /// By app, then by cause.
    pub cache_misses: BTreeMap<(Name, Name), Sums>,
    pub unpriced_models: BTreeSet<Name>,
    /// The labels of the prices that the bill is at.
    pub prices: BTreeSet<Name>,
    /// Some apps or tools are summed as `other`.
    pub is_cut: bool,
    /// For apps with usage, with only refusals or findings, and with neither. No kind can crowd out another.
    app_limits: [NameLimit; 3],
    pairs: NameLimit,
    models: NameLimit,
}

/// One app's misses of one cause.
#[derive(Debug, Serialize, Deserialize)]
pub struct CacheMisses {
    pub app: Name,
    pub cause: Name,
    pub misses: u64,
    /// Those of them that are in the tokens, but not in the dollars.
    pub unpriced_misses: u64,
    pub estimated_tokens: u64,
    pub estimated_usd: f64,
}

impl CacheMisses {
    /// The dearest first.
    pub fn list(by_app_and_cause: &BTreeMap<(Name, Name), Sums>) -> Vec<Self> {
        let rows = by_app_and_cause.iter().map(|((app, cause), sums)| Self {
            app: app.clone(),
            cause: cause.clone(),
            misses: sums.cache_misses as u64,
            unpriced_misses: sums.unpriced_cache_misses as u64,
            estimated_tokens: sums.estimated_cache_miss_tokens as u64,
            estimated_usd: sums.estimated_cache_miss_usd,
        });
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by(|one, other| other.estimated_usd.total_cmp(&one.estimated_usd));
        rows
    }
}

/// Ordered by refusals, then repairs, then warnings.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, AddAssign, Add, Sum,
)]
pub struct ActionCounts {
    pub denied: u64,
    pub repaired: u64,
    pub warned: u64,
    /// Of the warnings in observe mode, those that enforce mode would have made refusals and repairs.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub would_deny: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub would_repair: u64,
    /// Of the warnings, those in which the rule expected a refusal, and the API made none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub api_accepted: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl ActionCounts {
    fn new(sums: &Sums) -> Self {
        Self {
            denied: sums.denied as u64,
            repaired: sums.repaired as u64,
            warned: sums.warned as u64,
            would_deny: sums.would_deny as u64,
            would_repair: sums.would_repair as u64,
            api_accepted: sums.api_accepted as u64,
        }
    }

    pub fn total(self) -> u64 {
        self.denied + self.repaired + self.warned
    }
}

impl Totals {
    pub fn new(max_names: usize) -> Self {
        Self {
            all: Sums::default(),
            requests: BTreeMap::new(),
            apps: BTreeMap::new(),
            failed_requests: BTreeMap::new(),
            teams: BTreeMap::new(),
            tools: BTreeMap::new(),
            findings: BTreeMap::new(),
            cache_misses: BTreeMap::new(),
            unpriced_models: BTreeSet::new(),
            prices: BTreeSet::new(),
            is_cut: false,
            app_limits: std::array::from_fn(|_| NameLimit::new(max_names)),
            pairs: NameLimit::new(PAIRS_PER_NAME * max_names),
            models: NameLimit::new(max_names),
        }
    }

    /// The app keeps its name however many others there are.
    pub fn reserve_app(&mut self, app: &Name) {
        self.app_limits[0].reserve(app);
    }

    pub fn add_record(&mut self, record: &RecordDetail) {
        rows(record).for_each(|(key, sums)| self.add(&key, &sums));
    }

    /// Without its request, which has been counted.
    pub fn add_charges(&mut self, record: &RecordDetail) {
        rows(record).skip(1).take(record.charges.len()).for_each(|(key, sums)| self.add(&key, &sums));
    }

    pub fn add(&mut self, key: &RowKey, sums: &Sums) {
        let kind = match () {
            _ if sums.has_usage() || key.miss_cause().is_some() => 0,
            _ if sums.refused_requests + sums.overdue_calls > 0.0 || !key.rule.is_empty() => 1,
            _ => 2,
        };
        let kind = (0..kind).find(|&above| self.app_limits[above].contains(&key.app)).unwrap_or(kind);
        let app = self.app_limits[kind].name_or_other(&key.app, &key.app);
        self.is_cut |= app != key.app;

        if sums.unpriced_tokens > 0.0 && self.models.admit(&key.model) {
            self.unpriced_models.insert(key.model.clone());
        }
        if sums.usd() > 0.0 && !self.prices.contains(&key.prices) {
            self.prices.insert(key.prices.clone());
        }
        self.all += sums;
        *self.requests.entry(key.outcome.clone()).or_default() += sums.requests as u64;
        *self.teams.entry(key.team.clone()).or_default() += sums;
        *self.apps.entry(app.clone()).or_default() += sums;
        if sums.requests > 0.0 && Outcome::named(&key.outcome).is_some_and(Outcome::is_failure) {
            *self.failed_requests.entry(app.clone()).or_default() += sums.requests as u64;
        }
        if key.miss_cause().is_some() {
            *self.cache_misses.entry((app, key.rule.clone())).or_default() += sums;
        } else if !key.rule.is_empty() {
            *self.findings.entry(key.rule.clone()).or_default().entry(app).or_default() +=
                ActionCounts::new(sums);
        } else if !key.tool.is_empty() {
            let tool = self.pairs.name_or_other((&app, &key.tool), &key.tool);
            self.is_cut |= tool != key.tool;
            *self.tools.entry((app, tool)).or_default() += sums;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apps_whose_requests_only_failed_do_not_crowd_out_one_that_was_refused() {
        let mut totals = Totals::new(2);
        for (app, outcome) in
            [("a", "api_error"), ("b", "api_error"), ("c", "api_error"), ("shop", "refused")]
        {
            totals.add_record(&RecordDetail {
                app: app.into(),
                outcome: outcome.into(),
                ..RecordDetail::default()
            });
        }
        assert!(totals.apps.keys().eq(["a", "b", "other", "shop"]));
    }
}
