//! Each app's plan, from a period's records. Totals would not do: a blocker is counted by conversation, and a
//! direct tool's time is the gap between two records.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Period, Reader, records, survey::Survey};
use crate::{
    accounting::RouteKind,
    config::Settings,
    history::{
        database::{Access, Value},
        error::Result,
        time,
        unpriced::LatePrices,
    },
    plan::{AppPlan, BlockerKind},
    wire::Name,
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

        let mut survey = Survey::new(prices, settings, self.max_rows);
        let mut times = None;
        records::for_each(&self.database, range, |record| {
            if record.detail.route == RouteKind::Messages.as_str() {
                times = Some((times.map_or(record.time, |(first, _)| first), record.time));
                survey.add(record);
            }
        })?;

        let span = times.map_or(0, |(first, last)| last - first);
        notes.extend(times.map(|_| match span < time::DAY {
            true => "There is less than a day of traffic, so the figures are for that traffic alone, and not scaled to a month.".to_owned(),
            false => format!("The figures are scaled to 30 days from {:.1} days of traffic.", span as f64 / time::DAY as f64),
        }));
        notes.extend(
            (survey.room == 0).then(|| "There are too many apps and tools, so some are left out.".to_owned()),
        );
        for app in survey.apps.values_mut().filter(|app| app.conversations > 0 && !app.has_first_request) {
            app.blockers.insert((BlockerKind::NoFirstRequest, Name::default()), app.conversations);
        }
        let months = if span < time::DAY { 1.0 } else { span as f64 / MONTH as f64 };
        let mut apps: Vec<_> =
            survey.apps.into_iter().map(|(app, traffic)| AppPlan::new(app, &traffic, months)).collect();
        let gain = |plan: &AppPlan| plan.estimated_monthly_gain_usd.map_or(0.0, |gain| gain.central);
        apps.sort_by(|one, other| one.verdict.cmp(&other.verdict).then(gain(other).total_cmp(&gain(one))));
        let (since, until) =
            times.map(|(first, last)| (time::timestamp(first), time::timestamp(last))).unzip();
        Ok(Plan { since, until, apps, notes })
    }
}
