//! The results of trials, which end a report.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    figures::{NOTHING, in_tokens, precise_dollars, span, tokens},
    table::table,
};
use crate::{
    accounting::Interval,
    history::{ArmResult, TrialResult},
    trial::TrialVerdict,
    wire::Name,
};

/// The first of [`cells`], which count conversations.
const COUNT_ROWS: usize = 7;

/// A report, with `trials` if there are any.
pub(super) fn json(report: &impl Serialize, trials: &[TrialResult]) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct WithTrials<'a, R> {
        #[serde(flatten)]
        report: R,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        trials: &'a [TrialResult],
    }
    Ok(serde_json::to_string_pretty(&WithTrials { report, trials })? + "\n")
}

pub(super) fn text(trials: &[TrialResult]) -> String {
    trials.iter().map(|trial| format!("\n{}\n{}\n", arms(trial), conclusions(trial).join("\n"))).collect()
}

fn arms(trial: &TrialResult) -> String {
    let shares: Vec<_> = trial.shares.iter().map(f64::to_string).collect();
    let title = format!(
        "Trial {} in {}, measured: {} to {} at a share of {}, since {:.0}",
        trial.name,
        trial.app,
        trial.tools.join(", "),
        trial.to.as_str(),
        shares.join(" and "),
        trial.started_at
    );
    let rows = cells(&trial.programmatic).into_iter().zip(cells(&trial.direct));
    let mut rows: Vec<_> =
        rows.map(|((name, programmatic), (_, direct))| [name.to_owned(), programmatic, direct]).collect();
    let arms = [&trial.programmatic, &trial.direct];
    let by_cause =
        [("with a fallback", arms.map(|arm| &arm.fallbacks)), ("that left", arms.map(|arm| &arm.left))];
    rows.splice(
        COUNT_ROWS..COUNT_ROWS,
        by_cause.into_iter().flat_map(|(name, counts)| with_causes(name, counts)),
    );
    table(&title, ["", "Programmatic", "Direct"], 1, rows.into_iter())
}

fn with_causes(name: &str, arms: [&BTreeMap<Name, u64>; 2]) -> Vec<[String; 3]> {
    let row = |name, [programmatic, direct]: [u64; 2]| [name, programmatic.to_string(), direct.to_string()];
    let causes = BTreeSet::from_iter(arms.into_iter().flat_map(BTreeMap::keys)).into_iter();
    let causes =
        causes.map(|cause| row(format!("    {cause}"), arms.map(|arm| arm.get(cause).copied().unwrap_or(0))));
    [row(format!("  {name}"), arms.map(|arm| arm.values().sum()))].into_iter().chain(causes).collect()
}

fn cells(arm: &ArmResult) -> [(&'static str, String); 15] {
    let usd = |usd: Option<f64>| usd.map_or("no price".to_owned(), precise_dollars);
    let each = arm.per_finished;
    let or_nothing = |text: Option<String>| text.unwrap_or(NOTHING.to_owned());
    [
        ("Conversations", arm.conversations.to_string()),
        ("  finished", arm.finished.to_string()),
        ("  failed", arm.failed.to_string()),
        ("  open", arm.open.to_string()),
        ("  with a 400", arm.with_bad_requests.to_string()),
        ("  with a damaged history", arm.with_damaged_histories.to_string()),
        ("  with a timeout", arm.with_timeouts.to_string()),
        ("Billed", usd(arm.billed_usd)),
        ("All of it, for each finished one", String::new()),
        ("  billed", or_nothing(each.map(|each| usd(each.billed_usd)))),
        ("  tokens", or_nothing(each.map(|each| tokens(each.tokens)))),
        ("  requests", or_nothing(each.map(|each| format!("{:.1}", each.requests)))),
        ("  duration", or_nothing(each.map(|each| format!("{:.1} s", each.seconds)))),
        (
            "  container time, estimated",
            or_nothing(each.map(|each| format!("{:.0} s", each.estimated_container_seconds))),
        ),
        (
            "  its cost, not deducted",
            or_nothing(each.map(|each| precise_dollars(each.estimated_container_usd))),
        ),
    ]
}

fn conclusions(trial: &TrialResult) -> Vec<String> {
    let verdict = match trial.verdict {
        TrialVerdict::TooEarly if trial.shares == [1.0] => {
            "none. At a share of 1 there is no arm to compare with."
        }
        TrialVerdict::TooEarly if trial.measured_saving_tokens.is_none() => {
            "too early. Each arm needs 20 finished conversations."
        }
        TrialVerdict::TooEarly => "too early. The interval includes zero.",
        TrialVerdict::PtcSaves => "PTC saves.",
        TrialVerdict::PtcCostsMore => "PTC costs more.",
        TrialVerdict::UnequalFailures => {
            "none. The cheaper arm fails clearly more often, so the costs do not compare."
        }
        TrialVerdict::UnequalWork => {
            "none. The arms did clearly different work, so the costs do not compare."
        }
        TrialVerdict::Stopped => "none. The guard stopped the trial before it showed a difference.",
        TrialVerdict::Ended => "none. The trial ended before it showed a difference.",
    };
    let mut lines = vec![format!("Result: {verdict}")];
    lines.extend(saving(trial.measured_saving_usd, trial.estimated_saving_usd, precise_dollars));
    lines.extend(saving(trial.measured_saving_tokens, trial.estimated_saving_tokens, in_tokens));
    lines.extend(
        trial.ended_at.map(|at| format!("It has ended: no conversation has joined it since {at:.0}.")),
    );
    lines.extend(trial.notes.iter().cloned());
    lines
}

fn saving(
    measured: Option<Interval>,
    estimated: Option<Interval>,
    text: fn(f64) -> String,
) -> Option<String> {
    let measured = measured?;
    let mut line = format!(
        "Measured saving for each conversation: {} (95% interval {})",
        text(measured.central),
        span(measured, text)
    );
    if let Some(estimated) = estimated {
        let error = estimated.central - measured.central;
        line += &format!(
            "\n  The estimate was {} ({}), which is {} {}.",
            text(estimated.central),
            span(estimated, text),
            text(error.abs()),
            if error < 0.0 { "less" } else { "more" }
        );
    }
    Some(line)
}
