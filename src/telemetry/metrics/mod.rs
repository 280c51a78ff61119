//! The Prometheus metrics. `docs/reference/metrics.md` lists them.

mod amounts;
mod aws;
mod billing;
mod cache;
mod calibration;
mod history;
mod labels;
mod ledger;
mod process;
mod register;
mod responses;
mod tls;
mod tools;
mod traffic;
mod trials;

use std::{sync::Arc, time::Duration};

pub use aws::AwsCredentialMetrics;
pub use calibration::CalibrationMetrics;
use prometheus::{Registry, TextEncoder};
pub use tls::TlsMetrics;
pub use trials::TrialMetrics;

use self::labels::CappedLabel;
use crate::{
    accounting::{BatchBill, ExchangeRecord, MissedDeadline, RecordConsumer, Uninspected},
    history::HistoryStats,
    ledger::{LatencyObserver, LedgerStats},
    wire::Name,
};

pub struct Metrics {
    registry: Registry,
    billed_apps: Arc<CappedLabel>,
    traffic: traffic::TrafficMetrics,
    responses: responses::Responses,
    billing: billing::Billing,
    cache: cache::CacheMetrics,
    tools: tools::Tools,
    ledger: ledger::LedgerMetrics,
    history: history::HistoryMetrics,
    process: process::ProcessMetrics,
    pub calibration: CalibrationMetrics,
    pub trials: trials::TrialMetrics,
}

impl Metrics {
    /// `default_app` has its series from the start, and does not count towards `label_values`.
    pub fn new(label_values: usize, default_app: &str) -> Self {
        let registry = Registry::new();
        let register = register::Register(&registry);
        // Two sets, so that apps which are billed nothing cannot crowd out those which are.
        let billed_apps = Arc::new(CappedLabel::new("app", label_values));
        billed_apps.reserve(&default_app.into());
        let seen_apps = Arc::new(CappedLabel::new("app", label_values).including(billed_apps.clone()));
        Self {
            traffic: traffic::TrafficMetrics::new(register, seen_apps.clone(), default_app),
            responses: responses::Responses::new(register, label_values),
            billing: billing::Billing::new(register, billed_apps.clone(), label_values),
            cache: cache::CacheMetrics::new(register, billed_apps.clone(), default_app),
            tools: tools::Tools::new(register, billed_apps.clone(), label_values, default_app),
            ledger: ledger::LedgerMetrics::new(register, seen_apps),
            history: history::HistoryMetrics::new(register),
            process: process::ProcessMetrics::new(register),
            calibration: CalibrationMetrics::new(register),
            trials: trials::TrialMetrics::new(register),
            billed_apps,
            registry,
        }
    }

    /// The text exposition. The arguments are the gauges' current values.
    pub fn render(&self, in_flight: usize, stats: &LedgerStats, history: Option<HistoryStats>) -> String {
        history.into_iter().for_each(|stats| self.history.set(stats));
        self.process.update(in_flight);
        let families = self.ledger.with_gauges_set(stats, || self.registry.gather());
        TextEncoder::new().encode_to_string(&families).expect("gathered families are not empty")
    }

    /// Keeps names from headers from crowding out the apps that the settings name.
    pub fn reserve_apps<'a>(&self, apps: impl Iterator<Item = &'a Name>) {
        for app in apps {
            self.billed_apps.reserve(app);
            self.traffic.start_claims_at_zero(app);
        }
    }

    pub fn set_memory_limit(&self, bytes: Option<usize>) {
        bytes.inspect(|&bytes| self.process.memory_limit.with_label_values::<&str>(&[]).set(bytes as f64));
    }

    /// Adds the metrics that only a gateway with a shared store has.
    pub fn watch_store(&self, timeout: Duration) -> LatencyObserver {
        ledger::watch_store(register::Register(&self.registry), timeout)
    }

    pub fn watch_tls(&self) -> TlsMetrics {
        TlsMetrics::new(register::Register(&self.registry))
    }

    pub fn watch_aws_credentials(&self, do_expire: bool) -> AwsCredentialMetrics {
        AwsCredentialMetrics::new(register::Register(&self.registry), do_expire)
    }

    pub fn count_shed(&self) {
        self.process.shed.inc();
    }

    pub fn count_reload(&self, is_applied: bool) {
        self.process.count_reload(is_applied);
    }

    /// Not taken from the record: a stalled upload may not end for long, and a consumer's panic comes after it.
    pub fn count_uninspected(&self, reason: Uninspected) {
        self.responses.count_uninspected(reason);
    }
}

impl RecordConsumer for Metrics {
    fn exchange(&self, record: &ExchangeRecord) {
        // First, so that a billed app has its place before its request is counted.
        self.billing.count(record);
        self.cache.count(record);
        self.tools.count(record);
        self.responses.count(record);
        self.traffic.count(record);
    }

    fn batch_billed(&self, bill: &BatchBill) {
        self.billing.count_batch(bill);
        bill.metered_for.iter().for_each(|app| self.traffic.count_metered_batch(app));
    }

    fn missed_deadline(&self, record: &MissedDeadline) {
        self.tools.count_overdue(record);
    }
}
