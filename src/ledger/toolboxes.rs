//! Keeps one copy of equal toolboxes. An application's threads mostly have the same, and it may be large.

use std::{
    hash::BuildHasher,
    sync::{Arc, Weak},
};

use foldhash::HashMap;
use parking_lot::Mutex;

use super::{
    Turn,
    table::{SharedWeight, Table},
};
use crate::wire::{Tool, Toolbox};

/// By their hash.
#[derive(Default)]
pub(super) struct Toolboxes(Mutex<HashMap<u64, Weak<SharedToolbox>>>);

/// It counts once towards the size of the table of turns, for as long as any turn has it.
#[derive(Debug)]
pub(super) struct SharedToolbox {
    toolbox: Arc<Toolbox>,
    _weight: SharedWeight,
}

impl Toolboxes {
    /// Makes a turn ready for `table`.
    pub fn share(&self, mut turn: Turn, table: &Table<Arc<Turn>>) -> Arc<Turn> {
        if let Some(thread) = &mut turn.thread {
            let shared = self.find_or_add(&thread.toolbox, table);
            thread.toolbox = shared.toolbox.clone();
            turn.shared_toolbox = Some(shared);
        }
        Arc::new(turn)
    }

    fn find_or_add(&self, toolbox: &Arc<Toolbox>, table: &Table<Arc<Turn>>) -> Arc<SharedToolbox> {
        let mut known = self.0.lock();
        let hash = known.hasher().hash_one(toolbox);
        if let Some(shared) =
            known.get(&hash).and_then(Weak::upgrade).filter(|shared| shared.toolbox == *toolbox)
        {
            return shared;
        }
        if known.len() == known.capacity() {
            known.retain(|_, shared| shared.strong_count() > 0);
        }
        let tools: usize = toolbox.known().map(|tool| size_of::<Tool>() + tool.name.len()).sum();
        let weight = table.add_shared(size_of::<(SharedToolbox, Toolbox)>() + tools);
        let shared = Arc::new(SharedToolbox { toolbox: toolbox.clone(), _weight: weight });
        known.insert(hash, Arc::downgrade(&shared));
        shared
    }
}
