//! What one record adds to its conversation in a trial.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    time::Duration,
};

use super::members::{self, FAILED, FINISHED, MemberRow, MemberUsage};
use crate::{
    accounting::{Member, Outcome, RecordDetail, Sums, rows},
    history::{database::Connection, error::Result, record::StoredRecord},
    rules::{finds_damaged_history, finds_late_result},
};

/// By id, so that all writers lock rows in one order.
pub struct MemberRows {
    rows: BTreeMap<i64, MemberRow>,
    /// How long a conversation stays open while a call waits for its result.
    call_timeout: i64,
    /// The guard must look, once these are written.
    pub has_trouble: bool,
}

impl MemberRows {
    pub fn new(call_timeout: Duration) -> Self {
        Self { rows: BTreeMap::new(), call_timeout: call_timeout.as_micros() as i64, has_trouble: false }
    }

    pub fn add(&mut self, record: &StoredRecord) {
        let Some(member) = record.member.as_deref() else { return };
        self.has_trouble |= has_trouble(record);
        let (detail, last) = (&record.detail, record.end());
        let (is_waiting, ending) = ending(detail, member);
        let mut row = MemberRow {
            member: member.clone(),
            joined: record.time,
            last,
            open_until: if is_waiting { last + self.call_timeout } else { 0 },
            ending,
            conversation: record.conversation.clone(),
            usage: usage(detail),
        };
        match self.rows.entry(member.id) {
            Entry::Vacant(place) => _ = place.insert(row),
            Entry::Occupied(mut other) => {
                let latest = other.get_mut();
                if row.last >= latest.last {
                    std::mem::swap(latest, &mut row);
                }
                latest.usage += &row.usage;
            }
        }
    }

    pub fn write(&self, connection: &mut dyn Connection) -> Result<()> {
        if self.rows.is_empty() { Ok(()) } else { members::add(connection, self.rows.values()) }
    }
}

/// Whether it is trouble in a changed arm.
pub fn has_trouble(record: &StoredRecord) -> bool {
    record.member.as_ref().is_some_and(|member| member.is_changed())
        && troubles(&record.detail) != MemberUsage::default()
}

/// Whether more is expected of the conversation, and how it has ended if no more comes.
fn ending(detail: &RecordDetail, member: &Member) -> (bool, &'static str) {
    let mut called = detail.tools.iter().filter(|tool| tool.programmatic.calls + tool.direct.calls > 0);
    match detail.stop_reason.as_str() {
        _ if detail.outcome != Outcome::Ok.as_str() => (false, FAILED),
        // Some apps take their answer from a last call, which gets no result.
        "tool_use" => {
            let is_owed =
                called.any(|tool| tool.programmatic.calls > 0 || member.trial.tools.contains(&tool.name));
            (true, if is_owed { FAILED } else { FINISHED })
        }
        // The client is to send the response back, for the API to go on.
        "pause_turn" | "server_timeout" | "compaction" => (true, FAILED),
        // A response that was not read has none, and counts as unmetered.
        "end_turn" | "stop_sequence" | "" => (false, FINISHED),
        // Such as `max_tokens`, which a script may meet where a direct call does not.
        _ => (false, FAILED),
    }
}

fn troubles(detail: &RecordDetail) -> MemberUsage {
    let has_found = |is_it: fn(&str) -> bool| detail.findings.iter().any(|finding| is_it(&finding.rule));
    MemberUsage {
        bad_requests: (detail.status == 400).into(),
        damaged_histories: has_found(finds_damaged_history).into(),
        timeouts: (has_found(finds_late_result) || detail.tools.iter().any(|tool| tool.timeouts > 0)).into(),
        ..MemberUsage::default()
    }
}

fn usage(detail: &RecordDetail) -> MemberUsage {
    let mut sums = Sums::default();
    rows(detail).for_each(|row| sums += &row.sums);
    let net = sums.net();
    MemberUsage {
        requests: sums.requests,
        billed_usd: sums.billed_usd,
        tokens: sums.billed_tokens(),
        unpriced_tokens: sums.unpriced_tokens,
        unmetered_requests: sums.unmetered_requests.max(detail.partial.into()),
        estimated_container_seconds: sums.estimated_container_seconds,
        estimated_container_usd: sums.estimated_container_usd,
        estimated_net_usd: net.central.usd,
        estimated_net_usd_low: net.low.usd,
        estimated_net_usd_high: net.high.usd,
        estimated_net_tokens: net.central.tokens,
        estimated_net_tokens_low: net.low.tokens,
        estimated_net_tokens_high: net.high.tokens,
        ..troubles(detail)
    }
}
