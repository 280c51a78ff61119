//! The interface through which the ledger reads and changes one kind of entry.
//!
//! Reads are always from memory. With Valkey, changes are also written to it and `fetch` copies other
//! replicas' entries into memory, so a Valkey that is down loses only the sharing.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    entry::Entry,
    key::Key,
    table::{Change, Table},
    valkey::{PendingWrite, Valkey},
};

pub(super) struct Store<E> {
    memory: Table<E>,
    valkey: Option<Arc<Valkey>>,
}

impl<E: Entry> Store<E> {
    pub fn new(capacity: usize, valkey: Option<Arc<Valkey>>) -> Self {
        Self { memory: Table::new(capacity), valkey }
    }

    pub fn get(&self, key: Key, now: Timestamp) -> Option<E> {
        self.memory.get(key, now)
    }

    /// Merges what Valkey holds under these keys into memory.
    pub async fn fetch(&self, keys: &[Key], now: Timestamp) {
        let Some(valkey) = &self.valkey else { return };
        for (key, stored) in valkey.get::<E>(keys).await {
            self.memory
                .update(key, None, now, |own| Some(own.map(|own| own.merged(&stored)).unwrap_or(stored)));
        }
    }

    /// Applies a transition, as [`Table::update`] does, and sends the result to Valkey.
    pub fn update(
        &self,
        key: Key,
        pinned_until: Option<Timestamp>,
        now: Timestamp,
        transition: impl FnOnce(Option<&E>) -> Option<E>,
    ) -> Option<(Change<E>, Option<PendingWrite>)> {
        let change = self.memory.update(key, pinned_until, now, transition)?;
        let write = self.valkey.as_ref().map(|valkey| valkey.put(key, &change.after, now));
        Some((change, write))
    }

    /// This replica's own copy, for what concerns no other replica.
    pub fn memory(&self) -> &Table<E> {
        &self.memory
    }
}
