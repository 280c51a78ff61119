//! One try at delivering a pause's results to the API. A pause counts once, however often it is tried, and on
//! however many replicas.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::task::JoinHandle;

use super::{
    Ledger, Lookup, Pause,
    claim::{Answered, Settled},
    entry::Stored,
    key::Key,
    store::Updated,
    valkey::Write,
};
use crate::accounting::Wait;

/// If it is dropped before the API accepts the results, the pause goes back to waiting for a retry.
pub struct Delivery {
    ledger: Arc<Ledger>,
    key: Key,
    sent_at: Timestamp,
    answered: Option<Attempt>,
}

/// What an exchange that delivered results is the first to count.
#[derive(Default)]
pub struct Delivered {
    /// The API had accepted these results before.
    pub repeats_results: bool,
    /// An earlier response to them has been estimated.
    pub repeats_estimate: bool,
    /// `None` for a repeat, and if the ledger did not see the pause begin.
    pub wait: Option<Wait>,
}

/// Whether this try is the one that has brought the pause to a state.
enum Attempt {
    Known(bool),
    /// It is the first on this replica, and the shared store decides.
    Claimed(JoinHandle<bool>),
}

impl Ledger {
    pub fn begin_delivery(
        self: &Arc<Self>,
        lookup: &Lookup,
        key_id: Option<&str>,
        now: Timestamp,
    ) -> Option<Delivery> {
        let key = pause_key(lookup, key_id)?;
        let delivery = Delivery { ledger: self.clone(), key, sent_at: now, answered: None };
        delivery.apply(|pause| Pause::results_sent(pause, now));
        Some(delivery)
    }

    /// The results of this pause have come, and will never reach its code.
    pub fn abandon(self: &Arc<Self>, key_id: &str, now: Timestamp) {
        self.begin_delivery(&Lookup::default(), Some(key_id), now).as_mut().map(Delivery::accept);
    }

    /// The gateway has refused a request that had all of a pause's results, so no tool is to blame.
    pub fn results_refused(&self, lookup: &Lookup, key_id: Option<&str>, now: Timestamp) {
        if let Some(key) = pause_key(lookup, key_id) {
            self.pauses.update(key, None, now, |pause| Pause::results_refused(pause, now));
        }
    }
}

/// `key_id` is the least id among the pending calls. It identifies a pause that the look-up missed.
fn pause_key(lookup: &Lookup, key_id: Option<&str>) -> Option<Key> {
    lookup.pause.as_ref().map(|&(key, _)| key).or_else(|| key_id.map(Key::unscoped))
}

impl Delivery {
    /// The API has begun a message. Returns how long the container was paused, up to the deadline: zero if
    /// the results are known to have been accepted before.
    pub fn accept(&mut self) -> Duration {
        let (mut paused, mut tracking) = (Duration::ZERO, None);
        let updated = self.apply(|pause| {
            let mut pause = Pause::results_accepted(pause, self.sent_at)?;
            paused = pause.time_until(self.sent_at.min(pause.deadline));
            // One that is overdue stays tracked until it has been reported.
            tracking = if pause.is_in_time() { pause.tracking.take() } else { pause.tracking.clone() };
            Some(pause)
        });
        tracking.inspect(|tracking| self.ledger.unpin(self.key, tracking));
        self.answered = Some(self.claim(updated, Answered(self.sent_at)));
        paused
    }

    /// The response is over. Without a shared store, the future is ready at once.
    pub async fn conclude(mut self, is_whole: bool) -> Delivered {
        let Some(answered) = self.answered.take() else { return Delivered::default() };
        // Only a whole response is estimated. If the pause has been evicted, nothing shows an earlier one.
        let settled = (is_whole && self.read(|_| ()).is_some())
            .then(|| self.claim(self.apply(|pause| pause?.settled()), Settled(self.sent_at)));
        let is_first = answered.came_first().await;
        let repeats_estimate = match settled {
            Some(settled) => !settled.came_first().await,
            None => false,
        };
        let wait = self.read(Pause::wait).flatten().filter(|_| is_first);
        Delivered { repeats_results: !is_first, repeats_estimate, wait }
    }

    fn read<T>(&self, read: impl FnOnce(&Pause) -> T) -> Option<T> {
        self.ledger.pauses.memory().read(self.key, self.sent_at, read)
    }

    fn apply(&self, transition: impl FnOnce(Option<&Pause>) -> Option<Pause>) -> Option<Updated<Pause>> {
        self.ledger.pauses.update(self.key, None, self.sent_at, transition)
    }

    /// If the shared store cannot say, this replica goes by what it knows. So results that two replicas deliver
    /// during an outage count twice.
    fn claim(&self, updated: Option<Updated<Pause>>, claim: impl Stored) -> Attempt {
        let Some(updated) = updated else { return Attempt::Known(false) };
        let Some(valkey) = self.ledger.valkey.as_ref().filter(|_| updated.sharing.is_some()) else {
            return Attempt::Known(true);
        };
        let (writer, key, now) = (valkey.clone(), self.key, self.sent_at);
        Attempt::Claimed(
            valkey.spawn(async move { writer.put(key, &claim, Write::IfAbsent, now).await.unwrap_or(true) }),
        )
    }
}

impl Attempt {
    async fn came_first(self) -> bool {
        match self {
            Self::Known(is_first) => is_first,
            Self::Claimed(claim) => claim.await.unwrap_or(true),
        }
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.apply(|pause| pause?.results_failed(self.sent_at));
    }
}
