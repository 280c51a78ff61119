//! The three kinds of record. Their fields are the shared store's format: see `FORMAT_VERSION`.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::key::Key;
use crate::{
    accounting::ConversationTotals,
    wire::{Call, Name, PendingCalls, Tool, Toolbox},
};

/// A late or repeated request is still repaired, and not counted twice, for this long.
const AFTER_DEADLINE: SignedDuration = SignedDuration::from_hours(1);
/// The API drops a thread after five idle minutes.
const THREAD_RETENTION: SignedDuration = SignedDuration::from_mins(10);
/// A container is restorable for 30 days, and remembered as long again so that it can be called expired.
pub(super) const CONTAINER_LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

pub(super) trait Record: Clone + Serialize + DeserializeOwned {
    const KIND: &str;
    fn expires(&self) -> Timestamp;
    /// About the bytes that it holds on the heap.
    fn weight(&self) -> usize;
    /// Takes in what another replica has stored under the same key.
    fn merge(&mut self, stored: Self);
}

fn calls_weight(calls: &[Call]) -> usize {
    calls.iter().map(|call| size_of::<Call>() + call.id.len() + call.tool.len()).sum()
}

/// What a thread's continuation does not repeat.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ThreadState {
    pub toolbox: Arc<Toolbox>,
    pub conversation: ConversationTotals,
}

/// A response that a later request will refer to, by its calls or as a thread's previous message.
#[derive(Debug, Serialize, Deserialize)]
pub struct Turn {
    pub at: Timestamp,
    #[serde(rename = "handoff")]
    pub pending_calls: PendingCalls,
    /// Present while code waits for the client.
    pub deadline: Option<Timestamp>,
    pub thread: Option<ThreadState>,
}

impl Turn {
    /// Whether what follows it can involve PTC. It can on a thread whose tools are not known.
    pub(super) fn may_be_programmatic(&self) -> bool {
        self.pending_calls.key_id().is_some()
            || self.thread.as_ref().is_none_or(|thread| thread.toolbox.has_programmatic())
    }
}

impl Record for Arc<Turn> {
    const KIND: &str = "turn";

    fn expires(&self) -> Timestamp {
        match self.pending_calls.key_id() {
            Some(_) => self.deadline.unwrap_or(self.at).max(self.at) + AFTER_DEADLINE,
            None => self.at + THREAD_RETENTION,
        }
    }

    fn weight(&self) -> usize {
        let thread = self.thread.as_ref().map_or(0, |thread| {
            let tools = thread.toolbox.tools.iter().map(|tool| size_of::<Tool>() + tool.name.len());
            tools.sum::<usize>() + thread.conversation.weight()
        });
        let ids = self.pending_calls.unfinished.iter().chain(&self.pending_calls.container);
        let ids: usize = ids.map(|id| size_of::<Name>() + id.len()).sum();
        size_of::<Turn>() + calls_weight(&self.pending_calls.calls) + ids + thread
    }

    fn merge(&mut self, stored: Self) {
        if stored.at > self.at {
            *self = stored;
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PauseState {
    Waiting,
    /// Its results are on their way to the API.
    Answering,
    Answered,
    /// The response to its results has been estimated too.
    Settled,
}

/// Code that waits for the client. It names no container, because any credential may end it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pause {
    pub since: Timestamp,
    pub deadline: Timestamp,
    /// Empty when the ledger saw only the results.
    pub calls: Arc<[Call]>,
    pub state: PauseState,
    pub results_at: Option<Timestamp>,
    /// On the replica that saw it begin, until it is answered in time or counted overdue.
    #[serde(skip)]
    pub watch: Option<Arc<Watch>>,
}

#[derive(Debug)]
pub(super) struct Watch {
    pub app: Name,
    pub container: Option<(Key, Name)>,
    pub turns: Vec<Key>,
}

impl Record for Pause {
    const KIND: &str = "pause";

    fn expires(&self) -> Timestamp {
        self.deadline.max(self.since) + AFTER_DEADLINE
    }

    fn weight(&self) -> usize {
        calls_weight(&self.calls) + self.watch.as_ref().map_or(0, |_| 2 * size_of::<Watch>())
    }

    fn merge(&mut self, stored: Self) {
        if self.state < PauseState::Answered || self.state < stored.state {
            (self.state, self.results_at) = (stored.state, stored.results_at);
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Container {
    /// Its id under the credential that used it last. No other credential is told about it.
    pub(super) user: Key,
    pub first_seen: Timestamp,
    pub(super) last_seen: Timestamp,
    pub(super) expires_at: Option<Timestamp>,
    pub(super) busy_seconds: f64,
    /// The API has answered that it does not find it.
    pub gone: bool,
    /// A response with it came through this replica, so this replica's gauges count it.
    #[serde(skip)]
    pub(super) seen_here: bool,
}

impl Container {
    pub(super) fn new(user: Key, now: Timestamp) -> Self {
        Self {
            user,
            first_seen: now,
            last_seen: now,
            expires_at: None,
            busy_seconds: 0.0,
            gone: false,
            seen_here: false,
        }
    }
}

impl Record for Container {
    const KIND: &str = "container";

    fn expires(&self) -> Timestamp {
        self.last_seen + CONTAINER_LIFETIME * 2
    }

    fn weight(&self) -> usize {
        0
    }

    fn merge(&mut self, stored: Self) {
        self.first_seen = self.first_seen.min(stored.first_seen);
        self.busy_seconds = self.busy_seconds.max(stored.busy_seconds);
        if stored.last_seen > self.last_seen {
            (self.last_seen, self.expires_at, self.gone) = (stored.last_seen, stored.expires_at, stored.gone);
            (self.user, self.seen_here) = (stored.user, false);
        }
    }
}
