//! What a record has of the prompt cache.

use std::sync::Arc;

use serde::Serialize;

use super::{CacheMiss, Comparison, PromptUsage, assessment::Assessment, first_turn::FirstTurn};
use crate::{
    accounting::Prices,
    wire::{Name, ResponseSummary, prompt::Head, sanitize},
};

/// Fewer tools are not worth deferring, so a record need not have their sizes.
const MANY_TOOLS: u64 = 10;

#[derive(Debug, Clone, Default, Serialize)]
pub struct CacheFigures {
    #[serde(rename = "cache_miss")]
    pub miss: Option<Box<CacheMiss>>,
    /// The API's own, which does not say whether the cache hit.
    pub cache_miss_reason: Option<Name>,
    #[serde(skip)]
    pub reuse: Option<Box<PromptReuse>>,
    #[serde(skip)]
    pub head_with_many_tools: Option<Arc<Head>>,
}

/// What a plan needs to price a response under another use of the cache.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PromptReuse {
    /// Of the tools and the system prompt.
    pub head_tokens: u64,
    /// What the app had sent in any conversation, and what this conversation had.
    pub of_app: Repeat,
    pub of_conversation: Repeat,
    /// That of its last `cache_control`, in seconds. 0 for none.
    pub lifetime: u64,
    /// The cause and the place of what changed, whether or not it made a miss.
    pub change: Option<(Name, Name)>,
}

/// The start of a prompt that had been sent before.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Repeat {
    pub tokens: u64,
    /// Those of them that both requests marked.
    pub marked_tokens: u64,
    pub gap_seconds: u64,
    /// It was the same but for a change that voids the cache.
    pub is_changed: bool,
}

impl CacheFigures {
    /// With the usage that later requests are compared with, if the model ran.
    pub fn new(
        comparison: Option<&Comparison>,
        response: &ResponseSummary,
        model: &str,
        prices: &Prices,
    ) -> (Self, Option<PromptUsage>) {
        let diagnosis = response.cache_diagnosis.as_deref();
        let mut figures =
            Self { cache_miss_reason: diagnosis.map(|it| sanitize(&it.reason)), ..Self::default() };
        let Some((usage, turn)) = response.usage.as_ref().zip(FirstTurn::of(response)) else {
            return (figures, None);
        };
        let mut assessment = comparison.map(|comparison| Assessment::new(comparison, turn));
        let miss = match &mut assessment {
            Some(assessment) => assessment.miss(diagnosis, prices.cache_minimum(model) as f64),
            None => diagnosis.and_then(|diagnosis| turn.reported_miss(diagnosis)),
        };
        figures.miss = miss.map(|miss| Box::new(miss.priced(usage.tokens, prices.rates(model, usage))));
        figures.reuse = assessment.as_ref().map(|assessment| Box::new(assessment.reuse()));
        figures.head_with_many_tools =
            comparison.map(|it| &it.sent.head).filter(|head| head.own_tools.0 >= MANY_TOOLS).cloned();
        (figures, assessment.map(|assessment| assessment.usage))
    }
}
