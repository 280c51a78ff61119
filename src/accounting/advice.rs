//! Advice on where PTC pays, from the figures that the traffic has left.

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::Amount;

/// Fewer results or responses than this say too little.
const ENOUGH_SAMPLES: u64 = 20;
/// The share of results that must come near their deadline before that is worth a word.
const NEAR_DEADLINE_PERCENT: u64 = 5;
const TOOL_LOSES: &str = "tool-loses";

/// What keeps a direct tool from being given a code caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Obstacle {
    Strict,
    RecursiveSchema,
    NonTextResults,
}

impl Obstacle {
    pub const ALL: [Self; 3] = [Self::Strict, Self::RecursiveSchema, Self::NonTextResults];

    /// The rule that would deny it.
    pub fn rule(self) -> &'static str {
        match self {
            Self::Strict => "strict-tool",
            Self::RecursiveSchema => "recursive-ref",
            Self::NonTextResults => "result-not-text",
        }
    }

    fn remedy(self) -> &'static str {
        match self {
            Self::Strict => "remove strict",
            Self::RecursiveSchema => "unroll its recursive schema",
            Self::NonTextResults => "return text only",
        }
    }
}

/// One tool in one app.
#[derive(Debug, Clone, Default)]
pub struct ToolFigures {
    pub tool: String,
    pub app: String,
    pub programmatic_results: u64,
    pub programmatic_bytes: u64,
    pub late_results: u64,
    pub avoided: Amount,
    pub overhead: Amount,
    pub direct_results: u64,
    pub direct_bytes: u64,
    /// What its direct results took of the input, and on how many turns.
    pub exposed: Amount,
    pub exposed_turns: u64,
    pub obstacles: Vec<Obstacle>,
}

#[derive(Debug, Clone, Default)]
pub struct AppFigures {
    pub app: String,
    /// Billed responses in conversations with a programmatic tool of the app's own.
    pub turns: u64,
    pub avoided: Amount,
    pub overhead: Amount,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// `give-code-caller`, `tool-loses`, `app-loses` or `near-deadline`.
    pub kind: String,
    pub app: String,
    pub tool: Option<String>,
    pub samples: u64,
    /// The most to be gained by following it, over the traffic so far.
    pub estimated_tokens: f64,
    pub estimated_usd: f64,
    /// The rules that stand in the way.
    pub obstacles: Vec<String>,
    pub message: String,
}

/// The advice, with the most at stake first.
pub fn advise(tools: &[ToolFigures], apps: &[AppFigures], prompt_tokens: u64) -> Vec<Advice> {
    let for_tools =
        tools.iter().flat_map(|tool| [gains(tool, prompt_tokens), tool_loses(tool), waits_long(tool)]);
    let mut advice: Vec<_> = for_tools.flatten().collect();
    for loss in apps.iter().filter_map(app_loses) {
        let says_it_already = |given: &Advice| {
            given.kind == TOOL_LOSES
                && given.app == loss.app
                && (given.estimated_tokens - loss.estimated_tokens).abs() < 1.0
        };
        if !advice.iter().any(says_it_already) {
            advice.push(loss);
        }
    }
    advice.sort_by(|a, b| b.estimated_usd.total_cmp(&a.estimated_usd));
    advice
}

impl Advice {
    fn new(
        kind: &str,
        app: &str,
        tool: Option<&str>,
        samples: u64,
        stake: Amount,
        message: String,
    ) -> Option<Self> {
        (samples >= ENOUGH_SAMPLES).then(|| Self {
            kind: kind.to_owned(),
            app: app.to_owned(),
            tool: tool.map(str::to_owned),
            samples,
            estimated_tokens: stake.tokens,
            estimated_usd: stake.usd,
            obstacles: Vec::new(),
            message,
        })
    }
}

fn gains(tool: &ToolFigures, prompt_tokens: u64) -> Option<Advice> {
    let prompts = (prompt_tokens * tool.exposed_turns) as f64;
    // Scripts and their output cost tokens too, so a narrow margin is no gain.
    if tool.exposed.tokens <= 2.0 * prompts {
        return None;
    }
    let most = tool.exposed * (1.0 - prompts / tool.exposed.tokens);
    let mut message = format!(
        "Over {} direct results of {} on average, a code caller could have saved at most {}, \
         if the model needs only a small part of each.",
        tool.direct_results,
        ByteSize(tool.direct_bytes / tool.direct_results.max(1)).display().si(),
        in_words(most),
    );
    if !tool.obstacles.is_empty() {
        let remedies: Vec<_> = tool.obstacles.iter().map(|obstacle| obstacle.remedy()).collect();
        message += &format!(" First {}.", remedies.join(" and "));
    }
    Some(Advice {
        obstacles: tool.obstacles.iter().map(|obstacle| obstacle.rule().to_owned()).collect(),
        ..Advice::new("give-code-caller", &tool.app, Some(&tool.tool), tool.direct_results, most, message)?
    })
}

fn tool_loses(tool: &ToolFigures) -> Option<Advice> {
    let loss = loss(tool.avoided, tool.overhead)?;
    let message = format!(
        "Over {} results of {} on average, calling it from code cost about {} more than it \
         saved. Let the model call it directly.",
        tool.programmatic_results,
        ByteSize(tool.programmatic_bytes / tool.programmatic_results.max(1)).display().si(),
        in_words(loss),
    );
    Advice::new(TOOL_LOSES, &tool.app, Some(&tool.tool), tool.programmatic_results, loss, message)
}

fn app_loses(app: &AppFigures) -> Option<Advice> {
    let loss = loss(app.avoided, app.overhead)?;
    let message = format!(
        "Over {} billed responses, PTC cost about {} more than it saved. Its prompt is paid on every \
         turn: keep code callers for conversations with large or many results.",
        app.turns,
        in_words(loss),
    );
    Advice::new("app-loses", &app.app, None, app.turns, loss, message)
}

fn waits_long(tool: &ToolFigures) -> Option<Advice> {
    if tool.late_results == 0 || tool.late_results * 100 < tool.programmatic_results * NEAR_DEADLINE_PERCENT {
        return None;
    }
    let message = format!(
        "{} of {} results took over three quarters of the time to their deadline. Past it the call \
         times out and the code runs again: make the tool faster, or split its work.",
        tool.late_results, tool.programmatic_results,
    );
    Advice::new(
        "near-deadline",
        &tool.app,
        Some(&tool.tool),
        tool.programmatic_results,
        Amount::default(),
        message,
    )
}

/// Dollars decide. Tokens do only where the model has no prices.
fn loss(avoided: Amount, overhead: Amount) -> Option<Amount> {
    let loss = overhead + avoided * -1.0;
    let loses = if overhead.usd > 0.0 { loss.usd > 0.0 } else { loss.tokens > 0.0 };
    loses.then_some(loss)
}

fn in_words(amount: Amount) -> String {
    match amount.usd {
        0.005.. => format!("${:.2}", amount.usd),
        usd if usd > 0.0 => format!("${usd:.4}"),
        _ => format!("{:.0} tokens", amount.tokens),
    }
}
