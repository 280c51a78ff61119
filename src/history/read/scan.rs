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
    history::{
        database::{Access, Connection, Cursor, Value},
        error::{HistoryError, Result},
        rows::Key,
        sums::Sums,
        time,
        unpriced::{LatePrices, Unpriced},
    },
    wire::{Name, OTHER},
};

/// Between two pages of records, the writer gets its turn on the connection.
const PAGE: usize = 1000;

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
        };
        // In one transaction, so that usage which is being priced is seen in one of the two tables.
        let (prices, ends) = self.database.transaction(Access::Read, |connection| {
            let (prices, mut ends) = (LatePrices::load(connection, &self.prices)?, Vec::new());
            for (source, range) in scan.plan(records::horizon(connection)?) {
                match source {
                    Source::Days => scan.add_totals(connection, 24, range, &prices)?,
                    Source::Hours => scan.add_totals(connection, 1, range, &prices)?,
                    Source::Records => ends.push(range),
                }
            }
            Ok((prices, ends))
        })?;
        ends.into_iter().try_for_each(|range| self.add_records(&mut scan, range, &prices))?;

        let dropped: f64 = scan.groups.values().map(|sums| sums.dropped_records).sum();
        if dropped > 0.0 {
            scan.notes.push(format!(
                "{dropped} records of this period were dropped unwritten. No figure includes them."
            ));
        }
        Ok(scan)
    }

    fn add_records(&self, scan: &mut Scan, range: Range<i64>, prices: &LatePrices) -> Result<()> {
        let clauses =
            format!("WHERE (time_us, id) > ($1, $2) AND time_us < $3 ORDER BY time_us, id LIMIT {PAGE}");
        let mut after = (range.start - 1, i64::MAX);
        loop {
            let page = self.database.transaction(Access::Read, |connection| {
                if records::horizon(connection)? > after.0.max(range.start) {
                    return Err(HistoryError::Expired);
                }
                records::select(connection, &clauses, &[after.0, after.1, range.end].map(Value::Integer))
            })?;
            for record in &page {
                for (key, sums) in records::priced_rows(&record.detail, prices) {
                    if sums.unpriced_tokens > 0.0 {
                        scan.add_unpriced_model(&key.model);
                    }
                    scan.add(record.time, &key, &record.conversation, &sums);
                }
                after = (record.time, record.id);
            }
            if page.len() < PAGE {
                return Ok(());
            }
        }
    }
}

impl Scan {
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
            |row: &mut Cursor| Ok::<_, HistoryError>((row.integer()?, Key::read(|| row.name())?));
        connection.query(&self.sql("ptc_totals", &[]), &parameters, &mut |row| {
            let (start, key) = read_place(row)?;
            self.add(start, &key, "", &Sums::read(|| row.real())?);
            Ok(())
        })?;
        let sql = self.sql("ptc_unpriced", &[&["model"], &Unpriced::COLUMNS[..]].concat());
        connection.query(&sql, &parameters, &mut |row| {
            let ((start, key), model, unpriced) = (read_place(row)?, row.text()?, Unpriced::read(row)?);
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
    /// the most dollars come first, so it is the least that are cut.
    fn sql(&self, table: &str, more: &[&str]) -> String {
        let is_wanted = |column: &str| {
            let dimension = if column == "fingerprint" { "key" } else { column };
            self.by.iter().any(|by| by.as_str() == dimension || by.is_time() && column == "start_us")
        };
        let all = || ["start_us"].into_iter().chain(Key::COLUMNS);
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

    fn add(&mut self, time: i64, key: &Key, conversation: &str, sums: &Sums) {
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
