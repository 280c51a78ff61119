//! The consumer that sums the records for the status page.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};

use crate::{
    accounting::{
        BatchBill, ExchangeRecord, MissedDeadline, RecordConsumer, RecordDetail, RowKey, Sums, Totals, rows,
    },
    config::Settings,
    wire::{Name, sanitize},
};

/// Past this, a batch stays unmetered in these totals.
const MAX_BATCHES: usize = 10_000;

#[derive(Clone)]
pub(super) struct SharedTotals {
    totals: Arc<Mutex<Totals>>,
    /// By id, the rows that count this process's own Message Batches as unmetered.
    batches: Arc<Mutex<HashMap<Name, RowKey>>>,
}

impl SharedTotals {
    pub fn new(settings: &Settings) -> Self {
        let mut totals = Totals::new(settings.metrics.label_values.into());
        totals.reserve_app(&sanitize(&settings.server.app));
        Self { totals: Arc::new(Mutex::new(totals)), batches: Arc::default() }
    }

    /// Every exchange needs this lock to end, so copy what is needed and release it.
    pub fn lock(&self) -> MutexGuard<'_, Totals> {
        self.totals.lock()
    }
}

impl RecordConsumer for SharedTotals {
    fn exchange(&self, record: &ExchangeRecord) {
        let detail = RecordDetail::of_exchange(record);
        if let Some(created) = record.batch.as_ref().filter(|batch| batch.fetch.is_none()) {
            let mut batches = self.batches.lock();
            let own_row = rows(&detail).next().filter(|_| batches.len() < MAX_BATCHES);
            batches.extend(own_row.map(|(key, _)| (created.id.clone(), key)));
        }
        let mut totals = self.lock();
        if record.is_app_configured {
            totals.reserve_app(&record.app);
        }
        totals.add_record(&detail);
    }

    fn batch_billed(&self, bill: &BatchBill) {
        let created = bill.metered_for.as_ref().and_then(|_| self.batches.lock().remove(&bill.batch));
        let mut totals = self.lock();
        totals.add_charges(&bill.detail);
        created.inspect(|key| totals.add(key, &Sums { unmetered_requests: -1.0, ..Sums::default() }));
    }

    fn missed_deadline(&self, record: &MissedDeadline) {
        self.lock().add_record(&RecordDetail::of_missed_deadline(record));
    }
}
