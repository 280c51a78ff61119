//! Bounds the names that come from traffic, in labels, on the page and in the database.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashSet, quality::RandomState};

use crate::wire::{Name, OTHER};

/// How many pairs of an app with a model or a tool are kept apart, for each name that one of them may have.
pub const PAIRS_PER_NAME: usize = 3;

/// Has places for the first keys that it is shown. A key is a name, or a combination of some.
#[derive(Debug, Clone)]
pub struct NameLimit {
    max_places: usize,
    /// By their hashes.
    places: HashSet<u64>,
    hasher: RandomState,
}

impl NameLimit {
    pub fn new(max_places: usize) -> Self {
        Self { max_places, places: HashSet::default(), hasher: RandomState::default() }
    }

    pub fn contains(&self, key: impl Hash) -> bool {
        self.places.contains(&self.hasher.hash_one(key))
    }

    /// Gives it a place beyond the limit. That is for a name from the settings, which no client can crowd out.
    pub fn reserve(&mut self, key: impl Hash) {
        self.max_places += usize::from(self.places.insert(self.hasher.hash_one(key)));
    }

    /// Whether it has a place, or could take one.
    pub fn admit(&mut self, key: impl Hash) -> bool {
        let hash = self.hasher.hash_one(key);
        self.places.contains(&hash) || self.places.len() < self.max_places && self.places.insert(hash)
    }

    /// `name` if `key` is admitted, and else what it is folded into.
    pub fn name_or_other(&mut self, key: impl Hash, name: &Name) -> Name {
        if self.admit(key) { name.clone() } else { Self::fold(name) }
    }

    /// What stands for a name without a place. An empty one does not apply, and stays empty.
    pub fn fold(name: &Name) -> Name {
        Name::const_new(if name.is_empty() { "" } else { OTHER })
    }
}
