//! Records and their totals, written in one transaction that can be repeated.

use std::time::Duration;

use jiff::tz::TimeZone;

use super::{row_limit::RowLimits, totals::Additions};
use crate::{
    accounting::rows,
    history::{
        calendar::Calendar,
        database::{Connection, Value},
        error::Result,
        problem::severity,
        record::StoredRecord,
        trials::{Contribution, Trials, bookkeeping, has_trouble},
    },
};

const MAX_BYTES: i64 = 1 << 20;
const MAX_ROWS_OF_TOTALS: usize = 2000;
/// About what the databases add to a record for its other columns, its index entries and their free space.
const RECORD_OVERHEAD: usize = 220;
/// About what an hourly row takes besides its names. It expires with the records, so it counts with them.
const TOTALS_ROW_BYTES: usize = 700;

const COLUMNS: [&str; 7] = ["time_us", "id", "severity", "bytes", "request_id", "conversation", "detail"];

/// If an earlier attempt is still committing, this waits for it, and then returns no row.
const CLAIM: &str = "INSERT INTO ptc_writers (id, batch, bytes, written_us) VALUES ($1, $2, $3, $4)
    ON CONFLICT (id) DO UPDATE
    SET batch = excluded.batch, bytes = ptc_writers.bytes + excluded.bytes, written_us = excluded.written_us
    WHERE ptc_writers.batch < excluded.batch
    RETURNING batch";

struct Encoded {
    /// The first four of the columns.
    numbers: [i64; 4],
    record: StoredRecord,
    detail: String,
}

pub struct Batch {
    writer: i64,
    number: i64,
    records: Vec<Encoded>,
    additions: Additions,
    contributions: Vec<Contribution>,
    call_timeout: Duration,
    /// What counts towards `history.max_size`.
    pub bytes: i64,
}

impl Batch {
    /// `number` must be greater than that of the writer's last batch.
    pub fn new(writer: i64, number: i64, call_timeout: Duration) -> Self {
        let (records, additions, contributions) = Default::default();
        Self { writer, number, records, additions, contributions, call_timeout, bytes: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MAX_BYTES || self.additions.rows() >= MAX_ROWS_OF_TOTALS
    }

    pub fn add(&mut self, mut record: StoredRecord, limits: &mut RowLimits) {
        record.detail.round();
        self.contributions.extend(Contribution::of(&record, self.call_timeout));
        let StoredRecord {
            time, id, ref request_id, ref conversation, ref detail, is_app_configured, ..
        } = record;
        let json = serde_json::to_string(detail).expect("a record has only plain fields");
        // An id is in the table and in an index.
        let mut bytes = RECORD_OVERHEAD + json.len() + 2 * (request_id.len() + conversation.len());
        let is_billed = !detail.charges.is_empty() || detail.unsampled;
        let limit = if is_billed { &mut limits.billed } else { &mut limits.unbilled };
        for mut row in rows(detail) {
            let opened = limit.admit(time, &mut row, is_app_configured);
            bytes += opened * (TOTALS_ROW_BYTES + 2 * row.key.values().map(str::len).iter().sum::<usize>());
            self.additions.add(time, row);
        }
        self.bytes += bytes as i64;
        let numbers = [time, id, severity(detail) as i64, bytes as i64];
        self.records.push(Encoded { numbers, record, detail: json });
    }

    /// How many of its records count in the queue. A note of dropped ones does not.
    pub fn queued(&self) -> u64 {
        self.records.iter().filter(|encoded| !encoded.record.is_drop_note()).count() as u64
    }

    /// Whether a trial's guard must look, once it is written.
    pub fn has_trouble(&self) -> bool {
        self.records.iter().any(|encoded| has_trouble(&encoded.record))
    }

    pub fn into_records(self) -> Vec<StoredRecord> {
        self.records.into_iter().map(|encoded| encoded.record).collect()
    }

    /// Does nothing if an earlier attempt was committed. `now` is the history's time.
    pub fn write(
        &self,
        connection: &mut dyn Connection,
        now: i64,
        zone: &TimeZone,
        trials: Option<&Trials>,
    ) -> Result<()> {
        let claim = [self.writer, self.number, self.bytes, now].map(Value::Integer);
        if connection.integer(CLAIM, &claim)?.is_none() {
            return Ok(());
        }
        let times = Vec::from_iter(self.records.iter().map(|encoded| encoded.record.time));
        let calendar = Calendar::extend(connection, zone, &times)?;
        let records: Vec<_> = self.records.iter().map(Encoded::values).collect();
        connection.insert("ptc_records", &COLUMNS, &records, "ON CONFLICT DO NOTHING")?;
        if let Some(trials) = trials.filter(|_| !self.contributions.is_empty()) {
            bookkeeping::add(connection, &self.contributions, trials)?;
        }
        // Last, since other replicas wait for these rows until the commit.
        self.additions.write(connection, &calendar)
    }
}

impl Encoded {
    fn values(&self) -> Vec<Value<'_>> {
        let texts = [self.record.request_id.as_str(), &self.record.conversation, &self.detail];
        [&self.numbers.map(Value::Integer)[..], &texts.map(Value::Text)].concat()
    }
}
