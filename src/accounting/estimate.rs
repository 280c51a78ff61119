//! Compares one billed response with the same turn had the tools been called directly.

use std::ops::{Add, Mul};

use super::{BytesPerToken, ConversationTotals, Rates, conversation::RunningVolume};
use crate::wire::{Name, ResponseSummary, Step, Tokens};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Amount {
    pub tokens: f64,
    pub usd: f64,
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

fn priced(tokens: f64, rate: f64) -> Amount {
    Amount { tokens, usd: tokens * rate }
}

/// What turns bytes into tokens and dollars for one response.
pub struct EstimateParams {
    pub bytes_per_token: BytesPerToken,
    /// All zero for a model without prices.
    pub rates: Rates,
    pub context_window: u64,
    /// The input at which the request has the API clear or compact old results.
    pub trims_context_at: Option<u64>,
    /// What PTC adds to the prompt; 0 where code may call none of the client's tools.
    pub prompt_tokens: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Estimate {
    pub avoided: Amount,
    pub overhead: Amount,
    pub tools: Vec<ToolShare>,
}

#[derive(Debug, PartialEq)]
pub struct ToolShare {
    pub tool: Name,
    pub avoided: Amount,
    /// The turn's overhead, split by the number of calls from code.
    pub overhead: Amount,
    /// What its direct results took of this turn's input: the most that a code caller could avoid.
    pub exposed: Amount,
}

/// What input costs, given how the response used the cache.
struct InputRates {
    first_read: f64,
    reread: f64,
}

impl InputRates {
    fn new(billed: &Tokens, rates: &Rates) -> Self {
        let write = match billed.cache_write_1h > billed.cache_write_5m {
            true => rates.cache_write_1h,
            false => rates.cache_write_5m,
        };
        // With most of the input uncached, the cache ends before the messages, and results would not be written.
        let first_read = if billed.input * 2 < billed.all_input() { write } else { rates.input };
        // With nothing read, the cache was cold or unused, and the whole context is as new.
        Self { first_read, reread: if billed.cache_read > 0 { rates.cache_read } else { first_read } }
    }
}

/// Takes the response into the conversation, and estimates it if it billed tokens.
pub fn estimate(
    conversation: &mut ConversationTotals,
    response: &ResponseSummary,
    params: &EstimateParams,
) -> Option<Estimate> {
    let billed = response.usage.as_ref().map(|usage| usage.tokens).filter(|tokens| tokens.total() > 0);
    let mut steps = response.steps().peekable();
    // A response that resumes code opens with its output, which the model reads in this same turn.
    while let Some(step) = steps.next_if(|step| !matches!(step, Step::Written | Step::Script { .. })) {
        conversation.take(step);
    }
    let mut estimate = billed.map(|billed| of_reading(conversation, &billed, params));

    let scripts = steps.filter_map(|step| conversation.take(step));
    let script_tokens: f64 = scripts.map(|script| script.tokens(params.bytes_per_token)).sum();
    if let Some(estimate) = &mut estimate {
        estimate.overhead = estimate.overhead + priced(script_tokens, params.rates.output);
        estimate.share_overhead(conversation);
    }
    estimate
}

fn of_reading(conversation: &ConversationTotals, billed: &Tokens, params: &EstimateParams) -> Estimate {
    let input = InputRates::new(billed, &params.rates);
    let unread = |load: &RunningVolume| load.unread(conversation.model_turns).tokens(params.bytes_per_token);
    let old = |load: &RunningVolume| (load.all.tokens(params.bytes_per_token) - unread(load)).max(0.0);
    let read_part = |load: &RunningVolume, kept: f64| {
        priced(unread(load), input.first_read) + priced(old(load) * kept, input.reread)
    };
    let read = |load: &RunningVolume| read_part(load, 1.0);

    let programmatic = || {
        conversation
            .tools
            .iter()
            .flat_map(|(_, volumes)| [&volumes.programmatic_calls, &volumes.programmatic_results])
    };
    let (all_unread, all_old): (f64, f64) = (programmatic().map(unread).sum(), programmatic().map(old).sum());
    let room_below = |limit: u64| limit.saturating_sub(billed.all_input()) as f64;
    let kept =
        params.trims_context_at.map_or(1.0, |limit| share_fitting(all_old, room_below(limit) - all_unread));
    let fitting = share_fitting(all_unread + all_old * kept, room_below(params.context_window));

    let mut estimate = Estimate {
        overhead: priced(params.prompt_tokens as f64, input.reread) + read(&conversation.scripts),
        ..Estimate::default()
    };
    for (tool, volumes) in &conversation.tools {
        let as_input =
            read_part(&volumes.programmatic_calls, kept) + read_part(&volumes.programmatic_results, kept);
        let as_output = priced(unread(&volumes.programmatic_calls), params.rates.output);
        let avoided = (as_input + as_output) * fitting;
        estimate.avoided = estimate.avoided + avoided;
        estimate.tools.push(ToolShare {
            tool: tool.clone(),
            avoided,
            overhead: Amount::default(),
            exposed: read(&volumes.direct_results),
        });
    }
    estimate
}

fn share_fitting(tokens: f64, room: f64) -> f64 {
    if tokens > room.max(0.0) { room.max(0.0) / tokens } else { 1.0 }
}

impl Estimate {
    /// `conversation` holds this response too, so a tool that it calls first also bears a share.
    fn share_overhead(&mut self, conversation: &ConversationTotals) {
        let calls =
            || conversation.tools.iter().map(|(tool, volumes)| (tool, volumes.programmatic_calls.all.blocks));
        let all: u64 = calls().map(|(_, count)| count).sum();
        let known = self.tools.len();
        for (tool, count) in calls().filter(|(_, count)| *count > 0) {
            let overhead = self.overhead * (count as f64 / all as f64);
            match self.tools[..known].binary_search_by(|share| share.tool.cmp(tool)) {
                Ok(position) => self.tools[position].overhead = overhead,
                Err(_) => self.tools.push(ToolShare {
                    tool: tool.clone(),
                    avoided: Amount::default(),
                    overhead,
                    exposed: Amount::default(),
                }),
            }
        }
    }
}
