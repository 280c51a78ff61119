//! A turn: a response that a later request refers to, by its calls or as a thread's previous message.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    entry::{LedgerEntry, RETENTION_AFTER_DEADLINE, Stored, calls_weight},
    toolboxes::SharedToolbox,
};
use crate::{
    accounting::ConversationTotals,
    wire::{Lifetime, Name, PendingCalls, Toolbox},
};

/// The API drops a thread after five idle minutes.
const THREAD_RETENTION: SignedDuration = SignedDuration::from_mins(10);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Turn {
    pub at: Timestamp,
    #[serde(rename = "handoff")]
    pub pending_calls: PendingCalls,
    /// Present while code waits for the client.
    pub deadline: Option<Timestamp>,
    pub thread: Option<ThreadState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Name>,
    /// Accounts for the memory of the thread's toolbox.
    #[serde(skip)]
    pub shared_toolbox: Option<Arc<SharedToolbox>>,
}

/// What the gateway needs of a thread, and the thread's later requests do not repeat.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ThreadState {
    pub toolbox: Arc<Toolbox>,
    #[serde(rename = "conversation")]
    pub totals: ConversationTotals,
    /// The `cache_control` that the gateway added when the thread began. The API wants it on every turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added_cache: Option<Lifetime>,
}

impl Turn {
    /// Whether the next request can involve PTC. That is assumed for a thread whose tools are unknown.
    pub fn may_be_programmatic(&self) -> bool {
        self.pending_calls.key_id().is_some()
            || self.thread.as_ref().is_none_or(|thread| thread.toolbox.has_programmatic())
    }
}

impl Stored for Arc<Turn> {
    const KIND: &str = "turn";

    fn expires(&self) -> Timestamp {
        match self.pending_calls.key_id() {
            Some(_) => self.deadline.unwrap_or(self.at).max(self.at) + RETENTION_AFTER_DEADLINE,
            None => self.at + THREAD_RETENTION,
        }
    }
}

impl LedgerEntry for Arc<Turn> {
    const IS_CONSTANT: bool = true;

    fn weight(&self) -> usize {
        let thread = self.thread.as_ref().map_or(0, |thread| thread.totals.weight());
        let PendingCalls { container, unfinished, scripts, server_calls, .. } = &self.pending_calls;
        let ids =
            unfinished.iter().chain(scripts).chain(server_calls).chain(container).chain(&self.conversation);
        let ids: usize = ids.map(|id| size_of::<Name>() + id.len()).sum();
        size_of::<Turn>() + calls_weight(&self.pending_calls.calls) + ids + thread
    }

    fn merged(&self, stored: &Self) -> Self {
        if stored.at > self.at { stored } else { self }.clone()
    }
}
