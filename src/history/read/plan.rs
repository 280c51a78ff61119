//! Each app's plan, from a period's records. Totals would not do: a blocker is counted by conversation, and a
//! direct tool's time is the gap between two records.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Period, Reader};
use crate::{
    accounting::{Prices, Rates, RecordDetail, RouteKind, Sums, USUAL_RATES},
    config::Settings,
    history::{
        database::{Access, Value},
        error::Result,
        records, time, trials,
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
    /// A period without a start is the 30 days up to the last record. A reload may have made `prices` newer than `settings`.
    pub fn plan(&self, period: Period, settings: &Settings, prices: &Prices) -> Result<Plan> {
        let (mut range, mut notes) = (period.micros(), self.notes());
        let (horizon, [last, past_limit]) = self.database.transaction(Access::Read, |connection| {
            let sql =
                "SELECT time_us FROM ptc_records WHERE time_us < $1 ORDER BY time_us DESC LIMIT 1 OFFSET $2";
            let mut nth_last = |offset| connection.integer(sql, &[range.end, offset].map(Value::Integer));
            let ends = [nth_last(0)?, self.max_planned.map(nth_last).transpose()?.flatten()];
            Ok((records::horizon(connection)?, ends))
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
        if period.since.is_some() && range.start < horizon {
            notes.push(format!(
                "Records before {:.0} have expired, and were not read.",
                time::timestamp(horizon)
            ));
        }
        range.start = range.start.max(horizon);

        // A measurement holds until a period leaves it out on purpose.
        let trials = self.database.transaction(Access::Read, |db| trials::outcomes(db, period.micros()))?;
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
                    sums: Sums::of_record(detail),
                    rates: rates(detail, prices).unwrap_or_default(),
                    cache_minimum: prices.cache_minimum(&detail.model),
                });
            }
        })?;

        notes.extend(
            survey.is_cut().then(|| "There are too many apps and tools, so some are left out.".to_owned()),
        );
        let (since, until) =
            times.map(|(first, last)| (time::timestamp(first), time::timestamp(last))).unzip();
        let apps = survey.plans();
        if !apps.is_empty() && apps.iter().all(|app| app.days.is_none()) {
            notes.push("There is less than a day of traffic, so the figures are for that traffic alone, and not scaled to a month.".to_owned());
        }
        Ok(Plan { since, until, apps, notes })
    }
}

/// Those at which its own charge was billed. A price may have changed or gone since, so they are scaled to that charge.
fn rates(detail: &RecordDetail, prices: &Prices) -> Option<Rates> {
    let (charge, prices) = (detail.own_charge()?, prices.of_recorded_model(&detail.model));
    let known = prices.map(|prices| prices.tariff(charge.terms).at(charge.prompt() as f64));
    let billed = charge.usd?;
    let rates = known.unwrap_or(USUAL_RATES);
    let now = prices.map_or(rates.cost(&charge.tokens), |prices| charge.cost(&prices));
    (now > 0.0).then(|| rates.map(|rate| rate * billed / now))
}
