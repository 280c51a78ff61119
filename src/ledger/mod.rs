//! The ledger: what the API's responses showed of turns, pauses and containers.
//!
//! Each kind of entry has a file with its state transitions, which are pure functions. [`Store`] applies
//! them, in memory and optionally in Valkey or Redis. Callers pass the time.

mod container;
mod deadlines;
mod delivery;
mod entry;
mod key;
mod lookup;
mod pause;
mod response;
mod stats;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod turn;
mod valkey;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use self::{container::Container, pause::Pause, store::Store, turn::Turn};
pub use self::{
    container::MINIMUM_CONTAINER_SECONDS,
    delivery::{Acceptance, Delivery},
    key::Scope,
    lookup::{Lookup, LookupKeys},
    response::ObservedResponse,
    stats::{LedgerStats, PausedRun},
    turn::ThreadState,
    valkey::{PendingWrite, Valkey},
};

pub struct Ledger {
    turns: Store<Arc<Turn>>,
    pauses: Store<Pause>,
    containers: Store<Container>,
    valkey: Option<Arc<Valkey>>,
    call_timeout: Duration,
}

impl Ledger {
    /// `memory` is the most bytes that its entries may take.
    pub fn new(memory: usize, call_timeout: Duration, valkey: Option<Valkey>) -> Self {
        let valkey = valkey.map(Arc::new);
        Self {
            turns: Store::new(memory / 2, valkey.clone()),
            pauses: Store::new(memory / 4, valkey.clone()),
            containers: Store::new(memory / 4, valkey.clone()),
            valkey,
            call_timeout,
        }
    }

    pub fn drop_expired(&self, now: Timestamp) {
        self.turns.memory().drop_expired(now);
        self.pauses.memory().drop_expired(now);
        self.containers.memory().drop_expired(now);
    }
}
