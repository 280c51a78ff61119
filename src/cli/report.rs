//! `ptc-gateway report` for a period, from the history.

use std::num::NonZeroUsize;

use clap::ValueEnum;
use tower::BoxError;

use super::{
    figures::{self, NOTHING, dollars},
    misses,
    source::HistorySource,
    table::table,
    trials,
};
use crate::history::{Dimension, Figures, Filter, NO_NAME, PeriodQuery, Report};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum ReportFormat {
    Text,
    Json,
    Csv,
}

pub(super) fn run(
    source: &HistorySource,
    period: PeriodQuery,
    filter: &Filter,
    by: Vec<Dimension>,
    limit: Option<NonZeroUsize>,
    format: ReportFormat,
) -> Result<String, BoxError> {
    let by = if by.is_empty() && format == ReportFormat::Text { vec![Dimension::App] } else { by };
    let report = source.report(period, filter, &by, limit)?;
    let trials = || {
        let mut trials = source.trials(period)?;
        // A result is a whole app's, so no other name can select it.
        trials.retain(|trial| filter.names().all(|name| name == ("app", &trial.app)));
        Ok::<_, BoxError>(trials)
    };
    Ok(match format {
        ReportFormat::Text => text(&report, filter) + &trials::text(&trials()?),
        ReportFormat::Json => trials::json(&report, &trials()?)?,
        ReportFormat::Csv => {
            let prices = (!report.prices.is_empty()).then(|| format!("Dollars are at {}.", report.prices));
            prices.into_iter().chain(notes(&report)).for_each(|note| eprintln!("note: {note}"));
            report.to_csv()
        }
    })
}

fn text(report: &Report, filter: &Filter) -> String {
    let names: String = filter.names().map(|(kind, name)| format!(", of the {kind} {name:?}")).collect();
    let period = figures::period(report.period, &report.time_zone) + &names;
    let prices = if report.prices.is_empty() { String::new() } else { format!(", at {}", report.prices) };
    let columns = columns(&report.total);
    let line = |names: Vec<&str>, figures: &Figures| {
        let names = names.into_iter().map(str::to_owned);
        names.chain(columns.iter().map(|(_, cell)| cell(figures))).collect::<Vec<_>>()
    };
    let rows = report.rows.iter().map(|row| {
        let names = report.by.iter().map(|&dimension| row.group.get(dimension));
        line(names.map(|name| if name.is_empty() { NO_NAME } else { name }).collect(), &row.figures)
    });
    let all = line(
        (0..report.by.len()).map(|column| if column == 0 { "(all)" } else { "" }).collect(),
        &report.total,
    );
    let dimensions = report.by.iter().map(|by| by.as_str()[..1].to_uppercase() + &by.as_str()[1..]);
    let header: Vec<_> = dimensions.chain(columns.iter().map(|(heading, _)| (*heading).to_owned())).collect();

    let mut sections = vec![match report.rows.is_empty() {
        true => format!("No requests {period}."),
        false => table(&format!("Requests {period}{prices}"), header, report.by.len(), rows.chain([all])),
    }];
    sections.extend(misses::text(&report.cache_misses));
    sections.extend(notes(report));
    sections.join("\n\n") + "\n"
}

type Column = (&'static str, fn(&Figures) -> String);

fn columns(total: &Figures) -> Vec<Column> {
    let bill: [Column; 7] = [
        ("Requests", |row| row.requests.to_string()),
        ("Refused", |row| row.refused_requests.to_string()),
        ("Input tokens", |row| row.input_tokens.to_string()),
        ("Cache reads", |row| row.cache_read_tokens.to_string()),
        ("Cache writes", |row| row.cache_write_tokens.to_string()),
        ("Output tokens", |row| row.output_tokens.to_string()),
        ("Billed", |row| figures::billed(row, dollars)),
    ];
    let separate: [(f64, Column); 2] = [
        (total.customer_usd, ("To customers", |row| dollars(row.customer_usd))),
        (total.priority_tier_usd, ("Priority Tier", |row| dollars(row.priority_tier_usd))),
    ];
    let estimate: [Column; 4] = [
        ("Estimated net", |row| figures::net_dollars(row, dollars).0),
        ("Range", |row| figures::net_dollars(row, dollars).1),
        ("Net tokens", |row| {
            if row.estimated_responses == 0 {
                NOTHING.to_owned()
            } else {
                row.estimated_net_tokens.to_string()
            }
        }),
        ("Range", |row| {
            figures::range(
                row.estimated_net_tokens_low as f64,
                row.estimated_net_tokens_high as f64,
                figures::tokens,
            )
        }),
    ];
    let separate = separate.into_iter().filter(|(usd, _)| *usd > 0.0).map(|(_, column)| column);
    bill.into_iter().chain(separate).chain(estimate).collect()
}

fn notes(report: &Report) -> impl Iterator<Item = String> {
    let Figures { unpriced_tokens, unmetered_requests, .. } = report.total;
    let models = report.unpriced_models.join(", ");
    let own = [
        (unpriced_tokens > 0).then(|| format!(
            "No dollar figure includes {unpriced_tokens} tokens of {models}. Give a price in the settings, and run \
             `ptc-gateway history reprice`."
        )),
        figures::billed_separately(report.total.customer_usd, report.total.priority_tier_usd, dollars),
        (unmetered_requests > 0)
            .then(|| format!("Not metered, and so not in the bill: {}.", figures::counted(unmetered_requests, "request"))),
        report.by.contains(&Dimension::Tool).then(|| {
            "The API bills requests and not tools, so the bill is in the rows without a tool. A request counts \
             there, and again under each of its tools."
                .to_owned()
        }),
    ];
    report.notes.iter().cloned().chain(own.into_iter().flatten())
}
