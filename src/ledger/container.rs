//! A container: the API's sandbox in which code runs. Its transitions are pure.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    entry::{LedgerEntry, Stored},
    key::Key,
};

/// The API bills at least this much for each container.
pub const MINIMUM_CONTAINER_SECONDS: f64 = 300.0;
/// How long the API can restore a container.
const LIFETIME: SignedDuration = SignedDuration::from_hours(30 * 24);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Container {
    /// A digest of its id and the credential that used it last. Look-ups with another credential miss.
    #[serde(rename = "user")]
    pub owner: Key,
    pub first_seen: Timestamp,
    last_seen: Timestamp,
    /// The API can restore it afterwards, so passing this is no reason to refuse a request.
    pub expires_at: Option<Timestamp>,
    busy_seconds: f64,
    /// The API has answered 404 for it.
    pub gone: bool,
    /// This replica served its latest response, and so counts it in its gauges.
    #[serde(skip)]
    pub seen_here: bool,
}

impl Container {
    pub fn new(owner: Key, now: Timestamp) -> Self {
        Self {
            owner,
            first_seen: now,
            last_seen: now,
            expires_at: None,
            busy_seconds: 0.0,
            gone: false,
            seen_here: false,
        }
    }

    /// A response came from it, after it had worked or waited for `busy`.
    pub fn used(self, owner: Key, busy: Duration, expires_at: Option<Timestamp>, now: Timestamp) -> Self {
        Self {
            owner,
            first_seen: self.first_seen,
            last_seen: now,
            expires_at: expires_at.or(self.expires_at),
            // Any use at all starts the minimum charge.
            busy_seconds: self.busy_seconds + busy.as_secs_f64().max(f64::EPSILON),
            gone: false,
            seen_here: true,
        }
    }

    /// The API answered 404 for it. That proves nothing unless its owner asked, since the API also
    /// hides a live container from other credentials.
    pub fn not_found(self, asked_by: Key, now: Timestamp) -> Option<Self> {
        (self.owner == asked_by).then_some(Self { last_seen: now, gone: true, ..self })
    }

    /// Adds a use that was counted before `earlier` was known.
    pub fn used_after(self, earlier: Self, busy: Duration) -> Self {
        Self { busy_seconds: self.busy_seconds.max(earlier.busy_seconds + busy.as_secs_f64()), ..self }
    }

    pub fn billed_seconds(&self) -> f64 {
        if self.busy_seconds > 0.0 { self.busy_seconds.max(MINIMUM_CONTAINER_SECONDS) } else { 0.0 }
    }

    pub fn is_restorable(&self, now: Timestamp) -> bool {
        !self.gone && now < self.first_seen + LIFETIME
    }
}

impl Stored for Container {
    const KIND: &str = "container";

    /// The entry outlives the container, so that a rule can warn of an expired one.
    fn expires(&self) -> Timestamp {
        self.last_seen + LIFETIME * 2
    }
}

impl LedgerEntry for Container {
    fn weight(&self) -> usize {
        0
    }

    fn merged(&self, stored: &Self) -> Self {
        // A stranger's 404 makes an entry that was never used, where a look-up has missed the real one.
        let rank = |entry: &Self| (entry.busy_seconds > 0.0 || self.owner == stored.owner, entry.last_seen);
        let latest = if rank(stored) > rank(self) { stored } else { self };
        Self {
            first_seen: self.first_seen.min(stored.first_seen),
            busy_seconds: self.busy_seconds.max(stored.busy_seconds),
            ..*latest
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn used_for(container: Container, seconds: u64, now: i64) -> Container {
        container.used(Key::unscoped("owner"), Duration::from_secs(seconds), None, at(now))
    }

    #[test]
    fn billed_time_starts_at_five_minutes() {
        let new = Container::new(Key::unscoped("owner"), at(0));
        let billed = [new, used_for(new, 0, 1), used_for(used_for(new, 200, 1), 150, 2)];
        assert_eq!(billed.map(|container| container.billed_seconds()), [0.0, 300.0, 350.0]);
    }

    #[test]
    fn only_its_owners_404_marks_it_gone_and_a_later_use_undoes_that() {
        let container = Container::new(Key::unscoped("owner"), at(0));
        assert_eq!(container.not_found(Key::unscoped("stranger"), at(1)), None);
        let gone = container.not_found(Key::unscoped("owner"), at(1)).unwrap();
        assert!(!gone.is_restorable(at(2)) && used_for(gone, 1, 2).is_restorable(at(2)));
    }

    #[test]
    fn a_merge_keeps_the_earliest_start_the_most_time_and_the_latest_use() {
        let own = used_for(Container::new(Key::unscoped("owner"), at(0)), 400, 10);
        let rotated = Key::unscoped("rotated");
        let stranger = Container::new(rotated, at(20)).not_found(rotated, at(20)).unwrap();
        assert_eq!([own.merged(&stranger), stranger.merged(&own)], [own; 2]);
        let stored = stranger.used(rotated, Duration::ZERO, None, at(20));
        let expected = Container { first_seen: at(0), busy_seconds: 400.0, ..stored };
        assert_eq!([own.merged(&stored), stored.merged(&own)], [expected; 2]);
    }
}
