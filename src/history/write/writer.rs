//! The thread that writes batches, tries again after an error, and keeps the database in order.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use jiff::tz::TimeZone;

use super::{
    backlog::{Backlog, Written},
    clock::HistoryClock,
    expiry::Retention,
    queue::Queue,
    row_limit::{ROWS_PER_DAY, RowLimits},
};
use crate::{
    accounting::BatchBill,
    config::Settings,
    history::{
        database::{Access, Database},
        error::Result,
        time,
        trials::{TrialMaintenance, Trials},
    },
};

/// How long a batch gathers records. With the time that its write takes, this is what a kill loses.
const GATHER: Duration = Duration::from_millis(250);
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(2);
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(60);
/// How often a failure or a full queue is logged while it lasts.
const LOG_INTERVAL: Duration = Duration::from_secs(60);

/// With these, a history in memory stays within the size that its database may have.
const MEMORY_RECORD_BYTES: u64 = 4 << 20;
const MEMORY_ROWS_PER_DAY: usize = 500;
const MEMORY_DAYS_OF_TOTALS: i64 = 31;

pub type OnBatchBilled = OnceLock<Box<dyn Fn(&BatchBill) + Send + Sync>>;

pub struct Writer {
    on_batch_billed: Arc<OnBatchBilled>,
    database: Arc<Database>,
    queue: Arc<Queue>,
    trials: Option<TrialMaintenance>,
    retention: Retention,
    clock: HistoryClock,
    zone: TimeZone,
    backlog: Backlog,
    /// `None` while maintenance is due.
    maintained: Option<Maintained>,
    failure_logged: Option<Instant>,
    drops_logged: (u64, Option<Instant>),
}

struct Maintained {
    at: Instant,
    bytes_since: i64,
}

impl Writer {
    pub fn new(
        database: Arc<Database>,
        queue: Arc<Queue>,
        trials: Option<Arc<Trials>>,
        on_batch_billed: Arc<OnBatchBilled>,
        settings: &Settings,
    ) -> Self {
        let (call_timeout, settings) = (settings.containers.call_timeout, &settings.history);
        let (max_bytes, rows_per_day, days_of_totals) = match database.is_in_memory() {
            true => {
                (settings.max_size.min(MEMORY_RECORD_BYTES), MEMORY_ROWS_PER_DAY, Some(MEMORY_DAYS_OF_TOTALS))
            }
            false => (settings.max_size, ROWS_PER_DAY, None),
        };
        Self {
            trials: trials.map(|trials| TrialMaintenance::new(trials, database.clone())),
            database,
            backlog: Backlog::new(queue.clone(), RowLimits::new(rows_per_day), call_timeout),
            queue,
            on_batch_billed,
            retention: Retention { keep: settings.keep, max_bytes: max_bytes.cast_signed(), days_of_totals },
            clock: HistoryClock::new(settings.keep),
            zone: settings.time_zone.clone(),
            maintained: None,
            failure_logged: None,
            drops_logged: (0, None),
        }
    }

    /// Returns once the queue has been closed.
    pub fn run(mut self) {
        let mut retry_pause = GATHER;
        loop {
            let is_closed = self.queue.is_closed();
            let has_more = self.step();
            self.report(&has_more);
            match has_more {
                Ok(true) => {}
                _ if is_closed => return,
                Ok(false) => {
                    retry_pause = GATHER;
                    let until_refresh =
                        self.trials.as_ref().map_or(Duration::MAX, TrialMaintenance::until_refresh);
                    self.queue.wait_for_records(self.maintenance_interval().min(until_refresh));
                    self.queue.pause(GATHER);
                }
                Err(_) => {
                    self.queue.pause(retry_pause.mul_f64(0.5 + fastrand::f64() / 2.0));
                    retry_pause = MAX_RETRY_PAUSE.min(retry_pause * 2);
                }
            }
        }
    }

    /// Says whether there is more to do. Each part runs even after another has failed: maintenance may be what frees
    /// the space for a write.
    fn step(&mut self) -> Result<bool> {
        // First, since the gateway's start waits for it.
        let refreshed = self.for_trials(TrialMaintenance::refresh_if_due);
        let is_behind = self.write();
        let caught_up = self.for_trials(TrialMaintenance::catch_up);
        let has_more_to_maintain = self.maintain();
        let has_more = is_behind? | has_more_to_maintain?;
        caught_up.and(Ok(refreshed? | has_more))
    }

    /// After an error, maintenance is due, and tries again.
    fn for_trials<T: Default>(&mut self, work: fn(&mut TrialMaintenance) -> Result<T>) -> Result<T> {
        self.trials.as_mut().map_or(Ok(T::default()), work).inspect_err(|_| self.maintained = None)
    }

    /// Says whether more records may be waiting than the next batch would gather anyway.
    fn write(&mut self) -> Result<bool> {
        let trials = self.trials.as_ref().map(|maintenance| &*maintenance.trials);
        let written = self.backlog.write_next(|batch, limits| {
            let bills = self.database.transaction(Access::Write, |db| {
                self.clock.read(db).and_then(|now| batch.write(db, now, &self.zone, trials, limits))
            })?;
            self.on_batch_billed.get().into_iter().for_each(|report| bills.iter().for_each(report));
            Ok(())
        })?;
        let Some(Written { batch, is_behind }) = written else { return Ok(false) };
        self.trials.iter_mut().for_each(|trials| trials.is_guard_due |= batch.has_trouble());
        self.maintained.iter_mut().for_each(|maintained| maintained.bytes_since += batch.bytes());
        Ok(is_behind)
    }

    fn maintenance_interval(&self) -> Duration {
        MAINTENANCE_INTERVAL.min(self.retention.keep)
    }

    /// Takes one step of expiry and for the trials if they are due, and says whether there is more.
    fn maintain(&mut self) -> Result<bool> {
        let is_recent = |last: &Maintained| {
            last.at.elapsed() < self.maintenance_interval()
                && last.bytes_since < self.retention.max_bytes / 32
        };
        if !self.queue.take_maintenance_request() && self.maintained.as_ref().is_some_and(is_recent) {
            return Ok(false);
        }
        self.maintained = None;
        let at = Instant::now();
        // Nothing expires unless this machine's clock agrees.
        let now = self.database.transaction(Access::Read, |db| self.clock.read(db))?.min(time::now());
        let mut has_more = self.database.transaction(Access::Write, |db| self.retention.apply(db, now))?;
        if let Some(trials) = &self.trials {
            has_more |= trials.step(MAINTENANCE_INTERVAL / 2, now)?;
        }
        self.maintained = (!has_more).then_some(Maintained { at, bytes_since: 0 });
        Ok(has_more)
    }

    fn report(&mut self, result: &Result<bool>) {
        self.queue.count_attempt(result.is_ok());
        let (history, stats) = (&self.database.location, self.queue.stats());
        let is_due = |logged: Option<Instant>| logged.is_none_or(|at| at.elapsed() >= LOG_INTERVAL);
        match result {
            Err(error) if is_due(self.failure_logged) => {
                let error = error.to_string();
                tracing::error!(%history, error, queued = stats.queued, "cannot write the history; traffic goes on");
                self.failure_logged = Some(Instant::now());
            }
            Ok(_) if self.failure_logged.take().is_some() => {
                tracing::info!(%history, "writing the history again")
            }
            _ => {}
        }
        let overflowed = stats.dropped - stats.rejected;
        if overflowed > self.drops_logged.0 && is_due(self.drops_logged.1) {
            let records = overflowed - self.drops_logged.0;
            tracing::error!(records, "dropped records, since history.queue is full");
            self.drops_logged = (overflowed, Some(Instant::now()));
        }
    }
}
