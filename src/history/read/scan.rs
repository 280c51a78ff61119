//! Visits the rows of a period: from the totals where it can, and from single records where it must.

use std::ops::Range;

use super::{
    Filter, Period, Reader,
    filter::{Conditions, spellings},
    segments::{self, Granularity},
};
use crate::{
    accounting::{DROPPED, RowKey, Sums, rows},
    history::{
        calendar::{self, Calendar, Unit},
        database::{Access, Connection, Value},
        error::{HistoryError, Result},
        records, time, totals,
    },
};

/// A page bounds what the database sorts in memory.
const PAGE_OF_TOTALS: usize = 5000;

const DROPS: &str = "SELECT CAST(COALESCE(SUM(dropped_records), 0) AS BIGINT) FROM ptc_totals
    WHERE hours = 1 AND start_us >= $1 AND start_us < $2 AND outcome = $3";

/// What a caller needs kept apart.
#[derive(Clone, Copy)]
pub struct Grouping<'a> {
    /// Of `ptc_totals`. In a row from there, the other names are empty, and without `start_us` the time is zero. It
    /// always has its `prices`, and its `model` if that has no price.
    pub columns: &'a [&'a str],
    pub filter: &'a Filter,
    pub calendar: &'a Calendar,
    pub coarsest: Granularity,
}

/// Takes a row's time, its key, its conversation if it is that of a single record, and its sums.
type VisitRow<'a> = &'a mut dyn FnMut(i64, &RowKey, &str, &Sums);

/// What holds for all the rows that were visited.
pub struct Coverage {
    /// It is wider than the one asked for where records have expired.
    pub period: Period,
    pub notes: Vec<String>,
}

struct Scan<'a> {
    grouping: Grouping<'a>,
    visit: VisitRow<'a>,
    coverage: Coverage,
    table: String,
    /// The dropped records that are dated within the period, and those of all the hours that it touches.
    dropped: f64,
    most_dropped: f64,
}

impl Reader {
    pub(super) fn scan<'a>(
        &self,
        period: Period,
        grouping: Grouping<'a>,
        visit: VisitRow<'a>,
    ) -> Result<Coverage> {
        let (horizon, table) =
            self.database.transaction(Access::Read, |db| Ok((records::horizon(db)?, totals::table(db)?)))?;
        let coverage = Coverage { period, notes: self.notes() };
        let mut scan = Scan { grouping, visit, coverage, table, dropped: 0.0, most_dropped: 0.0 };
        for (source, range) in scan.plan(horizon) {
            match source {
                Granularity::Days => self.add_totals(&mut scan, Unit::Day, range)?,
                Granularity::Hours => self.add_totals(&mut scan, Unit::Hour, range)?,
                Granularity::Records => self.add_records(&mut scan, range)?,
            }
        }
        scan.note_drops();
        Ok(scan.coverage)
    }

    fn add_totals(&self, scan: &mut Scan, unit: Unit, mut range: Range<i64>) -> Result<()> {
        while !range.is_empty() {
            range.start = self.database.transaction(Access::Read, |connection| {
                let first_hour = scan.grouping.calendar.floor(records::horizon(connection)?, Unit::Day);
                if unit == Unit::Hour && first_hour > range.start {
                    return Err(HistoryError::Expired);
                }
                let end = end_of_page(connection, unit, &range)?;
                scan.add_totals(connection, unit, range.start..end)?;
                Ok(end)
            })?;
        }
        Ok(())
    }

    fn add_records(&self, scan: &mut Scan, range: Range<i64>) -> Result<()> {
        // An hour's drops are dated at the first of them, so any part of that hour may lack them.
        let hours = [scan.grouping.calendar.floor(range.start, Unit::Hour), range.end].map(Value::Integer);
        let parameters = [&hours[..], &[Value::Text(DROPPED)]].concat();
        let drops = self.database.transaction(Access::Read, |db| db.integer(DROPS, &parameters))?;
        scan.most_dropped += drops.unwrap_or(0) as f64;

        records::for_each(&self.database, range, |record| {
            let filter = scan.grouping.filter;
            rows(&record.detail)
                .filter(|(key, _)| filter.matches(key) || key.outcome == DROPPED)
                .for_each(|(key, sums)| scan.add(record.time, &key, &record.conversation, &sums));
        })
    }
}

/// The time just after the hour or day in which a page of rows ends.
fn end_of_page(connection: &mut dyn Connection, unit: Unit, range: &Range<i64>) -> Result<i64> {
    let sql = format!(
        "SELECT start_us + 1 FROM ptc_totals WHERE hours = $1 AND start_us >= $2 AND start_us < $3
         ORDER BY start_us LIMIT 1 OFFSET {PAGE_OF_TOTALS}"
    );
    Ok(connection
        .integer(&sql, &[unit as i64, range.start, range.end].map(Value::Integer))?
        .unwrap_or(range.end))
}

impl Scan<'_> {
    fn note_drops(&mut self) {
        let most = self.most_dropped;
        if most > 0.0 {
            let up_to = if self.dropped < most { "Up to " } else { "" };
            self.coverage.notes.push(format!(
                "{up_to}{most} records of this period were dropped unwritten. No figure includes them."
            ));
        }
    }

    fn plan(&mut self, horizon: i64) -> Vec<segments::Segment> {
        let (asked, calendar) = (self.coverage.period.micros(), self.grouping.calendar);
        let range = segments::widen(calendar, &asked, horizon);
        if range != asked {
            self.coverage.period = self.coverage.period.moved_to(&range);
            let horizon = time::timestamp(horizon);
            self.coverage.notes.push(format!(
                "Single records before {horizon:.0} have expired, so the period is widened to whole hours or days."
            ));
        }
        let days = Vec::from_iter(calendar.days(&range));
        self.coverage.notes.extend(days.windows(2).filter(|pair| pair[0].zone != pair[1].zone).map(|pair| {
            let [before, after] = [0, 1].map(|at| calendar::name(&pair[at].zone));
            format!("Days up to {} are in {before}, and later ones in {after}.", pair[0].date)
        }));
        let wanted = self.grouping.coarsest;
        if wanted == Granularity::Records && range.start < horizon {
            let first = time::timestamp(calendar.ceil(horizon, Unit::Hour));
            self.coverage.notes.push(format!(
                "Single records have expired, so requests before {first:.0} have no conversation."
            ));
        }
        segments::split(calendar, &range, horizon, wanted)
    }

    fn add_totals(&mut self, connection: &mut dyn Connection, unit: Unit, range: Range<i64>) -> Result<()> {
        let mut conditions = Conditions::default();
        conditions.add(
            "hours = ? AND start_us >= ? AND start_us < ?",
            [unit as i64, range.start, range.end].map(Value::Integer),
        );
        // Records that were dropped may have had any names.
        for (column, name) in self.grouping.filter.names() {
            let clause = format!("({column} IN (?, ?) OR outcome = '{DROPPED}')");
            conditions.add(&clause, spellings(name).map(Value::Text));
        }
        connection.query(&self.sql(&conditions.sql()), &conditions.parameters, &mut |row| {
            let (start, key, sums) =
                (row.integer()?, RowKey::read(|| row.name())?, Sums::read(|| row.real())?);
            self.most_dropped += sums.dropped_records;
            self.add(start, &key, "", &sums);
            Ok(())
        })
    }

    /// Selects a start, a key and the sums. The groups with the most dollars come first, so it is mostly the
    /// least that a caller folds into `other`.
    fn sql(&self, conditions: &str) -> String {
        let grouped = |column| match column {
            _ if column == "prices" || self.grouping.columns.contains(&column) => Some(column),
            "model" => Some("CASE WHEN unpriced_tokens > 0 THEN model ELSE '' END"),
            _ => None,
        };
        let start = grouped("start_us");
        let names = RowKey::COLUMNS.map(grouped);
        format!(
            "SELECT {}, {}, {} FROM {} WHERE {conditions} GROUP BY {}
             ORDER BY SUM(billed_usd) + SUM(estimated_avoided_usd) + SUM(estimated_overhead_usd) DESC",
            start.unwrap_or("CAST(0 AS BIGINT)"),
            names.map(|name| name.unwrap_or("CAST('' AS TEXT)")).join(", "),
            Sums::COLUMNS.map(|column| format!("SUM({column})")).join(", "),
            self.table,
            Vec::from_iter([start].into_iter().chain(names).flatten()).join(", "),
        )
    }

    fn add(&mut self, time: i64, key: &RowKey, conversation: &str, sums: &Sums) {
        self.dropped += sums.dropped_records;
        (self.visit)(time, key, conversation, sums);
    }
}
