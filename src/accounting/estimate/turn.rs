//! Compares one billed model turn with direct calling, under one scenario. With direct calls, that turn would
//! have read the calls and results that only code saw, and more turns might have come before it.

use super::{EstimateParams, cache::CacheUse, scenario::Scenario};
use crate::{
    accounting::{
        Amount, ConversationTotals, Rates,
        conversation::ToolVolumes,
        pauses::Pauses,
        token_estimator::{Bound, Markup, TokenEstimator},
        volume::RunningVolume,
    },
    wire::Tokens,
};

/// Public runs show a prompt of 2,275 to 2,626 tokens, around the default of 2,500.
const PROMPT_FACTOR: [f64; 3] = [0.9, 1.0, 1.1];

/// Tokens that the model reads for the first time, and tokens that an earlier turn has read.
#[derive(Clone, Copy, Default)]
struct Input {
    new: f64,
    old: f64,
}

impl Input {
    fn total(self) -> f64 {
        self.new + self.old
    }

    fn cost(self, cache: CacheUse, rates: &Rates) -> Amount {
        Amount::priced(self.new, cache.first_read(rates)) + Amount::priced(self.old, cache.reread(rates))
    }
}

#[derive(Clone, Copy)]
struct Sizes<'a> {
    estimator: &'a TokenEstimator,
    model_turns: u64,
}

impl Sizes<'_> {
    fn of(self, volume: &RunningVolume, markup: Markup) -> Input {
        let new = volume.unread(self.model_turns).tokens(self.estimator, markup);
        Input { new, old: (volume.all.tokens(self.estimator, markup) - new).max(0.0) }
    }

    /// Those of a failed script count only towards the high end.
    fn calls_and_results(self, tool: &ToolVolumes) -> [Input; 2] {
        let failed = tool.failed.as_deref().filter(|_| self.estimator.bound != Bound::High);
        let without = |all, failed: Option<&RunningVolume>, markup| {
            let (all, failed) =
                (self.of(all, markup), failed.map(|failed| self.of(failed, markup)).unwrap_or_default());
            Input { new: (all.new - failed.new).max(0.0), old: (all.old - failed.old).max(0.0) }
        };
        [
            without(&tool.programmatic_calls, failed.map(|failed| &failed.calls), Markup::Call),
            without(&tool.programmatic_results, failed.map(|failed| &failed.results), Markup::Result),
        ]
    }

    /// The calls from code and their results.
    fn hidden<'t>(self, tools: impl IntoIterator<Item = &'t ToolVolumes>) -> Input {
        tools.into_iter().fold(Input::default(), |sum, tool| {
            let [calls, results] = self.calls_and_results(tool);
            Input { new: sum.new + calls.new + results.new, old: sum.old + calls.old + results.old }
        })
    }

    fn new_calls(self, tool: &ToolVolumes) -> f64 {
        tool.programmatic_calls.unread(self.model_turns).blocks as f64
    }
}

/// The prompt that the billed turn would have had with direct calls, in tokens.
struct DirectPrompt {
    /// What it shares with the billed prompt.
    common: f64,
    /// What it lacks of the billed prompt's start.
    ptc_prompt: f64,
    /// The calls and results that it adds, and the part of them that came before the latest pauses.
    hidden: f64,
    before_pauses: f64,
    /// How many of them fit in the context window, and how many below the trigger of context editing.
    room: f64,
    room_before_trimming: Option<f64>,
    /// The most of `common` that the billed turn may have written to the cache for the second time.
    rewritten: f64,
}

impl DirectPrompt {
    /// What the turns for these pauses would have added. Each reads the start of this prompt.
    fn reconstructed_turns(
        &self,
        pauses: &Pauses,
        cache: CacheUse,
        scenario: Scenario,
        params: &EstimateParams,
    ) -> Amount {
        let final_rates = params.rates_at(self.common + self.hidden);
        let (mut sum, mut already_read) = (Amount::default(), 0.0);
        for group in pauses.later.iter().filter(|group| group.turns(scenario.turns) > 0.0) {
            let (turns, traffic) =
                (group.turns(scenario.turns), group.tokens_before(params.estimator(scenario.tokens)));
            let new = (traffic - already_read).max(0.0);
            let hidden = self.after_trimming(self.before_pauses + traffic, new / turns);
            // The direct conversation would have ended here.
            if hidden > self.room {
                break;
            }
            let rates = params.rates_at(self.common + hidden);
            let usd =
                cache.context_cost(self.common, self.ptc_prompt, &rates) + hidden * cache.warm_reread(&rates);
            sum += Amount { tokens: self.common + hidden, usd } * turns;

            // This turn writes its new results to the cache, in place of the billed turn and at its own tier.
            sum.usd += new * (cache.first_read(&rates) - cache.warm_reread(&rates));
            sum.usd -= new * (cache.first_read(&final_rates) - cache.reread(&final_rates));
            already_read += new;
        }
        if already_read == 0.0 {
            return sum;
        }

        // The billed turn would not have read again what context editing had cleared by then.
        let cleared = self.hidden
            - self.after_trimming(self.hidden, (self.hidden - self.before_pauses - already_read).max(0.0));
        sum = sum - Amount::priced(cleared.min(already_read), cache.reread(&final_rates));
        // These turns might have kept a cache alive that expired during the pauses.
        if scenario.tokens == Bound::Low {
            let warm = cache.warm_reread(&final_rates);
            sum.usd -= self.rewritten * (cache.first_read(&final_rates) - warm);
            sum.usd -= (self.before_pauses + already_read) * (cache.reread(&final_rates) - warm);
        }
        sum
    }

    /// The `newest` of `hidden` tokens are never cleared.
    fn after_trimming(&self, hidden: f64, newest: f64) -> f64 {
        self.room_before_trimming.map_or(hidden, |room| hidden.min(room.max(newest)))
    }
}

pub(super) struct TurnComparison<'a> {
    pub overhead: Amount,
    /// All that the billed turn read.
    pub billed_input: Amount,
    /// No tier was chosen by a larger prompt than this, billed or direct.
    pub largest_prompt: f64,
    sizes: Sizes<'a>,
    cache: CacheUse,
    billed_rates: Rates,
    /// Those of the tier that the direct prompt would have reached.
    direct_rates: Rates,
    /// For writing the calls.
    output_rate: f64,
    /// The share of old results that context editing would have kept.
    kept: f64,
    /// The share of the rest that the context window would have held.
    fitting: f64,
    /// What a higher tier would have added to the rest of the turn, for each avoided token.
    tier_surcharge: f64,
    /// The reconstructed turns, for each new call.
    earlier_turns: Amount,
}

impl<'a> TurnComparison<'a> {
    pub fn new(
        conversation: &ConversationTotals,
        cache: CacheUse,
        scenario: Scenario,
        params: &'a EstimateParams,
    ) -> Self {
        let sizes =
            |bound| Sizes { estimator: params.estimator(bound), model_turns: conversation.model_turns };
        let scripts = |bound| sizes(bound).of(&conversation.scripts, Markup::Pairs);
        let billed = cache.billed;
        let (sizes, scripts) = (sizes(scenario.tokens), scripts(scenario.tokens.opposite()));
        let prompt = params.prompt_tokens as f64 * scenario.tokens.opposite().pick(PROMPT_FACTOR);
        let overhead =
            |rates: &Rates| Amount::priced(prompt, cache.prefix(rates)) + scripts.cost(cache, rates);

        let tools = || conversation.tools.iter().map(|(_, tool)| tool);
        let hidden = sizes.hidden(tools());
        let room_below = |limit: u64| limit.saturating_sub(billed.all_input()) as f64;
        let kept = params
            .trims_context_at
            .map_or(1.0, |limit| share_fitting(hidden.old, room_below(limit) - hidden.new));
        let hidden = Input { old: hidden.old * kept, ..hidden };
        let fitting = share_fitting(hidden.total(), room_below(params.context_window));
        let avoided_input = hidden.total() * fitting;

        // What both ways have in their prompt.
        let common = (billed.all_input() as f64 - prompt - scripts.total()).max(0.0);
        let billed_rates = params.rates_at(billed.all_input() as f64);
        let direct_rates = params.rates_at(common + avoided_input);
        let common_cost = |rates: &Rates| (rates.cost(&billed) - overhead(rates).usd).max(0.0);
        let tier_difference = common_cost(&direct_rates) - common_cost(&billed_rates);

        let in_pauses = conversation.pauses.traffic.tokens(sizes.estimator);
        let before_pauses = (hidden.total() - in_pauses).max(0.0);
        let direct = DirectPrompt {
            common,
            ptc_prompt: prompt,
            before_pauses,
            hidden: avoided_input,
            room: room_below(params.context_window),
            room_before_trimming: params.trims_context_at.map(room_below),
            rewritten: (billed.cache_write() as f64 - scripts.new).clamp(0.0, common),
        };
        let earlier_turns = direct.reconstructed_turns(&conversation.pauses, cache, scenario, params);

        // The calls were written somewhere between the tier before the first pause and that after the last.
        let first_rates = params.rates_at(common + before_pauses);
        Self {
            // PTC's own prompt can be what takes a turn into the higher tier.
            overhead: overhead(&billed_rates) + Amount { tokens: 0.0, usd: (-tier_difference).max(0.0) },
            billed_input: Amount {
                tokens: billed.all_input() as f64,
                usd: billed_rates.cost(&Tokens { output: 0, ..billed }),
            },
            largest_prompt: (common + before_pauses + in_pauses).max(billed.all_input() as f64),
            sizes,
            cache,
            billed_rates,
            direct_rates,
            output_rate: scenario.tokens.pick([first_rates, first_rates, direct_rates]).output,
            kept,
            fitting,
            tier_surcharge: tier_difference.max(0.0) / avoided_input.max(1.0),
            earlier_turns: earlier_turns
                * tools().map(|tool| sizes.new_calls(tool)).sum::<f64>().max(1.0).recip(),
        }
    }

    /// What calling this tool directly would have added.
    pub fn avoided(&self, tool: &ToolVolumes) -> Amount {
        let hidden = self.sizes.hidden([tool]);
        let hidden = Input { old: hidden.old * self.kept, ..hidden };
        let mut input = hidden.cost(self.cache, &self.direct_rates);
        input.usd += hidden.total() * self.tier_surcharge;
        let output = Amount::priced(self.sizes.calls_and_results(tool)[0].new, self.output_rate);
        (input + output) * self.fitting + self.earlier_turns * self.sizes.new_calls(tool)
    }

    /// The input that this tool's direct results made up.
    pub fn direct_input(&self, tool: &ToolVolumes) -> Amount {
        self.sizes.of(&tool.direct_results, Markup::Result).cost(self.cache, &self.billed_rates)
    }
}

pub(super) fn least_script_tokens(conversation: &ConversationTotals, params: &EstimateParams) -> f64 {
    let sizes = Sizes { estimator: params.estimator(Bound::Low), model_turns: conversation.model_turns };
    sizes.of(&conversation.scripts, Markup::Pairs).total()
}

fn share_fitting(tokens: f64, room: f64) -> f64 {
    if tokens > room.max(0.0) { room.max(0.0) / tokens } else { 1.0 }
}
