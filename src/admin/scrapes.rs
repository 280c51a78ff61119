//! Whether Prometheus has seen everything that was counted, for `server.final_scrape_wait`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use tokio::sync::Notify;

use crate::accounting::{ExchangeRecord, MissedDeadline, RecordConsumer};

/// It must come after the metrics among the consumers.
#[derive(Clone, Default)]
pub struct Scrapes(Arc<ScrapeState>);

#[derive(Default)]
struct ScrapeState {
    is_behind: AtomicBool,
    scraped: Notify,
}

impl Scrapes {
    pub fn expect_one(&self) {
        self.0.is_behind.store(true, SeqCst);
    }

    /// Called before the metrics are read, so that what is counted meanwhile needs another scrape.
    pub(super) fn begin_one(&self) {
        self.0.is_behind.store(false, SeqCst);
        self.0.scraped.notify_one();
    }

    pub fn is_behind(&self) -> bool {
        self.0.is_behind.load(SeqCst)
    }

    pub async fn caught_up(&self) {
        while self.is_behind() {
            self.0.scraped.notified().await;
        }
    }
}

impl RecordConsumer for Scrapes {
    fn exchange(&self, _: &ExchangeRecord) {
        self.expect_one();
    }

    fn missed_deadline(&self, _: &MissedDeadline) {
        self.expect_one();
    }
}
