//! The ways to change an app's use of the prompt cache, and what a response's input costs under each.

use std::ops::{AddAssign, BitOr};

use crate::{
    accounting::{Amount, PromptReuse, Rates},
    wire::{Lifetime, Tokens},
};

/// The two lifetimes, in seconds.
pub const FIVE_MINUTES: u64 = Lifetime::FiveMinutes.duration().as_secs();
pub const AN_HOUR: u64 = Lifetime::OneHour.duration().as_secs();

/// A set of changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Caching(usize);

impl Caching {
    pub const AS_IS: Self = Self(0);
    /// Nothing that was sent changes later.
    pub const FIXED: Self = Self(1);
    /// A marker follows what all conversations share.
    pub const HEAD: Self = Self(2);
    /// A top-level marker.
    pub const TAIL: Self = Self(4);
    /// Every marker asks for an hour.
    pub const HOUR: Self = Self(8);
    pub const MARKERS: Self = Self(Self::HEAD.0 | Self::TAIL.0);
    const COUNT: usize = 16;

    /// Every set of some of these changes, the smallest first.
    pub fn subsets(self) -> Vec<Self> {
        let mut subsets: Vec<_> = (0..Self::COUNT).map(Self).filter(|&subset| self.has(subset)).collect();
        subsets.sort_by_key(|subset| subset.0.count_ones());
        subsets
    }

    pub fn without(self, changes: Self) -> Self {
        Self(self.0 & !changes.0)
    }

    pub fn has(self, changes: Self) -> bool {
        self.0 & changes.0 == changes.0
    }
}

impl BitOr for Caching {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Tokens, and their dollars under each [`Caching`].
#[derive(Clone, Copy, Default)]
pub struct ByCaching {
    tokens: f64,
    usd: [f64; Caching::COUNT],
}

impl ByCaching {
    pub fn at(&self, caching: Caching) -> Amount {
        Amount { tokens: self.tokens, usd: self.usd[caching.0] }
    }

    /// With a factor for the tokens, and one for the dollars.
    pub fn times(&self, factors: Amount) -> Self {
        Self { tokens: self.tokens * factors.tokens, usd: self.usd.map(|usd| usd * factors.usd) }
    }
}

impl AddAssign for ByCaching {
    fn add_assign(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.usd.iter_mut().zip(other.usd).for_each(|(sum, usd)| *sum += usd);
    }
}

/// One response's input under each [`Caching`].
pub struct Inputs([Input; Caching::COUNT]);

/// The tokens and the rate of what is read from the cache, what is written to it, and the rest. That is their order
/// in the prompt.
#[derive(Clone, Copy)]
pub struct Input([(f64, f64); 3]);

impl Inputs {
    /// `minimum` is the tokens of the shortest prompt that the model caches.
    pub fn new(billed: Tokens, reuse: Option<&PromptReuse>, rates: Rates, minimum: u64) -> Self {
        Self(std::array::from_fn(|index| match reuse {
            Some(reuse) => Input::under(Caching(index), billed, reuse, rates, minimum),
            None => Input::new(billed, billed.cache_read, billed.cached(), rates, false),
        }))
    }

    pub fn as_is(&self) -> Input {
        self.0[Caching::AS_IS.0]
    }

    pub fn price(&self, tokens: f64, usd: impl Fn(Input) -> f64) -> ByCaching {
        ByCaching { tokens, usd: self.0.map(usd) }
    }
}

impl Input {
    fn new(billed: Tokens, read: u64, cached: u64, rates: Rates, is_for_an_hour: bool) -> Self {
        let for_an_hour = match is_for_an_hour {
            true => 1.0,
            false => billed.cache_write_1h as f64 / billed.cache_write().max(1) as f64,
        };
        let write_rate = for_an_hour * rates.cache_write_1h + (1.0 - for_an_hour) * rates.cache_write_5m;
        let parts = [
            (read, rates.cache_read),
            (cached - read, write_rate),
            (billed.all_input() - cached, rates.input),
        ];
        Self(parts.map(|(tokens, rate)| (tokens as f64, rate)))
    }

    fn under(caching: Caching, billed: Tokens, reuse: &PromptReuse, rates: Rates, minimum: u64) -> Self {
        let own_lifetime = reuse.lifetime.max(FIVE_MINUTES);
        let lifetime = if caching.has(Caching::HOUR) { AN_HOUR } else { own_lifetime };
        // How far the added markers reach into a prefix.
        let marked = |prefix: u64, by_tail: bool| {
            let by_head = reuse.head_tokens.max(reuse.of_app.tokens).min(prefix);
            let reach =
                [(by_tail && caching.has(Caching::TAIL), prefix), (caching.has(Caching::HEAD), by_head)];
            reach
                .into_iter()
                .find(|&(is_on, tokens)| is_on && tokens >= minimum)
                .map_or(0, |(_, tokens)| tokens)
        };
        let cached = billed.cached().max(marked(billed.all_input(), true));

        let mut read = billed.cache_read;
        // Another conversation leaves no entry where a marker at the end would find it.
        for (repeat, by_tail) in [(reuse.of_app, false), (reuse.of_conversation, true)] {
            let reach = repeat.marked_tokens.max(marked(repeat.tokens, by_tail));
            // What was missed for no known reason would be missed again.
            let had_reason =
                repeat.is_changed || repeat.gap_seconds > own_lifetime || reach > repeat.marked_tokens;
            if had_reason
                && repeat.gap_seconds <= lifetime
                && (!repeat.is_changed || caching.has(Caching::FIXED))
            {
                read = read.max(reach.min(cached));
            }
        }
        let is_for_an_hour = caching.has(Caching::HOUR) || lifetime == AN_HOUR && billed.cache_write() == 0;
        Self::new(billed, read, cached, rates, is_for_an_hour)
    }

    pub fn cost(self) -> f64 {
        self.cost_of_first(f64::MAX)
    }

    pub fn cost_of_first(self, mut tokens: f64) -> f64 {
        let cost = |(part, rate): (f64, f64)| {
            let taken = part.min(tokens);
            tokens -= taken;
            taken * rate
        };
        self.0.into_iter().map(cost).sum()
    }

    /// That of a token that is added at the start of the prompt.
    pub fn first_rate(self) -> f64 {
        self.cost_of_first(1.0)
    }

    pub fn read_tokens(self) -> f64 {
        self.0[0].0
    }
}
