//! The rows of totals that one record adds to.

use super::{
    CacheMiss, ChargeDetail, FindingDetail, MissCause, Rate, RecordDetail, Sums, ToolDetail, Unpriced,
    detail::SavingParts,
};
use crate::wire::Name;

/// The names that a row of totals is kept under. Each is empty where it does not apply.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowKey {
    pub app: Name,
    pub team: Name,
    pub fingerprint: Name,
    pub model: Name,
    pub outcome: Name,
    pub tool: Name,
    /// That of a finding, or the cause of a cache miss. No rule has the name of a cause.
    pub rule: Name,
}

impl RowKey {
    pub const COLUMNS: [&str; 7] = ["app", "team", "fingerprint", "model", "outcome", "tool", "rule"];

    pub fn values(&self) -> [&str; 7] {
        [&self.app, &self.team, &self.fingerprint, &self.model, &self.outcome, &self.tool, &self.rule]
    }

    pub fn miss_cause(&self) -> Option<MissCause> {
        MissCause::named(&self.rule)
    }

    /// `next` gives the values in the order of the columns.
    pub fn read<E>(mut next: impl FnMut() -> Result<Name, E>) -> Result<Self, E> {
        Ok(Self {
            app: next()?,
            team: next()?,
            fingerprint: next()?,
            model: next()?,
            outcome: next()?,
            tool: next()?,
            rule: next()?,
        })
    }
}

pub struct Row {
    pub key: RowKey,
    pub sums: Sums,
    /// What a price for the key's model would add to `sums`.
    pub unpriced: Vec<(Unpriced, Sums)>,
}

/// A row for the request, and one for each charge, tool, finding and cache miss.
pub fn rows(record: &RecordDetail) -> impl Iterator<Item = Row> {
    [request_row(record)]
        .into_iter()
        .chain(record.charges.iter().map(|charge| charge_row(record, charge)))
        .chain(record.tools.iter().map(|tool| tool_row(record, tool)))
        .chain(record.findings.iter().map(|finding| finding_row(record, finding)))
        .chain(record.cache_miss.iter().map(|miss| miss_row(record, miss)))
}

fn key(record: &RecordDetail) -> RowKey {
    RowKey {
        app: record.app.clone(),
        team: record.team.clone(),
        fingerprint: record.key.clone(),
        model: record.model.clone(),
        outcome: record.outcome.clone(),
        ..RowKey::default()
    }
}

fn own_charge(record: &RecordDetail) -> ChargeDetail {
    record.own_charge().cloned().unwrap_or_default()
}

/// An estimate is priced on the terms of the response's own charge.
fn for_estimate(record: &RecordDetail, rate: Rate) -> Unpriced {
    Unpriced::of_estimate(&own_charge(record), record.largest_prompt, rate)
}

fn request_row(record: &RecordDetail) -> Row {
    let sums = Sums::of_request(record);
    let mut unpriced = Vec::new();
    if record.unpriced {
        let (zero, charge) = (Sums::default, own_charge(record));
        let estimate = Sums { estimated_unpriced_responses: -sums.estimated_unpriced_responses, ..zero() };
        let unreported =
            Sums { estimated_unreported_unpriced_tokens: -sums.estimated_unreported_tokens, ..zero() };
        let output = Sums {
            estimated_unreported_usd: sums.estimated_unreported_tokens,
            estimated_unreported_usd_low: sums.estimated_unreported_tokens_low,
            estimated_unreported_usd_high: sums.estimated_unreported_tokens_high,
            ..zero()
        };
        unpriced = vec![
            (for_estimate(record, Rate::One), estimate),
            (Unpriced::new(&charge, Rate::One), unreported),
            (Unpriced::new(&charge, Rate::Output), output),
        ];
    }
    Row::new(key(record), sums, unpriced)
}

fn charge_row(record: &RecordDetail, charge: &ChargeDetail) -> Row {
    let sums = Sums::of_charge(charge);
    let mut unpriced = Vec::new();
    if charge.usd.is_none() {
        let lacking = Sums { unpriced_tokens: -sums.unpriced_tokens, ..Sums::default() };
        unpriced.push((Unpriced::new(charge, Rate::One), lacking));
        let quantities = Rate::OF_TOKENS
            .into_iter()
            .zip(charge.tokens.values())
            .chain([(Rate::WebSearch, charge.web_searches)]);
        for (rate, quantity) in quantities {
            unpriced
                .push((Unpriced::new(charge, rate), Sums { billed_usd: quantity as f64, ..Sums::default() }));
        }
    }
    let model = if charge.model.is_empty() { &record.model } else { &charge.model };
    Row::new(RowKey { model: model.clone(), ..key(record) }, sums, unpriced)
}

fn tool_row(record: &RecordDetail, tool: &ToolDetail) -> Row {
    let sums = Sums::of_tool(record, tool);
    let mut unpriced = Vec::new();
    if let Some(factors) = &tool.factors {
        let lacking = Sums {
            tool_estimated_unpriced_responses: -sums.tool_estimated_unpriced_responses,
            ..Sums::default()
        };
        unpriced.push((for_estimate(record, Rate::One), lacking));
        for (rate, factors) in Rate::OF_TOKENS.into_iter().zip(factors.values()) {
            unpriced.push((for_estimate(record, rate), estimated_usd(factors)));
        }
    }
    Row::new(RowKey { tool: tool.name.clone(), ..key(record) }, sums, unpriced)
}

fn estimated_usd(usd: SavingParts<f64>) -> Sums {
    Sums {
        estimated_avoided_usd: usd.avoided,
        estimated_overhead_usd: usd.overhead,
        estimated_net_usd_low: usd.net_low,
        estimated_net_usd_high: usd.net_high,
        ..Sums::default()
    }
}

fn finding_row(record: &RecordDetail, finding: &FindingDetail) -> Row {
    Row::new(RowKey { rule: finding.rule.clone(), ..key(record) }, Sums::of_finding(finding), Vec::new())
}

fn miss_row(record: &RecordDetail, miss: &CacheMiss) -> Row {
    let mut unpriced = Vec::new();
    if miss.estimated_usd.is_none() {
        let (zero, charge) = (Sums::default, own_charge(record));
        unpriced.push((Unpriced::new(&charge, Rate::One), Sums { unpriced_cache_misses: -1.0, ..zero() }));
        for (rate, tokens) in Rate::OF_TOKENS.into_iter().zip(miss.excess(charge.tokens).values()) {
            unpriced
                .push((Unpriced::new(&charge, rate), Sums { estimated_cache_miss_usd: tokens, ..zero() }));
        }
    }
    Row::new(RowKey { rule: miss.cause.clone(), ..key(record) }, Sums::of_miss(miss), unpriced)
}

impl Row {
    fn new(key: RowKey, sums: Sums, mut unpriced: Vec<(Unpriced, Sums)>) -> Self {
        unpriced.retain(|(_, sums)| *sums != Sums::default());
        Self { key, sums, unpriced }
    }
}
