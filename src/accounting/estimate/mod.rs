//! Compares one billed response with the same turn had the tools been called directly.

use super::{Amount, BytesPerToken, ConversationTotals, Rates, Saving, volume::RunningVolume};
use crate::wire::{Name, ResponseSummary, Step, Tokens};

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
    pub saving: Saving,
    /// Sorted by name, except for the tools that this response calls for the first time.
    pub tools: Vec<ToolShare>,
}

#[derive(Debug, PartialEq)]
pub struct ToolShare {
    pub tool: Name,
    /// The overhead is split among the tools by their number of programmatic calls.
    pub saving: Saving,
    /// The input that its direct results made up.
    pub direct_input: Amount,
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

/// `conversation` is as of the request. `None` for a response that billed no tokens.
pub fn estimate(
    mut conversation: ConversationTotals,
    response: &ResponseSummary,
    params: &EstimateParams,
) -> Option<Estimate> {
    let billed = response.usage.as_ref().map(|usage| usage.tokens).filter(|tokens| tokens.total() > 0);
    let mut steps = response.steps().peekable();
    // A response that resumes code opens with its output, which the model reads in this same turn.
    while let Some(step) = steps.next_if(|step| !matches!(step, Step::Written | Step::Script { .. })) {
        conversation.take(step);
    }
    let mut estimate = billed.map(|billed| of_input(&conversation, &billed, params));

    let scripts = steps.filter_map(|step| conversation.take(step));
    let script_tokens: f64 = scripts.map(|script| script.tokens(params.bytes_per_token)).sum();
    if let Some(estimate) = &mut estimate {
        estimate.saving.overhead = estimate.saving.overhead + priced(script_tokens, params.rates.output);
        estimate.share_overhead(&conversation);
    }
    estimate
}

fn of_input(conversation: &ConversationTotals, billed: &Tokens, params: &EstimateParams) -> Estimate {
    let input = InputRates::new(billed, &params.rates);
    let unread =
        |volume: &RunningVolume| volume.unread(conversation.model_turns).tokens(params.bytes_per_token);
    let old = |volume: &RunningVolume| (volume.all.tokens(params.bytes_per_token) - unread(volume)).max(0.0);
    let read_part = |volume: &RunningVolume, kept: f64| {
        priced(unread(volume), input.first_read) + priced(old(volume) * kept, input.reread)
    };
    let read = |volume: &RunningVolume| read_part(volume, 1.0);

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

    let overhead = priced(params.prompt_tokens as f64, input.reread) + read(&conversation.scripts);
    let mut estimate = Estimate { saving: Saving { overhead, ..Saving::default() }, tools: Vec::new() };
    for (tool, volumes) in &conversation.tools {
        let as_input =
            read_part(&volumes.programmatic_calls, kept) + read_part(&volumes.programmatic_results, kept);
        let as_output = priced(unread(&volumes.programmatic_calls), params.rates.output);
        let avoided = (as_input + as_output) * fitting;
        estimate.saving.avoided = estimate.saving.avoided + avoided;
        estimate.tools.push(ToolShare {
            tool: tool.clone(),
            saving: Saving { avoided, ..Saving::default() },
            direct_input: read(&volumes.direct_results),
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
            let overhead = self.saving.overhead * (count as f64 / all as f64);
            match self.tools[..known].binary_search_by(|share| share.tool.cmp(tool)) {
                Ok(position) => self.tools[position].saving.overhead = overhead,
                Err(_) => self.tools.push(ToolShare {
                    tool: tool.clone(),
                    saving: Saving { overhead, ..Saving::default() },
                    direct_input: Amount::default(),
                }),
            }
        }
    }
}
