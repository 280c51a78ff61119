//! Records and their totals, written in one transaction that can be repeated.

use std::time::Duration;

use foldhash::HashMap;
use jiff::tz::TimeZone;

use super::row_limit::RowLimits;
use crate::{
    accounting::{BatchBill, RowKey, Sums},
    history::{
        calendar::{Calendar, QUARTER_HOUR, Unit},
        conversations::ConversationSums,
        database::{Connection, Value},
        error::Result,
        message_batches,
        problem_counts::ProblemCounts,
        record::StoredRecord,
        records, time,
        totals::{self, Additions},
        trials::{Contribution, Trials, bookkeeping, has_trouble},
    },
};

const MAX_BYTES: i64 = 1 << 20;
const MAX_ROWS_OF_TOTALS: usize = 2000;
/// Each takes a few statements.
const MAX_UNSETTLED: usize = 100;
/// About what the databases add to a record for its other columns, its index entries and their free space.
const RECORD_OVERHEAD: usize = 220;
const USUAL_JSON_BYTES: usize = 640;
/// About what an hourly row takes besides its names. It expires with the records, so it counts with them.
const TOTALS_ROW_BYTES: usize = 700;

/// If an earlier attempt is still committing, this waits for it, and then returns no row.
const CLAIM: &str = "INSERT INTO ptc_writers (id, batch, bytes, written_us) VALUES ($1, $2, $3, $4)
    ON CONFLICT (id) DO UPDATE
    SET batch = excluded.batch, bytes = ptc_writers.bytes + excluded.bytes, written_us = excluded.written_us
    WHERE ptc_writers.batch < excluded.batch
    RETURNING batch";

struct Encoded {
    bytes: i64,
    record: Box<StoredRecord>,
    detail: String,
}

/// Records, with what they add to the totals.
#[derive(Default)]
struct Rows {
    records: Vec<Encoded>,
    /// By the start of a quarter of an hour, since only the database knows when hours and days begin.
    additions: HashMap<(i64, RowKey), Sums>,
    conversations: ConversationSums,
    problems: ProblemCounts,
    bytes: i64,
}

pub struct Batch {
    writer: i64,
    number: i64,
    rows: Rows,
    /// Those about Message Batches, whose charges depend on what the database holds.
    unsettled: Vec<StoredRecord>,
    contributions: Vec<Contribution>,
    call_timeout: Duration,
}

impl Batch {
    /// `number` must be greater than that of the writer's last batch.
    pub fn new(writer: i64, number: i64, call_timeout: Duration) -> Self {
        let (rows, unsettled, contributions) = Default::default();
        Self { writer, number, rows, unsettled, contributions, call_timeout }
    }

    fn records(&self) -> impl Iterator<Item = &StoredRecord> {
        self.rows.records.iter().map(|encoded| &*encoded.record).chain(&self.unsettled)
    }

    /// What counts towards `history.max_size`.
    pub fn bytes(&self) -> i64 {
        self.rows.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.records().next().is_none()
    }

    pub fn is_full(&self) -> bool {
        self.rows.bytes >= MAX_BYTES
            || 2 * self.rows.additions.len() >= MAX_ROWS_OF_TOTALS
            || self.unsettled.len() >= MAX_UNSETTLED
    }

    pub fn add(&mut self, mut record: Box<StoredRecord>, limits: &mut RowLimits) {
        record.detail.round();
        self.contributions.extend(Contribution::of(&record, self.call_timeout));
        match record.batch {
            Some(_) => self.unsettled.push(*record),
            None => self.rows.add(record, limits),
        }
    }

    /// How many of its records count in the queue. A note of dropped ones does not.
    pub fn queued(&self) -> u64 {
        self.records().filter(|record| !record.is_drop_note()).count() as u64
    }

    /// Whether a trial's guard must look, once it is written.
    pub fn has_trouble(&self) -> bool {
        self.records().any(has_trouble)
    }

    pub fn into_records(self) -> Vec<StoredRecord> {
        self.rows.records.into_iter().map(|encoded| *encoded.record).chain(self.unsettled).collect()
    }

    /// Does nothing if an earlier attempt was committed. `now` is the history's time.
    pub fn write(
        &self,
        connection: &mut dyn Connection,
        now: i64,
        zone: &TimeZone,
        trials: Option<&Trials>,
        limits: &mut RowLimits,
    ) -> Result<Vec<BatchBill>> {
        let claim = [self.writer, self.number, self.rows.bytes, now].map(Value::Integer);
        if connection.integer(CLAIM, &claim)?.is_none() {
            return Ok(Vec::new());
        }
        let calendar =
            Calendar::extend(connection, zone, &Vec::from_iter(self.records().map(|record| record.time)))?;
        let mut additions = Additions::new();
        self.rows.insert(connection, &calendar, &mut additions)?;
        let settled =
            (!self.unsettled.is_empty()).then(|| self.settle(connection, zone, limits, &mut additions));
        let (settled, bills) = settled.transpose()?.unzip();
        if let Some(trials) = trials.filter(|_| !self.contributions.is_empty()) {
            bookkeeping::add(connection, &self.contributions, trials)?;
        }
        // Last, since other replicas wait for these rows until the commit.
        let all = settled.as_ref().unwrap_or(&self.rows);
        all.conversations.write(connection)?;
        all.problems.write(connection)?;
        totals::add(connection, &additions).map(|()| bills.unwrap_or_default())
    }

    /// The rows that it gives have the conversations and problems of the whole batch, since one statement must lock them
    /// in order.
    fn settle(
        &self,
        connection: &mut dyn Connection,
        zone: &TimeZone,
        limits: &mut RowLimits,
        additions: &mut Additions,
    ) -> Result<(Rows, Vec<BatchBill>)> {
        let (calendar, mut records) = (Calendar::load(connection, zone)?, self.unsettled.clone());
        records.sort_by_cached_key(|record| record.batch.as_deref().map(message_batches::order));
        let (conversations, problems) = (self.rows.conversations.clone(), self.rows.problems.clone());
        let (mut rows, mut bills) = (Rows { conversations, problems, ..Rows::default() }, Vec::new());
        for mut record in records {
            if let Some(activity) = record.batch.take() {
                bills.extend(message_batches::settle(
                    connection,
                    &calendar,
                    &activity,
                    &mut record,
                    additions,
                    &mut rows.conversations,
                )?);
            }
            record.detail.round();
            rows.add(Box::new(record), limits);
        }
        let count_bytes = "UPDATE ptc_writers SET bytes = bytes + $2 WHERE id = $1";
        connection.execute(count_bytes, &[self.writer, rows.bytes].map(Value::Integer))?;
        rows.insert(connection, &calendar, additions).map(|()| (rows, bills))
    }
}

impl Rows {
    fn add(&mut self, record: Box<StoredRecord>, limits: &mut RowLimits) {
        let StoredRecord { time, ref request_id, ref conversation, ref detail, is_app_configured, .. } =
            *record;
        let mut json = Vec::with_capacity(USUAL_JSON_BYTES);
        serde_json::to_writer(&mut json, detail).expect("a record has only plain fields");
        let json = String::from_utf8(json).expect("JSON is text");
        // An id is in the table and in an index.
        let mut bytes = RECORD_OVERHEAD + json.len() + 2 * (request_id.len() + conversation.len());
        let (mut total, mut is_first_of_its_kind) = (Sums::default(), false);
        for (key, sums, opens_row) in limits.rows(time, detail, is_app_configured) {
            total += &sums;
            is_first_of_its_kind |= opens_row;
            bytes += usize::from(opens_row)
                * (TOTALS_ROW_BYTES + 2 * key.values().map(str::len).iter().sum::<usize>());
            *self.additions.entry((time::floor(time, QUARTER_HOUR), key)).or_default() += &sums;
        }
        self.conversations.add(&record, &total);
        self.problems.add(&record);
        bytes += ConversationSums::bytes(&record)
            + if is_first_of_its_kind { ProblemCounts::bytes(&record) } else { 0 };
        self.bytes += bytes as i64;
        self.records.push(Encoded { bytes: bytes as i64, record, detail: json });
    }

    /// Writes the records, and leaves their totals in `additions`.
    fn insert(
        &self,
        connection: &mut dyn Connection,
        calendar: &Calendar,
        additions: &mut Additions,
    ) -> Result<()> {
        for ((time, key), sums) in &self.additions {
            for unit in [Unit::Hour, Unit::Day] {
                *additions.entry(((unit, calendar.floor(*time, unit)), key.clone())).or_default() += sums;
            }
        }
        let rows = self.records.iter().map(|it| records::values(&it.record, &it.detail, it.bytes));
        connection.insert("ptc_records", &records::COLUMNS, &Vec::from_iter(rows), "ON CONFLICT DO NOTHING")
    }
}
