//! Cache misses, and what they cost over a hit.

use std::sync::Arc;

use prometheus::{CounterVec, IntCounterVec};

use super::{labels::CappedLabel, register::Register};
use crate::accounting::{ExchangeRecord, MissCause};

pub(super) struct CacheMetrics {
    apps: Arc<CappedLabel>,
    misses: IntCounterVec,
    /// Absent, and not zero, for a model without prices.
    usd: CounterVec,
}

impl CacheMetrics {
    pub fn new(register: Register, apps: Arc<CappedLabel>, default_app: &str) -> Self {
        let labels = &["app", "cause"];
        let misses = register.counts(
            "ptc_cache_misses_total",
            "Responses that paid again for a prefix which had been sent before.",
            labels,
        );
        for cause in MissCause::ALL {
            misses.with_label_values(&[default_app, cause.as_str()]);
        }
        let usd =
            register.sums("ptc_estimated_cache_miss_usd_total", "What those cost over a cache hit.", labels);
        Self { apps, misses, usd }
    }

    pub fn count(&self, record: &ExchangeRecord) {
        let Some(miss) = &record.response.cache.miss else { return };
        let labels = [self.apps.admit(&record.app), miss.cause.clone()];
        self.misses.with_label_values(&labels).inc();
        miss.estimated_usd.inspect(|&usd| self.usd.with_label_values(&labels).inc_by(usd));
    }
}
