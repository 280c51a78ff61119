//! One request, or the turns of one conversation.

use std::{collections::BTreeMap, time::Duration};

use humantime_serde::re::humantime::format_duration;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{
    Figures, Reader, RecordedFinding,
    findings::{self, given},
};
use crate::{
    accounting::{Arm, CacheMiss, CallCounts, MissCause, Sums, ToolDetail, Wait},
    history::{
        conversations,
        database::{Access, Value},
        error::Result,
        record::StoredRecord,
        records, time,
    },
    trial::original,
    wire::{Name, conversation_id},
};

const BEGAN_EARLIER: &str = "This is not the whole cost: the first request here had earlier turns, which are not under \
    this id. Without the header ptc-gateway-conversation, a conversation has an id only from its first tool call on.";

#[derive(Serialize, Deserialize)]
pub struct Explanation {
    pub id: Name,
    /// `request` or `conversation`.
    pub kind: Name,
    /// In the order in which they began.
    pub turns: Vec<ExplainedTurn>,
    pub total: Figures,
    /// Each app's part of the total. Several may use one id for conversations that have nothing in common.
    pub apps: Vec<AppPart>,
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct AppPart {
    pub app: Name,
    #[serde(flatten)]
    pub figures: Figures,
}

/// An exchange, or a missed deadline.
#[derive(Serialize, Deserialize)]
pub struct ExplainedTurn {
    pub time: Timestamp,
    pub request_id: Option<Name>,
    pub conversation: Option<Name>,
    pub app: Name,
    pub team: Option<Name>,
    pub key: Option<Name>,
    pub trace_id: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arm: Option<Arm>,
    pub route: Option<Name>,
    pub model: Option<Name>,
    pub status: Option<u16>,
    /// As the label, or `missed_deadline`.
    pub outcome: Name,
    pub ms: u64,
    pub stop_reason: Option<Name>,
    pub error_type: Option<Name>,
    pub uninspected: Vec<Name>,
    pub unmetered: Option<Name>,
    pub partial: bool,
    pub unsampled: bool,
    /// The calls on which code paused in the response.
    pub paused_calls: u64,
    /// How long the pause before it waited for this request's results.
    pub wait: Option<Wait>,
    pub code_runs: u64,
    pub code_errors: Vec<Name>,
    #[serde(flatten)]
    pub figures: Figures,
    pub cache_miss: Option<ExplainedMiss>,
    /// The API's own, which does not say whether the cache hit.
    pub cache_miss_reason: Option<Name>,
    pub tools: Vec<ToolUse>,
    pub findings: Vec<RecordedFinding>,
}

#[derive(Serialize, Deserialize)]
pub struct ExplainedMiss {
    #[serde(flatten)]
    pub miss: CacheMiss,
    /// What happened, as a clause.
    pub description: String,
    pub remedy: String,
}

#[derive(Serialize, Deserialize)]
pub struct ToolUse {
    pub tool: Name,
    pub programmatic: CallCounts,
    pub direct: CallCounts,
    pub timeouts: u64,
}

impl Reader {
    /// `None` if no record has this id, or none of `app`.
    pub fn explain(&self, id: &str, app: Option<&str>) -> Result<Option<Explanation>> {
        let id = conversation_id(original(id.trim()));
        // A detail's JSON begins with its app.
        let opening = app.map(|app| format!("{{\"app\":{},", Json::from(app))).unwrap_or_default();
        let parameters = [Value::Text(&id), Value::Text(&opening), Value::Integer(self.max_turns as i64 + 1)];
        let found = self.database.transaction(Access::Read, |connection| {
            for (kind, column) in [("request", "request_id"), ("conversation", "conversation")] {
                // The second condition is that of the partial index.
                let clauses = format!(
                    "WHERE {column} = $1 AND {column} <> '' AND substr(detail, 1, length($2)) = $2
                     ORDER BY time_us DESC LIMIT $3"
                );
                let records = records::select(connection, &clauses, &parameters)?;
                if !records.is_empty() {
                    let began = conversations::first_time(connection, &id, app)?;
                    return Ok(Some((kind, records, records::horizon(connection)?, began)));
                }
            }
            Ok(None)
        })?;
        let Some((kind, mut records, horizon, began)) = found else { return Ok(None) };

        let mut notes = self.notes();
        if records.len() > self.max_turns {
            records.truncate(self.max_turns);
            notes.push(format!("Only the last {} turns are shown and summed.", self.max_turns));
        } else if kind == "conversation"
            && (began.is_some_and(|began| began < horizon)
                || records.last().is_some_and(|first| first.time < horizon + time::DAY))
        {
            let horizon = time::timestamp(horizon);
            notes.push(format!("Records before {horizon:.0} have expired, so earlier turns may be missing."));
        } else if kind == "conversation"
            && records.last().is_some_and(|first| first.detail.continues_conversation())
        {
            notes.push(BEGAN_EARLIER.to_owned());
        }
        let (mut total, mut apps) = (Sums::default(), BTreeMap::<Name, Sums>::new());
        let turn = |record: StoredRecord| {
            let sums = Sums::of_record(&record.detail);
            total += &sums;
            *apps.entry(record.detail.app.clone()).or_default() += &sums;
            ExplainedTurn::new(record, &sums)
        };
        let turns = records.into_iter().rev().map(turn).collect();
        let apps =
            apps.into_iter().map(|(app, sums)| AppPart { app, figures: Figures::new(&sums) }).collect();
        Ok(Some(Explanation { id, kind: kind.into(), turns, total: Figures::new(&total), apps, notes }))
    }
}

impl ExplainedTurn {
    fn new(record: StoredRecord, sums: &Sums) -> Self {
        let findings = findings::of_record(&record);
        let (detail, figures) = (record.detail, Figures::new(sums));
        Self {
            time: time::timestamp(record.time),
            request_id: given(&record.request_id),
            conversation: given(&record.conversation),
            team: given(&detail.team),
            key: given(&detail.key),
            trace_id: given(&detail.trace_id),
            trial: given(&detail.trial),
            arm: detail.arm,
            route: given(&detail.route),
            model: given(&detail.model),
            status: (detail.status > 0).then_some(detail.status),
            ms: detail.ms,
            stop_reason: given(&detail.stop_reason),
            error_type: given(&detail.error_type),
            unmetered: given(&detail.unmetered),
            partial: detail.partial,
            unsampled: detail.unsampled,
            paused_calls: sums.programmatic_calls as u64,
            wait: detail.wait,
            code_runs: detail.code_runs,
            cache_miss: detail.cache_miss.map(|miss| ExplainedMiss::new(*miss)),
            cache_miss_reason: given(&detail.cache_miss_reason),
            figures,
            tools: detail.tools.into_iter().filter_map(ToolUse::new).collect(),
            findings,
            app: detail.app,
            outcome: detail.outcome,
            uninspected: detail.uninspected,
            code_errors: detail.code_errors,
        }
    }
}

impl ExplainedMiss {
    fn new(miss: CacheMiss) -> Self {
        let (mut description, remedy) =
            MissCause::named(&miss.cause).unwrap_or(MissCause::Unknown).describe(&miss.place);
        if let Some((gap, lifetime)) = miss.gap_seconds.zip(miss.lifetime_seconds) {
            let [gap, lifetime] =
                [gap, lifetime].map(|seconds| format_duration(Duration::from_secs(seconds)));
            description += &format!(", after a pause of {gap} with a lifetime of {lifetime}");
        }
        Self { miss, description, remedy: remedy.to_owned() }
    }
}

impl ToolUse {
    /// `None` for a tool that only bears a share of the estimate.
    fn new(tool: ToolDetail) -> Option<Self> {
        (tool.programmatic != CallCounts::default()
            || tool.direct != CallCounts::default()
            || tool.timeouts > 0)
            .then(|| Self {
                programmatic: tool.programmatic,
                direct: tool.direct,
                timeouts: tool.timeouts,
                tool: tool.name,
            })
    }
}
