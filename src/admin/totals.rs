//! The consumer that sums the records for the status page.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::{
    accounting::{ExchangeRecord, MissedDeadline, RecordConsumer, RecordDetail, Totals},
    config::Settings,
    wire::sanitize,
};

#[derive(Clone)]
pub(super) struct SharedTotals(Arc<Mutex<Totals>>);

impl SharedTotals {
    pub fn new(settings: &Settings) -> Self {
        let mut totals = Totals::new(settings.metrics.label_values.into());
        totals.reserve_app(&sanitize(&settings.server.app));
        Self(Arc::new(Mutex::new(totals)))
    }

    /// Every exchange needs this lock to end, so copy what is needed and release it.
    pub fn lock(&self) -> MutexGuard<'_, Totals> {
        self.0.lock()
    }
}

impl RecordConsumer for SharedTotals {
    fn exchange(&self, record: &ExchangeRecord) {
        let detail = RecordDetail::of_exchange(record);
        let mut totals = self.lock();
        if record.is_app_configured {
            totals.reserve_app(&record.app);
        }
        totals.add_record(&detail);
    }

    fn missed_deadline(&self, record: &MissedDeadline) {
        self.lock().add_record(&RecordDetail::of_missed_deadline(record));
    }
}
