//! Sums a period by some dimensions, from the totals where it can and from single records where it must.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use super::{
    Dimension, Period, Reader, records,
    segments::{self, Source},
};
use crate::{
    accounting::{DROPPED, RowKey, Sums},
    history::{
        database::{Access, Connection, Cursor, Value},
        error::{HistoryError, Result},
        time,
        unpriced::{self, LatePrices},
    },
    wire::{Name, OTHER},
};

/// A page bounds what the database sorts in memory. Between two, the writer gets its turn on the connection.
const PAGE_OF_TOTALS: usize = 5000;

const DROPS: &str = "SELECT CAST(COALESCE(SUM(dropped_records), 0) AS BIGINT) FROM ptc_totals
    WHERE hours = 1 AND start_us >= $1 AND start_us < $2 AND outcome = $3";

pub struct Scan {
    by: Vec<Dimension>,
    max_groups: usize,
    /// By the values of the dimensions.
    pub groups: BTreeMap<Vec<Name>, Sums>,
    /// There were too many groups, so the rest are summed as `other`.
    pub is_cut: bool,
    /// The one that was summed, which is wider than the one asked for where records have expired.
    pub period: Period,
    pub unpriced_models: BTreeSet<Name>,
    pub notes: Vec<String>,
    /// The records that were dropped in the hours that the period touches.
    most_dropped: f64,
}

impl Reader {
    pub(super) fn scan(&self, period: Period, by: &[Dimension]) -> Result<Scan> {
        let mut scan = Scan {
            by: by.to_vec(),
            max_groups: self.max_rows,
            groups: BTreeMap::new(),
            is_cut: false,
            period,
            unpriced_models: BTreeSet::new(),
            notes: self.notes(),
            most_dropped: 0.0,
        };
        let (prices, horizon) = self.database.transaction(Access::Read, |connection| {
            Ok((LatePrices::load(connection, &self.prices)?, records::horizon(connection)?))
        })?;
        for (source, range) in scan.plan(horizon) {
            match source {
                Source::Days => self.add_totals(&mut scan, 24, range, &prices)?,
                Source::Hours => self.add_totals(&mut scan, 1, range, &prices)?,
                Source::Records => self.add_records(&mut scan, range, &prices)?,
            }
        }
        scan.note_drops();
        Ok(scan)
    }

    fn add_totals(
        &self,
        scan: &mut Scan,
        hours: i64,
        mut range: Range<i64>,
        prices: &LatePrices,
    ) -> Result<()> {
        while !range.is_empty() {
            // Both tables in one transaction, so that usage which is being priced is seen in one of them.
            range.start = self.database.transaction(Access::Read, |connection| {
                if hours == 1 && time::floor(records::horizon(connection)?, time::DAY) > range.start {
                    return Err(HistoryError::Expired);
                }
                let end = end_of_page(connection, hours, &range)?;
                scan.add_totals(connection, hours, range.start..end, prices)?;
                Ok(end)
            })?;
        }
        Ok(())
    }

    fn add_records(&self, scan: &mut Scan, range: Range<i64>, prices: &LatePrices) -> Result<()> {
        // An hour's drops are dated at the first of them, so any part of that hour may lack them.
        let hours = [time::floor(range.start, time::HOUR), range.end].map(Value::Integer);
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
fn end_of_page(connection: &mut dyn Connection, hours: i64, range: &Range<i64>) -> Result<i64> {
    ["ptc_totals", "ptc_unpriced"].iter().try_fold(range.end, |end, table| {
        let sql = format!(
            "SELECT start_us + 1 FROM {table} WHERE hours = $1 AND start_us >= $2 AND start_us < $3
             ORDER BY start_us LIMIT 1 OFFSET {PAGE_OF_TOTALS}"
        );
        Ok(connection.integer(&sql, &[hours, range.start, end].map(Value::Integer))?.unwrap_or(end))
    })
}

impl Scan {
    fn note_drops(&mut self) {
        let (dated_within, most) =
            (self.groups.values().map(|sums| sums.dropped_records).sum::<f64>(), self.most_dropped);
        if most > 0.0 {
            let up_to = if dated_within < most { "Up to " } else { "" };
            self.notes.push(format!(
                "{up_to}{most} records of this period were dropped unwritten. No figure includes them."
            ));
        }
    }

    fn plan(&mut self, horizon: i64) -> Vec<segments::Segment> {
        let asked = self.period.micros();
        let range = segments::widen(&asked, horizon);
        if range != asked {
            self.period = self.period.moved_to(&range);
            let horizon = time::timestamp(horizon);
            self.notes.push(format!(
                "Single records before {horizon:.0} have expired, so the period is widened to whole hours or days."
            ));
        }
        let wanted = match (self.by.contains(&Dimension::Conversation), self.by.contains(&Dimension::Hour)) {
            (true, _) => Source::Records,
            (false, true) => Source::Hours,
            (false, false) => Source::Days,
        };
        if wanted == Source::Records && range.start < horizon {
            let first = time::timestamp(time::ceil(horizon, time::HOUR));
            self.notes.push(format!(
                "Single records have expired, so requests before {first:.0} have no conversation."
            ));
        }
        segments::split(&range, horizon, wanted)
    }

    fn add_totals(
        &mut self,
        connection: &mut dyn Connection,
        hours: i64,
        range: Range<i64>,
        prices: &LatePrices,
    ) -> Result<()> {
        let parameters = [hours, range.start, range.end].map(Value::Integer);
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

    /// Selects a start, a key, `more`, and the sums. What is not grouped by is zero or empty. The groups with
    /// the most dollars come first, so it is mostly the least that are cut.
    fn sql(&self, table: &str, more: &[&str]) -> String {
        let is_wanted = |column: &str| {
            let dimension = if column == "fingerprint" { "key" } else { column };
            self.by.iter().any(|by| by.as_str() == dimension || by.is_time() && column == "start_us")
        };
        let all = || ["start_us"].into_iter().chain(RowKey::COLUMNS);
        let selected = all().map(|column| match column {
            _ if is_wanted(column) => column,
            "start_us" => "CAST(0 AS BIGINT)",
            _ => "CAST('' AS TEXT)",
        });
        let selected: Vec<_> = selected.chain(more.iter().copied()).collect();
        let grouped: Vec<_> = ["hours"].into_iter().chain(all().filter(|column| is_wanted(column))).collect();
        format!(
            "SELECT {}, SUM({}) FROM {table} WHERE hours = $1 AND start_us >= $2 AND start_us < $3 GROUP BY {}
             ORDER BY SUM(billed_usd) + SUM(estimated_avoided_usd) + SUM(estimated_overhead_usd) DESC",
            selected.join(", "),
            Sums::COLUMNS.join("), SUM("),
            [&grouped, more].concat().join(", "),
        )
    }

    fn add(&mut self, time: i64, key: &RowKey, conversation: &str, sums: &Sums) {
        let mut group: Vec<_> = self.by.iter().map(|by| by.value(time, key, conversation)).collect();
        if self.groups.len() >= self.max_groups && !self.groups.contains_key(&group) {
            self.is_cut = true;
            for (name, by) in group.iter_mut().zip(&self.by) {
                let is_bounded = by.is_time() || matches!(by, Dimension::Outcome | Dimension::Rule);
                if !is_bounded && !name.is_empty() {
                    *name = Name::const_new(OTHER);
                }
            }
        }
        *self.groups.entry(group).or_default() += sums;
    }

    fn add_unpriced_model(&mut self, model: &str) {
        const MAX_NAMED: usize = 200;
        if self.unpriced_models.len() < MAX_NAMED {
            self.unpriced_models.insert(model.into());
        }
    }
}
