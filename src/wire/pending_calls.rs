//! What a response leaves open for the next request.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{Name, Part, Summary};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub id: Name,
    pub tool: Name,
    pub by_code: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handoff {
    pub container: Option<Name>,
    /// The calls that the client must answer.
    pub calls: Vec<Call>,
    /// The ids of server tools that code called and that have no result yet.
    pub unfinished: Vec<Name>,
    /// Another model took over, or the calling script has ended, so the API may not wait for these calls.
    pub doubtful: bool,
}

impl Handoff {
    pub fn of(summary: &Summary) -> Self {
        let mut handoff = Self {
            container: summary.container.as_ref().map(|container| container.id.clone()),
            ..Self::default()
        };
        let mut finished = HashSet::default();
        for part in &summary.parts {
            match part {
                Part::Call { call, .. } => handoff.calls.push(call.clone()),
                Part::CodeServerCall { id } => handoff.unfinished.push(id.clone()),
                Part::ServerResult { id, .. } => _ = finished.insert(id),
                Part::Fallback => {
                    handoff.calls.clear();
                    handoff.unfinished.clear();
                    handoff.doubtful = true;
                }
                _ => {}
            }
        }
        let has_ended = |part: &Part| matches!(part, Part::Call { script, .. } if finished.contains(script));
        handoff.doubtful |= summary.parts.iter().any(has_ended);
        handoff.unfinished.retain(|id| !finished.contains(id));
        handoff
    }

    /// The calls on which code is paused.
    pub fn pending(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.by_code)
    }

    /// The id that stands for this handoff, in whatever order a client replays its blocks.
    /// There is none when no code waits.
    pub fn anchor(&self) -> Option<&Name> {
        let pending = self.pending().map(|call| &call.id).min();
        pending.or_else(|| self.unfinished.iter().min())
    }
}
