//! One try at delivering a pause's results. Each pause is counted once, however often it is tried.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{
    Ledger, Lookup,
    key::Key,
    records::{Pause, PauseState, Watch},
};

/// Dropping it before it is accepted leaves the pause waiting for the retry.
pub struct Delivery {
    ledger: Arc<Ledger>,
    key: Key,
    started: Timestamp,
}

/// How long a pause waited for its results.
#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub taken: Duration,
    pub allowed: Duration,
}

/// What the API's taking of some results means for the counters.
pub struct Settlement {
    /// It has not taken them before.
    pub is_first: bool,
    /// Unknown where the ledger never saw the pause.
    pub wait: Option<Wait>,
}

impl Ledger {
    /// `key_id` is the least id among the pending calls, for a pause that the ledger never saw.
    pub fn delivery(
        self: &Arc<Self>,
        lookup: &Lookup,
        key_id: Option<&str>,
        now: Timestamp,
    ) -> Option<Delivery> {
        let key = lookup.pause.as_ref().map(|&(key, _)| key).or_else(|| key_id.map(Key::unscoped))?;
        let delivery = Delivery { ledger: self.clone(), key, started: now };
        delivery.shift(PauseState::Waiting, PauseState::Answering, Some(now));
        Some(delivery)
    }

    /// The pause has ended, so its records are no longer among the last to be evicted.
    pub(super) fn release(&self, key: Key, watch: &Watch) {
        self.pauses.unprotect(key);
        watch.turns.iter().for_each(|&turn| self.turns.unprotect(turn));
        watch.container.iter().for_each(|&(container, _)| self.containers.unprotect(container));
    }
}

impl Delivery {
    fn shift(&self, from: PauseState, to: PauseState, results_at: Option<Timestamp>) -> bool {
        let shifted = self.ledger.pauses.update(self.key, |pause| {
            (pause.state == from).then(|| {
                (pause.state, pause.results_at) = (to, results_at);
                pause.clone()
            })
        });
        let Some(pause) = shifted.flatten() else { return false };
        self.ledger.share(self.key, &pause, self.started);
        true
    }

    /// The API has taken the results.
    pub fn accept(&self) -> Settlement {
        let now = self.started;
        let unseen = || Pause {
            since: now,
            deadline: now,
            calls: Arc::default(),
            state: PauseState::Waiting,
            results_at: None,
            watch: None,
        };
        let answer = |pause: &mut Pause| {
            (pause.state < PauseState::Answered).then(|| {
                (pause.state, pause.results_at) = (PauseState::Answered, Some(now));
                pause.clone()
            })
        };
        let Some(pause) = self.ledger.pauses.upsert(self.key, unseen, answer, None, now) else {
            return Settlement { is_first: false, wait: None };
        };
        self.ledger.share(self.key, &pause, now);
        if let Some(watch) = &pause.watch {
            self.ledger.release(self.key, watch);
        }
        let since_pause = |then: Timestamp| then.duration_since(pause.since).try_into().unwrap_or_default();
        Settlement {
            is_first: true,
            wait: (!pause.calls.is_empty())
                .then(|| Wait { taken: since_pause(now), allowed: since_pause(pause.deadline) }),
        }
    }

    /// The response to the results has come whole. False if one has before.
    pub fn settle(&self) -> bool {
        let known = self.ledger.pauses.update(self.key, |pause| pause.results_at);
        known.is_none_or(|results_at| self.shift(PauseState::Answered, PauseState::Settled, results_at))
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        // Another try may be under way by now, and is not this one's to undo.
        if self.ledger.pauses.update(self.key, |pause| pause.results_at) == Some(Some(self.started)) {
            self.shift(PauseState::Answering, PauseState::Waiting, None);
        }
    }
}
