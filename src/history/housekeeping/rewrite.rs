//! Edits a period's records, and sums its totals again. Where records have expired, it edits the totals themselves.
//!
//! Each transaction takes whole hours of one day, with that day's totals. So the history agrees with itself
//! wherever this is killed.

use std::{
    collections::BTreeMap,
    ops::Range,
    time::{Duration, Instant},
};

use foldhash::HashMap;

use super::Housekeeper;
use crate::{
    accounting::{self, Row, RowKey, Sums},
    history::{
        calendar::{Calendar, Unit},
        conversations::ConversationSums,
        database::{Access, Connection, Value},
        error::{HistoryError, Result},
        problem_counts::ProblemCounts,
        record::StoredRecord,
        records::{self, Pages},
        time,
        totals::{self, Slot},
        write::{ROWS_PER_DAY, RowLimits},
    },
    wire::{Name, sanitize},
};

/// A transaction takes no further hour after this. Gateways cannot write while it lasts.
const TURN: Duration = Duration::from_secs(1);
/// SQLite has no queue for its lock: a writer that waits for it tries again every 100 ms.
const PAUSE: Duration = Duration::from_millis(110);

pub(super) trait Edit {
    /// Says whether the record stays.
    fn record(&mut self, record: &mut StoredRecord) -> bool;

    /// For all rows of an hour or a day whose records have expired, in whole or in part.
    fn totals(&mut self, rows: &mut Vec<Row>);
}

#[derive(Default)]
pub struct Changes {
    /// By app, team and model: the sums before and after.
    pub sums: BTreeMap<[Name; 3], [Sums; 2]>,
    pub records: u64,
    /// Also where only an estimate differs, or the label of the prices.
    pub is_any: bool,
}

/// The rows of the records of one hour or day.
struct Edited {
    /// `None` if no record has changed.
    kept: Option<Vec<Row>>,
    erased: HashMap<RowKey, Sums>,
}

/// One transaction.
struct Step<'a> {
    connection: &'a mut dyn Connection,
    writes: bool,
    period: &'a Range<i64>,
    edit: &'a mut dyn Edit,
    changes: &'a mut Changes,
    /// The apps that the settings name.
    configured: &'a [Name],
}

impl Housekeeper<'_> {
    /// Each period is in whole hours or days where it has expired.
    pub(super) fn rewrite(&self, periods: &[Range<i64>], edit: &mut dyn Edit) -> Result<Changes> {
        let (mut changes, mut paused) = (Changes::default(), Instant::now());
        let configured = &Vec::from_iter(self.settings.apps.keys().map(|name| sanitize(name)));
        let (writes, mut first) = (self.access == Access::Write, None);
        let last = periods.last().map_or(0, |period| period.end.min(time::now()));
        for period in periods {
            let mut next = period.start;
            while next < period.end {
                let done = self.database.transaction(self.access, |connection| {
                    if writes {
                        connection.keep_writers_out()?;
                    }
                    let calendar = Calendar::load(connection, &self.settings.history.time_zone)?;
                    let done = Step { connection, writes, period, edit, changes: &mut changes, configured }
                        .run(&calendar, next)?;
                    if writes && changes.is_any {
                        self.note_change(connection)?;
                    }
                    Ok(done)
                })?;
                next = done.end;
                let first = *first.get_or_insert(done.start);
                (self.progress)(next.min(last).abs_diff(first), last.abs_diff(first));
                if writes && paused.elapsed() >= TURN {
                    std::thread::sleep(PAUSE);
                    paused = Instant::now();
                }
            }
        }
        Ok(changes)
    }
}

impl Step<'_> {
    /// Gives the times that it has covered.
    fn run(mut self, calendar: &Calendar, from: i64) -> Result<Range<i64>> {
        let next_day = "SELECT start_us FROM ptc_totals WHERE hours = 24 AND start_us >= $1 AND start_us < $2
            ORDER BY start_us LIMIT 1";
        let within = [calendar.floor(from, Unit::Day), self.period.end].map(Value::Integer);
        let Some(start) = self.connection.integer(next_day, &within)? else {
            return Ok(from..self.period.end);
        };
        let (day, horizon) = (calendar.day_at(start), records::horizon(self.connection)?);
        if day.times.end <= horizon {
            // A record may have been written after its day had expired.
            let erased = self.edit_records(&day.times, 0)?.erased;
            self.edit_totals(Unit::Day, &day.times, &erased)?;
            return Ok(day.times);
        }

        let start = calendar.floor(from.max(start), Unit::Hour);
        let (began, mut next, mut has_changed) = (Instant::now(), start, false);
        while next < day.times.end.min(self.period.end) && began.elapsed() < TURN {
            let hour = calendar.span(next, Unit::Hour);
            let slot = (Unit::Hour, hour.start);
            let before = totals::select(self.connection, slot, "TRUE")?;
            let edited = self.edit_records(&hour, before.len())?;
            has_changed |= match edited.kept {
                _ if hour.start < horizon => self.edit_totals(Unit::Hour, &hour, &edited.erased)?,
                kept => self.replace(slot, &before, kept.as_ref().unwrap_or(&before))?,
            };
            next = hour.end;
        }
        if has_changed && self.writes {
            totals::sum_hours(self.connection, &day)?;
        }
        Ok(start..next)
    }

    fn edit_records(&mut self, times: &Range<i64>, stored_rows: usize) -> Result<Edited> {
        // Each replica had a limit of its own, and no name that has a row now may lose it.
        let mut limits = RowLimits::new(ROWS_PER_DAY.max(8 * stored_rows));
        let (mut pages, mut erased) = (Pages::new(times), HashMap::<RowKey, Sums>::default());
        let (mut rows, before) = (HashMap::<RowKey, Sums>::default(), self.changes.records);
        while let Some(page) = pages.next(self.connection)? {
            let (mut changed, mut deleted) = (Vec::new(), Vec::new());
            let (mut conversations, mut problems) = (ConversationSums::default(), ProblemCounts::default());
            for mut record in page {
                let original = record.detail.clone();
                if self.period.contains(&record.time) && !self.edit.record(&mut record) {
                    accounting::rows(&original)
                        .for_each(|(key, sums)| *erased.entry(key).or_default() += &sums);
                    problems.subtract(&record);
                    deleted.push(record);
                    continue;
                }
                for (key, sums, _) in
                    limits.rows(record.time, &record.detail, self.configured.contains(&original.app))
                {
                    *rows.entry(key).or_default() += &sums;
                }
                if record.detail != original {
                    conversations.correct(&record, &original);
                    changed.push(record);
                }
            }
            self.changes.records += (changed.len() + deleted.len()) as u64;
            self.changes.is_any |= self.changes.records > 0;
            if self.writes {
                records::update(self.connection, &changed)?;
                records::delete(self.connection, &deleted)?;
                conversations.write(self.connection)?;
                problems.write(self.connection)?;
            }
        }
        Ok(Edited { kept: (self.changes.records > before).then(|| Vec::from_iter(rows)), erased })
    }

    fn edit_totals(
        &mut self,
        unit: Unit,
        times: &Range<i64>,
        erased: &HashMap<RowKey, Sums>,
    ) -> Result<bool> {
        if times.start < self.period.start || times.end > self.period.end {
            return Err(HistoryError::Expired);
        }
        let before = totals::select(self.connection, (unit, times.start), "TRUE")?;
        let mut after = before.clone();
        after.retain_mut(|(key, sums)| {
            let Some(erased) = erased.get(key) else { return true };
            *sums = sums.minus(erased);
            *sums != Sums::default()
        });
        self.edit.totals(&mut after);
        self.replace((unit, times.start), &before, &after)
    }

    /// Says whether they differ.
    fn replace(&mut self, slot: Slot, before: &[Row], after: &[Row]) -> Result<bool> {
        for (side, rows) in [before, after].into_iter().enumerate() {
            for (key, sums) in rows {
                self.changes.sums.entry([&key.app, &key.team, &key.model].map(Name::clone)).or_default()
                    [side] += sums;
            }
        }
        self.changes.is_any |= before != after;
        if before != after && self.writes {
            totals::replace(self.connection, slot, after)?;
        }
        Ok(before != after)
    }
}
