//! Turns bytes and blocks into tokens: the likeliest number, the fewest or the most.

use super::{Calibration, Generation};
use crate::wire::TextKind;

/// One of the three figures of a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Low,
    Central,
    High,
}

impl Bound {
    pub const ALL: [Self; 3] = [Self::Low, Self::Central, Self::High];

    pub fn opposite(self) -> Self {
        self.pick([Self::High, Self::Central, Self::Low])
    }

    /// Of the low, the central and the high value.
    pub fn pick<T: Copy>(self, values: [T; 3]) -> T {
        values[self as usize]
    }
}

// These three span what recorded API traffic shows. `docs/design/measurements.md` has the measurements.
const TEXT_FACTOR: [f64; 3] = [3.0 / 4.0, 1.0, 4.0 / 3.0];
const CALL_MARKUP_TOKENS: [f64; 3] = [20.0, 40.0, 62.0];
const RESULT_MARKUP_TOKENS: [f64; 3] = [5.0, 12.0, 36.0];

/// The API wraps a call in more markup than a result.
#[derive(Debug, Clone, Copy)]
pub(super) enum Markup {
    Call,
    Result,
    /// Scripts, which are calls, and as many outputs, which are results.
    Pairs,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct TokenEstimator {
    /// By [`TextKind`].
    tokens_per_byte: [f64; 3],
    pub bound: Bound,
}

impl TokenEstimator {
    pub fn for_each_bound(calibration: &Calibration, model: &str) -> [Self; 3] {
        let named = Generation::named_in(model);
        Bound::ALL.map(|bound| {
            let unnamed = if bound == Bound::High { Generation::From47 } else { Generation::UpTo46 };
            let bytes_per_token = calibration.bytes_per_token(named.unwrap_or(unnamed));
            let kinds = [TextKind::Data, TextKind::Code, TextKind::Prose];
            Self {
                tokens_per_byte: kinds.map(|kind| bound.pick(TEXT_FACTOR) / bytes_per_token.of(kind)),
                bound,
            }
        })
    }

    pub fn text(&self, bytes: u64, kind: TextKind) -> f64 {
        bytes as f64 * self.tokens_per_byte[kind as usize]
    }

    /// For one block.
    pub fn markup(&self, markup: Markup) -> f64 {
        match markup {
            Markup::Call => self.bound.pick(CALL_MARKUP_TOKENS),
            Markup::Result => self.bound.pick(RESULT_MARKUP_TOKENS),
            Markup::Pairs => (self.markup(Markup::Call) + self.markup(Markup::Result)) / 2.0,
        }
    }
}
