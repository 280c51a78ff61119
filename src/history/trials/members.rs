//! The table of conversations in trials.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::definitions::read_arm;
use crate::{
    accounting::{Place, Trial, sums},
    history::{
        database::{Connection, Cursor, Value},
        error::Result,
    },
    wire::Name,
};

/// What [`read`] takes, from `ptc_trial_members m`.
pub(super) const COLUMNS: &str = "m.id, m.share, m.arm";
const DEAREST: [&str; 2] = ["dearest_usd", "dearest_tokens"];
const CAUSES: [&str; 2] = ["fallback", "left_for"];

/// The values of `ending`.
pub(super) const FINISHED: &str = "finished";
pub(super) const FAILED: &str = "failed";

sums! {
    #[derive(Serialize, Deserialize)]
    #[serde(default)]
    MemberUsage:
    requests,
    /// Requests that asked something new, and were answered. Not counted in a conversation that a header names.
    questions,
    billed_usd,
    /// Input, cached or not, and output.
    tokens,
    unpriced_tokens,
    /// Also those whose usage is known only in part.
    unmetered_requests,
    /// Answered with a 400, by the API or by a rule.
    bad_requests,
    damaged_histories,
    timeouts,
    estimated_container_seconds,
    estimated_container_usd,
    estimated_net_usd,
    estimated_net_usd_low,
    estimated_net_usd_high,
    estimated_net_tokens,
    estimated_net_tokens_low,
    estimated_net_tokens_high,
}

impl MemberUsage {
    pub fn times(&self, factor: f64) -> Self {
        Self::from_values(self.values().map(|value| value * factor))
    }
}

/// A conversation in a trial.
#[derive(Clone)]
pub(super) struct Member {
    pub id: i64,
    /// The chance of the changed arm when it joined.
    pub share: f64,
    pub place: Place,
}

/// What some of a conversation's requests add to it.
pub(super) struct MemberRow {
    pub member: Member,
    pub joined: i64,
    pub last: i64,
    /// 0 if it has ended.
    pub open_until: i64,
    pub ending: &'static str,
    pub conversation: Name,
    pub usage: MemberUsage,
    /// The most that one request cost, in dollars and in tokens.
    pub dearest: [f64; 2],
    /// Each is the first cause, or empty.
    pub fallback: Name,
    /// A later request in the changed arm empties it: the one that left was only a side request, as for a title.
    pub left_for: Name,
}

impl MemberRow {
    /// As [`add`] does, for a request that began later.
    pub fn merge(&mut self, other: Self) {
        self.usage += &other.usage;
        let has_returned = other.last >= self.last && other.left_for.is_empty();
        self.dearest = [0, 1].map(|unit| self.dearest[unit].max(other.dearest[unit]));
        for (cause, other) in [(&mut self.fallback, other.fallback), (&mut self.left_for, other.left_for)] {
            if cause.is_empty() {
                *cause = other;
            }
        }
        if has_returned {
            self.left_for = Name::default();
        }
        if other.last >= self.last {
            (self.last, self.open_until) = (other.last, other.open_until);
            (self.ending, self.conversation) = (other.ending, other.conversation);
        }
    }

    fn values(&self) -> Vec<Value<'_>> {
        let Member { id, share, ref place } = self.member;
        let integers = [id, place.trial.id, self.joined, self.last, self.open_until].map(Value::Integer);
        let texts = [place.arm.as_str(), self.ending, &self.conversation, &self.fallback, &self.left_for];
        let reals = [share].into_iter().chain(self.dearest).chain(self.usage.values());
        integers.into_iter().chain(texts.map(Value::Text)).chain(reals.map(Value::Real)).collect()
    }
}

/// Sums are added, and the state is that of the latest request, whichever replica writes first.
pub(super) fn add<'a>(
    connection: &mut dyn Connection,
    rows: impl Iterator<Item = &'a MemberRow>,
) -> Result<()> {
    let integers = ["id", "trial", "joined_us", "last_us", "open_until_us"];
    let columns = [
        &integers[..],
        &["arm", "ending", "conversation"],
        &CAUSES,
        &["share"],
        &DEAREST,
        &MemberUsage::COLUMNS,
    ];
    let new_if = |column: &str, condition: String| {
        format!("{column} = CASE WHEN {condition} THEN excluded.{column} ELSE ptc_trial_members.{column} END")
    };
    let sums = MemberUsage::COLUMNS
        .map(|column| format!("{column} = ptc_trial_members.{column} + excluded.{column}"));
    let latest = ["last_us", "open_until_us", "ending", "conversation"]
        .map(|column| new_if(column, "excluded.last_us >= ptc_trial_members.last_us".to_owned()));
    let dearest =
        DEAREST.map(|column| new_if(column, format!("excluded.{column} > ptc_trial_members.{column}")));
    let has_returned = "excluded.last_us >= ptc_trial_members.last_us AND excluded.left_for = ''";
    let causes = [
        new_if("fallback", "ptc_trial_members.fallback = ''".to_owned()),
        new_if("left_for", format!("ptc_trial_members.left_for = '' OR {has_returned}")),
    ];
    let conflict = format!(
        "ON CONFLICT (id) DO UPDATE SET {}",
        [&sums[..], &latest, &dearest, &causes].concat().join(", ")
    );
    connection.insert(
        "ptc_trial_members",
        &columns.concat(),
        &Vec::from_iter(rows.map(MemberRow::values)),
        &conflict,
    )
}

/// The table, for a `FROM`.
pub(super) fn table(connection: &mut dyn Connection) -> Result<String> {
    let numbers = ["questions", DEAREST[0], DEAREST[1]].map(|column| (column, "0"));
    connection
        .with_columns("ptc_trial_members", &[&numbers[..], &CAUSES.map(|column| (column, "''"))].concat())
}

pub(super) fn read(row: &mut Cursor, trial: Arc<Trial>) -> Result<Member> {
    Ok(Member { id: row.integer()?, share: row.real()?, place: Place { trial, arm: read_arm(row)? } })
}
