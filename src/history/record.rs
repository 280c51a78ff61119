//! A row of `ptc_records`.

use super::time;
use crate::{
    accounting::{
        BatchActivity, BatchFetch, DROPPED, ExchangeRecord, MissedDeadline, RecordDetail, RouteKind,
        TrialActivity,
    },
    wire::Name,
};

/// An exchange, a missed deadline, or a count of records that were dropped.
#[derive(Debug, Clone, Default)]
pub struct StoredRecord {
    /// When the exchange began, in microseconds since 1970.
    pub time: i64,
    /// Random.
    pub id: i64,
    /// Each is empty for none.
    pub request_id: Name,
    pub conversation: Name,
    pub detail: RecordDetail,
    /// As in [`ExchangeRecord`]. Only the writer needs it, so it is not stored.
    pub is_app_configured: bool,
    /// Likewise these two.
    pub trial: Option<Box<TrialActivity>>,
    pub batch: Option<Box<BatchActivity>>,
}

impl StoredRecord {
    pub(super) fn of_exchange(record: &ExchangeRecord) -> Self {
        Self {
            time: time::micros(record.started_at),
            id: record.id.0.cast_signed(),
            request_id: record.request_id.clone(),
            conversation: record.conversation.clone().unwrap_or_default(),
            detail: RecordDetail::of_exchange(record),
            is_app_configured: record.is_app_configured,
            trial: record.trial.clone().filter(|_| record.route == RouteKind::Messages),
            batch: record.batch.clone(),
        }
    }

    pub(super) fn of_missed_deadline(record: &MissedDeadline) -> Self {
        let detail = RecordDetail::of_missed_deadline(record);
        let conversation = record.conversation.clone().unwrap_or_default();
        Self { conversation, ..Self::without_request(time::micros(record.deadline), detail) }
    }

    /// Stands in for `count` records, of which the first was from `time`.
    pub(super) fn of_dropped(time: i64, count: u64) -> Self {
        Self::without_request(time, RecordDetail::of_dropped(count))
    }

    fn without_request(time: i64, detail: RecordDetail) -> Self {
        Self { time, id: fastrand::i64(..), detail, ..Self::default() }
    }

    pub(super) fn is_drop_note(&self) -> bool {
        self.detail.outcome == DROPPED
    }

    /// When its response ended.
    pub(super) fn end(&self) -> i64 {
        self.time + self.detail.ms as i64 * 1000
    }

    /// About the memory that it takes.
    pub(super) fn size(&self) -> usize {
        fn of_list<T>(items: &[T], more: impl Fn(&T) -> usize) -> usize {
            items.iter().map(|item| size_of::<T>() + more(item)).sum()
        }
        let detail = &self.detail;
        let names = [&self.request_id, &self.conversation, &detail.app, &detail.model, &detail.trace_id];
        size_of::<Self>()
            + names.iter().map(|name| name.len()).sum::<usize>()
            + detail.error.len()
            + self
                .trial
                .as_deref()
                .map_or(0, |it| size_of_val(it) + size_of_val(&*it.shown) + size_of_val(&*it.added))
            + detail.cache_miss.as_deref().map_or(0, |miss| size_of_val(miss) + miss.place.len())
            + self
                .batch
                .as_deref()
                .map_or(0, |it| size_of_val(it) + it.fetch.as_ref().map_or(0, BatchFetch::size))
            + detail.reuse.as_deref().map_or(0, size_of_val)
            + of_list(&detail.findings, |finding| finding.pointer.len())
            + of_list(&detail.charges, |charge| charge.model.len())
            + of_list(&detail.tools, |tool| tool.name.len() + tool.factors.as_deref().map_or(0, size_of_val))
            + of_list(&detail.code_errors, Name::len)
    }
}
