//! `/status.json`: what the status page and `ptc-gateway report` show. Totals are since the start.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::timeline::Point;
use crate::{
    accounting::{Advice, AppFigures, ToolFigures, advise},
    ledger::{LedgerStats, PausedRun},
    proxy::Gateway,
    rules::{Action, RULES},
    telemetry::metrics::{Metrics, ModelFigures, Outcome, clean},
    wire::Name,
};

const PAUSED_SHOWN: usize = 50;
const TOOLS_PER_PAUSE: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub mode: String,
    /// What an application on this host sets `ANTHROPIC_BASE_URL` to.
    pub base_url: String,
    pub prices_as_of: String,
    pub unpriced_models: BTreeSet<Name>,
    /// By outcome.
    pub requests: BTreeMap<String, u64>,
    #[serde(flatten)]
    pub total: Totals,
    /// Estimated over counted tokens, less one, where calibration has samples.
    pub calibration_error: Option<f64>,
    pub apps: Vec<App>,
    pub tools: Vec<Tool>,
    pub containers: Containers,
    pub findings: Vec<RuleFindings>,
    pub advice: Vec<Advice>,
    pub timeline: Vec<Point>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    pub measured: Measured,
    pub estimated: Estimated,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measured {
    pub billed_responses: u64,
    pub unsampled_responses: u64,
    pub billed_usd: f64,
    /// Cached ones included.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub output_tokens: u64,
    pub unpriced_tokens: u64,
    #[serde(rename = "hidden_result_bytes")]
    pub programmatic_result_bytes: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Estimated {
    pub responses: u64,
    pub avoided_tokens: f64,
    pub overhead_tokens: f64,
    pub net_tokens: f64,
    pub avoided_usd: f64,
    pub overhead_usd: f64,
    pub net_usd: f64,
    /// Not part of the net.
    pub container_seconds: f64,
    pub container_usd: f64,
}

#[derive(Serialize, Deserialize)]
pub struct App {
    pub app: String,
    #[serde(flatten)]
    pub total: Totals,
}

#[derive(Serialize, Deserialize)]
pub struct Tool {
    pub tool: String,
    pub app: String,
    #[serde(rename = "hidden_results")]
    pub programmatic_results: u64,
    #[serde(rename = "hidden_result_bytes")]
    pub programmatic_result_bytes: u64,
    pub direct_results: u64,
    pub direct_result_bytes: u64,
    pub estimated_net_tokens: f64,
    pub estimated_net_usd: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Containers {
    pub paused: usize,
    pub warm: usize,
    pub idle: usize,
    pub calls_overdue: u64,
    /// Nearest first.
    pub deadlines: Vec<Deadline>,
}

#[derive(Serialize, Deserialize)]
pub struct Deadline {
    /// Only the id's last characters: enough to find it in a log, too few to use it.
    pub container: Option<String>,
    pub app: Name,
    pub calls: usize,
    pub tools: Vec<Name>,
    pub seconds_allowed: f64,
    pub seconds_left: f64,
}

#[derive(Serialize, Deserialize)]
pub struct RuleFindings {
    pub rule: String,
    pub denied: u64,
    pub repaired: u64,
    pub warned: u64,
    pub finds: String,
    pub remedy: String,
}

impl Status {
    pub(super) fn of(gateway: &Gateway, proxy: SocketAddr, timeline: Vec<Point>) -> Self {
        let state = &gateway.state;
        let (metrics, policy) = (&state.metrics, state.policy.load());
        let (models, mut tools) = (metrics.billing.figures(), metrics.tools.figures());
        tools.retain(|tool| tool.programmatic_results + tool.direct_results > 0);
        tools.sort_by(|a, b| (&a.app, &a.tool).cmp(&(&b.app, &b.tool)));

        let mut total = Totals::default();
        let mut by_app: BTreeMap<&str, (Totals, AppFigures)> = BTreeMap::new();
        for figures in &models {
            let (totals, for_advice) = by_app.entry(&figures.app).or_default();
            total.add(figures);
            totals.add(figures);
            for_advice.app = figures.app.to_string();
            for_advice.turns += figures.turns;
            for_advice.avoided = for_advice.avoided + figures.avoided;
            for_advice.overhead = for_advice.overhead + figures.overhead;
        }
        for tool in &tools {
            total.measured.programmatic_result_bytes += tool.programmatic_bytes;
            by_app.entry(&tool.app).or_default().0.measured.programmatic_result_bytes +=
                tool.programmatic_bytes;
        }
        let (mut apps, for_advice): (Vec<_>, Vec<_>) = (by_app.into_iter())
            .map(|(app, (total, for_advice))| (App { app: app.to_owned(), total }, for_advice))
            .unzip();
        apps.sort_by(|a, b| b.total.estimated.net_usd.total_cmp(&a.total.estimated.net_usd));

        let advice = advise(&tools, &for_advice, state.settings.savings.prompt_tokens.into());
        let mut tools: Vec<_> = tools.into_iter().map(Tool::of).collect();
        tools.sort_by(|a, b| b.estimated_net_usd.total_cmp(&a.estimated_net_usd));
        let requests = Outcome::ALL
            .iter()
            .map(|&outcome| (outcome.as_str().to_owned(), metrics.traffic.requests(outcome)));
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            mode: policy.mode.as_str().to_owned(),
            base_url: format!("http://{proxy}"),
            prices_as_of: policy.prices.as_of.clone(),
            unpriced_models: (models.iter().filter(|figures| figures.unpriced_tokens > 0))
                .map(|figures| figures.model.clone())
                .collect(),
            requests: requests.collect(),
            total,
            calibration_error: metrics.calibration.error(),
            apps,
            tools,
            containers: Containers::of(&state.ledger.stats(Timestamp::now()), metrics),
            findings: findings(metrics),
            advice,
            timeline,
        }
    }
}

impl Totals {
    fn add(&mut self, figures: &ModelFigures) {
        let Self { measured, estimated } = self;
        measured.billed_responses += figures.responses;
        measured.unsampled_responses += figures.unsampled;
        measured.billed_usd += figures.usd;
        measured.input_tokens += figures.tokens.all_input();
        measured.cache_read_tokens += figures.tokens.cache_read;
        measured.output_tokens += figures.tokens.output;
        measured.unpriced_tokens += figures.unpriced_tokens;
        estimated.responses += figures.turns;
        estimated.avoided_tokens += figures.avoided.tokens;
        estimated.overhead_tokens += figures.overhead.tokens;
        estimated.net_tokens = estimated.avoided_tokens - estimated.overhead_tokens;
        estimated.avoided_usd += figures.avoided.usd;
        estimated.overhead_usd += figures.overhead.usd;
        estimated.net_usd = estimated.avoided_usd - estimated.overhead_usd;
        estimated.container_seconds += figures.container_seconds;
        estimated.container_usd += figures.container_usd;
    }
}

impl Tool {
    fn of(figures: ToolFigures) -> Self {
        Self {
            tool: figures.tool,
            app: figures.app,
            programmatic_results: figures.programmatic_results,
            programmatic_result_bytes: figures.programmatic_bytes,
            direct_results: figures.direct_results,
            direct_result_bytes: figures.direct_bytes,
            estimated_net_tokens: figures.avoided.tokens - figures.overhead.tokens,
            estimated_net_usd: figures.avoided.usd - figures.overhead.usd,
        }
    }
}

impl Containers {
    fn of(stats: &LedgerStats, metrics: &Metrics) -> Self {
        Self {
            paused: stats.paused,
            warm: stats.warm,
            idle: stats.idle,
            calls_overdue: metrics.ledger.overdue.get(),
            deadlines: stats.paused_runs.iter().take(PAUSED_SHOWN).map(Deadline::of).collect(),
        }
    }
}

impl Deadline {
    fn of(run: &PausedRun) -> Self {
        let mut tools: Vec<_> = run.tools.iter().map(|tool| clean(tool)).collect();
        tools.sort();
        tools.dedup();
        tools.truncate(TOOLS_PER_PAUSE);
        let shorten =
            |id: &Name| format!("…{}", clean(&id[id.ceil_char_boundary(id.len().saturating_sub(6))..]));
        Self {
            container: run.container.as_ref().map(shorten),
            app: run.app.clone(),
            calls: run.tools.len(),
            tools,
            seconds_allowed: run.allowed.as_secs_f64(),
            seconds_left: run.left.as_secs_f64(),
        }
    }
}

fn findings(metrics: &Metrics) -> Vec<RuleFindings> {
    let counted = RULES.iter().map(|&rule| {
        let count = |action| metrics.rules.findings(rule, action).get();
        RuleFindings {
            rule: rule.name.to_owned(),
            denied: count(Action::Deny),
            repaired: if rule.can_repair() { count(Action::Repair) } else { 0 },
            warned: count(Action::Warn),
            finds: rule.finds.replace('`', ""),
            remedy: rule.remedy.to_owned(),
        }
    });
    counted.filter(|rule| rule.denied + rule.repaired + rule.warned > 0).collect()
}
