//! The interface through which the ledger reads and changes one kind of entry.
//!
//! Reads and transitions work on memory, so a Valkey that is down loses only the sharing. A write of an
//! entry that can change reads what it replaces. If another replica had put something new there, it writes
//! the merge of both. Merging is the same in any order, so all replicas end up with all changes.

use std::sync::Arc;

use foldhash::HashSet;
use futures_util::future::join_all;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::{
    entry::LedgerEntry,
    key::Key,
    table::Table,
    valkey::{Unavailable, Valkey, Write, encode},
};

/// Each further round means that yet another write came between.
const MAX_ROUNDS: usize = 5;
const MAX_UNSENT: usize = 16_384;
const RESENT_AT_ONCE: usize = 1000;

pub(super) struct Store<E> {
    memory: Table<E>,
    valkey: Option<Arc<Valkey>>,
    /// The entries whose latest change Valkey has not taken.
    unsent: Mutex<HashSet<Key>>,
}

/// A write that is under way. It gives the entry that it found in Valkey, if any.
pub(super) type Sharing<E> = JoinHandle<Option<E>>;

impl<E: LedgerEntry> Store<E> {
    pub fn new(capacity: usize, valkey: Option<Arc<Valkey>>) -> Arc<Self> {
        Arc::new(Self { memory: Table::new(capacity), valkey, unsent: Mutex::default() })
    }

    pub fn get(&self, key: Key, now: Timestamp) -> Option<E> {
        self.memory.get(key, now)
    }

    /// This replica's own copy.
    pub fn memory(&self) -> &Table<E> {
        &self.memory
    }

    /// Merges what Valkey holds under these keys into memory.
    pub async fn fetch(&self, keys: &[Key], now: Timestamp) -> Result<(), Unavailable> {
        let Some(valkey) = &self.valkey else { return Ok(()) };
        valkey.get(keys).await?.into_iter().for_each(|(key, stored)| self.merge(key, stored, now));
        Ok(())
    }

    pub fn merge(&self, key: Key, stored: E, now: Timestamp) {
        self.memory.update(key, None, now, |own| Some(own.map(|own| own.merged(&stored)).unwrap_or(stored)));
    }

    /// Applies a transition, as [`Table::update`] does, and shares the result.
    pub fn update(
        self: &Arc<Self>,
        key: Key,
        pinned_until: Option<Timestamp>,
        now: Timestamp,
        transition: impl FnOnce(Option<&E>) -> Option<E>,
    ) -> Option<Updated<E>> {
        let change = self.memory.update(key, pinned_until, now, transition)?;
        // An entry that is new here may be old in Valkey, if a look-up has missed it.
        let write = if change.before.is_none() { Write::IfAbsent } else { Write::Always };
        Some(Updated { sharing: self.share(key, write, now), before: change.before })
    }

    /// Shares the changes that were made while Valkey was down.
    pub async fn resend(self: &Arc<Self>, now: Timestamp) {
        for _ in 0..MAX_UNSENT.div_ceil(RESENT_AT_ONCE) {
            if !self.valkey.as_ref().is_some_and(|valkey| valkey.health().is_up()) {
                return;
            }
            let keys: Vec<_> = self.unsent.lock().extract_if(|_| true).take(RESENT_AT_ONCE).collect();
            if keys.is_empty() {
                return;
            }
            join_all(keys.into_iter().filter_map(|key| self.share(key, Write::IfAbsent, now))).await;
        }
    }

    fn share(self: &Arc<Self>, key: Key, write: Write, now: Timestamp) -> Option<Sharing<E>> {
        let valkey = self.valkey.as_ref()?;
        if !valkey.health().is_up() {
            self.keep_for_later(key);
            return None;
        }
        let (store, writer) = (self.clone(), valkey.clone());
        Some(valkey.spawn(async move {
            store.write(&writer, key, write, now).await.inspect_err(|_| store.keep_for_later(key)).ok()?
        }))
    }

    /// Returns the first entry that it finds in Valkey.
    async fn write(
        &self,
        valkey: &Valkey,
        key: Key,
        write: Write,
        now: Timestamp,
    ) -> Result<Option<E>, Unavailable> {
        let Some(own) = self.get(key, now) else { return Ok(None) };
        if E::IS_CONSTANT {
            return valkey.put(key, &own, Write::Always, now).await.map(|_| None);
        }
        if write == Write::Always {
            return self.overwrite(valkey, key, now).await;
        }
        let Some(existing) = valkey.create(key, &own, now).await? else { return Ok(None) };
        self.merge(key, existing.clone(), now);
        self.overwrite(valkey, key, now).await?;
        Ok(Some(existing))
    }

    /// Writes until a write replaces nothing that it lacks itself.
    async fn overwrite(&self, valkey: &Valkey, key: Key, now: Timestamp) -> Result<Option<E>, Unavailable> {
        let (mut found, mut last_written) = (None, None);
        for _ in 0..MAX_ROUNDS {
            let Some(own) = self.get(key, now) else { return Ok(found) };
            let replaced = valkey.swap(key, &own, now).await?;
            let is_foreign = |entry: &E| last_written.as_ref().is_none_or(|own| *own != encode(entry));
            let Some(replaced) = replaced.filter(is_foreign) else { return Ok(found) };
            self.merge(key, replaced.clone(), now);
            let merged = own.merged(&replaced);
            found.get_or_insert(replaced);
            if *last_written.insert(encode(&own)) == encode(&merged) {
                return Ok(found);
            }
        }
        Err(Unavailable)
    }

    fn keep_for_later(&self, key: Key) {
        let mut unsent = self.unsent.lock();
        if unsent.len() < MAX_UNSENT {
            unsent.insert(key);
        }
    }
}

pub(super) struct Updated<E> {
    pub before: Option<E>,
    /// `None` without Valkey, and while it is down.
    pub sharing: Option<Sharing<E>>,
}
