//! The ledger's gauges, which are set at each scrape, and the shared store's latency.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use prometheus::{Gauge, GaugeVec, IntCounter};

use super::{
    labels::CappedLabel,
    register::{Register, catch_up},
};
use crate::ledger::{LatencyObserver, LedgerStats};

const STORE_SECONDS: &[f64] = &[5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5];

/// The lock keeps two scrapes at once from seeing each other's half-set gauges.
pub(super) struct LedgerMetrics(Mutex<Gauges>);

struct Gauges {
    apps: Arc<CappedLabel>,
    containers: GaugeVec,
    pending: Gauge,
    deadline: GaugeVec,
    bytes: Gauge,
    evictions: IntCounter,
    store_up: GaugeVec,
    store_errors: IntCounter,
}

impl LedgerMetrics {
    pub fn new(register: Register, apps: Arc<CappedLabel>) -> Self {
        Self(Mutex::new(Gauges {
            apps,
            containers: register.gauges("ptc_containers", "Containers, by state.", &["state"]),
            pending: register.gauge("ptc_pending_calls", "Calls on which code is paused."),
            deadline: register.gauges(
                "ptc_pending_deadline_seconds",
                "Time left to the nearest deadline. Absent when nothing is pending.",
                &["app", "cause"],
            ),
            bytes: register.gauge("ptc_ledger_bytes", "About the memory that the ledger's entries take."),
            evictions: register.count(
                "ptc_ledger_evictions_total",
                "Entries dropped early to stay within containers.memory.",
            ),
            store_up: register.gauges(
                "ptc_store_up",
                "Whether the shared store answers. Absent without one.",
                &[],
            ),
            store_errors: register.count(
                "ptc_store_errors_total",
                "Commands and connections to the shared store that failed or got no answer.",
            ),
        }))
    }

    pub fn with_gauges_set<T>(&self, stats: &LedgerStats, gather: impl FnOnce() -> T) -> T {
        let gauges = self.0.lock();
        for (state, count) in [("paused", stats.paused), ("warm", stats.warm), ("idle", stats.idle)] {
            gauges.containers.with_label_values(&[state]).set(count as f64);
        }
        let pending: usize = stats.paused_runs.iter().map(|run| run.tools.len()).sum();
        gauges.pending.set(pending as f64);
        gauges.bytes.set(stats.bytes as f64);
        gauges.deadline.reset();
        // The nearest deadline comes last, and so stays.
        for run in stats.paused_runs.iter().rev() {
            let labels = [&gauges.apps.admit(&run.app), run.cause.as_str()];
            gauges.deadline.with_label_values(&labels).set(run.left.as_secs_f64());
        }
        if let Some((is_up, _)) = stats.store {
            gauges.store_up.with_label_values::<&str>(&[]).set(is_up.into());
        }
        catch_up(&gauges.evictions, stats.evicted);
        catch_up(&gauges.store_errors, stats.store.map_or(0, |(_, errors)| errors));
        gather()
    }
}

pub(super) fn watch_store(register: Register, timeout: Duration) -> LatencyObserver {
    register.gauge("ptc_store_timeout_seconds", "containers.store_timeout.").set(timeout.as_secs_f64());
    let latency = register
        .histograms("ptc_store_latency_seconds", "Round trips to the shared store.", &[], STORE_SECONDS)
        .with_label_values::<&str>(&[]);
    Box::new(move |took| latency.observe(took.as_secs_f64()))
}
