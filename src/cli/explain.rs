//! `ptc-gateway explain`: a request, or a conversation turn by turn.

use std::time::Duration;

use tower::BoxError;

use super::{
    Format,
    figures::{self, bytes, counted, precise_dollars},
    source::HistorySource,
};
use crate::{
    history::{AppPart, ExplainedTurn, Explanation, Figures, RecordedFinding},
    rules::Action,
};

pub(super) fn run(
    source: &HistorySource,
    id: &str,
    app: Option<&str>,
    format: Format,
) -> Result<String, BoxError> {
    let explanation = source.explain(id, app)?.ok_or_else(|| {
        let of_app = app.map(|app| format!(" of the app {app:?}")).unwrap_or_default();
        format!(
            "the history has no request or conversation{of_app} with the id {id:?}\nIts records may have expired, or be in \
             another gateway's history."
        )
    })?;
    Ok(match format {
        Format::Text => text(&explanation),
        Format::Json => serde_json::to_string_pretty(&explanation)? + "\n",
    })
}

fn text(Explanation { id, kind, turns, apps, notes, .. }: &Explanation) -> String {
    let heading = match turns.first().and_then(|turn| turn.conversation.as_ref()) {
        _ if kind == "conversation" => {
            let of_app = |part: &AppPart| {
                let name = if apps.len() > 1 { format!(" of {}", part.app) } else { String::new() };
                let summary =
                    [counted(part.figures.requests, "request")].into_iter().chain(cost(&part.figures));
                format!("Conversation {id}{name}\n{}", summary.collect::<Vec<_>>().join("\n"))
            };
            let choice = (apps.len() > 1)
                .then(|| "Several apps use this id. --app shows the turns of one.".to_owned());
            apps.iter().map(of_app).chain(choice).collect::<Vec<_>>().join("\n\n")
        }
        Some(conversation) => format!("Request {id}, in conversation {conversation}"),
        None => format!("Request {id}"),
    };
    let turns =
        turns.iter().zip(1..).map(|(turn, number)| format!("{number}. {}", lines(turn).join("\n   ")));
    [heading].into_iter().chain(turns).chain(notes.iter().cloned()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn lines(turn: &ExplainedTurn) -> Vec<String> {
    let status = turn.status.map(|status| format!(" ({status})")).unwrap_or_default();
    let mut lines = vec![match &turn.request_id {
        Some(id) => format!("{:.3}  {id}  {}{status} after {}", turn.time, turn.outcome, duration(turn.ms)),
        None => format!("{:.3}  {}", turn.time, turn.outcome),
    }];
    let facts = [
        ("app", Some(&turn.app)),
        ("team", turn.team.as_ref()),
        ("key", turn.key.as_ref()),
        ("model", turn.model.as_ref()),
        ("route", turn.route.as_ref().filter(|route| *route != "messages")),
        ("stop reason", turn.stop_reason.as_ref()),
        ("error", turn.error_type.as_ref()),
        ("not metered:", turn.unmetered.as_ref()),
        ("not read:", turn.uninspected.first()),
        ("trace", turn.trace_id.as_ref()),
    ];
    let mut facts: Vec<_> =
        facts.iter().filter_map(|(name, value)| Some(format!("{name} {}", (*value)?))).collect();
    facts.extend(
        turn.trial.as_ref().zip(turn.arm).map(|(trial, arm)| format!("trial {trial}={}", arm.as_str())),
    );
    lines.push(facts.join(", "));

    lines.extend(turn.wait.map(|wait| {
        let [taken, allowed, total] =
            [wait.taken, wait.allowed, wait.total].map(|time| duration(time.as_millis() as u64));
        let first = if taken == total { String::new() } else { format!(", which first came after {taken}") };
        format!("Paused code had waited {total} of {allowed} for its results{first}")
    }));
    for tool in &turn.tools {
        for (calls, to) in [(tool.programmatic, "code"), (tool.direct, "the model")] {
            let (results, size) = (counted(calls.results, "result"), bytes(calls.result_bytes));
            lines.extend((calls.results > 0).then(|| format!("{results} of {} to {to}, {size}", tool.tool)));
        }
    }
    lines.extend(cost(&turn.figures));
    if let Some(explained) = &turn.cache_miss {
        lines.push(format!("Cache miss {}: {}", explained.miss.cause, explained.description));
        lines.push(format!("  Remedy: {}", explained.remedy));
    }
    lines.extend(
        turn.cache_miss_reason.as_ref().map(|reason| format!("The API's cache diagnostics say {reason}")),
    );
    lines.extend(turn.unsampled.then(|| "Code resumed without the model, so nothing was billed".to_owned()));
    lines.extend(
        turn.partial.then(|| "The response ended early, so its usage is known only in part".to_owned()),
    );
    lines.extend(turn.code_errors.iter().map(|error| format!("A run of code failed: {error}")));
    for tool in &turn.tools {
        let events = [(tool.programmatic.calls, "Code paused on"), (tool.direct.calls, "The model made")];
        let happened = events.into_iter().filter(|(count, _)| *count > 0);
        lines.extend(
            happened.map(|(count, what)| format!("{what} {} to {}", counted(count, "call"), tool.tool)),
        );
    }
    lines.extend(turn.findings.iter().flat_map(finding));
    lines
}

fn cost(row: &Figures) -> impl Iterator<Item = String> {
    let billed = (row.input_tokens + row.output_tokens > 0).then(|| {
        format!(
            "Billed: {}, for {} input tokens ({} from cache) and {} output tokens",
            figures::billed(row, precise_dollars),
            row.input_tokens,
            row.cache_read_tokens,
            row.output_tokens
        )
    });
    let estimate = (row.estimated_responses > 0).then(|| {
        let (net, range) = figures::net_dollars(row, precise_dollars);
        let range = if range.is_empty() { range } else { format!(" ({range})") };
        let Figures {
            estimated_net_tokens: net_tokens,
            estimated_net_tokens_low: low,
            estimated_net_tokens_high: high,
            ..
        } = row;
        format!("Estimated net saving: {net}{range}, {net_tokens} tokens ({low} to {high})")
    });
    let misses = (row.cache_misses > 0).then(|| {
        let (cost, tokens) = (figures::miss_cost(row, precise_dollars), row.estimated_cache_miss_tokens);
        format!("Estimated cost over cache hits: {cost}, for {tokens} tokens that were paid for again")
    });
    let separately = figures::billed_separately(row.customer_usd, row.priority_tier_usd, precise_dollars);
    billed.into_iter().chain(separately).chain(estimate).chain(misses)
}

fn finding(finding: &RecordedFinding) -> [String; 3] {
    let action = match (finding.action, finding.would) {
        (None, _) => "Problem",
        (Some(Action::Deny), _) => "Refused by",
        (Some(Action::Repair), _) => "Repaired by",
        (_, Some(Action::Deny)) => "Enforce mode would refuse by",
        (_, Some(Action::Repair)) => "Enforce mode would repair by",
        _ => "Warned by",
    };
    let place = match (finding.pointer.as_deref(), &finding.tool) {
        (_, Some(tool)) => format!(", {} to {tool}", counted(finding.count, "call")),
        (None, None) => String::new(),
        (Some(""), None) => " at the top level".to_owned(),
        (Some(pointer), None) if finding.count > 1 => format!(" at {pointer} and {} more", finding.count - 1),
        (Some(pointer), None) => format!(" at {pointer}"),
    };
    let name = finding.rule.as_deref().or(finding.problem.as_deref()).unwrap_or_default();
    [
        format!("{action} {name}{place}"),
        format!("  {}", finding.description),
        format!("  Remedy: {}", finding.remedy),
    ]
}

fn duration(ms: u64) -> String {
    format!("{:?}", Duration::from_millis(ms))
}
