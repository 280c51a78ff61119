//! What one request adds to its conversation in a trial, whichever that turns out to be.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::members::{FAILED, FINISHED, Member, MemberRow, MemberUsage};
use crate::{
    accounting::{LeaveCause, Outcome, Place, RecordDetail, Sums},
    history::record::StoredRecord,
    rules::{finds_damaged_history, finds_late_result},
    wire::{Mark, Name},
};

/// While it is pending, it is stored as JSON.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Contribution {
    #[serde(skip)]
    pub(super) joins: Option<Member>,
    /// Its app's trial takes conversations.
    #[serde(skip)]
    pub(super) is_offered: bool,
    pub(super) app: Name,
    pub(super) shown: Vec<Mark>,
    pub(super) added: Vec<Mark>,
    /// How often its conversation has been looked for in vain.
    pub(super) tries: u32,
    pub(super) start: i64,
    /// 0 if it says nothing of its conversation's state.
    end: i64,
    open_until: i64,
    is_finished: bool,
    /// The tools that the response calls directly.
    called: Vec<Name>,
    pub(super) conversation: Name,
    usage: MemberUsage,
    was_changed: bool,
    fallback: Name,
    left_for: Name,
}

impl Contribution {
    /// A conversation stays open for `call_timeout` while a call waits for its result.
    pub fn of(record: &StoredRecord, call_timeout: Duration) -> Option<Self> {
        let (activity, detail) = (record.trial.as_deref()?, &record.detail);
        let joins = activity.joining.zip(activity.place.clone());
        let joins = joins.map(|(joining, place)| Member { id: joining.id, share: joining.share, place });
        let (is_waiting, is_finished) = ending(detail);
        let end = if activity.only_warms_cache { 0 } else { record.end() };
        // Text beside results is a question if it ends the run, as a request for a summary does.
        let asks = detail.follows_up && !activity.resumes_turn
            || detail.text_after_results && is_finished && !is_waiting;
        let is_question = (joins.is_some() || asks) && detail.outcome == Outcome::Ok.as_str();
        let called = detail.tools.iter().filter(|tool| is_waiting && tool.direct.calls > 0);
        (joins.is_some() || !activity.shown.is_empty()).then(|| Self {
            joins,
            is_offered: activity.is_offered,
            app: detail.app.clone(),
            shown: activity.shown.clone(),
            added: activity.added.clone(),
            tries: 0,
            start: record.time,
            end,
            open_until: if is_waiting { end + call_timeout.as_micros() as i64 } else { 0 },
            is_finished,
            called: called.map(|tool| tool.name.clone()).collect(),
            conversation: record.conversation.clone(),
            usage: MemberUsage {
                questions: (is_question && end > 0 && !activity.is_named).into(),
                ..usage(detail)
            },
            was_changed: activity.place.as_ref().is_some_and(Place::is_changed),
            fallback: activity.fallback.map(|cause| cause.as_str()).unwrap_or_default().into(),
            left_for: activity.left.map(LeaveCause::as_str).unwrap_or_default().into(),
        })
    }

    pub(super) fn after_try(&self) -> Self {
        Self { tries: self.tries + 1, ..self.clone() }
    }

    pub(super) fn row(&self, member: &Member) -> MemberRow {
        let is_owed = self.called.iter().any(|tool| member.place.trial.tools.contains(tool));
        let has_strayed = member.place.is_changed() && !self.was_changed && self.left_for.is_empty();
        MemberRow {
            member: member.clone(),
            joined: self.start,
            last: self.end,
            open_until: self.open_until,
            ending: if self.is_finished && !is_owed { FINISHED } else { FAILED },
            conversation: self.conversation.clone(),
            usage: self.usage.clone(),
            dearest: [self.usage.billed_usd, self.usage.tokens],
            fallback: self.fallback.clone(),
            left_for: if has_strayed {
                LeaveCause::EnvelopeLost.as_str().into()
            } else {
                self.left_for.clone()
            },
        }
    }
}

/// Whether it is trouble in a changed arm.
pub fn has_trouble(record: &StoredRecord) -> bool {
    record.detail.changed && troubles(&record.detail) != MemberUsage::default()
}

/// Whether more is expected of the conversation, and whether it has finished if no more comes.
fn ending(detail: &RecordDetail) -> (bool, bool) {
    match detail.stop_reason.as_str() {
        _ if detail.outcome != Outcome::Ok.as_str() => (false, false),
        // Some apps take their answer from a last call, which gets no result.
        "tool_use" => (true, detail.tools.iter().all(|tool| tool.programmatic.calls == 0)),
        // The client is to send the response back, for the API to go on.
        "pause_turn" | "server_timeout" | "compaction" => (true, false),
        // A response that was not read has none, and counts as unmetered.
        "end_turn" | "stop_sequence" | "" => (false, true),
        // Such as `max_tokens`, which a script may meet where a direct call does not.
        _ => (false, false),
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
    let sums = Sums::of_record(detail);
    let net = sums.net();
    MemberUsage {
        requests: sums.requests,
        billed_usd: sums.usd(),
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
