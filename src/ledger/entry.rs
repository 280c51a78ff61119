//! What the three kinds of entry have in common.

use jiff::{SignedDuration, Timestamp};
use serde::{Serialize, de::DeserializeOwned};

use crate::wire::Call;

/// How long a turn and a pause outlive their deadline, so that a late or repeated request is still
/// repaired and is not counted twice.
pub(super) const RETENTION_AFTER_DEADLINE: SignedDuration = SignedDuration::from_hours(1);

/// An entry's serialized form is the shared store's format. Replicas of different releases share a
/// store, so a field may be added only if it is optional, and none may be renamed or removed.
pub(super) trait Entry: Clone + Serialize + DeserializeOwned {
    /// Part of its key in the shared store.
    const KIND: &str;

    fn expires(&self) -> Timestamp;

    /// An estimate of the heap memory that it takes, in bytes.
    fn weight(&self) -> usize;

    /// This replica's entry combined with the shared store's, which another replica may have written.
    fn merged(&self, stored: &Self) -> Self;
}

pub(super) fn calls_weight(calls: &[Call]) -> usize {
    calls.iter().map(|call| size_of::<Call>() + call.id.len() + call.tool.len()).sum()
}
