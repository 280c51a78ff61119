//! Finds the pauses that have missed their deadline.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Ledger, Pause, key::Key};
use crate::{
    accounting::MissedDeadline,
    wire::{Name, sanitize},
};

/// Keeps one fetch of pauses small enough for the shared store's timeout.
const KEYS_PER_FETCH: usize = 500;

impl Ledger {
    /// Learns which pauses other replicas have ended, and returns a record for each tool of each pause
    /// that has newly passed its deadline. To be called every second.
    pub async fn check_deadlines(&self, now: Timestamp) -> Vec<MissedDeadline> {
        let mut tracked = Vec::new();
        self.pauses.memory().for_each(|key, pause| tracked.extend(pause.tracking.as_ref().map(|_| key)));
        for keys in tracked.chunks(KEYS_PER_FETCH) {
            self.pauses.fetch(keys, now).await;
        }

        let mut missed = Vec::new();
        for key in tracked {
            let ended = self.pauses.memory().update(key, None, now, |pause| pause?.tracking_ended(now));
            let Some(pause) = ended.and_then(|change| change.before) else { continue };
            self.unpin(key, &pause);
            if pause.is_overdue(now) {
                missed.extend(records_of(&pause));
            }
        }
        missed
    }

    /// Lets the entries of a pause that has ended be evicted like any others.
    pub(super) fn unpin(&self, key: Key, pause: &Pause) {
        let Some(tracking) = &pause.tracking else { return };
        self.pauses.memory().unpin(key);
        tracking.turns.iter().for_each(|&turn| self.turns.memory().unpin(turn));
        tracking.container.iter().for_each(|&(container, _)| self.containers.memory().unpin(container));
    }
}

fn records_of(pause: &Pause) -> Vec<MissedDeadline> {
    let Some(tracking) = &pause.tracking else { return Vec::new() };
    let mut calls_by_tool = BTreeMap::new();
    for call in pause.calls.iter() {
        *calls_by_tool.entry(sanitize(&call.tool)).or_default() += 1;
    }
    let record = |(tool, calls)| MissedDeadline {
        deadline: pause.deadline,
        app: tracking.app.clone(),
        conversation: pause.conversation.as_deref().map(Name::new),
        tool,
        calls,
        cause: pause.cause(),
    };
    calls_by_tool.into_iter().map(record).collect()
}
