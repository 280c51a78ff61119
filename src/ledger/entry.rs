//! What the kinds of entry have in common.

use jiff::{SignedDuration, Timestamp};
use serde::{Serialize, de::DeserializeOwned};

use crate::wire::Call;

/// How long a turn and a pause outlive their deadline, so that a late or repeated request is still
/// repaired and is not counted twice.
pub(super) const RETENTION_AFTER_DEADLINE: SignedDuration = SignedDuration::from_hours(1);

/// Its serialized form is the shared store's format. A store outlives an upgrade, so a
/// field may be added only if it is optional, and none may be renamed or removed.
pub(super) trait Stored: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Part of its key in the shared store.
    const KIND: &str;

    fn expires(&self) -> Timestamp;
}

pub(super) trait LedgerEntry: Stored + Clone {
    /// It never changes, so a write need not read what it replaces.
    const IS_CONSTANT: bool = false;

    /// An estimate of the heap memory that it takes, in bytes.
    fn weight(&self) -> usize;

    /// This replica's entry combined with the shared store's, which another replica may have written. It
    /// must keep the changes of both, whichever came first.
    fn merged(&self, stored: &Self) -> Self;
}

pub(super) fn calls_weight(calls: &[Call]) -> usize {
    calls.iter().map(|call| size_of::<Call>() + call.id.len() + call.tool.len()).sum()
}
