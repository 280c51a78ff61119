//! Finds the pauses that have missed their deadline.

use jiff::Timestamp;

use super::{Ledger, Pause, key::Key};

/// Keeps one fetch of pauses small enough for the shared store's timeout.
const KEYS_PER_FETCH: usize = 500;

impl Ledger {
    /// Learns which pauses other replicas have ended, and returns how many calls have newly passed
    /// their deadline unanswered. To be called every second.
    pub async fn check_deadlines(&self, now: Timestamp) -> u64 {
        let mut tracked = Vec::new();
        self.pauses.memory().for_each(|key, pause| tracked.extend(pause.tracking.as_ref().map(|_| key)));
        for keys in tracked.chunks(KEYS_PER_FETCH) {
            self.pauses.fetch(keys, now).await;
        }

        let mut overdue = 0;
        for key in tracked {
            let ended = self.pauses.memory().update(key, None, now, |pause| pause?.tracking_ended(now));
            let Some(pause) = ended.and_then(|change| change.before) else { continue };
            self.unpin(key, &pause);
            if pause.is_overdue(now) {
                overdue += pause.calls.len() as u64;
            }
        }
        overdue
    }

    /// Lets the entries of a pause that has ended be evicted like any others.
    pub(super) fn unpin(&self, key: Key, pause: &Pause) {
        let Some(tracking) = &pause.tracking else { return };
        self.pauses.memory().unpin(key);
        tracking.turns.iter().for_each(|&turn| self.turns.memory().unpin(turn));
        tracking.container.iter().for_each(|&(container, _)| self.containers.memory().unpin(container));
    }
}
