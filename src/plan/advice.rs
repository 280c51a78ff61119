//! Advice on where PTC pays, from the totals of the traffic so far.

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::accounting::{Amount, Obstacles, Sums, ToolTotals, Totals};

/// No advice rests on fewer results or responses than this.
pub(super) const ENOUGH_SAMPLES: u64 = 20;
/// The share of results that must come near their deadline before the advice mentions it.
const NEAR_DEADLINE_PERCENT: f64 = 5.0;
const TOOL_LOSES: &str = "tool-loses";

/// Each obstacle as the rule that would deny it, and its remedy.
fn describe(obstacles: Obstacles) -> (Vec<&'static str>, Vec<&'static str>) {
    let all = [
        (obstacles.strict, ("strict-tool", "remove strict")),
        (obstacles.recursive_schema, ("recursive-ref", "unroll its recursive schema")),
        (obstacles.non_text_results, ("result-not-text", "return text only")),
    ];
    all.into_iter().filter_map(|(applies, description)| applies.then_some(description)).unzip()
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
pub fn advise(totals: &Totals, prompt_tokens: u64) -> Vec<Advice> {
    let for_tools = totals.tools.iter().flat_map(|((app, name), tool)| {
        [
            gains(app, name, tool, prompt_tokens),
            tool_loses(app, name, &tool.sums),
            waits_long(app, name, &tool.sums),
        ]
    });
    let mut advice: Vec<_> = for_tools.flatten().collect();
    for loss in totals.apps.iter().filter_map(|(name, app)| app_loses(name, app)) {
        let is_same_loss = |given: &Advice| {
            given.kind == TOOL_LOSES
                && given.app == loss.app
                && (given.estimated_tokens - loss.estimated_tokens).abs() < 1.0
        };
        if !advice.iter().any(is_same_loss) {
            advice.push(loss);
        }
    }
    advice.sort_by(|a, b| {
        b.estimated_usd.total_cmp(&a.estimated_usd).then(b.estimated_tokens.total_cmp(&a.estimated_tokens))
    });
    advice
}

impl Advice {
    fn new(
        kind: &str,
        app: &str,
        tool: Option<&str>,
        samples: f64,
        stake: Amount,
        message: String,
    ) -> Option<Self> {
        (samples as u64 >= ENOUGH_SAMPLES).then(|| Self {
            kind: kind.to_owned(),
            app: app.to_owned(),
            tool: tool.map(str::to_owned),
            samples: samples as u64,
            estimated_tokens: stake.tokens,
            estimated_usd: stake.usd,
            obstacles: Vec::new(),
            message,
        })
    }
}

fn gains(app: &str, name: &str, totals: &ToolTotals, prompt_tokens: u64) -> Option<Advice> {
    let (tool, input) = (&totals.sums, totals.sums.direct_input());
    let prompts = prompt_tokens as f64 * tool.direct_input_responses;
    // Scripts and their output cost tokens too, so a narrow margin is no gain.
    if input.tokens <= 2.0 * prompts {
        return None;
    }
    let most = input * (1.0 - prompts / input.tokens);
    let mut message = format!(
        "Over {} direct results of {} on average, a code caller could have saved at most {}, \
         if the model needs only a small part of each.",
        tool.direct_results,
        average_size(tool.direct_result_bytes, tool.direct_results),
        in_words(most),
    );
    let (rules, remedies) = describe(totals.obstacles());
    if !remedies.is_empty() {
        message += &format!(" First {}.", remedies.join(" and "));
    }
    message += " The plan lists all that stands in the way.";
    Some(Advice {
        obstacles: rules.into_iter().map(str::to_owned).collect(),
        ..Advice::new("give-code-caller", app, Some(name), tool.direct_results, most, message)?
    })
}

fn tool_loses(app: &str, name: &str, tool: &Sums) -> Option<Advice> {
    let (loss, words) = loss(&tool.as_tool())?;
    let message = format!(
        "Over {} results of {} on average, calling it from code cost about {words} more than it \
         saved. Let the model call it directly.",
        tool.programmatic_results,
        average_size(tool.programmatic_result_bytes, tool.programmatic_results),
    );
    Advice::new(TOOL_LOSES, app, Some(name), tool.programmatic_results, loss, message)
}

fn app_loses(name: &str, app: &Sums) -> Option<Advice> {
    let (loss, words) = loss(app)?;
    let message = format!(
        "Over {} billed responses, PTC cost about {words} more than it saved. Its prompt is paid on every \
         turn: keep code callers for conversations with large or many results.",
        app.estimated_responses,
    );
    Advice::new("app-loses", name, None, app.estimated_responses, loss, message)
}

fn waits_long(app: &str, name: &str, tool: &Sums) -> Option<Advice> {
    if tool.results_near_deadline == 0.0
        || tool.results_near_deadline * 100.0 < tool.programmatic_results * NEAR_DEADLINE_PERCENT
    {
        return None;
    }
    let message = format!(
        "{} of {} results took over three quarters of the time to their deadline. Past it the call \
         times out and the code runs again: make the tool faster, or split its work.",
        tool.results_near_deadline, tool.programmatic_results,
    );
    Advice::new("near-deadline", app, Some(name), tool.programmatic_results, Amount::default(), message)
}

/// The central loss, and it with its range in words. `None` unless the whole range is a loss: in dollars, and in
/// tokens where they have no price.
fn loss(sums: &Sums) -> Option<(Amount, String)> {
    let (net, responses, unpriced) =
        (sums.net(), sums.estimated_responses, sums.estimated_unpriced_responses);
    let is_loss = responses > 0.0
        && (unpriced == responses || net.high.usd < 0.0)
        && (unpriced == 0.0 || net.high.tokens < 0.0);
    if !is_loss {
        return None;
    }
    let in_tokens = |amount| if unpriced > 0.0 { Amount { usd: 0.0, ..amount } } else { amount };
    let [least, loss, most] = [net.high, net.central, net.low].map(|net| in_words(in_tokens(net * -1.0)));
    Some((net.central * -1.0, format!("{loss} ({least} to {most})")))
}

fn average_size(bytes: f64, results: f64) -> String {
    ByteSize((bytes / results.max(1.0)) as u64).display().si().to_string()
}

fn in_words(amount: Amount) -> String {
    match amount.usd {
        0.01.. => format!("${:.2}", amount.usd),
        usd if usd > 0.0 => format!("${usd:.4}"),
        _ => format!("{:.0} tokens", amount.tokens),
    }
}
