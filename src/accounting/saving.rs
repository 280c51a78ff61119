//! The quantities that an estimate is given in.

use derive_more::{Add, AddAssign, Mul, Sub};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Add, AddAssign, Sub, Mul)]
pub struct Amount {
    pub tokens: f64,
    /// Zero for a model without prices. A record omits it then, so that it does not read as free.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub usd: f64,
}

fn is_zero(usd: &f64) -> bool {
    *usd == 0.0
}

impl Amount {
    /// `rate` is in dollars per token.
    pub(crate) fn priced(tokens: f64, rate: f64) -> Self {
        Self { tokens, usd: tokens * rate }
    }

    /// The lesser tokens and the lesser dollars, which need not be of the same amount.
    pub fn min(self, other: Self) -> Self {
        Self { tokens: self.tokens.min(other.tokens), usd: self.usd.min(other.usd) }
    }

    pub fn max(self, other: Self) -> Self {
        Self { tokens: self.tokens.max(other.tokens), usd: self.usd.max(other.usd) }
    }
}

/// A central figure, and the range around it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, Add, AddAssign)]
pub struct AmountRange {
    pub low: Amount,
    pub central: Amount,
    pub high: Amount,
}

/// The two sides of an estimate. No part is negative, so each can be a counter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Add, AddAssign)]
pub struct Saving {
    /// What direct calling would have added.
    pub avoided: Amount,
    /// The ends of its range, which take in the overhead's uncertainty too.
    pub avoided_low: Amount,
    pub avoided_high: Amount,
    /// What PTC's prompt, the scripts and their output added.
    pub overhead: Amount,
    /// The overhead, plus what would have taken `avoided_low` below zero.
    pub overhead_high: Amount,
}

impl Saving {
    /// Negative where PTC costs more than it saves.
    pub fn net(self) -> AmountRange {
        AmountRange {
            low: self.avoided_low - self.overhead_high,
            central: self.avoided - self.overhead,
            high: self.avoided_high - self.overhead,
        }
    }
}

/// A saving or a gain, with its low and its high end.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: f64,
    pub central: f64,
    pub high: f64,
}
