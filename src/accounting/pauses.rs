//! The pauses since the model last ran. With direct calls, each after the first might have been a model turn.

use serde::{Deserialize, Serialize};

use super::{
    token_estimator::{Bound, Markup, TokenEstimator},
    volume::Volume,
};
use crate::wire::{InputBits, TextSize};

/// A thread stores its pauses anew with each one, so past this many, neighbours are merged.
const MAX_GROUPS: usize = 16;

/// Calls from code, and their results.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Traffic {
    calls: Volume,
    results: Volume,
}

impl Traffic {
    pub fn tokens(&self, estimator: &TokenEstimator) -> f64 {
        self.calls.tokens(estimator, Markup::Call) + self.results.tokens(estimator, Markup::Result)
    }
}

/// One pause, or several in a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PauseGroup {
    pauses: u64,
    /// Those whose calls seem to depend on the results before them.
    dependent: u64,
    /// The traffic before each of them, summed.
    before: Traffic,
}

impl PauseGroup {
    /// How many model turns direct calling would have taken to make these calls.
    pub fn turns(&self, bound: Bound) -> f64 {
        bound.pick([0, self.dependent, self.pauses]) as f64
    }

    /// The traffic that such a turn would have read, on average.
    pub fn tokens_before(&self, estimator: &TokenEstimator) -> f64 {
        self.before.tokens(estimator) / self.pauses as f64
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pauses {
    pub traffic: Traffic,
    /// All but the first, whose calls the turn that wrote the script would have made.
    pub later: Vec<PauseGroup>,
    /// The latest pause has results, so the next call begins another.
    is_answered: bool,
    /// The [`InputBits`] of the latest pause, and of the one before.
    input_bits: [u64; 2],
}

impl Pauses {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// `is_new_tool` if no earlier one of these pauses has called it. Calls to the same tools again are a
    /// loop, which the model would have made all at once, unless they follow a cursor.
    pub fn add_call(&mut self, size: TextSize, is_new_tool: bool, input: InputBits) {
        if std::mem::take(&mut self.is_answered) {
            self.make_room();
            self.later.push(PauseGroup { pauses: 1, dependent: 0, before: self.traffic });
            self.input_bits = [0, self.input_bits[0]];
        }
        // A result may echo the input that asked for it, so only a new identifier counts.
        let follows_cursor = input.in_last_results & !self.input_bits[1] != 0;
        if let Some(pause) = self.later.last_mut().filter(|_| is_new_tool || follows_cursor) {
            pause.dependent = 1;
        }
        self.input_bits[0] |= input.all;
        self.traffic.calls.add(size);
    }

    pub fn add_result(&mut self, size: TextSize) {
        self.is_answered = true;
        self.traffic.results.add(size);
    }

    /// Leaves their turns to the high end alone.
    pub fn clear_dependencies(&mut self) {
        self.later.iter_mut().for_each(|group| group.dependent = 0);
    }

    fn make_room(&mut self) {
        let size = |second: &usize| self.later[second - 1].pauses + self.later[*second].pauses;
        if self.later.len() >= MAX_GROUPS
            && let Some(second) = (1..self.later.len()).min_by_key(size)
        {
            let (merged, group) = (self.later.remove(second), &mut self.later[second - 1]);
            group.pauses += merged.pauses;
            group.dependent += merged.dependent;
            group.before.calls += merged.before.calls;
            group.before.results += merged.before.results;
        }
    }

    /// About the bytes of memory that it takes.
    pub fn weight(&self) -> usize {
        self.later.capacity() * size_of::<PauseGroup>()
    }
}
