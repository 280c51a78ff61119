//! `/status.json`: what the status page and `ptc-gateway report` show. Totals are since the start.

use std::{
    cmp::{Ordering, Reverse},
    collections::{BTreeMap, BTreeSet},
    net::SocketAddr,
};

use serde::{Deserialize, Serialize};

use super::{settings_status::SettingsStatus, timeline::Point};
use crate::{
    accounting::{
        ActionCounts, Amount, AmountRange, CacheMisses, Outcome, Sums, Totals, describe_prices, price_hint,
    },
    config::{HistoryLocation, Mode},
    history::{History, HistoryStats},
    ledger::{LedgerStats, PausedRun},
    plan::Advice,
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
    /// The apps that are in another mode.
    pub app_modes: BTreeMap<Name, Mode>,
    /// What an application on this host sets `ANTHROPIC_BASE_URL` to.
    pub base_url: String,
    pub prices_as_of: String,
    /// Those that the bill is at, in words.
    pub prices: String,
    pub unpriced_models: BTreeSet<Name>,
    /// Settings that would price those of them that still have no price.
    pub price_hint: Option<String>,
    /// By outcome.
    pub requests: BTreeMap<String, u64>,
    /// Those to the Messages route, as against a browser's or a probe's `GET /`.
    pub messages_requests: u64,
    #[serde(flatten)]
    pub total: StatusFigures,
    /// Estimated over counted tokens, less one, where calibration has samples.
    pub calibration_error: Option<f64>,
    pub apps: Vec<AppStatus>,
    /// Empty if no app with usage has a team.
    pub teams: Vec<TeamStatus>,
    pub tools: Vec<ToolStatus>,
    pub containers: ContainerStatus,
    pub findings: Vec<RuleFindings>,
    pub cache_misses: Vec<CacheMisses>,
    /// From the history's plan, and so not since the start.
    pub advice: Vec<Advice>,
    pub timeline: Vec<Point>,
    pub history: Option<HistoryStatus>,
    pub settings: SettingsStatus,
}

#[derive(Serialize, Deserialize)]
pub struct HistoryStatus {
    /// `sqlite`, `postgres` or `memory`.
    pub kind: String,
    pub time_zone: String,
    pub is_up: bool,
    pub queued_records: u64,
    pub dropped_records: u64,
    /// Those with a request in the last 30 days.
    pub trials: usize,
}

#[derive(Serialize, Deserialize)]
pub struct StatusFigures {
    pub measured: Measured,
    pub estimated: Estimated,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub billed_responses: u64,
    pub unsampled_responses: u64,
    pub billed_usd: f64,
    /// These two are not in the bill.
    pub customer_usd: f64,
    pub priority_tier_usd: f64,
    /// Cached ones included.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub output_tokens: u64,
    /// No dollar figure includes these two.
    pub unpriced_tokens: u64,
    pub unmetered_requests: u64,
    #[serde(rename = "hidden_result_bytes")]
    pub programmatic_result_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Estimated {
    pub responses: u64,
    /// Those of them that are in the tokens, but not in the dollars.
    pub unpriced_responses: u64,
    pub avoided_tokens: f64,
    pub overhead_tokens: f64,
    pub net_tokens: f64,
    pub net_tokens_low: f64,
    pub net_tokens_high: f64,
    pub avoided_usd: f64,
    pub overhead_usd: f64,
    pub net_usd: f64,
    pub net_usd_low: f64,
    pub net_usd_high: f64,
    /// Not part of the net.
    pub container_seconds: f64,
    pub container_usd: f64,
    /// What cut streams carried and never reported. Part of neither the bill nor the net.
    pub unreported_output: AmountRange,
    pub unreported_unpriced_tokens: f64,
}

#[derive(Serialize, Deserialize)]
pub struct AppStatus {
    pub app: String,
    pub requests: u64,
    /// Those that the API answered with an error, or that got no whole answer.
    pub failed_requests: u64,
    /// By a rule, or for being past a limit.
    pub refused_requests: u64,
    #[serde(flatten)]
    pub total: StatusFigures,
}

#[derive(Serialize, Deserialize)]
pub struct TeamStatus {
    /// Empty for the apps that have none.
    pub team: Name,
    pub requests: u64,
    #[serde(flatten)]
    pub total: StatusFigures,
}

#[derive(Serialize, Deserialize)]
pub struct ToolStatus {
    pub tool: String,
    pub app: String,
    #[serde(rename = "hidden_calls")]
    pub programmatic_calls: u64,
    #[serde(rename = "hidden_results")]
    pub programmatic_results: u64,
    #[serde(rename = "hidden_result_bytes")]
    pub programmatic_result_bytes: u64,
    pub direct_results: u64,
    pub direct_result_bytes: u64,
    pub estimated_responses: u64,
    pub estimated_unpriced_responses: u64,
    pub estimated_net_tokens: f64,
    pub estimated_net_tokens_low: f64,
    pub estimated_net_tokens_high: f64,
    pub estimated_net_usd: f64,
    pub estimated_net_usd_low: f64,
    pub estimated_net_usd_high: f64,
}

#[derive(Serialize, Deserialize)]
pub struct ContainerStatus {
    pub paused: usize,
    pub warm: usize,
    pub idle: usize,
    pub calls_overdue: u64,
    /// The most first.
    pub overdue: Vec<Overdue>,
    /// Nearest first.
    pub deadlines: Vec<Deadline>,
    /// Code that paused before this gateway's start may still wait, and it has no shared store to learn of that.
    pub may_lack_pauses: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Overdue {
    pub app: Name,
    pub tool: Name,
    pub calls: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Deadline {
    /// Abbreviated.
    pub container: Option<Name>,
    pub app: Name,
    pub conversation: Option<Name>,
    pub calls: usize,
    pub tools: Vec<Name>,
    pub seconds_allowed: f64,
    pub seconds_left: f64,
    /// Why it still waits: `no_results`, `refused` or `not_accepted`.
    pub cause: Name,
}

#[derive(Serialize, Deserialize)]
pub struct RuleFindings {
    pub rule: String,
    #[serde(flatten)]
    pub counts: ActionCounts,
    /// The app with the most refusals first.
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
        totals: &Totals,
        proxy: SocketAddr,
        timeline: Vec<Point>,
        advice: Vec<Advice>,
    ) -> Self {
        let mut apps: Vec<_> = (totals.apps.iter())
            .filter(|(_, sums)| sums.has_usage() || sums.refused_requests + sums.messages_requests > 0.0)
            .map(|(app, sums)| AppStatus {
                app: app.to_string(),
                requests: sums.requests as u64,
                failed_requests: totals.failed_requests.get(app).copied().unwrap_or(0),
                refused_requests: sums.refused_requests as u64,
                total: StatusFigures::new(sums),
            })
            .collect();
        sort_by_saving(&mut apps, |AppStatus { total: StatusFigures { measured, estimated }, .. }| {
            let billed_tokens = (measured.input_tokens + measured.output_tokens) as f64;
            let has_price = measured.billed_usd > 0.0 || measured.unpriced_tokens == 0;
            (has_price, [estimated.net_usd, estimated.net_tokens, billed_tokens])
        });
        let mut tools: Vec<_> = (totals.tools.iter())
            .map(|((app, tool), total)| ToolStatus::new(app, tool, total))
            .filter(|tool| tool.programmatic_results + tool.direct_results + tool.estimated_responses > 0)
            .collect();
        sort_by_saving(&mut tools, |tool| {
            let has_price = tool.estimated_unpriced_responses < tool.estimated_responses.max(1);
            (has_price, [tool.estimated_net_usd, tool.estimated_net_tokens, tool.direct_result_bytes as f64])
        });
        let policy = gateway.policy();
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            mode: policy.mode().as_str().to_owned(),
            app_modes: policy.app_modes().map(|(app, mode)| (app.clone(), mode)).collect(),
            base_url: format!(
                "{}://{proxy}",
                if gateway.initial_settings().server.has_tls() { "https" } else { "http" }
            ),
            prices_as_of: policy.prices.as_of.clone(),
            prices: describe_prices(
                totals.prices.iter().chain(totals.prices.is_empty().then_some(&policy.price_label)),
            ),
            unpriced_models: totals.unpriced_models.clone(),
            price_hint: price_hint(totals.unpriced_models.iter().map(Name::as_str), &policy.prices),
            requests: Outcome::ALL
                .map(|outcome| {
                    (outcome.as_str().to_owned(), totals.requests.get(outcome.as_str()).copied().unwrap_or(0))
                })
                .into(),
            messages_requests: totals.all.messages_requests as u64,
            total: StatusFigures::new(&totals.all),
            calibration_error: gateway.calibration_error(),
            apps,
            teams: teams(totals),
            tools,
            containers: ContainerStatus::new(&gateway.ledger_stats(), totals),
            findings: findings(totals),
            cache_misses: CacheMisses::list(&totals.cache_misses),
            advice,
            timeline,
            history: gateway.history().map(|history| HistoryStatus::new(history)),
            settings: SettingsStatus::new(gateway),
        }
    }
}

impl HistoryStatus {
    fn new(history: &History) -> Self {
        let kind = match history.location() {
            HistoryLocation::Memory => "memory",
            HistoryLocation::Sqlite(_) => "sqlite",
            HistoryLocation::Postgres(_) => "postgres",
        };
        let HistoryStats { is_up, queued, dropped, .. } = history.stats();
        let trials =
            history.trials().map_or(0, |trials| trials.list().iter().filter(|trial| trial.is_live()).count());
        Self {
            kind: kind.to_owned(),
            time_zone: history.zone_name().to_owned(),
            is_up,
            queued_records: queued,
            dropped_records: dropped,
            trials,
        }
    }
}

/// The greatest saving first. Rows without a price come after all others, and go by their tokens.
fn sort_by_saving<T>(rows: &mut [T], key: impl Fn(&T) -> (bool, [f64; 3])) {
    rows.sort_by(|a, b| key(b).partial_cmp(&key(a)).unwrap_or(Ordering::Equal));
}

impl StatusFigures {
    pub(super) fn new(sums: &Sums) -> Self {
        let AmountRange { low, central, high } = sums.net();
        Self {
            measured: Measured {
                billed_responses: sums.billed_responses as u64,
                unsampled_responses: sums.unsampled_responses as u64,
                billed_usd: sums.billed_usd,
                customer_usd: sums.customer_usd,
                priority_tier_usd: sums.priority_tier_usd,
                input_tokens: sums.input_tokens() as u64,
                cache_read_tokens: sums.cache_read_tokens as u64,
                output_tokens: sums.output_tokens as u64,
                unpriced_tokens: sums.unpriced_tokens as u64,
                unmetered_requests: sums.unmetered_requests as u64,
                programmatic_result_bytes: sums.programmatic_result_bytes as u64,
            },
            estimated: Estimated {
                responses: sums.estimated_responses as u64,
                unpriced_responses: sums.estimated_unpriced_responses as u64,
                avoided_tokens: sums.estimated_avoided_tokens,
                overhead_tokens: sums.estimated_overhead_tokens,
                net_tokens: central.tokens,
                net_tokens_low: low.tokens,
                net_tokens_high: high.tokens,
                avoided_usd: sums.estimated_avoided_usd,
                overhead_usd: sums.estimated_overhead_usd,
                net_usd: central.usd,
                net_usd_low: low.usd,
                net_usd_high: high.usd,
                container_seconds: sums.estimated_container_seconds,
                container_usd: sums.estimated_container_usd,
                unreported_output: AmountRange {
                    low: Amount {
                        tokens: sums.estimated_unreported_tokens_low,
                        usd: sums.estimated_unreported_usd_low,
                    },
                    central: Amount {
                        tokens: sums.estimated_unreported_tokens,
                        usd: sums.estimated_unreported_usd,
                    },
                    high: Amount {
                        tokens: sums.estimated_unreported_tokens_high,
                        usd: sums.estimated_unreported_usd_high,
                    },
                },
                unreported_unpriced_tokens: sums.estimated_unreported_unpriced_tokens,
            },
        }
    }
}

impl ToolStatus {
    fn new(app: &str, tool: &str, sums: &Sums) -> Self {
        let AmountRange { low, central, high } = sums.net();
        Self {
            tool: tool.to_owned(),
            app: app.to_owned(),
            programmatic_calls: sums.programmatic_calls as u64,
            programmatic_results: sums.programmatic_results as u64,
            programmatic_result_bytes: sums.programmatic_result_bytes as u64,
            direct_results: sums.direct_results as u64,
            direct_result_bytes: sums.direct_result_bytes as u64,
            estimated_responses: sums.tool_estimated_responses as u64,
            estimated_unpriced_responses: sums.tool_estimated_unpriced_responses as u64,
            estimated_net_tokens: central.tokens,
            estimated_net_tokens_low: low.tokens,
            estimated_net_tokens_high: high.tokens,
            estimated_net_usd: central.usd,
            estimated_net_usd_low: low.usd,
            estimated_net_usd_high: high.usd,
        }
    }
}

impl ContainerStatus {
    fn new(stats: &LedgerStats, totals: &Totals) -> Self {
        let mut overdue: Vec<_> = (totals.tools.iter())
            .filter(|(_, total)| total.overdue_calls > 0.0)
            .map(|((app, tool), total)| Overdue {
                app: app.clone(),
                tool: tool.clone(),
                calls: total.overdue_calls as u64,
            })
            .collect();
        overdue.sort_by_key(|overdue| Reverse(overdue.calls));
        let mut runs: Vec<_> = stats.paused_runs.iter().chain(&stats.inherited_runs).collect();
        runs.sort_by_key(|run| run.left);
        Self {
            paused: stats.paused + stats.inherited_runs.len(),
            warm: stats.warm,
            idle: stats.idle,
            calls_overdue: totals.all.overdue_calls as u64,
            overdue,
            deadlines: runs.into_iter().take(PAUSED_SHOWN).map(Deadline::new).collect(),
            may_lack_pauses: stats.may_lack_pauses,
        }
    }
}

impl Deadline {
    fn new(run: &PausedRun) -> Self {
        let tools: BTreeSet<_> = run.tools.iter().map(|tool| sanitize(tool)).collect();
        Self {
            container: run.container.as_deref().map(abbreviate),
            app: run.app.clone(),
            conversation: run.conversation.clone(),
            calls: run.tools.len(),
            tools: tools.into_iter().take(TOOLS_PER_PAUSE).collect(),
            seconds_allowed: run.allowed.as_secs_f64(),
            seconds_left: run.left.as_secs_f64(),
            cause: run.cause.as_str().into(),
        }
    }
}

fn teams(totals: &Totals) -> Vec<TeamStatus> {
    let teams = totals.teams.iter().filter(|(_, sums)| sums.has_usage());
    let has_teams = teams.clone().any(|(team, _)| !team.is_empty());
    let teams = teams.filter(|_| has_teams);
    teams
        .map(|(team, total)| TeamStatus {
            team: team.clone(),
            requests: total.requests as u64,
            total: StatusFigures::new(total),
        })
        .collect()
}

fn findings(totals: &Totals) -> Vec<RuleFindings> {
    let found = RULES.iter().filter_map(|rule| Some((rule, totals.findings.get(rule.name)?)));
    let summaries = found.map(|(rule, by_app)| {
        let mut apps: Vec<_> =
            by_app.iter().map(|(app, &counts)| AppFindings { app: app.clone(), counts }).collect();
        apps.sort_by_key(|app| Reverse(app.counts));
        RuleFindings {
            rule: rule.name.to_owned(),
            counts: by_app.values().copied().sum(),
            apps,
            finds: rule.finds.replace('`', ""),
            remedy: rule.remedy.to_owned(),
        }
    });
    summaries.collect()
}
