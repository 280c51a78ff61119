//! The ledger's gauges, which are set at each scrape.

use std::sync::{Mutex, PoisonError};

use prometheus::{Gauge, GaugeVec, IntCounter};

use super::register::Register;
use crate::ledger::LedgerStats;

/// The lock keeps two scrapes at once from seeing each other's half-set gauges.
pub(super) struct LedgerMetrics(Mutex<Gauges>);

struct Gauges {
    containers: GaugeVec,
    pending: Gauge,
    deadline: GaugeVec,
    bytes: Gauge,
    evictions: IntCounter,
    store_up: GaugeVec,
    store_errors: IntCounter,
}

impl LedgerMetrics {
    pub fn new(register: Register) -> Self {
        Self(Mutex::new(Gauges {
            containers: register.gauges("ptc_containers", "Containers, by state.", &["state"]),
            pending: register.gauge("ptc_pending_calls", "Calls on which code is paused."),
            deadline: register.gauges(
                "ptc_pending_deadline_seconds",
                "Time left to the nearest deadline. Absent when nothing is pending.",
                &[],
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
                "Commands and connections to the shared store that failed or took too long.",
            ),
        }))
    }

    pub fn with_gauges_set<T>(&self, stats: &LedgerStats, gather: impl FnOnce() -> T) -> T {
        let gauges = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (state, count) in [("paused", stats.paused), ("warm", stats.warm), ("idle", stats.idle)] {
            gauges.containers.with_label_values(&[state]).set(count as f64);
        }
        let pending: usize = stats.paused_runs.iter().map(|run| run.tools.len()).sum();
        gauges.pending.set(pending as f64);
        gauges.bytes.set(stats.bytes as f64);
        set_or_hide(&gauges.deadline, stats.paused_runs.first().map(|run| run.left.as_secs_f64()));
        set_or_hide(&gauges.store_up, stats.store.map(|(up, _)| f64::from(up)));
        catch_up(&gauges.evictions, stats.evicted);
        catch_up(&gauges.store_errors, stats.store.map_or(0, |(_, errors)| errors));
        gather()
    }
}

fn set_or_hide(gauge: &GaugeVec, value: Option<f64>) {
    match value {
        Some(value) => gauge.with_label_values::<&str>(&[]).set(value),
        None => gauge.reset(),
    }
}

fn catch_up(counter: &IntCounter, total: u64) {
    counter.inc_by(total.saturating_sub(counter.get()));
}
