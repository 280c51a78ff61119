//! The Prometheus metrics. `docs/metrics.md` lists them, and the status page reads the same counters.

mod billing;
mod calibration;
mod labels;
mod ledger;
mod register;
mod rules;
mod tools;
mod traffic;

use std::sync::Arc;

pub use billing::{Calling, ModelFigures};
pub use labels::clean;
use prometheus::{Registry, TextEncoder};
pub use traffic::{Outcome, RouteLabel, Uninspected};

use crate::ledger::LedgerStats;

pub struct Metrics {
    registry: Registry,
    pub traffic: traffic::Traffic,
    pub rules: rules::Rules,
    pub billing: billing::Billing,
    pub calibration: calibration::CalibrationMetrics,
    pub tools: tools::Tools,
    pub ledger: ledger::LedgerMetrics,
}

impl Metrics {
    pub fn new(label_values: usize) -> Self {
        let registry = Registry::new();
        let register = register::Register(&registry);
        #[cfg(target_os = "linux")]
        register.add(prometheus::process_collector::ProcessCollector::for_self());
        register
            .gauges("ptc_build_info", "The gateway's version.", &["version"])
            .with_label_values(&[env!("CARGO_PKG_VERSION")])
            .set(1.0);
        let apps = Arc::new(labels::Label::new(label_values));
        Self {
            traffic: traffic::Traffic::new(register, label_values),
            rules: rules::Rules::new(register),
            billing: billing::Billing::new(register, apps.clone(), label_values),
            calibration: calibration::CalibrationMetrics::new(register),
            tools: tools::Tools::new(register, apps, label_values),
            ledger: ledger::LedgerMetrics::new(register),
            registry,
        }
    }

    /// The text exposition, with the ledger's gauges as of `census`.
    pub fn render(&self, stats: &LedgerStats) -> String {
        let families = self.ledger.while_showing(stats, || self.registry.gather());
        TextEncoder::new().encode_to_string(&families).expect("gathered families are not empty")
    }
}
