//! What input costs, given how a model turn used the prompt cache.

use crate::{accounting::Rates, wire::Tokens};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct CacheUse {
    pub billed: Tokens,
    /// The cache covers the messages, and not only the tools and the system prompt.
    covers_messages: bool,
}

impl CacheUse {
    /// From the least reach to the most. `script_tokens` are the least that the messages hold.
    pub fn for_each_bound(billed: Tokens, script_tokens: f64) -> [Self; 3] {
        let is_mostly_cached = billed.input < billed.cached();
        let surely = is_mostly_cached && (billed.input as f64) < script_tokens;
        [surely, is_mostly_cached, billed.cached() > 0]
            .map(|covers_messages| Self { billed, covers_messages })
    }

    fn write(&self, rates: &Rates) -> f64 {
        match self.billed.cache_write_1h > self.billed.cache_write_5m {
            true => rates.cache_write_1h,
            false => rates.cache_write_5m,
        }
    }

    /// For a message that no turn has read yet.
    pub fn first_read(&self, rates: &Rates) -> f64 {
        if self.covers_messages { self.write(rates) } else { rates.input }
    }

    /// For a message that a turn has just read.
    pub fn warm_reread(&self, rates: &Rates) -> f64 {
        if self.covers_messages { rates.cache_read } else { rates.input }
    }

    /// For an older message in the billed turn. If that read nothing from the cache, the cache had expired.
    pub fn reread(&self, rates: &Rates) -> f64 {
        if self.billed.cache_read > 0 { self.warm_reread(rates) } else { self.first_read(rates) }
    }

    /// For PTC's prompt, which stands at the start and so is in any cache.
    pub fn prefix(&self, rates: &Rates) -> f64 {
        match self.billed {
            Tokens { cache_read: 1.., .. } => rates.cache_read,
            billed if billed.cached() > 0 => self.write(rates),
            _ => rates.input,
        }
    }

    /// The dollars for reading a context again. `prompt_tokens` of the billed cache are not part of it.
    pub fn context_cost(&self, tokens: f64, prompt_tokens: f64, rates: &Rates) -> f64 {
        let prefix = (self.billed.cached() as f64 - prompt_tokens).clamp(0.0, tokens);
        prefix * rates.cache_read + (tokens - prefix) * self.warm_reread(rates)
    }
}
