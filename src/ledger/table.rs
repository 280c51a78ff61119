//! A concurrent map of records, bounded in bytes.

use std::sync::{
    Mutex,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use dashmap::{DashMap, Entry};
use jiff::Timestamp;

use super::{key::Key, records::Record};

pub(super) struct Table<R> {
    slots: DashMap<Key, Slot<R>, foldhash::fast::RandomState>,
    weight: AtomicUsize,
    capacity: usize,
    evicting: Mutex<()>,
    evicted: AtomicU64,
}

struct Slot<R> {
    record: R,
    weight: usize,
    written: Timestamp,
    /// Until then it belongs to a live pause, and is evicted last.
    protected_until: Timestamp,
}

impl<R: Record> Table<R> {
    pub fn new(capacity: usize) -> Self {
        Self {
            slots: DashMap::default(),
            weight: AtomicUsize::new(0),
            capacity,
            evicting: Mutex::new(()),
            evicted: AtomicU64::new(0),
        }
    }

    pub fn get(&self, key: Key, now: Timestamp) -> Option<R> {
        let slot = self.slots.get(&key)?;
        (slot.record.expires() > now).then(|| slot.record.clone())
    }

    /// Changes the record under `key`, which is `absent` if there is none. `change` runs under the
    /// map's lock, so it must not call the table.
    pub fn upsert<T>(
        &self,
        key: Key,
        absent: impl FnOnce() -> R,
        change: impl FnOnce(&mut R) -> T,
        protected_until: Option<Timestamp>,
        now: Timestamp,
    ) -> T {
        let outcome = {
            let mut slot = match self.slots.entry(key) {
                Entry::Occupied(slot) => slot.into_ref(),
                Entry::Vacant(slot) => slot.insert(Slot {
                    record: absent(),
                    weight: 0,
                    written: now,
                    protected_until: Timestamp::MIN,
                }),
            };
            let outcome = change(&mut slot.record);
            // A hash table is between half empty and full.
            let weight = 2 * size_of::<(Key, Slot<R>)>() + slot.record.weight();
            self.weight.fetch_add(weight, Relaxed);
            self.weight.fetch_sub(std::mem::replace(&mut slot.weight, weight), Relaxed);
            slot.written = now;
            slot.protected_until = protected_until.unwrap_or(slot.protected_until);
            outcome
        };
        if self.weight() > self.capacity {
            self.evict(now);
        }
        outcome
    }

    /// Changes a record that is there, in a way that does not add to its weight.
    pub fn update<T>(&self, key: Key, change: impl FnOnce(&mut R) -> T) -> Option<T> {
        self.slots.get_mut(&key).map(|mut slot| change(&mut slot.record))
    }

    pub fn unprotect(&self, key: Key) {
        if let Some(mut slot) = self.slots.get_mut(&key) {
            slot.protected_until = Timestamp::MIN;
        }
    }

    /// `visit` runs under the map's lock, so it must not call the table.
    pub fn for_each(&self, mut visit: impl FnMut(Key, &R)) {
        self.slots.iter().for_each(|slot| visit(*slot.key(), &slot.record));
    }

    pub fn drop_expired(&self, now: Timestamp) {
        self.slots.retain(|_, slot| {
            let keep = slot.record.expires() > now;
            if !keep {
                self.weight.fetch_sub(slot.weight, Relaxed);
            }
            keep
        });
    }

    /// Frees a tenth at once, so that the cost of ranking is spread over many inserts.
    fn evict(&self, now: Timestamp) {
        let Ok(_alone) = self.evicting.try_lock() else { return };
        let mut ranked = Vec::with_capacity(self.slots.len());
        // `retain` walks a shard several times as fast as `iter` does.
        self.slots.retain(|&key, slot| {
            ranked.push(((slot.protected_until > now, slot.written), key));
            true
        });
        let mut rest = &mut ranked[..];
        while !rest.is_empty() {
            let tenth = rest.len().div_ceil(10);
            rest.select_nth_unstable_by_key(tenth - 1, |&(rank, _)| rank);
            let lowest;
            (lowest, rest) = rest.split_at_mut(tenth);
            lowest.sort_unstable_by_key(|&(rank, _)| rank);
            for (_, key) in lowest {
                if self.weight() <= self.capacity / 10 * 9 {
                    return;
                }
                if let Some((_, slot)) = self.slots.remove(key) {
                    self.weight.fetch_sub(slot.weight, Relaxed);
                    self.evicted.fetch_add(1, Relaxed);
                }
            }
        }
    }

    pub fn weight(&self) -> usize {
        self.weight.load(Relaxed)
    }

    pub fn evicted(&self) -> u64 {
        self.evicted.load(Relaxed)
    }
}
