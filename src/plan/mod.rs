//! Whether an app should move its tools to PTC or from it. `docs/design/trial-statistics.md` gives the method.

mod advice;
mod blocker;
mod traffic;

use serde::{Deserialize, Serialize};

use self::advice::ENOUGH_SAMPLES;
pub use self::{
    advice::{Advice, advise},
    blocker::{Blocker, BlockerKind},
    traffic::{AppTraffic, ToolTraffic},
};
use crate::{
    accounting::{Amount, Arm, Interval},
    wire::Name,
};

/// The output tokens of a script.
pub const SCRIPT_TOKENS: f64 = 300.0;
/// The share of its results that a script prints for the model to read, at the low end and in the central figure.
const PRINTED: [f64; 2] = [0.5, 0.2];
/// A tool is left out if it has a blocker in this share of its conversations. Those would fail midway.
const TOOL_BLOCKED: f64 = 0.01;
/// An app stays if more than this share of its conversations could not join a trial.
const APP_BLOCKED: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Move,
    Stay,
    TooLittleData,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AppPlan {
    pub app: Name,
    pub verdict: Decision,
    pub reason: String,
    /// The move that was weighed: these tools, to this caller.
    pub to: Option<Arm>,
    pub tools: Vec<Name>,
    pub conversations: u64,
    /// `None` if most of its tokens have no price.
    pub monthly_billed_usd: Option<f64>,
    pub monthly_billed_tokens: f64,
    /// Of the move. Negative for a loss. Neither is more than the bill.
    pub estimated_monthly_gain_usd: Option<Interval>,
    pub estimated_monthly_gain_tokens: Option<Interval>,
    pub blockers: Vec<Blocker>,
    /// A trial of the move, in TOML, unless the app has had one.
    pub settings: Option<String>,
}

/// Some tools given another caller.
struct Move {
    to: Arm,
    tools: Vec<Name>,
    /// Low, central, high.
    gain: [Amount; 3],
}

impl AppPlan {
    /// `months` is the time that the traffic stands for.
    pub fn new(app: Name, traffic: &AppTraffic, months: f64) -> Self {
        let (verdict, reason, weighed, is_worth_a_trial) = traffic.decide();
        let reason = match &traffic.trial {
            Some(trial) => {
                format!("{reason} The figures leave out the conversations that the trial {trial} changed.")
            }
            None => reason.to_owned(),
        };
        let monthly = |unit: fn(Amount) -> f64| {
            let bill = unit(traffic.billed);
            let [low, central, high] =
                weighed.as_ref()?.gain.map(|gain| unit(gain).clamp(-bill, bill) / months);
            Some(Interval { low, central, high })
        };
        let blockers =
            traffic.blockers.iter().map(|((kind, subject), &count)| Blocker::new(*kind, subject, count));
        Self {
            verdict,
            reason,
            to: weighed.as_ref().map(|weighed| weighed.to),
            conversations: traffic.conversations,
            monthly_billed_usd: traffic.is_priced().then_some(traffic.billed.usd / months),
            monthly_billed_tokens: traffic.billed.tokens / months,
            estimated_monthly_gain_usd: monthly(|amount| amount.usd).filter(|_| traffic.is_priced()),
            estimated_monthly_gain_tokens: monthly(|amount| amount.tokens),
            blockers: blockers.collect(),
            settings: weighed
                .as_ref()
                .filter(|_| is_worth_a_trial && traffic.trial.is_none())
                .map(|weighed| weighed.settings(&app)),
            tools: weighed.map(|weighed| weighed.tools).unwrap_or_default(),
            app,
        }
    }
}

impl AppTraffic {
    fn is_priced(&self) -> bool {
        self.unpriced_tokens <= self.billed.tokens / 2.0
    }

    fn value(&self, amount: Amount) -> f64 {
        if self.is_priced() { amount.usd } else { amount.tokens }
    }

    /// The verdict, its reason, the move that it is about, and whether a trial of that move is worth running.
    fn decide(&self) -> (Decision, &'static str, Option<Move>, bool) {
        let is_sure = |weighed: &Move| self.value(weighed.gain[0]) > 0.0;
        let has_enough = |tool: &ToolTraffic| tool.direct_results >= ENOUGH_SAMPLES;
        let pays = |tool: &ToolTraffic| {
            has_enough(tool) && self.value(tool.direct_input * (1.0 - PRINTED[0]) - tool.scripts) > 0.0
        };

        let kept_out = self.share_kept_out();
        let clear = self.to_code(|name, tool| pays(tool) && !self.is_blocked(name, tool));
        if let Some(clear) = clear.filter(|clear| is_sure(clear) && kept_out <= APP_BLOCKED) {
            let gain = clear.gain.map(|gain| gain * (1.0 - kept_out));
            let reason = "It gains from PTC even if the model needs half of each result.";
            return (Decision::Move, reason, Some(Move { gain, ..clear }), true);
        }
        if let Some(blocked) = self.to_code(|_, tool| pays(tool)).filter(is_sure) {
            return (
                Decision::Stay,
                "It would gain from PTC, but its blockers must be fixed first.",
                Some(blocked),
                false,
            );
        }
        match self.to_direct() {
            Some(back) if is_sure(&back) => {
                (Decision::Move, "PTC costs it more than direct calls would.", Some(back), true)
            }
            Some(back) => (
                Decision::Stay,
                "It uses PTC already. A hold-out measures what that saves.",
                Some(back),
                true,
            ),
            None => match self.to_code(|_, tool| has_enough(tool)) {
                Some(unsure) if self.value(unsure.gain[1]) > 0.0 => {
                    let reason = "It gains from PTC only if the model needs little of each result.";
                    (Decision::Stay, reason, Some(unsure), self.blockers.is_empty())
                }
                Some(loss) => (
                    Decision::Stay,
                    "Its results are too small to pay for PTC's prompt and scripts.",
                    Some(loss),
                    false,
                ),
                None => (Decision::TooLittleData, "None of its tools has 20 results.", None, false),
            },
        }
    }

    fn is_blocked(&self, name: &Name, tool: &ToolTraffic) -> bool {
        self.blockers.iter().any(|((kind, subject), &count)| {
            !kind.is_for_all_tools()
                && subject == name
                && count as f64 >= TOOL_BLOCKED * tool.conversations as f64
        })
    }

    /// The most of its conversations that could not join a trial.
    fn share_kept_out(&self) -> f64 {
        let counts = self.blockers.iter().filter(|((kind, _), _)| kind.is_for_all_tools());
        (counts.map(|(_, count)| count).sum::<u64>() as f64 / self.conversations.max(1) as f64).min(1.0)
    }

    fn to_code(&self, is_moved: impl Fn(&Name, &ToolTraffic) -> bool) -> Option<Move> {
        let (mut tools, mut gain) = (Vec::new(), [self.prompts * -1.0; 3]);
        for (name, tool) in
            self.tools.iter().filter(|(name, tool)| tool.programmatic_results == 0 && is_moved(name, tool))
        {
            let [low, central] = PRINTED.map(|printed| tool.direct_input * (1.0 - printed) - tool.scripts);
            gain = [gain[0] + low, gain[1] + central, gain[2] + tool.direct_input + tool.skippable];
            tools.push(name.clone());
        }
        (!tools.is_empty()).then_some(Move { to: Arm::Programmatic, tools, gain })
    }

    fn to_direct(&self) -> Option<Move> {
        let from_code = || self.tools.iter().filter(|(_, tool)| tool.programmatic_results > 0);
        let gain = [self.saving.high, self.saving.central, self.saving.low].map(|saving| saving * -1.0);
        (from_code().any(|(_, tool)| tool.programmatic_results >= ENOUGH_SAMPLES)).then(|| Move {
            to: Arm::Direct,
            tools: from_code().map(|(name, _)| name.clone()).collect(),
            gain,
        })
    }
}

impl Move {
    fn settings(&self, app: &str) -> String {
        // Names are printable, and for such text TOML's strings are JSON's.
        let quoted = |name: &str| serde_json::Value::from(name).to_string();
        let is_bare = app.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let (name, consent) = match self.to {
            Arm::Direct => ("hold-out-1", ""),
            Arm::Programmatic => (
                "ptc-1",
                "# PTC is outside zero data retention: the API may keep these conversations for 30 days.\n\
                 accept_data_retention = true\n",
            ),
        };
        format!(
            "[apps.{}.trial]\nname = \"{name}\"\nto = \"{}\"\ntools = [{}]\nshare = 0.1\n{consent}",
            if is_bare { app.to_owned() } else { quoted(app) },
            self.to.as_str(),
            self.tools.iter().map(|tool| quoted(tool)).collect::<Vec<_>>().join(", "),
        )
    }
}
