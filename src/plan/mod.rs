//! The steps that would lower an app's bill. Pure: no runtime, no HTTP and no clock.
//!
//! A [`Survey`] prices each record under every way to use the cache, and the steps are then chosen one at a time.
//! `docs/design/plan.md` gives the method.

mod activity;
mod advice;
mod blocker;
mod cache_steps;
mod caching;
mod calling;
mod deferral;
mod ranking;
mod step;
mod survey;
mod tool_move;
mod traffic;
mod trial;

use serde::{Deserialize, Serialize};

pub use self::{
    advice::{Advice, advise},
    blocker::{Blocker, SlowTool},
    calling::Decision,
    step::{Lever, Step},
    survey::{Survey, SurveyedRecord},
    trial::TrialOutcome,
};
use self::{caching::Caching, ranking::Ranking, traffic::AppTraffic};
use crate::{
    accounting::{Amount, Arm, Interval},
    wire::Name,
};

/// Nothing is said of a tool, or of PTC in an app, on fewer results or responses than this.
const ENOUGH_SAMPLES: u64 = 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct AppPlan {
    pub app: Name,
    /// The days that its traffic stands for. `None` for less than one: no figure is then scaled to a month.
    pub days: Option<f64>,
    pub conversations: u64,
    /// `None` if most of its tokens have no price.
    pub monthly_billed_usd: Option<f64>,
    pub monthly_billed_tokens: f64,
    /// Those of them that no dollar figure includes.
    pub monthly_unpriced_tokens: f64,
    /// The best first.
    pub steps: Vec<Step>,
    /// From here on, all is about who calls the tools, whether or not a change of that is among the steps.
    pub verdict: Decision,
    pub reason: String,
    /// The move that was weighed: these tools, to this caller.
    pub to: Option<Arm>,
    pub tools: Vec<Name>,
    /// Of the move, after the steps that come before it. Negative for a loss.
    pub estimated_monthly_gain_usd: Option<Interval>,
    pub estimated_monthly_gain_tokens: Option<Interval>,
    pub blockers: Vec<Blocker>,
    pub slow_tools: Vec<SlowTool>,
    /// A trial of the move, in TOML, unless the app has had one.
    pub settings: Option<String>,
}

impl AppPlan {
    /// `end` is the time of the last request of any app.
    fn new(app: Name, traffic: &AppTraffic, end: i64) -> Self {
        let days = traffic.activity.days(end);
        let monthly = |gain: [Amount; 3]| {
            let of = |unit: fn(Amount) -> f64| {
                let [low, central, high] = gain.map(|gain| unit(gain) * per_month(days));
                Interval { low, central, high }
            };
            (traffic.is_priced().then(|| of(|gain| gain.usd)), of(|gain| gain.tokens))
        };
        let Ranking { steps, calling, calling_gain } = Ranking::new(&app, traffic);
        let billed = traffic.billed.at(Caching::AS_IS) * per_month(days);
        let (gain_usd, gain_tokens) = calling_gain.map(monthly).unzip();
        let blockers =
            traffic.blockers.iter().map(|((kind, subject), &count)| Blocker::new(*kind, subject, count));
        Self {
            days,
            conversations: traffic.conversations,
            monthly_billed_usd: traffic.is_priced().then_some(billed.usd),
            monthly_billed_tokens: billed.tokens,
            monthly_unpriced_tokens: traffic.unpriced_tokens * per_month(days),
            steps: steps.into_iter().map(|step| Step::new(monthly(step.gain), step)).collect(),
            verdict: calling.verdict,
            to: calling.weighed.as_ref().map(|weighed| weighed.to),
            estimated_monthly_gain_usd: gain_usd.flatten(),
            estimated_monthly_gain_tokens: gain_tokens,
            blockers: blockers.collect(),
            slow_tools: traffic.tools.iter().filter_map(|(name, tool)| SlowTool::new(name, tool)).collect(),
            settings: calling
                .weighed
                .as_ref()
                .filter(|_| calling.is_worth_a_trial)
                .map(|it| it.settings(&app)),
            reason: calling.reason,
            tools: calling.weighed.map(|weighed| weighed.tools).unwrap_or_default(),
            app,
        }
    }

    /// Of all its steps. 0 without a price.
    fn gain_usd(&self) -> f64 {
        self.steps
            .iter()
            .filter_map(|step| step.estimated_monthly_gain_usd)
            .fold(0.0, |sum, gain| sum + gain.central)
    }
}

fn per_month(days: Option<f64>) -> f64 {
    days.map_or(1.0, |days| 30.0 / days)
}

/// The header of an app's table in the settings, without its brackets.
fn settings_table(app: &str) -> String {
    let is_bare = app.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    format!("apps.{}", if is_bare { app.to_owned() } else { quoted(app) })
}

/// Names are printable, and for such text TOML's strings are JSON's.
fn quoted(name: &str) -> String {
    serde_json::Value::from(name).to_string()
}
