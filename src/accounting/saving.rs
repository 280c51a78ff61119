//! The quantities that an estimate is given in.

use std::ops::{Add, Mul};

use serde::Serialize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Amount {
    pub tokens: f64,
    /// Zero for a model without prices. A record omits it then, so that it does not read as free.
    #[serde(skip_serializing_if = "is_zero")]
    pub usd: f64,
}

fn is_zero(usd: &f64) -> bool {
    *usd == 0.0
}

impl Add for Amount {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens + other.tokens, usd: self.usd + other.usd }
    }
}

impl Mul<f64> for Amount {
    type Output = Self;
    fn mul(self, by: f64) -> Self {
        Self { tokens: self.tokens * by, usd: self.usd * by }
    }
}

/// The two sides of an estimate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Saving {
    /// What direct calling would have added.
    pub avoided: Amount,
    /// What PTC's prompt, the scripts and their output added.
    pub overhead: Amount,
}

impl Saving {
    /// Negative where PTC costs more than it saves.
    pub fn net(self) -> Amount {
        self.avoided + self.overhead * -1.0
    }
}

impl Add for Saving {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { avoided: self.avoided + other.avoided, overhead: self.overhead + other.overhead }
    }
}
