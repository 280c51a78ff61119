//! The table of conversations in trials.

use std::sync::Arc;

use super::definitions::read_arm;
use crate::{
    accounting::{Member, Trial, sums},
    history::{
        database::{Connection, Cursor, Value},
        error::Result,
        time,
    },
    wire::Name,
};

/// What [`read`] takes, from `ptc_trial_members m`.
pub(super) const COLUMNS: &str = "m.id, m.arm, m.share, m.drops_code_tool";
/// The API works on a request for up to an hour.
const LONGEST_REQUEST: i64 = time::HOUR;

/// The values of `ending`.
pub(super) const FINISHED: &str = "finished";
pub(super) const FAILED: &str = "failed";

sums! {
    MemberUsage:
    requests,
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

/// A conversation, or what some of its requests add to it.
pub(super) struct MemberRow {
    pub member: Member,
    pub joined: i64,
    pub last: i64,
    /// 0 if it has ended.
    pub open_until: i64,
    pub ending: &'static str,
    pub conversation: Name,
    pub usage: MemberUsage,
}

impl MemberRow {
    fn values(&self) -> Vec<Value<'_>> {
        let Member { id, ref trial, arm, share, drops_code_tool } = self.member;
        let integers = [id, trial.id, drops_code_tool.into(), self.joined, self.last, self.open_until];
        let texts = [arm.as_str(), self.ending, &self.conversation].map(Value::Text);
        let sums = self.usage.values().map(Value::Real);
        [&integers.map(Value::Integer)[..], &texts, &[Value::Real(share)], &sums].concat()
    }
}

fn insert<'a>(
    connection: &mut dyn Connection,
    rows: impl Iterator<Item = &'a MemberRow>,
    conflict: &str,
) -> Result<()> {
    let integers = ["id", "trial", "drops_code_tool", "joined_us", "last_us", "open_until_us"];
    let columns =
        [&integers[..], &["arm", "ending", "conversation", "share"], &MemberUsage::COLUMNS].concat();
    connection.insert(
        "ptc_trial_members",
        &columns,
        &rows.map(MemberRow::values).collect::<Vec<_>>(),
        conflict,
    )
}

/// Sums are added. The rest is that of the latest request, whichever replica writes first.
pub(super) fn add<'a>(
    connection: &mut dyn Connection,
    rows: impl Iterator<Item = &'a MemberRow>,
) -> Result<()> {
    let sums = MemberUsage::COLUMNS
        .map(|column| format!("{column} = ptc_trial_members.{column} + excluded.{column}"));
    let latest = ["last_us", "open_until_us", "ending", "conversation"].map(|column| {
        format!(
            "{column} = CASE WHEN excluded.last_us >= ptc_trial_members.last_us OR ptc_trial_members.requests = 0
             THEN excluded.{column} ELSE ptc_trial_members.{column} END"
        )
    });
    insert(
        connection,
        rows,
        &format!("ON CONFLICT (id) DO UPDATE SET {}, {}", sums.join(", "), latest.join(", ")),
    )
}

pub(super) fn get_or_create(connection: &mut dyn Connection, member: Member, now: i64) -> Result<Member> {
    let (conversation, usage) = Default::default();
    let open_until = now + LONGEST_REQUEST;
    let mut row =
        MemberRow { member, joined: now, last: now, open_until, ending: FAILED, conversation, usage };
    insert(connection, [&row].into_iter(), "ON CONFLICT DO NOTHING")?;
    let sql = format!("SELECT {COLUMNS} FROM ptc_trial_members m WHERE id = $1");
    connection.query(&sql, &[Value::Integer(row.member.id)], &mut |stored| {
        read(stored, row.member.trial.clone()).map(|member| row.member = member)
    })?;
    Ok(row.member)
}

pub(super) fn read(row: &mut Cursor, trial: Arc<Trial>) -> Result<Member> {
    Ok(Member {
        id: row.integer()?,
        arm: read_arm(row)?,
        share: row.real()?,
        drops_code_tool: row.integer()? != 0,
        trial,
    })
}
