//! The history: records and their hourly and daily totals, in SQLite or PostgreSQL. See `docs/reference/limits.md`.

mod calendar;
mod conversations;
mod database;
mod error;
mod housekeeping;
mod location;
mod message_batches;
mod problem;
mod problem_counts;
mod read;
mod record;
mod records;
mod time;
mod totals;
mod trials;
mod write;

use std::{
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use jiff::tz::TimeZone;

use self::{
    database::{Access, Database},
    write::{OnBatchBilled, Queue, Writer},
};
pub use self::{
    error::HistoryError,
    housekeeping::*,
    location::location,
    read::*,
    record::StoredRecord,
    trials::{ArmResult, TrialResult, Trials},
    write::HistoryStats,
};
use crate::{
    accounting::{BatchBill, ExchangeRecord, MissedDeadline, RecordConsumer},
    config::{HistoryLocation, Settings, StartError},
};

/// How long a read waits for this gateway's own latest records to be written.
const READ_FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// Consumes records, and writes them on a thread of its own.
pub struct History {
    database: Arc<Database>,
    queue: Arc<Queue>,
    /// `None` in memory, which has no room for the conversations of a trial.
    trials: Option<Arc<Trials>>,
    flush_timeout: Duration,
    zone: TimeZone,
    on_batch_billed: Arc<OnBatchBilled>,
}

impl History {
    /// `None` if `history.url` is not set. It does not wait for a server, which may be down.
    pub fn from_settings(settings: &Settings) -> Result<Option<Self>, StartError> {
        settings.history.url.location().map(|location| Self::start(location.clone(), settings)).transpose()
    }

    pub(crate) fn start(location: HistoryLocation, settings: &Settings) -> Result<Self, StartError> {
        if let HistoryLocation::Sqlite(path) = &location {
            database::check_writable(path)
                .map_err(|error| location::no_place(format_args!("{}: {error}", path.display())))?;
        }
        let this = Self {
            trials: (location != HistoryLocation::Memory).then(Arc::default),
            database: Arc::new(Database::new(location, Access::Write)),
            queue: Arc::new(Queue::new(settings.history.queue)),
            flush_timeout: settings.history.flush_timeout,
            zone: settings.history.time_zone.clone(),
            on_batch_billed: Arc::default(),
        };
        let writer = Writer::new(
            this.database.clone(),
            this.queue.clone(),
            this.trials.clone(),
            this.on_batch_billed.clone(),
            settings,
        );
        let spawned = thread::Builder::new().name("history".to_owned()).spawn(|| writer.run());
        spawned.map_err(|error| StartError::new("history.url", error))?;
        Ok(this)
    }

    pub fn add(&self, record: StoredRecord) {
        // Conversations go on joining until the guard has seen it, and the metrics wait for a batch's bill.
        let is_urgent = trials::has_trouble(&record) || record.batch.is_some();
        self.queue.push(record);
        if is_urgent {
            self.queue.hurry();
        }
    }

    pub(crate) fn on_batch_billed(&self, report: impl Fn(&BatchBill) + Send + Sync + 'static) {
        _ = self.on_batch_billed.set(Box::new(report));
    }

    pub fn stats(&self) -> HistoryStats {
        self.queue.stats()
    }

    pub(crate) fn trials(&self) -> Option<&Arc<Trials>> {
        self.trials.as_ref()
    }

    pub(crate) fn location(&self) -> &HistoryLocation {
        &self.database.location
    }

    pub(crate) fn zone_name(&self) -> &str {
        calendar::name(&self.zone)
    }

    /// For a reload, which may have ended a trial.
    pub(crate) fn maintain_now(&self) {
        self.queue.ask_for_maintenance();
    }

    /// It blocks. Where it can, it has a connection of its own while it lasts, so that the writer never waits for it.
    pub(crate) fn reader(&self) -> Reader {
        let is_up = self.stats().is_up;
        let unwritten = self.queue.flush(if is_up { READ_FLUSH_TIMEOUT } else { Duration::ZERO });
        // As a writer's, so that it goes to the server that has the latest records.
        let own = Arc::new(Database::new(self.location().clone(), Access::Write));
        // The writer's comes first: if its file has been replaced, its log must not be paired with the new one.
        let works = |database: &Database| database.transaction(Access::Read, |_| Ok(())).is_ok();
        let has_own = is_up && !self.database.is_in_memory() && works(&self.database) && works(&own);
        Reader::of_gateway(if has_own { own } else { self.database.clone() }, self.zone.clone(), unwritten)
    }

    /// For the end of the process: counts and logs the records that could not be written.
    pub(crate) fn abandon(&self) -> u64 {
        let records = self.queue.abandon();
        if records > 0 {
            tracing::error!(
                records,
                "dropped records that the history's database did not take before the exit"
            );
        }
        records
    }
}

impl RecordConsumer for History {
    fn exchange(&self, record: &ExchangeRecord) {
        self.add(StoredRecord::of_exchange(record));
    }

    fn missed_deadline(&self, record: &MissedDeadline) {
        self.add(StoredRecord::of_missed_deadline(record));
    }

    fn flush(&self) {
        let started = Instant::now();
        if self.queue.flush(self.flush_timeout) > 0 {
            return;
        }
        let (database, trials) = (self.database.clone(), self.trials.clone().filter(|_| self.stats().is_up));
        let (done, finished) = mpsc::channel();
        // On a thread that can be left behind, since the database may hang.
        _ = thread::Builder::new().name("history-close".to_owned()).spawn(move || {
            if let Some(trials) = trials {
                _ = trials.finish(&database);
            }
            database.close_file();
            _ = done.send(());
        });
        _ = finished.recv_timeout(self.flush_timeout.saturating_sub(started.elapsed()));
    }
}

impl Drop for History {
    fn drop(&mut self) {
        self.queue.close();
    }
}
