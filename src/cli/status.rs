//! `ptc-gateway report` without a period: a running gateway's status, in the terminal.

use std::net::SocketAddr;

use tower::BoxError;

use super::{
    Format, admin_client,
    figures::{NOTHING, Priced, bytes, dollars, percent, range, tokens},
    misses,
    source::HistorySource,
    table::table,
    trials,
};
use crate::{
    accounting::{ActionCounts, AmountRange},
    admin::{Status, StatusFigures},
    history::PeriodQuery,
};

const APPS_PER_RULE: usize = 3;

pub(super) fn run(admin: SocketAddr, format: Format) -> Result<String, BoxError> {
    let status: Status = admin_client::get(admin, "/status.json", &[]).map_err(|error| {
        format!("no status from {admin}: {error}\nIs a gateway running, with its admin port there?")
    })?;
    let mut results = Vec::new();
    if status.history.as_ref().is_some_and(|history| history.trials > 0) {
        // The rest needs no database, and is shown without it.
        match HistorySource::Gateway(admin).trials(PeriodQuery { since: Some("30d".parse()?), until: None }) {
            Ok(read) => results = read,
            Err(error) => eprintln!("note: the trials are left out: {error}"),
        }
    }
    Ok(match format {
        Format::Json => trials::json(&status, &results)?,
        Format::Text => text(&status) + &trials::text(&results),
    })
}

fn text(status: &Status) -> String {
    let requests: u64 = status.requests.values().sum();
    let help = format!("Point an application at the gateway: ANTHROPIC_BASE_URL={}", status.base_url);
    if requests == 0 {
        let has_history = status.history.as_ref().is_some_and(|history| history.kind != "memory");
        let earlier =
            if has_history { "For traffic before its start: ptc-gateway report --since 30d\n" } else { "" };
        return format!("No traffic yet. {help}\n{earlier}");
    }
    let since = status.timeline.first().map(|start| format!(" since {:.0}", start.at)).unwrap_or_default();
    let own_modes = status.app_modes.iter().map(|(app, mode)| format!("{app}: {}", mode.as_str()));
    let own_modes = match own_modes.collect::<Vec<_>>().join(", ") {
        list if list.is_empty() => list,
        list => format!(" ({list})"),
    };
    let mut sections = vec![format!("{requests} requests{since}, in {} mode{own_modes}", status.mode)];
    sections.extend(
        (status.messages_requests + status.total.measured.billed_responses == 0)
            .then(|| format!("No Messages request yet. {help}")),
    );

    sections.push(bill(status));
    let measured = &status.total.measured;
    sections.extend(super::figures::billed_separately(
        measured.customer_usd,
        measured.priority_tier_usd,
        dollars,
    ));
    sections.extend(
        status.price_hint.as_ref().map(|hint| {
            format!("Some models have no price. Add this to the end of the settings file:\n{hint}")
        }),
    );
    sections.extend(unreported_output(status));
    sections.extend(misses::text(&status.cache_misses));
    sections.push(savings(status));
    sections.extend((!status.tools.is_empty()).then(|| tools(status)));
    if !status.findings.is_empty() {
        let rows = status.findings.iter().map(|rule| {
            let mut apps: Vec<_> = rule
                .apps
                .iter()
                .take(APPS_PER_RULE)
                .map(|app| format!("{} ({})", app.app, app.counts.total()))
                .collect();
            apps.extend(
                (rule.apps.len() > APPS_PER_RULE)
                    .then(|| format!("{} more", rule.apps.len() - APPS_PER_RULE)),
            );
            let ActionCounts { denied, repaired, warned, would_deny, api_accepted, .. } = rule.counts;
            let remarks = [("enforce would refuse", would_deny), ("the API accepted", api_accepted)];
            let remarks = remarks.iter().filter(|(_, count)| *count > 0);
            let warned =
                match Vec::from_iter(remarks.map(|(what, count)| format!("{what} {count}"))).join(", ") {
                    none if none.is_empty() => warned.to_string(),
                    remarks => format!("{warned} ({remarks})"),
                };
            [rule.rule.clone(), apps.join(", "), denied.to_string(), repaired.to_string(), warned]
        });
        sections.push(table(
            "Findings (see `ptc-gateway rules NAME`)",
            ["Rule", "Apps", "Refused", "Repaired", "Warned"],
            2,
            rows,
        ));
    }

    let advice = status.advice.iter().map(|advice| format!("\n- {}: {}", advice.app, advice.message));
    sections.push(match status.advice.is_empty() {
        true => "No advice yet. `ptc-gateway plan` says why.".to_owned(),
        false => format!("Advice (`ptc-gateway plan` has the figures){}", advice.collect::<String>()),
    });
    sections.join("\n\n") + "\n"
}

fn apps(status: &Status) -> impl Iterator<Item = (&str, &StatusFigures)> {
    status.apps.iter().map(|app| (app.app.as_str(), &app.total)).chain([("(all)", &status.total)])
}

fn bill(status: &Status) -> String {
    let rows = apps(status).map(|(app, StatusFigures { measured, .. })| {
        let billed = match (measured.billed_usd > 0.0, measured.unpriced_tokens > 0) {
            (false, false) if measured.unmetered_requests > 0 => "not metered".to_owned(),
            (false, false) if measured.billed_responses > 0 => dollars(0.0),
            (some, lacks) => Priced { some, lacks }.dollars(measured.billed_usd),
        };
        [
            app.to_owned(),
            measured.billed_responses.to_string(),
            measured.input_tokens.to_string(),
            percent(measured.cache_read_tokens, measured.input_tokens),
            measured.output_tokens.to_string(),
            bytes(measured.programmatic_result_bytes),
            measured.unpriced_tokens.to_string(),
            measured.unmetered_requests.to_string(),
            billed,
        ]
    });
    let header = [
        "App",
        "Responses",
        "Input tokens",
        "From cache",
        "Output tokens",
        "Results to code",
        "Unpriced tokens",
        "Unmetered requests",
        "Billed",
    ];
    table(&format!("Measured, at {}", status.prices), header, 1, rows)
}

fn unreported_output(status: &Status) -> Option<String> {
    let cut = apps(status).filter(|(_, total)| total.estimated.unreported_output.central.tokens > 0.0);
    let rows = cut.map(|(app, StatusFigures { estimated, .. })| {
        let AmountRange { low, central, high } = estimated.unreported_output;
        let unpriced = estimated.unreported_unpriced_tokens;
        let priced = Priced { some: unpriced < central.tokens, lacks: unpriced > 0.0 };
        [
            app.to_owned(),
            priced.dollars(central.usd),
            priced.range(low.usd, high.usd),
            tokens(central.tokens),
            range(low.tokens, high.tokens, tokens),
        ]
    });
    let title = "Estimated output that cut streams did not report, and that the bill lacks";
    (status.total.estimated.unreported_output.central.tokens > 0.0)
        .then(|| table(title, ["App", "Cost", "Range", "Tokens", "Range"], 1, rows))
}

fn savings(status: &Status) -> String {
    let rows = apps(status).map(|(app, StatusFigures { estimated, .. })| {
        let priced = Priced::of(estimated.responses, estimated.unpriced_responses);
        [
            app.to_owned(),
            priced.dollars(estimated.avoided_usd),
            priced.dollars(estimated.overhead_usd),
            priced.dollars(estimated.net_usd),
            priced.range(estimated.net_usd_low, estimated.net_usd_high),
            tokens(estimated.net_tokens),
            range(estimated.net_tokens_low, estimated.net_tokens_high, tokens),
            if estimated.container_seconds > 0.0 {
                dollars(estimated.container_usd)
            } else {
                NOTHING.to_owned()
            },
        ]
    });
    let error =
        status.calibration_error.map(|error| format!(" (sampled token error {:+.0}%)", error * 100.0));
    let header = [
        "App",
        "Avoided",
        "Overhead",
        "Net saving",
        "Range",
        "Net tokens",
        "Range",
        "Container time, not deducted",
    ];
    table(&format!("Estimated, against direct calling{}", error.unwrap_or_default()), header, 1, rows)
}

fn tools(status: &Status) -> String {
    let rows = status.tools.iter().map(|tool| {
        let priced = Priced::of(tool.estimated_responses, tool.estimated_unpriced_responses);
        [
            tool.tool.clone(),
            tool.app.clone(),
            tool.programmatic_results.to_string(),
            tool.direct_results.to_string(),
            bytes(tool.programmatic_result_bytes + tool.direct_result_bytes),
            priced.dollars(tool.estimated_net_usd),
            priced.range(tool.estimated_net_usd_low, tool.estimated_net_usd_high),
            tokens(tool.estimated_net_tokens),
            range(tool.estimated_net_tokens_low, tool.estimated_net_tokens_high, tokens),
        ]
    });
    let header = [
        "Tool",
        "App",
        "Results to code",
        "Results to the model",
        "Bytes",
        "Estimated net",
        "Range",
        "Net tokens",
        "Range",
    ];
    table("Tools", header, 2, rows)
}
