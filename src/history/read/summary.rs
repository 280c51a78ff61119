//! A period in the form of a running gateway's totals, for the status page.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Dimension, Period, Reader, parse_time};
use crate::{
    accounting::{
        ActionCounts, Amount, AmountRange, AppTotals, Obstacles, Outcome, Saving, SavingTotals, Sums,
        ToolTotals, Totals,
    },
    history::{
        error::{HistoryError, Result},
        time,
    },
    rules,
    wire::{Name, Tokens},
};

/// A longer period is charted by the day.
const CHARTED_BY_HOUR: i64 = 10 * time::DAY;

pub struct Summary {
    pub period: Period,
    pub totals: Totals,
    /// The running totals, from zero at the start.
    pub timeline: Vec<(Timestamp, AppTotals)>,
    pub notes: Vec<String>,
}

impl Reader {
    pub fn summary(&self, period: Period) -> Result<Summary> {
        let mut scan = self.scan(
            period,
            &[Dimension::App, Dimension::Outcome, Dimension::Tool, Dimension::Rule, Dimension::Team],
        )?;
        if scan.is_cut {
            scan.notes
                .push("The period has too many apps and tools to list. Some are summed as \"other\".".into());
        }
        let mut totals = Totals::default();
        totals.unpriced_models = scan.unpriced_models;
        // The groups are sorted, so an app's are next to each other.
        let (groups, mut all): (Vec<_>, _) = (scan.groups.iter().collect(), Sums::default());
        for of_app in groups.chunk_by(|(one, _), (other, _)| one[0] == other[0]) {
            all += &add_app(&mut totals, of_app);
        }
        let mut by_team = BTreeMap::<&Name, Sums>::new();
        for (names, sums) in &scan.groups {
            *by_team.entry(&names[4]).or_default() += sums;
        }
        let used = by_team.into_iter().filter(|(_, sums)| has_usage(sums));
        totals.teams = used.map(|(team, sums)| (team.clone(), app_totals(&sums))).collect();
        totals.all = app_totals(&all);
        totals.messages_requests = all.messages_requests as u64;
        Ok(Summary { period: scan.period, totals, timeline: self.timeline(scan.period)?, notes: scan.notes })
    }

    fn timeline(&self, period: Period) -> Result<Vec<(Timestamp, AppTotals)>> {
        let (start, end) = (period.micros().start, period.micros().end.min(time::now()));
        let (dimension, step) = if end - start <= CHARTED_BY_HOUR {
            (Dimension::Hour, time::HOUR)
        } else {
            (Dimension::Day, time::DAY)
        };
        let (mut points, mut sums) = (Vec::new(), Sums::default());
        let mut add_point = |at: i64, sums: &Sums| {
            let at = time::timestamp(at.min(end).max(start));
            if points.last().is_none_or(|(last, _)| *last <= at) {
                points.pop_if(|(last, _)| *last == at);
                points.push((at, app_totals(sums)));
            }
        };
        if period.since.is_some() {
            add_point(start, &sums);
        }
        for (names, more) in self.scan(period, &[dimension])?.groups {
            let from = time::micros(parse_time(&names[0]).map_err(HistoryError::Malformed)?);
            add_point(from, &sums);
            sums += &more;
            add_point(from + step, &sums);
        }
        add_point(end, &sums);
        Ok(points)
    }
}

/// Each group's names are an app, an outcome, a tool, a rule and a team. Gives their sum.
fn add_app(totals: &mut Totals, groups: &[(&Vec<Name>, &Sums)]) -> Sums {
    let app = &groups[0].0[0];
    let (mut of_app, mut by_tool) = (Sums::default(), BTreeMap::<&Name, Sums>::new());
    for &(names, sums) in groups {
        of_app += sums;
        if let Some(outcome) = Outcome::ALL.into_iter().find(|outcome| names[1] == outcome.as_str()) {
            totals.requests[outcome as usize] += sums.requests as u64;
        }
        if !names[2].is_empty() {
            *by_tool.entry(&names[2]).or_default() += sums;
        }
        if let Some(rule) = rules::named(&names[3]) {
            let counts = totals.findings.entry(rule.name).or_default().entry(app.clone()).or_default();
            *counts = *counts + action_counts(sums);
        }
    }
    for (tool, sums) in by_tool {
        totals.tools.insert((app.clone(), tool.clone()), tool_totals(&sums));
        if sums.overdue_calls > 0.0 {
            totals.overdue_calls.insert((app.clone(), tool.clone()), sums.overdue_calls as u64);
        }
    }
    if of_app.refused_requests > 0.0 {
        totals.refusals.insert(app.clone(), of_app.refused_requests as u64);
    }
    if has_usage(&of_app) {
        totals.apps.insert(app.clone(), app_totals(&of_app));
    }
    of_app
}

fn has_usage(sums: &Sums) -> bool {
    sums.billed_responses + sums.unsampled_responses + sums.unmetered_requests + sums.tool_requests > 0.0
}

fn action_counts(sums: &Sums) -> ActionCounts {
    ActionCounts {
        denied: sums.denied as u64,
        repaired: sums.repaired as u64,
        warned: sums.warned as u64,
        would_deny: sums.would_deny as u64,
        would_repair: sums.would_repair as u64,
    }
}

/// Only the net's range is stored, so all of it is put on the avoided side.
fn saving(sums: &Sums, responses: f64, unpriced_responses: f64) -> SavingTotals {
    let overhead = Amount { tokens: sums.estimated_overhead_tokens, usd: sums.estimated_overhead_usd };
    let [avoided, avoided_low, avoided_high] =
        [sums.net().central, sums.net().low, sums.net().high].map(|end| end + overhead);
    SavingTotals {
        sum: Saving { avoided, avoided_low, avoided_high, overhead, overhead_high: overhead },
        responses: responses as u64,
        unpriced_responses: unpriced_responses as u64,
    }
}

fn app_totals(sums: &Sums) -> AppTotals {
    AppTotals {
        billed_responses: sums.billed_responses as u64,
        unsampled_responses: sums.unsampled_responses as u64,
        tokens: Tokens {
            input: sums.uncached_input_tokens as u64,
            cache_read: sums.cache_read_tokens as u64,
            cache_write_5m: sums.cache_write_5m_tokens as u64,
            cache_write_1h: sums.cache_write_1h_tokens as u64,
            output: sums.output_tokens as u64,
        },
        usd: sums.billed_usd,
        unpriced_tokens: sums.unpriced_tokens as u64,
        programmatic_result_bytes: sums.programmatic_result_bytes as u64,
        unmetered_requests: sums.unmetered_requests as u64,
        saving: saving(sums, sums.estimated_responses, sums.estimated_unpriced_responses),
        unreported_output: AmountRange {
            low: Amount {
                tokens: sums.estimated_unreported_tokens_low,
                usd: sums.estimated_unreported_usd_low,
            },
            central: Amount { tokens: sums.estimated_unreported_tokens, usd: sums.estimated_unreported_usd },
            high: Amount {
                tokens: sums.estimated_unreported_tokens_high,
                usd: sums.estimated_unreported_usd_high,
            },
        },
        // Pricing takes it back to zero only up to rounding.
        unreported_unpriced_tokens: (sums.estimated_unreported_unpriced_tokens * 100.0).round() / 100.0,
        container_seconds: sums.estimated_container_seconds,
        container_usd: sums.estimated_container_usd,
    }
}

fn tool_totals(sums: &Sums) -> ToolTotals {
    ToolTotals {
        programmatic_calls: sums.programmatic_calls as u64,
        programmatic_results: sums.programmatic_results as u64,
        programmatic_bytes: sums.programmatic_result_bytes as u64,
        results_near_deadline: sums.results_near_deadline as u64,
        saving: saving(sums, sums.tool_estimated_responses, sums.tool_estimated_unpriced_responses),
        direct_results: sums.direct_results as u64,
        direct_bytes: sums.direct_result_bytes as u64,
        direct_input: Amount {
            tokens: sums.estimated_direct_input_tokens,
            usd: sums.estimated_direct_input_usd,
        },
        direct_input_turns: sums.direct_input_responses as u64,
        obstacles: Obstacles {
            strict: sums.strict_requests > 0.0,
            recursive_schema: sums.recursive_schema_requests > 0.0,
            non_text_results: sums.non_text_requests > 0.0,
        },
    }
}
