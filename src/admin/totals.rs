//! The consumer that sums the records for the status page.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::{
    accounting::{ExchangeRecord, MissedDeadline, RecordConsumer, Totals},
    config::Settings,
    wire::sanitize,
};

#[derive(Clone)]
pub(super) struct SharedTotals(Arc<Mutex<Totals>>);

impl SharedTotals {
    pub fn new(settings: &Settings) -> Self {
        let totals = Totals::new(settings.metrics.label_values.into(), sanitize(&settings.server.app));
        Self(Arc::new(Mutex::new(totals)))
    }

    /// Every exchange needs this lock to end, so copy what is needed and release it.
    pub fn lock(&self) -> MutexGuard<'_, Totals> {
        self.0.lock()
    }
}

impl RecordConsumer for SharedTotals {
    fn exchange(&self, record: &ExchangeRecord) {
        self.lock().add_exchange(record);
    }

    fn missed_deadline(&self, record: &MissedDeadline) {
        self.lock().add_missed_deadline(record);
    }
}
