//! Sums a trial's conversations, in the database.
//!
//! No query here groups: SQLite would sort all the rows for it, in the gateway's memory.

use std::collections::BTreeMap;

use super::{
    ArmResult,
    definitions::read_arm,
    members::{self, FAILED, MemberUsage},
};
use crate::{
    accounting::{Arm, FallbackCause, LeaveCause},
    history::{
        database::{Connection, Cursor, Value},
        error::Result,
        time,
    },
    trial::{Costs, Moments},
};

const OPEN: &str = "open_until_us > $2";

#[derive(Default)]
pub(super) struct Tally {
    /// In the order of [`Arm`].
    pub arms: [ArmTally; 2],
    /// By the bits of the share, which sort as it does: the arms in dollars, and in tokens.
    pub strata: BTreeMap<u64, [[Costs; 2]; 2]>,
}

#[derive(Default)]
pub(super) struct ArmTally {
    pub counts: ArmResult,
    pub usage: MemberUsage,
    pub seconds: f64,
    /// Of the finished conversations that no header names.
    pub questions: Moments,
}

/// Its terms are summed, and read back in the order in which they were added.
#[derive(Default)]
struct Terms(Vec<String>);

impl Terms {
    fn sum(&mut self, term: &str) {
        self.0.push(format!("CAST(SUM({term}) AS DOUBLE PRECISION)"));
    }

    fn sum_if(&mut self, condition: &str, term: &str) {
        self.sum(&format!("CASE WHEN {condition} THEN {term} ELSE 0 END"));
    }
}

impl Tally {
    pub fn read(connection: &mut dyn Connection, trial: i64) -> Result<Self> {
        let mut parts = Vec::new();
        let sql = "SELECT DISTINCT share, arm FROM ptc_trial_members WHERE trial = $1";
        connection.query(sql, &[Value::Integer(trial)], &mut |row| {
            parts.push((row.real()?, read_arm(row)?));
            Ok(())
        })?;
        let (terms, table) = (terms().0.join(", "), members::table(connection)?);
        let sql = format!("SELECT {terms} FROM {table} m WHERE trial = $1 AND share = $3 AND arm = $4");
        let mut tally = Self::default();
        for (share, arm) in parts {
            let parameters = [
                Value::Integer(trial),
                Value::Integer(time::now()),
                Value::Real(share),
                Value::Text(arm.as_str()),
            ];
            connection.query(&sql, &parameters, &mut |row| tally.add(share, arm, row))?;
        }
        Ok(tally)
    }

    /// Reads what [`terms`] lists.
    fn add(&mut self, share: f64, arm: Arm, row: &mut Cursor) -> Result<()> {
        let ArmTally { counts, usage, seconds, questions } = &mut self.arms[arm as usize];
        let [all, open, failed] = [row.real()?, row.real()?, row.real()?];
        for (count, more) in [
            (&mut counts.conversations, all),
            (&mut counts.open, open),
            (&mut counts.failed, failed),
            (&mut counts.finished, all - open - failed),
            (&mut counts.with_bad_requests, row.real()?),
            (&mut counts.with_damaged_histories, row.real()?),
            (&mut counts.with_timeouts, row.real()?),
            (&mut counts.with_unknown_cost, row.real()?),
        ] {
            *count += more as u64;
        }
        let fallbacks = FallbackCause::ALL.map(FallbackCause::as_str);
        for (counts, causes) in [
            (&mut counts.fallbacks, &fallbacks[..]),
            (&mut counts.left, &LeaveCause::ALL.map(LeaveCause::as_str)),
        ] {
            for &cause in causes {
                if let count @ 1.. = row.real()? as u64 {
                    *counts.entry(cause.into()).or_default() += count;
                }
            }
        }
        *seconds += row.real()?.max(0.0) / 1e6;
        *questions = *questions + Moments { count: row.real()?, sum: row.real()?, squares: row.real()? };
        let sums = MemberUsage::read(|| row.real())?;
        *usage += &sums;

        let stratum = self.strata.entry(share.to_bits()).or_default();
        for (unit, sum) in [sums.billed_usd, sums.tokens].into_iter().enumerate() {
            let (squares, finished, finished_sum) = (row.real()?, row.real()?, row.real()?);
            let [bounded, unbounded, dearest, with_dearest] =
                [row.real()?, row.real()?, row.real()?, row.real()?];
            // A conversation's own dearest request may be a small one, or there may be none. Its arm's are a floor.
            let usual = (dearest / with_dearest.max(1.0))
                .max(sum / (sums.requests - sums.unmetered_requests).max(1.0));
            let unmetered = (bounded + unbounded * usual).max(sums.unmetered_requests * usual);
            // With nothing metered there is no bound, and so no figure.
            let finished = if sums.unmetered_requests > 0.0 && usual == 0.0 { 0.0 } else { finished };
            let incomplete = all - failed - finished;
            stratum[unit][arm as usize] =
                Costs { sum, squares, finished, finished_sum, incomplete, unmetered };
        }
        Ok(())
    }
}

fn terms() -> Terms {
    let (failed, finished) =
        (format!("NOT {OPEN} AND ending = '{FAILED}'"), format!("NOT {OPEN} AND ending <> '{FAILED}'"));
    let mut terms = Terms::default();
    terms.sum("1");
    let troubles = [
        "bad_requests > 0",
        "damaged_histories > 0",
        "timeouts > 0",
        "unmetered_requests + unpriced_tokens > 0",
    ];
    [OPEN, &failed].into_iter().chain(troubles).for_each(|condition| terms.sum_if(condition, "1"));
    FallbackCause::ALL
        .iter()
        .for_each(|cause| terms.sum_if(&format!("fallback = '{}'", cause.as_str()), "1"));
    LeaveCause::ALL.iter().for_each(|cause| terms.sum_if(&format!("left_for = '{}'", cause.as_str()), "1"));
    terms.sum("CAST(last_us - joined_us AS DOUBLE PRECISION)");
    for term in ["1", "questions", "questions * questions"] {
        terms.sum_if(&format!("{finished} AND questions > 0"), term);
    }
    MemberUsage::COLUMNS.into_iter().for_each(|column| terms.sum(column));
    let priced = format!("{finished} AND unpriced_tokens = 0");
    for (cost, dearest, is_known) in
        [("billed_usd", "dearest_usd", &priced), ("tokens", "dearest_tokens", &finished)]
    {
        terms.sum(&format!("{cost} * {cost}"));
        terms.sum_if(is_known, "1");
        terms.sum_if(is_known, cost);
        terms.sum(&format!("unmetered_requests * {dearest}"));
        terms.sum_if(&format!("{dearest} = 0"), "unmetered_requests");
        terms.sum(dearest);
        terms.sum_if(&format!("{dearest} > 0"), "1");
    }
    terms
}
