//! `/status.json`: what the status page and `ptc-gateway report` show. Totals are since the start.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
};

use serde::{Deserialize, Serialize};

use super::timeline::Point;
use crate::{
    accounting::{self, ActionCounts, Advice, AppTotals, Outcome, ToolTotals, advise},
    ledger::{LedgerStats, PausedRun},
    proxy::Gateway,
    rules::RULES,
    wire::{Name, abbreviate, sanitize},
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

#[derive(Serialize, Deserialize)]
pub struct Totals {
    pub measured: Measured,
    pub estimated: Estimated,
}

#[derive(Serialize, Deserialize)]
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

#[derive(Serialize, Deserialize)]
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
    /// Abbreviated.
    pub container: Option<Name>,
    pub app: Name,
    pub calls: usize,
    pub tools: Vec<Name>,
    pub seconds_allowed: f64,
    pub seconds_left: f64,
    /// Why it still waits: `no_results`, `refused` or `not_accepted`.
    #[serde(default)]
    pub cause: Name,
}

#[derive(Serialize, Deserialize)]
pub struct RuleFindings {
    pub rule: String,
    #[serde(flatten)]
    pub counts: ActionCounts,
    /// The app with the most refusals first. `report` may read an older gateway, which gives none.
    #[serde(default)]
    pub apps: Vec<AppFindings>,
    pub finds: String,
    pub remedy: String,
}

#[derive(Serialize, Deserialize)]
pub struct AppFindings {
    pub app: Name,
    #[serde(flatten)]
    pub counts: ActionCounts,
}

impl Status {
    pub(super) fn new(
        gateway: &Gateway,
        totals: &accounting::Totals,
        proxy: SocketAddr,
        timeline: Vec<Point>,
    ) -> Self {
        let mut apps: Vec<_> = totals
            .apps
            .iter()
            .map(|(app, total)| App { app: app.to_string(), total: Totals::new(total) })
            .collect();
        apps.sort_by(|a, b| b.total.estimated.net_usd.total_cmp(&a.total.estimated.net_usd));
        let mut tools: Vec<_> = (totals.tools.iter())
            .filter(|(_, total)| total.programmatic_results + total.direct_results > 0)
            .map(|((app, tool), total)| Tool::new(app, tool, total))
            .collect();
        tools.sort_by(|a, b| b.estimated_net_usd.total_cmp(&a.estimated_net_usd));
        let policy = gateway.policy();
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            mode: policy.mode.as_str().to_owned(),
            base_url: format!("http://{proxy}"),
            prices_as_of: policy.prices.as_of.clone(),
            unpriced_models: totals.unpriced_models.clone(),
            requests: Outcome::ALL
                .map(|outcome| (outcome.as_str().to_owned(), totals.requests(outcome)))
                .into(),
            total: Totals::new(&totals.all),
            calibration_error: gateway.calibration_error(),
            apps,
            tools,
            containers: Containers::new(&gateway.ledger_stats(), totals.calls_overdue),
            findings: findings(totals),
            advice: advise(totals, gateway.initial_settings().savings.prompt_tokens.into()),
            timeline,
        }
    }
}

impl Totals {
    fn new(totals: &AppTotals) -> Self {
        let (saving, net) = (totals.saving, totals.saving.net().central);
        Self {
            measured: Measured {
                billed_responses: totals.billed_responses,
                unsampled_responses: totals.unsampled_responses,
                billed_usd: totals.usd,
                input_tokens: totals.tokens.all_input(),
                cache_read_tokens: totals.tokens.cache_read,
                output_tokens: totals.tokens.output,
                unpriced_tokens: totals.unpriced_tokens,
                programmatic_result_bytes: totals.programmatic_result_bytes,
            },
            estimated: Estimated {
                responses: totals.estimated_responses,
                avoided_tokens: saving.avoided.tokens,
                overhead_tokens: saving.overhead.tokens,
                net_tokens: net.tokens,
                avoided_usd: saving.avoided.usd,
                overhead_usd: saving.overhead.usd,
                net_usd: net.usd,
                container_seconds: totals.container_seconds,
                container_usd: totals.container_usd,
            },
        }
    }
}

impl Tool {
    fn new(app: &str, tool: &str, totals: &ToolTotals) -> Self {
        Self {
            tool: tool.to_owned(),
            app: app.to_owned(),
            programmatic_results: totals.programmatic_results,
            programmatic_result_bytes: totals.programmatic_bytes,
            direct_results: totals.direct_results,
            direct_result_bytes: totals.direct_bytes,
            estimated_net_tokens: totals.saving.net().central.tokens,
            estimated_net_usd: totals.saving.net().central.usd,
        }
    }
}

impl Containers {
    fn new(stats: &LedgerStats, calls_overdue: u64) -> Self {
        Self {
            paused: stats.paused,
            warm: stats.warm,
            idle: stats.idle,
            calls_overdue,
            deadlines: stats.paused_runs.iter().take(PAUSED_SHOWN).map(Deadline::new).collect(),
        }
    }
}

impl Deadline {
    fn new(run: &PausedRun) -> Self {
        let tools: BTreeSet<_> = run.tools.iter().map(|tool| sanitize(tool)).collect();
        Self {
            container: run.container.as_deref().map(abbreviate),
            app: run.app.clone(),
            calls: run.tools.len(),
            tools: tools.into_iter().take(TOOLS_PER_PAUSE).collect(),
            seconds_allowed: run.allowed.as_secs_f64(),
            seconds_left: run.left.as_secs_f64(),
            cause: run.cause.as_str().into(),
        }
    }
}

fn findings(totals: &accounting::Totals) -> Vec<RuleFindings> {
    let found = RULES.iter().filter_map(|rule| Some((rule, totals.findings.get(rule.name)?)));
    let summaries = found.map(|(rule, by_app)| {
        let mut apps: Vec<_> =
            by_app.iter().map(|(app, &counts)| AppFindings { app: app.clone(), counts }).collect();
        apps.sort_by_key(|app| Reverse(app.counts));
        RuleFindings {
            rule: rule.name.to_owned(),
            counts: by_app.values().fold(ActionCounts::default(), |sum, &counts| sum + counts),
            apps,
            finds: rule.finds.replace('`', ""),
            remedy: rule.remedy.to_owned(),
        }
    });
    summaries.collect()
}
