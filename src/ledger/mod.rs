//! The ledger: containers, pauses and threads, as the API's responses showed them.
//!
//! Memory is always what is read. With a shared store, records are written through to it and
//! fetched from it into memory, so losing the store loses only the sharing. Callers pass the time.

mod delivery;
mod key;
mod lookup;
mod records;
mod stats;
mod table;
#[cfg(test)]
mod tests;
mod valkey;

pub use delivery::{Delivery, Wait};
pub use key::Scope;
pub use lookup::{Ledger, Lookup, LookupKeys, MINIMUM_CONTAINER_SECONDS, ObservedResponse};
pub use records::ThreadState;
pub use stats::{LedgerStats, PausedRun};
pub use valkey::{PendingWrite, Store};
