//! What each app's trials have shown, for its plan.

use std::{collections::BTreeMap, ops::Range};

use super::{TrialResult, overlapping};
use crate::{
    accounting::{Amount, Arm, Interval},
    history::{database::Connection, error::Result},
    plan::TrialOutcome,
    trial::TrialVerdict,
    wire::Name,
};

/// Of those that ran in some part of the period and have shown something, the latest first.
pub fn outcomes(
    connection: &mut dyn Connection,
    period: Range<i64>,
) -> Result<BTreeMap<Name, Vec<TrialOutcome>>> {
    let mut outcomes = BTreeMap::<_, Vec<_>>::new();
    for result in overlapping(connection, period)? {
        let (app, outcome) = (result.app.clone(), outcome(result));
        if outcome.cheaper.is_some() || outcome.trouble.is_some() {
            outcomes.entry(app).or_default().push(outcome);
        }
    }
    Ok(outcomes)
}

fn outcome(result: TrialResult) -> TrialOutcome {
    let ends = |saving: Option<Interval>| saving.map_or([0.0; 3], |it| [it.low, it.central, it.high]);
    let (usd, tokens) = (ends(result.measured_saving_usd), ends(result.measured_saving_tokens));
    let fails_more = (result.verdict == TrialVerdict::UnequalFailures)
        .then(|| "the cheaper arm failed clearly more often".to_owned());
    TrialOutcome {
        finished_conversations: result.programmatic.finished + result.direct.finished,
        cheaper: match result.verdict {
            TrialVerdict::PtcSaves => Some(Arm::Programmatic),
            TrialVerdict::PtcCostsMore => Some(Arm::Direct),
            _ => None,
        },
        saving: [0, 1, 2].map(|end| Amount { tokens: tokens[end], usd: usd[end] }),
        costs: [&result.programmatic, &result.direct].map(|arm| {
            arm.per_finished.map_or_else(Amount::default, |each| Amount {
                tokens: each.tokens,
                usd: each.billed_usd.unwrap_or(0.0),
            })
        }),
        trouble: result.trouble().map(|trouble| format!("{trouble}, so the guard stopped it")).or(fails_more),
        name: result.name,
        to: result.to,
        tools: result.tools,
    }
}
