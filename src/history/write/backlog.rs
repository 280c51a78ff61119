//! Which records the writer tries next, after a batch that failed too.
//!
//! A batch that the database rejects is halved, down to the record at fault. That is set aside only once the database
//! has taken a note of it in its place: one that rejects the note as well rejects everything, and counts as down.

use std::{sync::Arc, time::Duration};

use super::{batch::Batch, queue::Queue, row_limit::RowLimits};
use crate::history::{
    error::{HistoryError, Result},
    record::StoredRecord,
    time,
};

pub struct Backlog {
    queue: Arc<Queue>,
    row_limits: RowLimits,
    call_timeout: Duration,
    writer: i64,
    batches: i64,
    /// It may have been committed, so it is repeated as it is.
    failed: Option<Batch>,
    /// The parts of rejected batches, the next one last.
    parts: Vec<Vec<StoredRecord>>,
    /// A record that was rejected alone, and why. The batch under way is its note.
    rejected: Option<(StoredRecord, String)>,
}

pub struct Written {
    pub batch: Batch,
    /// Whether more records may be waiting than the next batch would gather anyway.
    pub is_behind: bool,
}

impl Backlog {
    pub fn new(queue: Arc<Queue>, row_limits: RowLimits, call_timeout: Duration) -> Self {
        let (writer, parts) = (fastrand::i64(..), Vec::new());
        Self { queue, row_limits, call_timeout, writer, batches: 0, failed: None, parts, rejected: None }
    }

    /// Gets one batch written, unless there are no records.
    pub fn write_next(
        &mut self,
        mut write: impl FnMut(&Batch, &mut RowLimits) -> Result<()>,
    ) -> Result<Option<Written>> {
        let mut first_note = None;
        loop {
            let is_repeat = self.failed.is_some() || !self.parts.is_empty();
            let batch = self.failed.take().unwrap_or_else(|| self.next_batch());
            if batch.is_empty() {
                return Ok(None);
            }
            match write(&batch, &mut self.row_limits) {
                Ok(()) => {
                    self.queue.count_written(batch.queued());
                    if let Some((record, cause)) = self.rejected.take() {
                        self.set_aside(&record, &cause);
                    }
                    return Ok(Some(Written { is_behind: is_repeat || batch.is_full(), batch }));
                }
                Err(HistoryError::Rejected(cause)) => {
                    self.narrow_down(batch.into_records(), cause, &mut first_note)?
                }
                Err(error) => {
                    self.failed = Some(batch);
                    return Err(error);
                }
            }
        }
    }

    /// `first_note` keeps a note that was rejected, while it is tried again at the present time.
    fn narrow_down(
        &mut self,
        mut records: Vec<StoredRecord>,
        cause: String,
        first_note: &mut Option<StoredRecord>,
    ) -> Result<()> {
        match &records[..] {
            [note] if note.is_drop_note() => match first_note.take() {
                // Its time may be what is at fault.
                None => {
                    self.parts.push(vec![StoredRecord { time: time::now(), ..note.clone() }]);
                    *first_note = records.pop();
                }
                Some(note) => {
                    self.parts.push(vec![self.rejected.take().map_or(note, |(record, _)| record)]);
                    return Err(HistoryError::Rejected(cause));
                }
            },
            [record] => {
                self.parts.push(vec![StoredRecord::of_dropped(record.time, 1)]);
                self.rejected = records.pop().map(|record| (record, cause));
            }
            _ => {
                let second_half = records.split_off(records.len() / 2);
                self.parts.extend([second_half, records]);
            }
        }
        Ok(())
    }

    fn set_aside(&self, record: &StoredRecord, cause: &str) {
        tracing::error!(
            cause,
            request_id = record.request_id.as_str(),
            conversation = record.conversation.as_str(),
            time = %time::timestamp(record.time),
            record = serde_json::to_string(&record.detail).ok(),
            "set aside a record that the history's database rejects"
        );
        self.queue.count_rejected();
    }

    fn next_batch(&mut self) -> Batch {
        self.batches += 1;
        let mut batch = Batch::new(self.writer, self.batches, self.call_timeout);
        if let Some(part) = self.parts.pop() {
            part.into_iter().for_each(|record| batch.add(Box::new(record), &mut self.row_limits));
            return batch;
        }
        self.queue
            .take_drops()
            .into_iter()
            .for_each(|record| batch.add(Box::new(record), &mut self.row_limits));
        while !batch.is_full()
            && let Some(record) = self.queue.pop()
        {
            batch.add(record, &mut self.row_limits);
        }
        batch
    }
}
