//! What one record adds to the totals. Writing and reading both use this, so they cannot disagree.

use std::time::Duration;

use super::{
    ActionCounts, ChargeDetail, FindingDetail, Outcome, Rate, RecordDetail, RouteKind, Sums, ToolDetail,
    Unpriced, Wait,
};
use crate::{rules::Action, wire::Name};

/// The names that a row of totals is kept under. Each is empty where it does not apply.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowKey {
    pub app: Name,
    pub team: Name,
    pub fingerprint: Name,
    pub model: Name,
    pub outcome: Name,
    pub tool: Name,
    pub rule: Name,
}

impl RowKey {
    pub const COLUMNS: [&str; 7] = ["app", "team", "fingerprint", "model", "outcome", "tool", "rule"];

    pub fn values(&self) -> [&str; 7] {
        [&self.app, &self.team, &self.fingerprint, &self.model, &self.outcome, &self.tool, &self.rule]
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

/// A row for the request, and one for each charge, tool and finding.
pub fn rows(record: &RecordDetail) -> impl Iterator<Item = Row> {
    [request_row(record)]
        .into_iter()
        .chain(record.charges.iter().map(|charge| charge_row(record, charge)))
        .chain(record.tools.iter().map(|tool| tool_row(record, tool)))
        .chain(record.findings.iter().map(|finding| finding_row(record, finding)))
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

fn has_estimate(tool: &ToolDetail) -> bool {
    tool.estimate != [[0.0; 2]; 4]
}

fn request_row(record: &RecordDetail) -> Row {
    let is_estimated = record.tools.iter().any(has_estimate);
    let is_refusal =
        Outcome::ALL.iter().any(|outcome| outcome.is_refusal() && record.outcome == outcome.as_str());
    let [[low, low_usd], [central, central_usd], [high, high_usd]] = record.unreported;
    let mut sums = Sums {
        requests: record.is_exchange().into(),
        messages_requests: (record.route == RouteKind::Messages.as_str()).into(),
        refused_requests: is_refusal.into(),
        unmetered_requests: (!record.unmetered.is_empty()).into(),
        billed_responses: (!record.charges.is_empty()).into(),
        unsampled_responses: record.unsampled.into(),
        estimated_responses: is_estimated.into(),
        estimated_unreported_tokens: central,
        estimated_unreported_tokens_low: low,
        estimated_unreported_tokens_high: high,
        estimated_unreported_usd: central_usd,
        estimated_unreported_usd_low: low_usd,
        estimated_unreported_usd_high: high_usd,
        estimated_container_seconds: record.container_seconds,
        estimated_container_usd: record.container_usd,
        dropped_records: record.dropped as f64,
        ..Sums::default()
    };
    let mut unpriced = Vec::new();
    if record.unpriced {
        let estimate = Sums { estimated_unpriced_responses: is_estimated.into(), ..Sums::default() };
        let unreported = Sums { estimated_unreported_unpriced_tokens: central, ..Sums::default() };
        let output = Sums {
            estimated_unreported_usd: central,
            estimated_unreported_usd_low: low,
            estimated_unreported_usd_high: high,
            ..Sums::default()
        };
        sums += &estimate;
        sums += &unreported;
        let charge = own_charge(record);
        unpriced = vec![
            (for_estimate(record, Rate::One), estimate.times(-1.0)),
            (Unpriced::new(&charge, Rate::One), unreported.times(-1.0)),
            (Unpriced::new(&charge, Rate::Output), output),
        ];
    }
    Row::new(key(record), sums, unpriced)
}

fn charge_row(record: &RecordDetail, charge: &ChargeDetail) -> Row {
    let tokens = charge.tokens.map(|count| count as f64);
    let [
        uncached_input_tokens,
        cache_read_tokens,
        cache_write_5m_tokens,
        cache_write_1h_tokens,
        output_tokens,
    ] = tokens;
    let mut sums = Sums {
        uncached_input_tokens,
        cache_read_tokens,
        cache_write_5m_tokens,
        cache_write_1h_tokens,
        output_tokens,
        web_searches: charge.web_searches as f64,
        billed_usd: charge.usd.unwrap_or(0.0),
        ..Sums::default()
    };
    let mut unpriced = Vec::new();
    if charge.usd.is_none() {
        let lacking = Sums { unpriced_tokens: tokens.iter().sum(), ..Sums::default() };
        sums += &lacking;
        unpriced.push((Unpriced::new(charge, Rate::One), lacking.times(-1.0)));
        let quantities =
            Rate::OF_TOKENS.into_iter().zip(tokens).chain([(Rate::WebSearch, sums.web_searches)]);
        for (rate, billed_usd) in quantities {
            unpriced.push((Unpriced::new(charge, rate), Sums { billed_usd, ..Sums::default() }));
        }
    }
    let model = if charge.model.is_empty() { &record.model } else { &charge.model };
    Row::new(RowKey { model: model.clone(), ..key(record) }, sums, unpriced)
}

fn tool_row(record: &RecordDetail, tool: &ToolDetail) -> Row {
    let [programmatic_calls, programmatic_results, programmatic_result_bytes] =
        tool.programmatic.map(|count| count as f64);
    let [direct_calls, direct_results, direct_result_bytes] = tool.direct.map(|count| count as f64);
    let [strict_requests, recursive_schema_requests, non_text_requests] = tool.obstacles.map(f64::from);
    let wait = record.wait.map(|wait| wait.map(Duration::from_millis));
    let is_near_deadline = wait.is_some_and(|[taken, allowed]| Wait { taken, allowed }.is_near_deadline());
    let [avoided, overhead, low, high] = tool.estimate.map(|[tokens, _]| tokens);
    let mut sums = Sums {
        tool_requests: record.is_exchange().into(),
        tool_estimated_responses: has_estimate(tool).into(),
        programmatic_calls,
        programmatic_results,
        programmatic_result_bytes,
        results_near_deadline: if is_near_deadline { programmatic_results } else { 0.0 },
        overdue_calls: tool.overdue as f64,
        direct_calls,
        direct_results,
        direct_result_bytes,
        strict_requests,
        recursive_schema_requests,
        non_text_requests,
        estimated_avoided_tokens: avoided,
        estimated_overhead_tokens: overhead,
        estimated_net_tokens_low: low,
        estimated_net_tokens_high: high,
        estimated_direct_input_tokens: tool.direct_input[0],
        estimated_direct_input_usd: tool.direct_input[1],
        direct_input_responses: (tool.direct_input[0] > 0.0).into(),
        ..estimated_usd(tool.estimate.map(|[_, usd]| usd))
    };
    let mut unpriced = Vec::new();
    if let Some(factors) = &tool.factors {
        let lacking =
            Sums { tool_estimated_unpriced_responses: has_estimate(tool).into(), ..Sums::default() };
        sums += &lacking;
        unpriced.push((for_estimate(record, Rate::One), lacking.times(-1.0)));
        for (rate, factors) in Rate::OF_TOKENS.into_iter().zip(**factors) {
            unpriced.push((for_estimate(record, rate), estimated_usd(factors)));
        }
    }
    Row::new(RowKey { tool: tool.name.clone(), ..key(record) }, sums, unpriced)
}

fn estimated_usd([avoided, overhead, low, high]: [f64; 4]) -> Sums {
    Sums {
        estimated_avoided_usd: avoided,
        estimated_overhead_usd: overhead,
        estimated_net_usd_low: low,
        estimated_net_usd_high: high,
        ..Sums::default()
    }
}

fn finding_row(record: &RecordDetail, finding: &FindingDetail) -> Row {
    let counts = ActionCounts::of(finding.action.unwrap_or(Action::Warn), finding.would, 1);
    let sums = Sums {
        denied: counts.denied as f64,
        repaired: counts.repaired as f64,
        warned: counts.warned as f64,
        would_deny: counts.would_deny as f64,
        would_repair: counts.would_repair as f64,
        ..Sums::default()
    };
    Row::new(RowKey { rule: finding.rule.clone(), ..key(record) }, sums, Vec::new())
}

impl Row {
    fn new(key: RowKey, sums: Sums, mut unpriced: Vec<(Unpriced, Sums)>) -> Self {
        unpriced.retain(|(_, sums)| *sums != Sums::default());
        Self { key, sums, unpriced }
    }
}
