//! What a response's usage says about the prompt that was sent, which only the model's first turn read as it was.

use super::{CacheMiss, MissCause, miss::LEAST_MISSED};
use crate::wire::{CacheDiagnosis, Name, ResponseBlock, ResponseSummary, Tokens};

#[derive(Clone, Copy)]
pub(super) struct FirstTurn {
    pub tokens: Tokens,
    /// The most that it can have read from the cache.
    pub read: f64,
    /// Server tools ran, and `tokens` is only the mean of the turns.
    pub is_mean: bool,
    /// A summary or another model's attempt has taken the place of the prompt.
    pub is_replaced: bool,
    /// The usage alone shows that little was read. Otherwise only a change or a pause that was seen makes a miss.
    pub shows_miss: bool,
}

impl FirstTurn {
    /// `None` if the model did not run.
    pub fn of(response: &ResponseSummary) -> Option<Self> {
        let (usage, turns) = (response.usage.as_ref()?, response.model_turns());
        let tokens = *turns.first().filter(|turn| turn.all_input() > 0)?;
        let is_mean = turns.len() > 1 && usage.iterations.is_empty();
        let replaces = |block: &ResponseBlock| {
            matches!(block, ResponseBlock::Fallback { .. } | ResponseBlock::Compaction { .. })
        };
        let is_replaced = response.blocks.iter().any(replaces) || !response.superseded.is_empty();
        Some(Self {
            tokens,
            read: if is_mean { usage.tokens.cache_read } else { tokens.cache_read } as f64,
            is_mean,
            is_replaced,
            shows_miss: !is_mean && !is_replaced && 2 * usage.tokens.cache_read <= usage.tokens.all_input(),
        })
    }

    /// The API has found a difference, and the usage shows a write.
    pub fn reported_miss(self, diagnosis: &CacheDiagnosis) -> Option<CacheMiss> {
        let missed = self.tokens.cache_write().min(diagnosis.missed_tokens.unwrap_or(u64::MAX)) as f64;
        let cause =
            MissCause::named(&diagnosis.reason).filter(|_| self.shows_miss && missed >= LEAST_MISSED)?;
        Some(CacheMiss::new(cause, Name::default(), missed))
    }
}
