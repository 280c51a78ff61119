//! A period's totals, for the status page.

use std::{collections::BTreeMap, ops::Range};

use jiff::{Timestamp, civil::Date};

use super::{Filter, Period, Reader, scan::Grouping, segments::Granularity};
use crate::{
    accounting::{NameLimit, RowKey, Sums, Totals},
    history::{
        calendar::{Calendar, Unit},
        database::Access,
        error::Result,
        records, time,
    },
    wire::Name,
};

const MAX_NAMES: usize = 2500;
const MINUTE: i64 = time::HOUR / 60;
/// The longest period for each length of interval. The first two need single records.
const STEPS: [(i64, Step); 3] = [
    (5 * MINUTE, Step::Micros(MINUTE / 12)),
    (2 * time::HOUR, Step::Micros(MINUTE)),
    (2 * time::DAY, Step::Of(Unit::Hour)),
];
const MAX_CHARTED_RECORDS: i64 = 30_000;

pub struct Summary {
    pub period: Period,
    pub totals: Totals,
    pub models: BTreeMap<Name, Sums>,
    /// Those with records, in order.
    pub intervals: Vec<Interval>,
    pub notes: Vec<String>,
}

/// A day, an hour or less, cut to the period.
pub struct Interval {
    pub times: Range<Timestamp>,
    /// That of a day.
    pub date: Option<Date>,
    pub sums: Sums,
}

#[derive(Clone, Copy)]
enum Step {
    Micros(i64),
    Of(Unit),
}

impl Reader {
    pub fn summary(&self, period: Period, filter: &Filter) -> Result<Summary> {
        let (mut totals, mut models) = (Totals::new(MAX_NAMES), BTreeMap::<_, Sums>::new());
        let (calendar, mut model_limit) = (&self.calendar()?, NameLimit::new(MAX_NAMES));
        let columns = &["app", "team", "model", "outcome", "tool", "rule"];
        let grouping = Grouping { columns, filter, calendar, coarsest: Granularity::Days };
        let mut scan = self.scan(period, grouping, &mut |_, key, _, sums| {
            let sums = &as_selected(filter, key, sums);
            totals.add(key, sums);
            *models.entry(model_limit.name_or_other(&key.model, &key.model)).or_default() += sums;
        })?;
        if totals.is_cut {
            scan.notes
                .push("The period has too many apps and tools to list. Some are summed as \"other\".".into());
        }
        let intervals = self.intervals(calendar, scan.period, filter)?;
        Ok(Summary { period: scan.period, totals, models, intervals, notes: scan.notes })
    }

    fn intervals(&self, calendar: &Calendar, period: Period, filter: &Filter) -> Result<Vec<Interval>> {
        let (start, end) = (period.micros().start, period.micros().end.min(time::now()));
        let step = self.step(start..end)?;
        let coarsest = match step {
            Step::Micros(_) => Granularity::Records,
            Step::Of(Unit::Hour) => Granularity::Hours,
            Step::Of(Unit::Day) => Granularity::Days,
        };
        let mut intervals = BTreeMap::<[i64; 2], Sums>::new();
        let columns = if filter.tool.is_some() { &["start_us", "tool"][..] } else { &["start_us"] };
        let first_hour =
            calendar.floor(self.database.transaction(Access::Read, records::horizon)?, Unit::Day);
        self.scan(period, Grouping { columns, filter, calendar, coarsest }, &mut |time, key, _, sums| {
            let span = match step {
                Step::Micros(length) => time::floor(time, length)..time::floor(time, length) + length,
                Step::Of(Unit::Hour) if time >= first_hour => calendar.span(time, Unit::Hour),
                Step::Of(_) => calendar.span(time, Unit::Day),
            };
            *intervals.entry([span.start, span.end]).or_default() += &as_selected(filter, key, sums);
        })?;
        let interval = |([from, to], sums): ([i64; 2], Sums)| {
            let day = calendar.day_at(from);
            let times = time::timestamp(from.max(start))..time::timestamp(to.min(period.micros().end));
            Interval { times, date: (day.times == (from..to)).then_some(day.date), sums }
        };
        Ok(intervals.into_iter().map(interval).collect())
    }

    /// It goes by the part of the period that the history reaches back to.
    fn step(&self, period: Range<i64>) -> Result<Step> {
        self.database.transaction(Access::Read, |connection| {
            let horizon = records::horizon(connection)?;
            let first =
                connection.integer("SELECT time_us FROM ptc_records ORDER BY time_us LIMIT 1", &[])?;
            let start = first.filter(|_| horizon == 0).map_or(period.start, |first| first.max(period.start));
            let mut steps =
                STEPS.into_iter().filter(|(longest, _)| period.end - start <= *longest).map(|(_, step)| step);
            let mut step = steps.next();
            if matches!(step, Some(Step::Micros(_)))
                && (start < horizon
                    || records::are_over(connection, &(start..period.end), MAX_CHARTED_RECORDS)?)
            {
                step = steps.find(|step| matches!(step, Step::Of(_)));
            }
            Ok(step.unwrap_or(Step::Of(Unit::Day)))
        })
    }
}

/// A tool's rows count its requests and responses in columns of their own. Its bill is not known, and so `null` in JSON.
fn as_selected(filter: &Filter, key: &RowKey, sums: &Sums) -> Sums {
    if filter.tool.is_some() && !key.tool.is_empty() {
        Sums { billed_usd: f64::NAN, ..sums.as_tool() }
    } else {
        sums.clone()
    }
}
