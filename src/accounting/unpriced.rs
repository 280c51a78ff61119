//! Usage of a model that has no price yet, kept so that it can be priced later.
//!
//! Dollars are linear in a model's rates. So such usage is stored as rows of the usual measures, one for each
//! rate, and pricing it adds each row, multiplied by its rate, to the totals.

use super::{ChargeDetail, ModelPrices, detail::Encoding};
use crate::wire::Terms;

/// A price can depend on a prompt's size, which is kept as a range between multiples of this.
const PROMPT_STEP: u64 = 50_000;
const MAX_PROMPT: u64 = 2_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rate {
    Input,
    CacheRead,
    CacheWrite5m,
    CacheWrite1h,
    Output,
    WebSearch,
    /// The constant 1. Its rows are negative: they take back the counts of what lacks a price.
    One,
}

impl Rate {
    /// In the order of a charge's tokens.
    pub const OF_TOKENS: [Self; 5] =
        [Self::Input, Self::CacheRead, Self::CacheWrite5m, Self::CacheWrite1h, Self::Output];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::CacheRead => "cache_read",
            Self::CacheWrite5m => "cache_write_5m",
            Self::CacheWrite1h => "cache_write_1h",
            Self::Output => "output",
            Self::WebSearch => "web_search",
            Self::One => "one",
        }
    }
}

/// Which of a model's rates a row is to be multiplied by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unpriced {
    /// In their stored form.
    pub terms: u8,
    /// The tokens of the prompts that the row is made of: over the first, and up to the second.
    pub prompts: [i64; 2],
    pub rate: Rate,
}

impl Unpriced {
    pub fn new(charge: &ChargeDetail, rate: Rate) -> Self {
        let up_to = round_up(charge.tokens.all_input());
        Self { terms: charge.terms.encode(), prompts: [up_to - PROMPT_STEP.cast_signed(), up_to], rate }
    }

    /// An estimate compares prompts of many sizes.
    pub fn of_estimate(charge: &ChargeDetail, largest_prompt: u64, rate: Rate) -> Self {
        Self { terms: charge.terms.encode(), prompts: [0, round_up(largest_prompt)], rate }
    }

    /// Zero if the prompts may lie in two tiers, so that the row goes on counting as without a price.
    pub fn factor(self, prices: &ModelPrices) -> f64 {
        let (tariff, [above, up_to]) = (prices.tariff(Terms::decode(self.terms)), self.prompts);
        let rates = tariff.at(up_to as f64);
        match self.rate {
            _ if rates != tariff.at((above + 1) as f64) => 0.0,
            Rate::Input => rates.input,
            Rate::CacheRead => rates.cache_read,
            Rate::CacheWrite5m => rates.cache_write_5m,
            Rate::CacheWrite1h => rates.cache_write_1h,
            Rate::Output => rates.output,
            Rate::WebSearch => prices.web_search,
            Rate::One => 1.0,
        }
    }
}

fn round_up(prompt: u64) -> i64 {
    prompt.clamp(1, MAX_PROMPT).next_multiple_of(PROMPT_STEP).cast_signed()
}
