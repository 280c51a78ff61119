//! A trial's result. It is also the JSON of the admin port and of `report`.

use std::{collections::BTreeMap, ops::Range};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    definitions::{self, StoredTrial, read_arm},
    members::{FAILED, FINISHED, MemberUsage},
};
use crate::{
    accounting::{Arm, Interval},
    history::{
        database::{Connection, Value},
        error::Result,
        time,
    },
    trial::{Costs, Moments, TrialVerdict, TroubleRate, compare},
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
    // A reader does not migrate the schema.
    if !connection.has_table("ptc_trials")? {
        return Ok(Vec::new());
    }
    definitions::active(connection, period)?
        .iter()
        .map(|stored| TrialResult::read(connection, stored))
        .collect()
}

/// A trial's conversations, summed.
#[derive(Default)]
struct Tally {
    /// In the order of [`Arm`].
    arms: [ArmTally; 2],
    /// By the bits of the share, which sort as it does: the arms in dollars, and in tokens.
    strata: BTreeMap<u64, [[Costs; 2]; 2]>,
}

#[derive(Default)]
struct ArmTally {
    counts: ArmResult,
    usage: MemberUsage,
    seconds: f64,
}

impl Tally {
    fn read(connection: &mut dyn Connection, trial: i64) -> Result<Self> {
        let sql = format!(
            "SELECT share, arm, CASE WHEN open_until_us > $2 THEN 'open' ELSE ending END, COUNT(*),
                COUNT(CASE WHEN bad_requests > 0 THEN 1 END), COUNT(CASE WHEN damaged_histories > 0 THEN 1 END),
                COUNT(CASE WHEN timeouts > 0 THEN 1 END), SUM(CAST(last_us - joined_us AS DOUBLE PRECISION)),
                SUM(billed_usd * billed_usd), SUM(tokens * tokens), SUM({})
             FROM ptc_trial_members WHERE trial = $1 GROUP BY 1, 2, 3, unmetered_requests > 0, unpriced_tokens > 0",
            MemberUsage::COLUMNS.join("), SUM(")
        );
        let mut tally = Self::default();
        connection.query(&sql, &[trial, time::now()].map(Value::Integer), &mut |row| {
            let (share, arm, state) = (row.real()?, read_arm(row)? as usize, row.text()?);
            let mut next_count = || row.integer().map(i64::unsigned_abs);
            let (count, ArmTally { counts, usage, seconds }) = (next_count()?, &mut tally.arms[arm]);
            counts.conversations += count;
            *match state {
                FINISHED => &mut counts.finished,
                FAILED => &mut counts.failed,
                _ => &mut counts.open,
            } += count;
            counts.with_bad_requests += next_count()?;
            counts.with_damaged_histories += next_count()?;
            counts.with_timeouts += next_count()?;
            *seconds += row.real()?.max(0.0) / 1e6;
            let (squares, sums) = ([row.real()?, row.real()?], MemberUsage::read(|| row.real())?);
            *usage += &sums;

            let lacks = [sums.unmetered_requests + sums.unpriced_tokens > 0.0, sums.unmetered_requests > 0.0];
            counts.with_unknown_cost += if lacks[0] { count } else { 0 };
            let stratum = tally.strata.entry(share.to_bits()).or_default();
            for (unit, sum) in [sums.billed_usd, sums.tokens].into_iter().enumerate() {
                let costs = &mut stratum[unit][arm];
                let part = match state {
                    FAILED => &mut costs.failed,
                    FINISHED if !lacks[unit] => &mut costs.finished,
                    _ => &mut costs.incomplete,
                };
                *part = *part + Moments { count: count as f64, sum, squares: squares[unit] };
            }
            Ok(())
        })?;
        Ok(tally)
    }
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
            programmatic,
            direct,
            verdict: TrialVerdict::new(if is_priced { usd } else { tokens }, failures),
            measured_saving_usd: usd,
            measured_saving_tokens: tokens,
            estimated_saving_usd: estimated_usd.filter(|_| is_priced),
            estimated_saving_tokens: estimated_tokens,
            notes: Vec::new(),
        };
        result.notes = result.notes();
        Ok(result)
    }

    fn notes(&self) -> Vec<String> {
        let unknown = self.programmatic.with_unknown_cost + self.direct.with_unknown_cost;
        let notes = [
            self.stopped_for.as_ref().map(|cause| {
                let cause = if cause == "bad_requests" { "400s".to_owned() } else { cause.replace('_', " ") };
                format!(
                    "The guard has stopped new conversations from joining: the {} arm had clearly more {cause}.",
                    self.to.as_str()
                )
            }),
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
