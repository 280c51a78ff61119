//! Results that reach the API in a request that the gateway has not read.
//!
//! Such a request names no pause, but its response does: it opens with the next calls of the script that has
//! resumed, or with that script's output. The replica that tracks the pause learns of that at its next check.

use std::{collections::BTreeMap, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{
    Ledger, Pause, Scope,
    entry::{LedgerEntry, Stored},
    key::Key,
};
use crate::wire::{ResponseBlock, ResponseSummary};

/// Pauses are checked every second. This leaves time for an outage of the shared store.
const RETENTION: SignedDuration = SignedDuration::from_mins(10);

/// An unread request has resumed the script that is its key. Under a credential's key: it may have resumed any
/// of that credential's scripts, since its response could not be read either.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Resumption {
    /// When the response showed it. A pause that began later is the script's next one.
    seen_at: Timestamp,
    sent_at: Timestamp,
}

impl Stored for Resumption {
    const KIND: &str = "resumption";

    fn expires(&self) -> Timestamp {
        self.seen_at + RETENTION
    }
}

impl LedgerEntry for Resumption {
    fn weight(&self) -> usize {
        0
    }

    fn merged(&self, stored: &Self) -> Self {
        *self.max(stored)
    }
}

/// The unread requests whose responses have yet to show what they resumed, counted by the time of sending.
#[derive(Default)]
pub(super) struct UnreadRequests(Mutex<BTreeMap<Timestamp, usize>>);

impl UnreadRequests {
    /// Whether one of them may hold this pause's results, sent in time.
    pub fn may_answer(&self, pause: &Pause) -> bool {
        self.0.lock().range(pause.since..).next().is_some_and(|(&sent_at, _)| sent_at <= pause.deadline)
    }
}

/// One such request. While it lives, this replica counts no pause overdue that it may answer. Other
/// replicas do not wait for it.
pub struct UnreadRequest {
    ledger: Arc<Ledger>,
    scope: Scope,
    sent_at: Timestamp,
    blocks_seen: usize,
}

impl Ledger {
    pub fn begin_unread(self: &Arc<Self>, scope: Scope, now: Timestamp) -> UnreadRequest {
        *self.unread.0.lock().entry(now).or_default() += 1;
        UnreadRequest { ledger: self.clone(), scope, sent_at: now, blocks_seen: 0 }
    }

    /// Ends the pause under `key` if an unread request has resumed its code.
    pub(super) fn end_if_resumed(&self, key: Key, pause: &Pause, now: Timestamp) {
        let resumptions = pause.resumption_keys().iter().filter_map(|&key| self.resumptions.get(key, now));
        let since_pause = resumptions.filter(|resumption| resumption.seen_at > pause.since);
        if let Some(sent_at) = since_pause.map(|resumption| resumption.sent_at).min() {
            self.pauses.update(key, None, now, |pause| Pause::results_accepted(pause, sent_at));
        }
    }
}

impl UnreadRequest {
    /// Takes in its response so far, before that is entered in the ledger. `None` once it can show no more.
    pub fn follow(mut self, response: &ResponseSummary, now: Timestamp) -> Option<Self> {
        let mut noted = None;
        for block in response.blocks.iter().skip(self.blocks_seen) {
            let script = match block {
                // The model runs only once paused code has ended.
                _ if block.is_written() => return None,
                ResponseBlock::Call { script, .. } => script,
                ResponseBlock::ServerResult { id, run: Some(_), .. } => id,
                _ => continue,
            };
            if noted.replace(script) != Some(script) {
                self.note(Key::unscoped(script), now);
            }
        }
        self.blocks_seen = response.blocks.len();
        Some(self).filter(|_| response.stop_reason.is_none())
    }

    /// The API has accepted it, with a response that could not be read.
    pub fn accepted_unseen(self, now: Timestamp) {
        self.note(self.scope.into(), now);
    }

    fn note(&self, key: Key, now: Timestamp) {
        let resumption = Resumption { seen_at: now, sent_at: self.sent_at };
        self.ledger.resumptions.update(key, None, now, |_| Some(resumption));
    }
}

impl Drop for UnreadRequest {
    fn drop(&mut self) {
        let mut unread = self.ledger.unread.0.lock();
        match unread.get_mut(&self.sent_at) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = unread.remove(&self.sent_at),
        }
    }
}
