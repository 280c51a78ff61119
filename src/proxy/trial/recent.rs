//! The places of the conversations that this gateway has served lately, by their marks.

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::{accounting::Place, wire::Mark};

/// Two generations of this size take about a megabyte.
const GENERATION: usize = 14_000;

/// When the newer generation is full, the older one is forgotten.
#[derive(Default)]
pub(in crate::proxy) struct RecentPlaces(Mutex<[HashMap<Mark, Place>; 2]>);

impl RecentPlaces {
    pub fn get(&self, mark: Mark) -> Option<Place> {
        self.0.lock().iter().find_map(|generation| generation.get(&mark).cloned())
    }

    pub fn insert(&self, marks: &[Mark], place: &Place) {
        let [newer, older] = &mut *self.0.lock();
        if newer.len() + marks.len() > GENERATION {
            *older = std::mem::take(newer);
        }
        newer.extend(marks.iter().map(|&mark| (mark, place.clone())));
    }
}
