//! The tries at delivering one pause's results. They may overlap, and on different replicas.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Past this many, the first and the latest are kept.
const MAX_TRIES: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TryOutcome {
    /// The API has not answered yet, or it has accepted the results.
    Sent,
    /// The API answered with an error, or the exchange broke off.
    Failed,
    /// The gateway refused the request, which never reached the API.
    Refused,
}

/// Each is known by the time at which it began. They are in that order. There is nearly always just one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Tries(SmallVec<[(Timestamp, TryOutcome); 1]>);

impl Tries {
    pub fn with(&self, at: Timestamp, outcome: TryOutcome) -> Self {
        let only = Self([(at, outcome)].into());
        // The first try, or its outcome.
        if self.0.iter().all(|&earlier| earlier == (at, TryOutcome::Sent)) {
            only
        } else {
            self.merged(&only)
        }
    }

    /// A try that has ended on either side has ended.
    pub fn merged(&self, other: &Self) -> Self {
        let mut tries: SmallVec<[_; 2]> = self.0.iter().chain(&other.0).copied().collect();
        tries.sort_unstable_by_key(|&(at, outcome)| (at, std::cmp::Reverse(outcome)));
        tries.dedup_by_key(|&mut (at, _)| at);
        if tries.len() > MAX_TRIES {
            tries.drain(1..=tries.len() - MAX_TRIES);
        }
        Self(SmallVec::from_slice(&tries))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn first(&self) -> Option<Timestamp> {
        self.0.first().map(|&(at, _)| at)
    }

    pub fn first_under_way(&self) -> Option<Timestamp> {
        self.0.iter().find(|(_, outcome)| *outcome == TryOutcome::Sent).map(|&(at, _)| at)
    }

    /// How the latest try that ended without success did.
    pub fn last_failure(&self) -> Option<TryOutcome> {
        self.0.iter().map(|&(_, outcome)| outcome).rfind(|&outcome| outcome != TryOutcome::Sent)
    }

    pub fn weight(&self) -> usize {
        if self.0.spilled() { size_of_val(&self.0[..]) } else { 0 }
    }
}
