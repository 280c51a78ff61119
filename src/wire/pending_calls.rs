//! What a response leaves open for the next request.

use std::iter;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{Name, ResponseBlock, ResponseSummary};

/// After these, the API runs no call that the response has left without a result.
const FINAL_STOP_REASONS: [&str; 6] = [
    "end_turn",
    "stop_sequence",
    "max_tokens",
    "refusal",
    "model_context_window_exceeded",
    "schema_enforcement_failed",
];

/// The one of a turn's call ids that stands for the turn. It is the least, since a client may reorder the calls.
/// Stored keys and marks depend on this choice.
pub fn least_call_id<T: AsRef<str>>(ids: impl IntoIterator<Item = T>) -> Option<T> {
    ids.into_iter().min_by(|one, other| one.as_ref().cmp(other.as_ref()))
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub id: Name,
    pub tool: Name,
    #[serde(rename = "by_code")]
    pub programmatic: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingCalls {
    pub container: Option<Name>,
    /// The calls that the client must answer.
    pub calls: Vec<Call>,
    /// The ids of server tools that code called and that have no result yet.
    pub unfinished: Vec<Name>,
    /// Another model took over, or the calling script has ended, so the API may not wait for these calls.
    pub doubtful: bool,
    /// The ids of the model's calls to code execution that have no result yet, also from earlier responses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<Name>,
    /// The same for its calls to other server tools, in this response.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub server_calls: Vec<Name>,
}

impl PendingCalls {
    /// `scripts` are those that were unfinished before the response.
    pub fn of(summary: &ResponseSummary, scripts: &[Name]) -> Self {
        // The model runs only once the scripts of earlier responses have ended, or been given up.
        let model_ran = summary.blocks.iter().any(|block| {
            block.is_written()
                && !matches!(block, ResponseBlock::Fallback { .. } | ResponseBlock::Compaction { .. })
        });
        // A message that a relay has spliced on without a script of its own goes on with the one before it.
        let has_script = summary.blocks.iter().any(|block| matches!(block, ResponseBlock::Script { .. }));
        let mut messages = iter::once(summary).chain(summary.superseded.iter().rev().filter(|_| !has_script));
        let mut pending_calls = Self {
            container: messages.find_map(|message| Some(message.container.as_ref()?.id.clone())),
            scripts: if model_ran { Vec::new() } else { scripts.to_vec() },
            ..Self::default()
        };
        let mut finished = HashSet::default();
        for part in &summary.blocks {
            match part {
                ResponseBlock::Call { call, script, .. } => {
                    pending_calls.calls.push(call.clone());
                    if !script.is_empty() && pending_calls.scripts.last() != Some(script) {
                        pending_calls.scripts.push(script.clone());
                    }
                }
                ResponseBlock::CodeServerCall { id } => pending_calls.unfinished.push(id.clone()),
                ResponseBlock::Script { id, .. } | ResponseBlock::ServerCall { id, runs_code: true } => {
                    pending_calls.scripts.push(id.clone());
                }
                ResponseBlock::ServerCall { id, .. } | ResponseBlock::McpCall { id } => {
                    pending_calls.server_calls.push(id.clone());
                }
                ResponseBlock::ServerResult { id, .. } => _ = finished.insert(id),
                ResponseBlock::Fallback { .. } => {
                    pending_calls.calls.clear();
                    pending_calls.unfinished.clear();
                    pending_calls.doubtful = true;
                }
                _ => {}
            }
        }
        let has_ended = |part: &ResponseBlock| matches!(part, ResponseBlock::Call { script, .. } if finished.contains(script));
        pending_calls.doubtful |= summary.blocks.iter().any(has_ended);
        if summary.stop_reason.as_deref().is_some_and(|reason| FINAL_STOP_REASONS.contains(&reason)) {
            pending_calls.scripts.clear();
            pending_calls.server_calls.clear();
        }
        for ids in
            [&mut pending_calls.unfinished, &mut pending_calls.scripts, &mut pending_calls.server_calls]
        {
            ids.retain(|id| !finished.contains(id));
            ids.shrink_to_fit();
        }
        pending_calls
    }

    /// The calls on which code is paused.
    pub fn programmatic(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.programmatic)
    }

    /// The id under which the ledger keeps these calls. There is none when no code waits.
    pub fn key_id(&self) -> Option<&Name> {
        let pending = least_call_id(self.programmatic().map(|call| &call.id));
        // A script may stay open over several responses, and a direct call tells them apart.
        let beside_script = || {
            let script = least_call_id(&self.scripts)?;
            Some(least_call_id(self.calls.iter().map(|call| &call.id)).unwrap_or(script))
        };
        pending.or_else(|| least_call_id(&self.unfinished)).or_else(beside_script)
    }
}
