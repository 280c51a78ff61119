//! What each app's latest trial has shown, for its plan.

use std::{collections::BTreeMap, ops::Range};

use super::{TrialResult, definitions};
use crate::{
    accounting::{Amount, Arm, Interval},
    history::{database::Connection, error::Result},
    plan::TrialOutcome,
    trial::TrialVerdict,
    wire::Name,
};

/// Of those that ran in some part of the period.
pub fn latest_outcomes(
    connection: &mut dyn Connection,
    period: Range<i64>,
) -> Result<BTreeMap<Name, TrialOutcome>> {
    let mut outcomes = BTreeMap::new();
    for stored in definitions::active(connection, period)? {
        if !outcomes.contains_key(&stored.trial.app) {
            outcomes.insert(stored.trial.app.clone(), outcome(TrialResult::read(connection, &stored)?));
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
        trouble: result.trouble().map(|trouble| format!("{trouble}, so the guard stopped it")).or(fails_more),
        name: result.name,
        to: result.to,
        tools: result.tools,
    }
}
