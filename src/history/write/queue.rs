//! The records that wait for the writer. Adding one never waits for the database.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use parking_lot::{Condvar, Mutex};

use crate::history::{record::StoredRecord, time};

/// Drops are counted by the hour, for a month at most. Later ones count towards the last of those hours.
const MAX_DROP_HOURS: usize = 31 * 24;

#[derive(Debug, Clone, Copy, Default)]
pub struct HistoryStats {
    /// Whether the last attempt to write succeeded.
    pub is_up: bool,
    pub written: u64,
    pub dropped: u64,
    /// Those of the dropped that the database would never take.
    pub rejected: u64,
    /// With those that are being written.
    pub queued: u64,
    pub errors: u64,
}

pub struct Queue {
    max_bytes: usize,
    state: Mutex<QueueState>,
    has_work: Condvar,
    has_written: Condvar,
}

#[derive(Default)]
struct QueueState {
    /// Each with its size. In a box, so that the writer takes it without a copy.
    records: VecDeque<(Box<StoredRecord>, usize)>,
    bytes: usize,
    /// By hour: the time of the first dropped record, and their number.
    drops: BTreeMap<i64, (i64, u64)>,
    stats: HistoryStats,
    /// The writer should not wait for more records, or for the end of a pause after an error.
    is_urgent: bool,
    is_maintenance_due: bool,
    is_closed: bool,
}

impl Queue {
    pub fn new(max_bytes: usize) -> Self {
        let state = QueueState {
            stats: HistoryStats { is_up: true, ..HistoryStats::default() },
            ..QueueState::default()
        };
        Self { max_bytes, state: Mutex::new(state), has_work: Condvar::new(), has_written: Condvar::new() }
    }

    /// Drops the record if the queue is full.
    pub fn push(&self, record: StoredRecord) {
        let (size, record) = (record.size(), Box::new(record));
        let mut state = self.state.lock();
        if state.bytes + size > self.max_bytes {
            let last = state.drops.keys().next_back().filter(|_| state.drops.len() >= MAX_DROP_HOURS);
            let hour = last.copied().unwrap_or(time::floor(record.time, time::HOUR));
            state.drops.entry(hour).or_insert((record.time, 0)).1 += 1;
            state.stats.dropped += 1;
            return;
        }
        state.bytes += size;
        state.stats.queued += 1;
        state.records.push_back((record, size));
        // The writer is woken for the first record of a batch, and for a burst that could fill the queue.
        let is_filling = !state.is_urgent && state.stats.is_up && state.bytes > self.max_bytes / 4;
        state.is_urgent |= is_filling;
        if is_filling || state.records.len() == 1 {
            self.has_work.notify_one();
        }
    }

    pub fn pop(&self) -> Option<Box<StoredRecord>> {
        let mut state = self.state.lock();
        let (record, size) = state.records.pop_front()?;
        state.bytes -= size;
        // Gives back what an outage took.
        if state.records.is_empty() {
            state.records.shrink_to(4096);
        }
        Some(record)
    }

    /// Records that tell readers what has been dropped since the last call.
    pub fn take_drops(&self) -> Vec<StoredRecord> {
        let drops = std::mem::take(&mut self.state.lock().drops);
        drops.into_values().map(|(time, count)| StoredRecord::of_dropped(time, count)).collect()
    }

    pub fn stats(&self) -> HistoryStats {
        self.state.lock().stats
    }

    pub fn count_written(&self, records: u64) {
        let stats = &mut self.state.lock().stats;
        stats.written += records;
        stats.queued = stats.queued.saturating_sub(records);
        self.has_written.notify_all();
    }

    pub fn count_rejected(&self) {
        let stats = &mut self.state.lock().stats;
        stats.dropped += 1;
        stats.rejected += 1;
        stats.queued = stats.queued.saturating_sub(1);
        self.has_written.notify_all();
    }

    pub fn count_attempt(&self, is_success: bool) {
        let stats = &mut self.state.lock().stats;
        stats.is_up = is_success;
        stats.errors += u64::from(!is_success);
    }

    /// Waits until there is a record, or the writer is asked to hurry.
    pub fn wait_for_records(&self, limit: Duration) {
        let is_idle = |state: &mut QueueState| state.records.is_empty() && !state.is_urgent;
        self.has_work.wait_while_for(&mut self.state.lock(), is_idle, limit);
    }

    /// Waits out `pause`, unless the writer is asked to hurry.
    pub fn pause(&self, pause: Duration) {
        let mut state = self.state.lock();
        self.has_work.wait_while_for(&mut state, |state| !state.is_urgent, pause);
        state.is_urgent = false;
    }

    pub fn hurry(&self) {
        self.state.lock().is_urgent = true;
        self.has_work.notify_one();
    }

    pub fn ask_for_maintenance(&self) {
        self.state.lock().is_maintenance_due = true;
        self.hurry();
    }

    pub fn take_maintenance_request(&self) -> bool {
        std::mem::take(&mut self.state.lock().is_maintenance_due)
    }

    /// Waits until all that is queued now has been written or rejected, and gives the number of those that have not.
    pub fn flush(&self, limit: Duration) -> u64 {
        let HistoryStats { written, rejected, queued, .. } = self.stats();
        if queued > 0 {
            self.hurry();
        }
        let left = |state: &QueueState| {
            (written + rejected + queued).saturating_sub(state.stats.written + state.stats.rejected)
        };
        let mut state = self.state.lock();
        self.has_written.wait_while_for(&mut state, |state| left(state) > 0, limit);
        left(&state)
    }

    /// Counts what is still queued as dropped, and gives its number.
    pub fn abandon(&self) -> u64 {
        let mut state = self.state.lock();
        (state.records, state.bytes) = (VecDeque::new(), 0);
        let left = std::mem::take(&mut state.stats.queued);
        state.stats.dropped += left;
        left
    }

    /// The writer ends once it has written the rest, or has failed to.
    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.hurry();
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }
}
