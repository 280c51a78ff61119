//! Each app's plan, from a period's records. Totals would not do: a blocker is counted by conversation, and a
//! direct tool's time is the gap between two records.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Period, Reader, records};
use crate::{
    accounting::{Rates, RecordDetail, RouteKind},
    config::Settings,
    history::{
        database::{Access, Value},
        error::Result,
        time, trials,
        unpriced::LatePrices,
    },
    plan::{AppPlan, Survey, SurveyedRecord},
};

const MONTH: i64 = 30 * time::DAY;

#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// The times of the first and the last request that it rests on.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// The most to gain first.
    pub apps: Vec<AppPlan>,
    pub notes: Vec<String>,
}

impl Reader {
    /// A period without a start is the 30 days up to the last record.
    pub fn plan(&self, period: Period, settings: &Settings) -> Result<Plan> {
        let (mut range, mut notes) = (period.micros(), self.notes());
        let (prices, horizon, [last, past_limit]) = self.database.transaction(Access::Read, |connection| {
            let sql = "SELECT time_us FROM ptc_records WHERE time_us < $1 ORDER BY time_us DESC LIMIT 1 OFFSET $2";
            let mut nth_last = |offset| connection.integer(sql, &[range.end, offset].map(Value::Integer));
            let ends = [nth_last(0)?, self.max_planned.map(nth_last).transpose()?.flatten()];
            Ok((LatePrices::load(connection, &self.prices)?, records::horizon(connection)?, ends))
        })?;
        if let Some(last) = last.filter(|_| period.since.is_none()) {
            range.start = last - MONTH;
        }
        if let Some((start, limit)) = past_limit.filter(|&start| start >= range.start).zip(self.max_planned) {
            range.start = start + 1;
            notes.push(format!(
                "Only the latest {limit} records were read. With --history, all of the period's are."
            ));
        }
        range.start = range.start.max(horizon);

        // A measurement holds until a period leaves it out on purpose.
        let trials =
            self.database.transaction(Access::Read, |db| trials::latest_outcomes(db, period.micros()))?;
        let (prompt_tokens, call_timeout) =
            (settings.savings.prompt_tokens.into(), settings.containers.call_timeout);
        let (mut survey, mut times) = (Survey::new(prompt_tokens, call_timeout, trials, self.max_rows), None);
        records::for_each(&self.database, range, |record| {
            let detail = &record.detail;
            if detail.route == RouteKind::Messages.as_str() {
                times = Some((times.map_or(record.time, |(first, _)| first), record.time));
                survey.add(&SurveyedRecord {
                    time: record.time,
                    conversation: &record.conversation,
                    detail,
                    sums: records::priced_sums(detail, &prices),
                    rates: rates(detail, &prices).unwrap_or_default(),
                    cache_minimum: self.prices.cache_minimum(&detail.model),
                });
            }
        })?;

        notes.extend(
            survey.is_cut().then(|| "There are too many apps and tools, so some are left out.".to_owned()),
        );
        let (since, until) =
            times.map(|(first, last)| (time::timestamp(first), time::timestamp(last))).unzip();
        Ok(Plan { since, until, apps: survey.plans(), notes })
    }
}

/// Those at which its own charge was billed. A price may have changed since, so they are scaled to that charge.
fn rates(detail: &RecordDetail, prices: &LatePrices) -> Option<Rates> {
    let (charge, prices) = (detail.own_charge()?, prices.of(&detail.model)?);
    let rates = prices.tariff(charge.terms).at(charge.tokens.all_input() as f64);
    let now = rates.cost(&charge.tokens) + prices.web_search * charge.web_searches as f64;
    let factor = charge.usd.filter(|_| now > 0.0).map_or(1.0, |then| then / now);
    Some(rates.map(|rate| rate * factor))
}
