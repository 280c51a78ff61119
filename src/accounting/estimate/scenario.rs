//! The assumptions under which a response is compared with direct calling. The range spans them all.

use crate::accounting::token_estimator::Bound::{self, Central, High, Low};

#[derive(Debug, Clone, Copy)]
pub(super) struct Scenario {
    /// How many tokens the calls and results make. The overhead has the opposite bound.
    pub tokens: Bound,
    /// How many model turns direct calling would have taken.
    pub turns: Bound,
    /// How far the prompt cache would have reached.
    pub cache: Bound,
}

/// The central one, then every combination of extremes. No single one is always the cheapest: a cache costs
/// more on the first read, and an early turn writes to it at a lower tier.
pub(super) const SCENARIOS: [Scenario; 9] = [
    Scenario { tokens: Central, turns: Central, cache: Central },
    Scenario { tokens: Low, turns: Low, cache: Low },
    Scenario { tokens: Low, turns: Low, cache: High },
    Scenario { tokens: Low, turns: High, cache: Low },
    Scenario { tokens: Low, turns: High, cache: High },
    Scenario { tokens: High, turns: Low, cache: Low },
    Scenario { tokens: High, turns: Low, cache: High },
    Scenario { tokens: High, turns: High, cache: Low },
    Scenario { tokens: High, turns: High, cache: High },
];

/// One value for each of [`SCENARIOS`].
pub(super) type ByScenario<T> = [T; SCENARIOS.len()];
