//! Visits the rows of a period: from the totals where it can, and from single records where it must.

use std::{collections::BTreeSet, ops::Range};

use super::{
    Period, Reader, records,
    segments::{self, Granularity},
};
use crate::{
    accounting::{DROPPED, RowKey, Sums},
    history::{
        calendar::{self, Calendar, Unit},
        database::{Access, Connection, Cursor, Value},
        error::{HistoryError, Result},
        time,
        unpriced::{self, LatePrices},
    },
    wire::Name,
};

/// A page bounds what the database sorts in memory. Between two, the writer gets its turn on the connection.
const PAGE_OF_TOTALS: usize = 5000;

const DROPS: &str = "SELECT CAST(COALESCE(SUM(dropped_records), 0) AS BIGINT) FROM ptc_totals
    WHERE hours = 1 AND start_us >= $1 AND start_us < $2 AND outcome = $3";

/// What a caller needs kept apart.
#[derive(Clone, Copy)]
pub struct Grouping<'a> {
    /// Of `ptc_totals`. In a row from there, the other names are empty, and without `start_us` the time is zero.
    pub columns: &'a [&'a str],
    pub calendar: &'a Calendar,
    pub coarsest: Granularity,
}

/// Takes a row's time, its key, its conversation if it is that of a single record, and its sums.
type VisitRow<'a> = &'a mut dyn FnMut(i64, &RowKey, &str, &Sums);

/// What holds for all the rows that were visited.
pub struct Coverage {
    /// It is wider than the one asked for where records have expired.
    pub period: Period,
    pub unpriced_models: BTreeSet<Name>,
    pub notes: Vec<String>,
}

struct Scan<'a> {
    grouping: Grouping<'a>,
    visit: VisitRow<'a>,
    coverage: Coverage,
    /// Those of `ptc_totals`. A reader does not migrate, so it may lack the later measures.
    stored_columns: Vec<Name>,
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
        let (prices, horizon, stored_columns) = self.database.transaction(Access::Read, |db| {
            Ok((LatePrices::load(db, &self.prices)?, records::horizon(db)?, db.columns("ptc_totals")?))
        })?;
        let coverage = Coverage { period, unpriced_models: BTreeSet::new(), notes: self.notes() };
        let mut scan = Scan { grouping, visit, coverage, stored_columns, dropped: 0.0, most_dropped: 0.0 };
        for (source, range) in scan.plan(horizon) {
            match source {
                Granularity::Days => self.add_totals(&mut scan, Unit::Day, range, &prices)?,
                Granularity::Hours => self.add_totals(&mut scan, Unit::Hour, range, &prices)?,
                Granularity::Records => self.add_records(&mut scan, range, &prices)?,
            }
        }
        scan.note_drops();
        Ok(scan.coverage)
    }

    fn add_totals(
        &self,
        scan: &mut Scan,
        unit: Unit,
        mut range: Range<i64>,
        prices: &LatePrices,
    ) -> Result<()> {
        while !range.is_empty() {
            // Both tables in one transaction, so that usage which is being priced is seen in one of them.
            range.start = self.database.transaction(Access::Read, |connection| {
                let first_hour = scan.grouping.calendar.floor(records::horizon(connection)?, Unit::Day);
                if unit == Unit::Hour && first_hour > range.start {
                    return Err(HistoryError::Expired);
                }
                let end = end_of_page(connection, unit, &range)?;
                scan.add_totals(connection, unit, range.start..end, prices)?;
                Ok(end)
            })?;
        }
        Ok(())
    }

    fn add_records(&self, scan: &mut Scan, range: Range<i64>, prices: &LatePrices) -> Result<()> {
        // An hour's drops are dated at the first of them, so any part of that hour may lack them.
        let hours = [scan.grouping.calendar.floor(range.start, Unit::Hour), range.end].map(Value::Integer);
        let parameters = [&hours[..], &[Value::Text(DROPPED)]].concat();
        let drops = self.database.transaction(Access::Read, |db| db.integer(DROPS, &parameters))?;
        scan.most_dropped += drops.unwrap_or(0) as f64;

        records::for_each(&self.database, range, |record| {
            for (key, sums) in records::priced_rows(&record.detail, prices) {
                if sums.unpriced_tokens > 0.0 && prices.of(&key.model).is_none() {
                    scan.add_unpriced_model(&key.model);
                }
                scan.add(record.time, &key, &record.conversation, &sums);
            }
        })
    }
}

/// The time just after the hour or day in which a page of rows from either table ends.
fn end_of_page(connection: &mut dyn Connection, unit: Unit, range: &Range<i64>) -> Result<i64> {
    ["ptc_totals", "ptc_unpriced"].iter().try_fold(range.end, |end, table| {
        let sql = format!(
            "SELECT start_us + 1 FROM {table} WHERE hours = $1 AND start_us >= $2 AND start_us < $3
             ORDER BY start_us LIMIT 1 OFFSET {PAGE_OF_TOTALS}"
        );
        Ok(connection.integer(&sql, &[unit as i64, range.start, end].map(Value::Integer))?.unwrap_or(end))
    })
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

    fn add_totals(
        &mut self,
        connection: &mut dyn Connection,
        unit: Unit,
        range: Range<i64>,
        prices: &LatePrices,
    ) -> Result<()> {
        let parameters = [unit as i64, range.start, range.end].map(Value::Integer);
        let read_place =
            |row: &mut Cursor| Ok::<_, HistoryError>((row.integer()?, RowKey::read(|| row.name())?));
        connection.query(&self.sql("ptc_totals", &[]), &parameters, &mut |row| {
            let (start, key) = read_place(row)?;
            let sums = Sums::read(|| row.real())?;
            self.most_dropped += sums.dropped_records;
            self.add(start, &key, "", &sums);
            Ok(())
        })?;
        let sql = self.sql("ptc_unpriced", &[&["model"], &unpriced::COLUMNS[..]].concat());
        connection.query(&sql, &parameters, &mut |row| {
            let ((start, key), model, unpriced) = (read_place(row)?, row.text()?, unpriced::read(row)?);
            match prices.of(model) {
                Some(prices) => {
                    self.add(start, &key, "", &Sums::read(|| row.real())?.times(unpriced.factor(&prices)))
                }
                None => self.add_unpriced_model(model),
            }
            Ok(())
        })
    }

    /// Selects a start, a key, `more`, and the sums. The groups with the most dollars come first, so it is mostly the
    /// least that a caller folds into `other`.
    fn sql(&self, table: &str, more: &[&str]) -> String {
        let grouped = self.grouping.columns;
        let selected = ["start_us"].into_iter().chain(RowKey::COLUMNS).map(|column| match column {
            _ if grouped.contains(&column) => column,
            "start_us" => "CAST(0 AS BIGINT)",
            _ => "CAST('' AS TEXT)",
        });
        let sums = Sums::COLUMNS.map(|column| match self.stored_columns.contains(&column.into()) {
            true => format!("SUM({column})"),
            false => "CAST(0 AS DOUBLE PRECISION)".to_owned(),
        });
        format!(
            "SELECT {}, {} FROM {table} WHERE hours = $1 AND start_us >= $2 AND start_us < $3 GROUP BY {}
             ORDER BY SUM(billed_usd) + SUM(estimated_avoided_usd) + SUM(estimated_overhead_usd) DESC",
            selected.chain(more.iter().copied()).collect::<Vec<_>>().join(", "),
            sums.join(", "),
            [&["hours"], grouped, more].concat().join(", "),
        )
    }

    fn add(&mut self, time: i64, key: &RowKey, conversation: &str, sums: &Sums) {
        self.dropped += sums.dropped_records;
        (self.visit)(time, key, conversation, sums);
    }

    fn add_unpriced_model(&mut self, model: &str) {
        const MAX_NAMED: usize = 200;
        if self.coverage.unpriced_models.len() < MAX_NAMED {
            self.coverage.unpriced_models.insert(model.into());
        }
    }
}
