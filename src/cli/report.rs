//! `ptc-gateway report`: a running gateway's status, in the terminal.

use std::{net::SocketAddr, time::Duration};

use bytes::Bytes;
use bytesize::ByteSize;
use comfy_table::{CellAlignment, Table, presets};
use http_body_util::{BodyExt, Empty};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use tower::BoxError;

use super::Format;
use crate::{accounting::ActionCounts, admin::Status};

const TIMEOUT: Duration = Duration::from_secs(10);
const APPS_PER_RULE: usize = 3;

pub(super) fn run(admin: SocketAddr, format: Format) -> Result<String, BoxError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let status =
        runtime.block_on(async { tokio::time::timeout(TIMEOUT, fetch(admin)).await? }).map_err(|error| {
            format!("no status from {admin}: {error}\nIs a gateway running, with its admin port there?")
        })?;
    Ok(match format {
        Format::Json => serde_json::to_string_pretty(&status)? + "\n",
        Format::Text => text(&status),
    })
}

async fn fetch(admin: SocketAddr) -> Result<Status, BoxError> {
    let client: Client<_, Empty<Bytes>> = Client::builder(TokioExecutor::new()).build_http();
    let response = client.get(format!("http://{admin}/status.json").parse()?).await;
    let (head, body) = response.map_err(|_| "the connection failed")?.into_parts();
    if !head.status.is_success() {
        return Err(format!("it answered {}", head.status).into());
    }
    Ok(serde_json::from_slice(&body.collect().await?.to_bytes())?)
}

fn text(status: &Status) -> String {
    let requests: u64 = status.requests.values().sum();
    if requests == 0 {
        return format!(
            "No traffic yet. Point an application at the gateway: ANTHROPIC_BASE_URL={}\n",
            status.base_url
        );
    }
    let since = status.timeline.first().map(|start| format!(" since {:.0}", start.at)).unwrap_or_default();
    let apps =
        || status.apps.iter().map(|app| (app.app.as_str(), &app.total)).chain([("(all)", &status.total)]);
    let mut sections = vec![format!("{requests} requests{since}, in {} mode", status.mode)];

    sections.push(table(
        &format!("Measured, at list prices of {}", status.prices_as_of),
        [
            "App",
            "Responses",
            "Input tokens",
            "From cache",
            "Output tokens",
            "Results to code",
            "Unpriced tokens",
            "Billed",
        ],
        1,
        apps().map(|(app, total)| {
            let measured = &total.measured;
            [
                app.to_owned(),
                measured.billed_responses.to_string(),
                measured.input_tokens.to_string(),
                format!("{}%", measured.cache_read_tokens * 100 / measured.input_tokens.max(1)),
                measured.output_tokens.to_string(),
                bytes(measured.programmatic_result_bytes),
                measured.unpriced_tokens.to_string(),
                dollars(measured.billed_usd),
            ]
        }),
    ));
    let error = status.calibration_error.map_or("expect an error of about 25%".to_owned(), |error| {
        format!("sampled token error {:+.0}%", error * 100.0)
    });
    sections.push(table(
        &format!("Estimated, against direct calling ({error})"),
        ["App", "Net tokens", "Avoided", "Overhead", "Net saving", "Container time, not deducted"],
        1,
        apps().map(|(app, total)| {
            let estimated = &total.estimated;
            let [avoided, overhead, net, containers] =
                [estimated.avoided_usd, estimated.overhead_usd, estimated.net_usd, estimated.container_usd]
                    .map(dollars);
            [app.to_owned(), format!("{:.0}", estimated.net_tokens), avoided, overhead, net, containers]
        }),
    ));
    if !status.tools.is_empty() {
        sections.push(table(
            "Tools",
            ["Tool", "App", "Results to code", "Results to the model", "Bytes", "Estimated net"],
            2,
            status.tools.iter().map(|tool| {
                [
                    tool.tool.clone(),
                    tool.app.clone(),
                    tool.programmatic_results.to_string(),
                    tool.direct_results.to_string(),
                    bytes(tool.programmatic_result_bytes + tool.direct_result_bytes),
                    dollars(tool.estimated_net_usd),
                ]
            }),
        ));
    }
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
            let ActionCounts { denied, repaired, warned } = rule.counts;
            [rule.rule.clone(), apps.join(", "), denied.to_string(), repaired.to_string(), warned.to_string()]
        });
        sections.push(table(
            "Findings (see `ptc-gateway rules NAME`)",
            ["Rule", "Apps", "Refused", "Repaired", "Warned"],
            2,
            rows,
        ));
    }

    let advice = status.advice.iter().map(|advice| match &advice.tool {
        Some(tool) => format!("\n- {tool} in {}: {}", advice.app, advice.message),
        None => format!("\n- {}: {}", advice.app, advice.message),
    });
    sections.push(match status.advice.is_empty() {
        true => "No advice yet. A tool needs at least 20 results.".to_owned(),
        false => format!("Advice{}", advice.collect::<String>()),
    });
    sections.join("\n\n") + "\n"
}

/// The first `names` columns are text, and the rest are numbers.
fn table<const N: usize>(
    title: &str,
    header: [&str; N],
    names: usize,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header).add_rows(rows);
    table.column_iter_mut().skip(names).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    format!("{title}\n{}", table.trim_fmt())
}

fn bytes(count: u64) -> String {
    ByteSize(count).display().si().to_string()
}

fn dollars(usd: f64) -> String {
    let sign = if usd < 0.0 { "-" } else { "" };
    let digits = if usd != 0.0 && usd.abs() < 0.01 { 4 } else { 2 };
    format!("{sign}${:.digits$}", usd.abs())
}
