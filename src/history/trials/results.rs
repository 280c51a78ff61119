//! A trial's result. It is also the JSON of the admin port and of `report`.

use std::{collections::BTreeMap, ops::Range};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    definitions::{self, StoredTrial},
    members::MemberUsage,
    tally::{ArmTally, Tally},
};
use crate::{
    accounting::{Arm, Interval},
    history::{
        database::{Connection, Value},
        error::Result,
        time,
    },
    trial::{TrialVerdict, TroubleRate, compare, differ_clearly},
    wire::Name,
};

/// Each saving is what a conversation costs less in the programmatic arm than in the direct one.
#[derive(Serialize, Deserialize)]
pub struct TrialResult {
    pub app: Name,
    pub name: Name,
    pub to: Arm,
    pub tools: Vec<Name>,
    pub started_at: Timestamp,
    pub last_request_at: Timestamp,
    /// Those at which conversations have joined.
    pub shares: Vec<f64>,
    pub stopped_at: Option<Timestamp>,
    pub stopped_for: Option<Name>,
    /// When it left the settings or stopped taking conversations there, or began to be idle for 30 days.
    pub ended_at: Option<Timestamp>,
    pub programmatic: ArmResult,
    pub direct: ArmResult,
    /// By dollars, or by tokens if nothing has a price.
    pub verdict: TrialVerdict,
    /// With the 95% interval.
    pub measured_saving_usd: Option<Interval>,
    pub measured_saving_tokens: Option<Interval>,
    /// With the estimate's range.
    pub estimated_saving_usd: Option<Interval>,
    pub estimated_saving_tokens: Option<Interval>,
    pub notes: Vec<String>,
}

/// The counts are of conversations.
#[derive(Default, Serialize, Deserialize)]
pub struct ArmResult {
    pub conversations: u64,
    pub finished: u64,
    pub failed: u64,
    pub open: u64,
    pub with_bad_requests: u64,
    pub with_damaged_histories: u64,
    pub with_timeouts: u64,
    /// A part of their cost was not metered, or has no price.
    pub with_unknown_cost: u64,
    /// By the first cause: those in which a script was left out, and those that went on with their own tools.
    pub fallbacks: BTreeMap<Name, u64>,
    pub left: BTreeMap<Name, u64>,
    /// The mean of the finished ones that no header names.
    pub questions: Option<f64>,
    /// `None` if none of it has a price.
    pub billed_usd: Option<f64>,
    /// `None` until one has finished.
    pub per_finished: Option<PerFinished>,
}

/// What all of an arm's conversations took, divided by the number that have finished.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PerFinished {
    pub billed_usd: Option<f64>,
    pub tokens: f64,
    pub requests: f64,
    pub seconds: f64,
    pub estimated_container_seconds: f64,
    pub estimated_container_usd: f64,
}

/// The trials that ran in some part of the period. Each result is that of the whole trial.
pub fn overlapping(connection: &mut dyn Connection, period: Range<i64>) -> Result<Vec<TrialResult>> {
    definitions::active(connection, period)?
        .iter()
        .map(|stored| TrialResult::read(connection, stored))
        .collect()
}

impl ArmTally {
    fn per_finished(&self) -> Option<MemberUsage> {
        (self.counts.finished > 0).then(|| self.usage.times(1.0 / self.counts.finished as f64))
    }

    fn is_priced(&self) -> bool {
        self.usage.billed_usd > 0.0 || self.usage.unpriced_tokens + self.usage.unmetered_requests == 0.0
    }

    fn into_result(self) -> ArmResult {
        let per_finished = self.per_finished().map(|each| PerFinished {
            billed_usd: self.is_priced().then_some(each.billed_usd),
            tokens: each.tokens,
            requests: each.requests,
            seconds: self.seconds / self.counts.finished as f64,
            estimated_container_seconds: each.estimated_container_seconds,
            estimated_container_usd: each.estimated_container_usd,
        });
        ArmResult {
            billed_usd: self.is_priced().then_some(self.usage.billed_usd),
            per_finished,
            questions: (self.questions.count > 0.0).then(|| self.questions.sum / self.questions.count),
            ..self.counts
        }
    }
}

impl TrialResult {
    pub(super) fn read(connection: &mut dyn Connection, stored: &StoredTrial) -> Result<Self> {
        let Tally { arms, strata } = Tally::read(connection, stored.trial.id)?;
        let [usd, tokens] = [0, 1].map(|unit| compare(strata.values().map(|stratum| stratum[unit])));
        let is_priced = arms.iter().all(ArmTally::is_priced);
        let failures = arms
            .each_ref()
            .map(|arm| TroubleRate { count: arm.counts.failed, of: arm.counts.finished + arm.counts.failed });

        // In a hold-out, the direct arm may still call other tools from code.
        let estimate = |ends: fn(&MemberUsage) -> [f64; 3]| {
            let rest = arms[Arm::Direct as usize].per_finished().map_or(0.0, |direct| ends(&direct)[1]);
            let [low, central, high] =
                ends(&arms[Arm::Programmatic as usize].per_finished()?).map(|end| end - rest);
            Some(Interval { low, central, high })
        };
        let estimated_usd =
            estimate(|of| [of.estimated_net_usd_low, of.estimated_net_usd, of.estimated_net_usd_high]);
        let estimated_tokens = estimate(|of| {
            [of.estimated_net_tokens_low, of.estimated_net_tokens, of.estimated_net_tokens_high]
        });

        let verdict = match TrialVerdict::new(if is_priced { usd } else { tokens }, failures) {
            _ if differ_clearly(arms[0].questions, arms[1].questions) => TrialVerdict::UnequalWork,
            TrialVerdict::TooEarly if stored.stopped.is_some() => TrialVerdict::Stopped,
            TrialVerdict::TooEarly if stored.ended_at().is_some() => TrialVerdict::Ended,
            verdict => verdict,
        };
        let [usd, tokens] =
            [usd, tokens].map(|saving| saving.filter(|_| verdict != TrialVerdict::UnequalWork));

        let [programmatic, direct] = arms.map(ArmTally::into_result);
        let mut result = Self {
            app: stored.trial.app.clone(),
            name: stored.trial.name.clone(),
            to: stored.trial.to,
            tools: stored.trial.tools.clone(),
            started_at: time::timestamp(stored.started),
            last_request_at: time::timestamp(stored.last_request),
            shares: strata.into_keys().map(f64::from_bits).collect(),
            stopped_at: stored.stopped.as_ref().map(|(at, _)| time::timestamp(*at)),
            stopped_for: stored.stopped.as_ref().map(|(_, cause)| cause.clone()),
            ended_at: stored.ended_at().map(time::timestamp),
            programmatic,
            direct,
            verdict,
            measured_saving_usd: usd,
            measured_saving_tokens: tokens,
            estimated_saving_usd: estimated_usd.filter(|_| is_priced),
            estimated_saving_tokens: estimated_tokens,
            notes: Vec::new(),
        };
        result.notes = result.notes();
        Ok(result)
    }

    /// What the guard has stopped it for, as a clause.
    pub(super) fn trouble(&self) -> Option<String> {
        let cause = self.stopped_for.as_ref()?;
        let cause = if cause == "bad_requests" { "400s".to_owned() } else { cause.replace('_', " ") };
        Some(format!("the {} arm had clearly more {cause}", self.to.as_str()))
    }

    fn notes(&self) -> Vec<String> {
        let unknown = self.programmatic.with_unknown_cost + self.direct.with_unknown_cost;
        let notes = [
            self.trouble().map(|trouble| format!("The guard has stopped new conversations from joining: {trouble}.")),
            self.programmatic.questions.zip(self.direct.questions).filter(|_| self.verdict == TrialVerdict::UnequalWork).map(
                |(programmatic, direct)| {
                    format!(
                        "A conversation has {programmatic:.1} questions in the programmatic arm, and {direct:.1} in the \
                         direct one. A client that starts again from a summary splits a task into several. Send each \
                         task's id as the header ptc-gateway-conversation, and start a trial under a new name."
                    )
                },
            ),
            (self.shares.len() > 1).then(|| {
                "The share has changed. The saving compares conversations that joined at the same share, so it can \
                 differ from the difference of the arms' figures."
                    .to_owned()
            }),
            (unknown > 0).then(|| {
                format!("A part of the cost of {unknown} conversations is not metered or has no price, which widens the interval.")
            }),
            Some("The gateway cannot judge answers. Compare your own scores by the header ptc-gateway-trial.".to_owned()),
        ];
        notes.into_iter().flatten().collect()
    }

    /// Stores what the views cannot work out.
    pub(super) fn publish(&self, connection: &mut dyn Connection, trial: i64) -> Result<()> {
        let id = Value::Integer(trial);
        // First, so that of two replicas one waits here for the other.
        let sql = "UPDATE ptc_trials SET verdict = $2, published_us = $3 WHERE id = $1";
        connection.execute(sql, &[id, Value::Text(self.verdict.as_str()), Value::Integer(time::now())])?;
        connection.execute("DELETE FROM ptc_trial_savings WHERE trial = $1", &[id])?;
        let figures = [
            ("measured_saving_usd", self.measured_saving_usd),
            ("measured_saving_tokens", self.measured_saving_tokens),
            ("estimated_saving_usd", self.estimated_saving_usd),
        ];
        let rows = figures.into_iter().filter_map(|(figure, known)| {
            let Interval { low, central, high } = known?;
            Some([&[id, Value::Text(figure)][..], &[low, central, high].map(Value::Real)].concat())
        });
        let columns = ["trial", "figure", "low", "central", "high"];
        connection.insert("ptc_trial_savings", &columns, &rows.collect::<Vec<_>>(), "")
    }
}
