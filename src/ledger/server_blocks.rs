//! The server blocks of recent responses. They serve only a warning, so they stay in this replica's memory:
//! no request waits for the shared store on their account.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Ledger, Scope, key::Key, table::TableEntry};
use crate::wire::{Name, ServerBlocks, prompt::digest};

const RETENTION: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone)]
pub(super) struct SeenBlocks {
    at: Timestamp,
    blocks: Arc<ServerBlocks>,
}

impl TableEntry for SeenBlocks {
    fn kept_until(&self) -> Timestamp {
        self.at + RETENTION
    }

    fn heap_bytes(&self) -> usize {
        self.blocks.weight()
    }
}

impl Ledger {
    pub(super) fn add_server_blocks(
        &self,
        scope: Scope,
        blocks: ServerBlocks,
        keys: &[Name],
        now: Timestamp,
    ) {
        let seen = SeenBlocks { at: now, blocks: Arc::new(blocks) };
        for key in keys {
            self.server_blocks.update(Key::of_digest(scope, digest(key)), None, now, |_| Some(seen.clone()));
        }
    }

    /// Those under the first of `keys` that has any.
    pub fn server_blocks(&self, scope: Scope, keys: &[Name], now: Timestamp) -> Option<Arc<ServerBlocks>> {
        keys.iter()
            .find_map(|key| Some(self.server_blocks.get(Key::of_digest(scope, digest(key)), now)?.blocks))
    }
}
