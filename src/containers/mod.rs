//! The ledger: containers, pauses and threads, as the API's responses showed them.
//!
//! Memory is always what is read. With a shared store, records are written through to it and
//! fetched from it into memory, so losing the store loses only the sharing. Callers pass the time.

mod attempt;
mod census;
mod key;
mod ledger;
mod records;
mod store;
mod table;
#[cfg(test)]
mod tests;

pub use attempt::{Attempt, Wait};
pub use census::{Census, PausedRun};
pub use key::Scope;
pub use ledger::{Ledger, MINIMUM_CONTAINER_SECONDS, Query, Recalled, Sighting};
pub use records::ThreadState;
pub use store::{Store, Storing};
