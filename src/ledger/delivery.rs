//! One try at delivering a pause's results to the API. A pause counts once, however often it is tried.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{Ledger, Lookup, Pause, key::Key};
use crate::accounting::Wait;

/// If it is dropped before the API accepts the results, the pause goes back to waiting for a retry.
pub struct Delivery {
    ledger: Arc<Ledger>,
    key: Key,
    sent_at: Timestamp,
}

/// The API has accepted a pause's results for the first time.
pub struct Acceptance {
    /// `None` if the ledger did not see the pause begin.
    pub wait: Option<Wait>,
    /// How long the container was paused, up to the deadline.
    pub paused: Duration,
}

impl Ledger {
    /// `key_id` is the least id among the pending calls. It identifies a pause that the look-up missed.
    pub fn begin_delivery(
        self: &Arc<Self>,
        lookup: &Lookup,
        key_id: Option<&str>,
        now: Timestamp,
    ) -> Option<Delivery> {
        let key = lookup.pause.as_ref().map(|&(key, _)| key).or_else(|| key_id.map(Key::unscoped))?;
        let delivery = Delivery { ledger: self.clone(), key, sent_at: now };
        delivery.apply(|pause| pause?.results_sent(now));
        Some(delivery)
    }

    /// The gateway has refused a request that had all of a pause's results, so no tool is to blame.
    pub fn results_refused(&self, lookup: &Lookup, now: Timestamp) {
        if let Some(&(key, _)) = lookup.pause.as_ref() {
            self.pauses.update(key, None, now, |pause| pause?.results_refused(now));
        }
    }
}

impl Delivery {
    fn apply(&self, transition: impl FnOnce(Option<&Pause>) -> Option<Pause>) -> Option<Pause> {
        self.ledger.pauses.update(self.key, None, self.sent_at, transition).map(|(change, _)| change.after)
    }

    /// The API has answered with success. `None` if it had accepted these results before.
    pub fn accept(&self) -> Option<Acceptance> {
        let pause = self.apply(|pause| Pause::results_accepted(pause, self.sent_at))?;
        self.ledger.unpin(self.key, &pause);
        Some(Acceptance { wait: pause.wait(), paused: pause.time_until(self.sent_at.min(pause.deadline)) })
    }

    /// The API's response has arrived whole. False if an earlier try's response already had.
    pub fn settle(&self) -> bool {
        self.apply(|pause| pause?.settled()).is_some()
            || self.ledger.pauses.get(self.key, self.sent_at).is_none()
    }
}

impl Drop for Delivery {
    fn drop(&mut self) {
        self.apply(|pause| pause?.results_failed(self.sent_at));
    }
}
