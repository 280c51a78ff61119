//! A concurrent map of entries, bounded in bytes.

use std::{
    cmp::Reverse,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use dashmap::DashMap;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{entry::LedgerEntry, key::Key};

/// What a table needs of its entries, whether or not they are also shared.
pub(super) trait TableEntry: Clone {
    fn kept_until(&self) -> Timestamp;

    fn heap_bytes(&self) -> usize;
}

impl<E: LedgerEntry> TableEntry for E {
    fn kept_until(&self) -> Timestamp {
        self.expires()
    }

    fn heap_bytes(&self) -> usize {
        self.weight()
    }
}

pub(super) struct Table<E> {
    slots: DashMap<Key, Slot<E>, foldhash::fast::RandomState>,
    weight: Arc<AtomicUsize>,
    capacity: usize,
    /// The next entries to go, as they were when the table was last ranked. The first is at the end.
    victims: Mutex<Vec<(Rank, Key)>>,
    evicted: AtomicU64,
}

struct Slot<E> {
    entry: E,
    weight: usize,
    written: Timestamp,
    /// Until then it belongs to a pause that is waiting, and is evicted last.
    pinned_until: Timestamp,
}

/// Whether an entry is pinned, and when it was written. The lowest is evicted first.
type Rank = (bool, Timestamp);

impl<E> Slot<E> {
    fn rank(&self, now: Timestamp) -> Rank {
        (self.pinned_until > now, self.written)
    }
}

/// What an update has replaced.
pub(super) struct Change<E> {
    pub before: Option<E>,
}

/// Memory that several entries share. It counts towards their table's weight until this is dropped.
#[derive(Debug)]
pub(super) struct SharedWeight {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Drop for SharedWeight {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

impl<E: TableEntry> Table<E> {
    pub fn new(capacity: usize) -> Self {
        Self {
            slots: DashMap::default(),
            weight: Arc::default(),
            capacity,
            victims: Mutex::default(),
            evicted: AtomicU64::new(0),
        }
    }

    pub fn get(&self, key: Key, now: Timestamp) -> Option<E> {
        self.read(key, now, E::clone)
    }

    /// `read` runs under the map's lock, so it must not call the table.
    pub fn read<T>(&self, key: Key, now: Timestamp, read: impl FnOnce(&E) -> T) -> Option<T> {
        let slot = self.slots.get(&key)?;
        (slot.entry.kept_until() > now).then(|| read(&slot.entry))
    }

    /// Replaces the entry under `key` with what `transition` returns, unless that is `None`. The
    /// transition runs under the map's lock, so it must not call the table.
    pub fn update(
        &self,
        key: Key,
        pinned_until: Option<Timestamp>,
        now: Timestamp,
        transition: impl FnOnce(Option<&E>) -> Option<E>,
    ) -> Option<Change<E>> {
        let change = {
            let place = self.slots.entry(key);
            let old = match &place {
                dashmap::Entry::Occupied(slot) => Some(slot.get()),
                dashmap::Entry::Vacant(_) => None,
            };
            let after = transition(old.map(|slot| &slot.entry))?;
            let slot = Slot {
                // A hash table is between half empty and full.
                weight: 2 * size_of::<(Key, Slot<E>)>() + after.heap_bytes(),
                entry: after,
                written: now,
                pinned_until: pinned_until.or(old.map(|slot| slot.pinned_until)).unwrap_or(Timestamp::MIN),
            };
            self.weight.fetch_add(slot.weight, Relaxed);
            self.weight.fetch_sub(old.map_or(0, |slot| slot.weight), Relaxed);
            let before = match place {
                dashmap::Entry::Occupied(mut place) => Some(place.insert(slot).entry),
                dashmap::Entry::Vacant(place) => {
                    place.insert(slot);
                    None
                }
            };
            Change { before }
        };
        if self.weight() > self.capacity {
            self.evict(now);
        }
        Some(change)
    }

    pub fn remove_if(&self, key: Key, is_unwanted: impl FnOnce(&E) -> bool) {
        if let Some((_, slot)) = self.slots.remove_if(&key, |_, slot| is_unwanted(&slot.entry)) {
            self.weight.fetch_sub(slot.weight, Relaxed);
        }
    }

    pub fn add_shared(&self, bytes: usize) -> SharedWeight {
        self.weight.fetch_add(bytes, Relaxed);
        SharedWeight { total: self.weight.clone(), bytes }
    }

    pub fn unpin(&self, key: Key) {
        if let Some(mut slot) = self.slots.get_mut(&key) {
            slot.pinned_until = Timestamp::MIN;
        }
    }

    /// `visit` runs under the map's lock, so it must not call the table.
    pub fn for_each(&self, mut visit: impl FnMut(Key, &E)) {
        self.slots.iter().for_each(|slot| visit(*slot.key(), &slot.entry));
    }

    pub fn drop_expired(&self, now: Timestamp) {
        self.slots.retain(|_, slot| {
            let keep = slot.entry.kept_until() > now;
            if !keep {
                self.weight.fetch_sub(slot.weight, Relaxed);
            }
            keep
        });
    }

    /// Frees only what is needed. The allocator then hands that memory straight to the next entry, where freeing
    /// many at once would scatter all later allocations.
    fn evict(&self, now: Timestamp) {
        let Some(mut victims) = self.victims.try_lock() else { return };
        while self.weight() > self.capacity {
            if victims.is_empty() {
                *victims = self.lowest_tenth(now);
            }
            let Some((rank, key)) = victims.pop() else { return };
            if let Some((_, slot)) = self.slots.remove_if(&key, |_, slot| slot.rank(now) <= rank) {
                self.weight.fetch_sub(slot.weight, Relaxed);
                self.evicted.fetch_add(1, Relaxed);
            }
        }
    }

    /// A tenth, so that the cost of ranking is spread over many inserts.
    fn lowest_tenth(&self, now: Timestamp) -> Vec<(Rank, Key)> {
        let mut ranked = Vec::with_capacity(self.slots.len());
        // `retain` walks a shard several times as fast as `iter` does.
        self.slots.retain(|&key, slot| {
            ranked.push((slot.rank(now), key));
            true
        });
        let tenth = ranked.len().div_ceil(10);
        if tenth < ranked.len() {
            ranked.select_nth_unstable_by_key(tenth, |&(rank, _)| rank);
        }
        let mut lowest = ranked[..tenth].to_vec();
        lowest.sort_unstable_by_key(|&(rank, _)| Reverse(rank));
        lowest
    }

    pub fn weight(&self) -> usize {
        self.weight.load(Relaxed)
    }

    pub fn evicted(&self) -> u64 {
        self.evicted.load(Relaxed)
    }
}
