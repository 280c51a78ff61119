//! Compares one billed response with the same conversation had the tools been called directly.
//! `docs/design/estimate.md` gives the method.

mod by_class;
mod cache;
mod scenario;
mod turn;

pub use self::by_class::SavingFactors;
use self::{
    cache::CacheUse,
    scenario::{ByScenario, SCENARIOS, Scenario},
    turn::TurnComparison,
};
use super::{
    Amount, ConversationTotals, Rates, Saving, Tariff,
    token_estimator::{Bound, Markup, TokenEstimator},
    volume::Volume,
};
use crate::wire::{ByClass, Identifiers, Name, ResponseBlock, ResponseSummary, Step, Tokens};

/// Takes the place of a tool for the overhead of a conversation in which code has called none. No tool can
/// have this name.
const NO_TOOL: &str = "(no call)";

/// What turns bytes into tokens and dollars for one response.
pub(super) struct EstimateParams {
    /// One for each [`Bound`].
    pub estimators: [TokenEstimator; 3],
    /// `None` for a model without prices, whose dollars then stand at zero.
    pub tariff: Option<Tariff>,
    pub context_window: u64,
    /// The input at which the request has the API clear or compact old results.
    pub trims_context_at: Option<u64>,
    /// What PTC adds to the prompt; 0 where code may call none of the client's tools.
    pub prompt_tokens: u64,
}

impl EstimateParams {
    fn estimator(&self, bound: Bound) -> &TokenEstimator {
        &self.estimators[bound as usize]
    }

    fn rates_at(&self, input_tokens: f64) -> Rates {
        self.tariff.as_ref().map(|tariff| tariff.at(input_tokens)).unwrap_or_default()
    }
}

/// A response's estimate is the sum of these.
#[derive(Debug, PartialEq)]
pub(super) struct ToolShare {
    pub tool: Name,
    /// The overhead is split among the tools by their number of programmatic calls.
    pub saving: Saving,
    /// The input that its direct results made up.
    pub direct_input: Amount,
    /// Only for a model without prices.
    pub factors: Option<Box<ByClass<SavingFactors>>>,
}

/// One tool's part of a response, under each scenario.
struct ToolComparison {
    tool: Name,
    avoided: ByScenario<Amount>,
    overhead: ByScenario<Amount>,
    direct_input: Amount,
    /// Of the whole response.
    largest_prompt: f64,
}

/// `conversation` is as of the request. Empty for a response that billed no tokens.
pub(super) fn estimate(
    conversation: ConversationTotals,
    response: &ResponseSummary,
    params: &EstimateParams,
) -> Vec<ToolShare> {
    let factors = params.tariff.is_none().then(|| by_class::factors(&conversation, response, params));
    let mut factors = factors.into_iter().flatten();
    let share = |ToolComparison { tool, avoided, overhead, direct_input, .. }| ToolShare {
        tool,
        saving: span(avoided, overhead),
        direct_input,
        factors: factors.next().map(Box::new),
    };
    compare(conversation, response, params).into_iter().map(share).collect()
}

fn compare(
    mut conversation: ConversationTotals,
    response: &ResponseSummary,
    params: &EstimateParams,
) -> Vec<ToolComparison> {
    let turns = response.model_turns();
    let Some(last_turn) = turns.last() else { return Vec::new() };
    let mut sums = ScenarioSums::default();
    let (mut scripts, mut needless_scripts) = (Volume::default(), Volume::default());
    // The web tools' filtering and ordinary code execution count on neither side.
    let filters_web =
        response.blocks.iter().any(|block| matches!(block, ResponseBlock::CodeServerCall { .. }));
    let may_be_for_ptc = params.prompt_tokens > 0 && !filters_web;
    // The calls that are new here matter only to the estimate of a later response.
    let no_results = Identifiers::default();
    let mut steps = response.steps(&no_results).peekable();
    let is_output = |step: &Step| matches!(step, Step::ScriptOutput { .. });
    let is_written = |step: &Step| matches!(step, Step::Written | Step::Script { .. });

    for (position, turn) in turns.iter().enumerate() {
        // Whether this turn only follows a script that direct calling might have done without.
        let mut is_doubtful = false;
        // A response that resumes code opens with its output, which the model reads in this turn.
        while let Some(step) = steps.next_if(|step| !is_written(step)) {
            if let Some(script) = conversation.needless_script(&step).filter(|_| may_be_for_ptc) {
                needless_scripts += script;
                is_doubtful = true;
            }
            scripts += conversation.take(step).unwrap_or_default();
        }
        // A run's pauses count with the turn that reads its output, so a run that is abandoned earns nothing.
        sums.add_turn(&conversation, *turn, position == 0, is_doubtful, params);
        conversation.take(Step::Written);
        let is_last = position + 1 == turns.len();
        while let Some(step) = steps.next_if(|step| is_last || !is_output(step)) {
            scripts += conversation.take(step).unwrap_or_default();
        }
    }

    let output_rate = params.rates_at(last_turn.all_input() as f64).output;
    for (overhead, scenario) in sums.overhead.iter_mut().zip(SCENARIOS) {
        let mut scripts = scripts;
        if scenario.turns == Bound::Low {
            scripts += needless_scripts;
        }
        let tokens = scripts.tokens(params.estimator(scenario.tokens.opposite()), Markup::Call);
        *overhead += Amount::priced(tokens, output_rate);
    }
    sums.by_tool(&conversation)
}

#[derive(Default)]
struct ScenarioSums {
    /// Sorted by name.
    tools: Vec<(Name, ToolSums)>,
    overhead: ByScenario<Amount>,
    largest_prompt: f64,
}

#[derive(Default)]
struct ToolSums {
    avoided: ByScenario<Amount>,
    direct_input: Amount,
    /// Its share of the overhead.
    share: f64,
}

impl ScenarioSums {
    fn add_turn(
        &mut self,
        conversation: &ConversationTotals,
        billed: Tokens,
        is_first: bool,
        is_doubtful: bool,
        params: &EstimateParams,
    ) {
        // Usually only three differ, and without PTC none does: there is then no script, and no turn is doubtful.
        let has_ptc = params.prompt_tokens > 0 || conversation.has_code_traffic();
        let caches = CacheUse::for_each_bound(billed, turn::least_script_tokens(conversation, params));
        let are_alike = |one: &Scenario, other: &Scenario| {
            !has_ptc
                || one.tokens == other.tokens
                    && one.cache.pick(caches) == other.cache.pick(caches)
                    && (one.turns == other.turns || conversation.pauses.later.is_empty() && !is_doubtful)
        };
        let mut positions = 0..0;
        for alike in SCENARIOS.chunk_by(are_alike) {
            positions = positions.end..positions.end + alike.len();
            let scenario = alike[0];
            let comparison = TurnComparison::new(conversation, scenario.cache.pick(caches), scenario, params);
            let exists = !is_doubtful || scenario.turns != Bound::Low;
            let overhead = if exists { comparison.overhead } else { comparison.billed_input };
            self.overhead[positions.clone()].iter_mut().for_each(|sum| *sum += overhead);
            self.largest_prompt = self.largest_prompt.max(comparison.largest_prompt);
            for (name, volumes) in &conversation.tools {
                let sums = self.of_tool(name);
                if exists {
                    let avoided = comparison.avoided(volumes);
                    sums.avoided[positions.clone()].iter_mut().for_each(|sum| *sum += avoided);
                }
                // The plan sets this against one prompt for each response.
                if is_first && positions.start == 0 {
                    sums.direct_input = comparison.direct_input(volumes);
                }
            }
        }
    }

    fn of_tool(&mut self, tool: &Name) -> &mut ToolSums {
        match self.tools.binary_search_by(|(name, _)| name.cmp(tool)) {
            Ok(position) => &mut self.tools[position].1,
            Err(position) => &mut self.tools.insert_mut(position, (tool.clone(), ToolSums::default())).1,
        }
    }

    /// `conversation` holds this response too, so a tool that it calls first also bears a share.
    fn by_tool(mut self, conversation: &ConversationTotals) -> Vec<ToolComparison> {
        let calls =
            || conversation.tools.iter().map(|(tool, volumes)| (tool, volumes.programmatic_calls.all.blocks));
        let all: u64 = calls().map(|(_, count)| count).sum();
        for (tool, count) in calls().filter(|(_, count)| *count > 0) {
            self.of_tool(tool).share = count as f64 / all as f64;
        }
        if all == 0 {
            self.of_tool(&Name::const_new(NO_TOOL)).share = 1.0;
        }
        let share = |(tool, sums): (Name, ToolSums)| ToolComparison {
            tool,
            avoided: sums.avoided,
            overhead: self.overhead.map(|overhead| overhead * sums.share),
            direct_input: sums.direct_input,
            largest_prompt: self.largest_prompt,
        };
        self.tools.into_iter().map(share).collect()
    }
}

/// The central scenario, with a range from the least net saving of any scenario to the greatest.
fn span(avoided: ByScenario<Amount>, overhead: ByScenario<Amount>) -> Saving {
    let zero = Amount::default();
    // Where the cache's tiers make direct calling the cheaper, that is overhead.
    let (central, central_overhead) = (avoided[0].max(zero), overhead[0] - avoided[0].min(zero));
    let ends =
        || avoided.iter().zip(overhead).map(|(&avoided, overhead)| avoided - overhead + central_overhead);
    let low = ends().fold(central, Amount::min);
    Saving {
        avoided: central,
        avoided_low: low.max(zero),
        avoided_high: ends().fold(central, Amount::max),
        overhead: central_overhead,
        overhead_high: central_overhead - low.min(zero),
    }
}
