//! The gateway's process: its version, resources, open exchanges, log and reloads.

use parking_lot::Mutex;
use prometheus::{Gauge, GaugeVec, IntCounter};

use super::register::{Register, catch_up};
use crate::telemetry::log_queue;

pub(super) struct ProcessMetrics {
    pub memory_limit: GaugeVec,
    pub shed: IntCounter,
    in_flight: Gauge,
    dropped_lines: Mutex<IntCounter>,
    reloads_applied: IntCounter,
    reloads_rejected: IntCounter,
    settings_rejected: Gauge,
}

impl ProcessMetrics {
    pub fn new(register: Register) -> Self {
        #[cfg(target_os = "linux")]
        register.add(prometheus::process_collector::ProcessCollector::for_self());
        register
            .gauges("ptc_build_info", "The gateway's version.", &["version"])
            .with_label_values(&[env!("CARGO_PKG_VERSION")])
            .set(1.0);
        let reloads = register.counts("ptc_settings_reloads_total", "Reloads of the settings.", &["outcome"]);
        Self {
            memory_limit: register.gauges(
                "ptc_memory_limit_bytes",
                "limits.memory. Absent without one.",
                &[],
            ),
            shed: register
                .count("ptc_shed_requests_total", "Requests turned away to stay under limits.memory."),
            in_flight: register.gauge("ptc_requests_in_flight", "Exchanges under way."),
            dropped_lines: Mutex::new(
                register.count("ptc_log_dropped_lines_total", "Log lines that standard error did not take."),
            ),
            reloads_applied: reloads.with_label_values(&["applied"]),
            reloads_rejected: reloads.with_label_values(&["rejected"]),
            settings_rejected: register
                .gauge("ptc_settings_rejected", "1 if the latest reload of the settings was rejected."),
        }
    }

    /// Sets what is counted elsewhere, for a scrape.
    pub fn update(&self, in_flight: usize) {
        self.in_flight.set(in_flight as f64);
        catch_up(&self.dropped_lines.lock(), log_queue::dropped_lines());
    }

    pub fn count_reload(&self, is_applied: bool) {
        self.settings_rejected.set((!is_applied).into());
        if is_applied { &self.reloads_applied } else { &self.reloads_rejected }.inc();
    }
}
