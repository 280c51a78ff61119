//! The ledger: what the API's responses showed of turns, pauses, containers and prompts.
//!
//! Each kind of entry has a file with its state transitions, which are pure functions. [`Store`] applies
//! them, in memory and optionally in Valkey or Redis. Callers pass the time.
//!
//! A turn's key includes the request's credential, and a container's entry is given only to the credential that
//! last used it. So one API key cannot learn another's container id.

mod claim;
mod container;
mod deadlines;
mod delivery;
mod entry;
mod key;
mod lookup;
mod pause;
mod prompts;
mod response;
mod server_blocks;
mod stats;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod toolboxes;
mod tries;
mod turn;
mod unread;
mod valkey;

use std::{sync::Arc, time::Duration};

use futures_util::FutureExt;
use jiff::Timestamp;
use parking_lot::Mutex;

use self::{
    container::Container,
    pause::Pause,
    prompts::KeptPrompt,
    server_blocks::SeenBlocks,
    store::Store,
    table::Table,
    toolboxes::Toolboxes,
    turn::Turn,
    unread::{Resumption, UnreadRequests},
};
pub use self::{
    container::MINIMUM_CONTAINER_SECONDS,
    delivery::{Delivered, Delivery},
    key::Scope,
    lookup::{Lookup, LookupKeys, SplitOff},
    prompts::{PendingPrompt, Sender},
    response::{ContainerTime, ObservedResponse},
    stats::{LedgerStats, PausedRun},
    turn::ThreadState,
    unread::UnreadRequest,
    valkey::{LatencyObserver, Valkey},
};

pub struct Ledger {
    turns: Arc<Store<Arc<Turn>>>,
    pauses: Arc<Store<Pause>>,
    containers: Arc<Store<Container>>,
    server_blocks: Table<SeenBlocks>,
    prompts: Table<Arc<KeptPrompt>>,
    resumptions: Arc<Store<Resumption>>,
    unread: UnreadRequests,
    toolboxes: Toolboxes,
    valkey: Option<Arc<Valkey>>,
    call_timeout: Duration,
    /// The last deadline of a pause from before the start, unless the shared store has given those.
    unknown_until: Mutex<Option<Timestamp>>,
}

impl Ledger {
    /// `memory` is the most bytes that its entries may take.
    pub fn new(memory: usize, call_timeout: Duration, valkey: Option<Valkey>) -> Self {
        let (valkey, for_prompts) = (valkey.map(Arc::new), memory / 5);
        let memory = memory - for_prompts;
        Self {
            prompts: Table::new(for_prompts),
            turns: Store::new(memory / 2, valkey.clone()),
            pauses: Store::new(memory / 4, valkey.clone()),
            containers: Store::new(memory / 16 * 3, valkey.clone()),
            server_blocks: Table::new(memory / 64 * 3),
            resumptions: Store::new(memory / 64, valkey.clone()),
            unread: UnreadRequests::default(),
            toolboxes: Toolboxes::default(),
            valkey,
            call_timeout,
            unknown_until: Mutex::default(),
        }
    }

    pub fn call_timeout(&self) -> Duration {
        self.call_timeout
    }

    /// Runs work that may wait for the shared store: at once if it need not, else in the background.
    pub fn run_or_defer(&self, work: impl Future<Output = ()> + Send + 'static) {
        let mut work = Box::pin(work);
        if work.as_mut().now_or_never().is_none() {
            self.valkey.as_ref().expect("there is nothing else to wait for").spawn(work);
        }
    }

    /// Waits for the shared store's outstanding replies, and for the work that was deferred.
    pub async fn flush(&self) {
        if let Some(valkey) = &self.valkey {
            valkey.flush().await;
        }
    }

    /// Shares what changed while the shared store was down. To be called every second.
    pub async fn resend(&self, now: Timestamp) {
        tokio::join!(
            self.turns.resend(now),
            self.pauses.resend(now),
            self.containers.resend(now),
            self.resumptions.resend(now),
        );
    }

    pub fn drop_expired(&self, now: Timestamp) {
        self.turns.memory().drop_expired(now);
        self.pauses.memory().drop_expired(now);
        self.containers.memory().drop_expired(now);
        self.server_blocks.drop_expired(now);
        self.prompts.drop_expired(now);
        self.resumptions.memory().drop_expired(now);
    }
}
