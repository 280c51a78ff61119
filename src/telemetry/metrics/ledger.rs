//! The ledger's gauges, set at each scrape, and the counters of missed deadlines.

use std::sync::{Mutex, PoisonError};

use prometheus::{Gauge, GaugeVec, IntCounter};

use super::register::Register;
use crate::ledger::LedgerStats;

pub struct LedgerMetrics {
    pub overdue: IntCounter,
    pub timeouts: IntCounter,
    /// Two scrapes at once must not see each other's half-set gauges.
    shown: Mutex<Shown>,
}

struct Shown {
    containers: GaugeVec,
    pending: Gauge,
    deadline: GaugeVec,
    bytes: Gauge,
    evictions: IntCounter,
    store_up: GaugeVec,
    store_errors: IntCounter,
}

impl LedgerMetrics {
    pub(super) fn new(register: Register) -> Self {
        Self {
            overdue: register
                .count("ptc_calls_overdue_total", "Pending calls whose deadline passed unanswered."),
            timeouts: register
                .count("ptc_call_timeouts_total", "Tool calls that timed out, as seen in a run's stderr."),
            shown: Mutex::new(Shown {
                containers: register.gauges("ptc_containers", "Containers, by state.", &["state"]),
                pending: register.gauge("ptc_pending_calls", "Calls on which code is paused."),
                deadline: register.gauges(
                    "ptc_pending_deadline_seconds",
                    "Time left to the nearest deadline. Absent when nothing is pending.",
                    &[],
                ),
                bytes: register.gauge("ptc_ledger_bytes", "About the memory that the ledger's records take."),
                evictions: register
                    .count("ptc_ledger_evictions_total", "Records dropped early for want of memory."),
                store_up: register.gauges(
                    "ptc_store_up",
                    "Whether the shared store answers. Absent without one.",
                    &[],
                ),
                store_errors: register.count(
                    "ptc_store_errors_total",
                    "Commands and connections to the shared store that failed or took too long.",
                ),
            }),
        }
    }

    pub(super) fn while_showing<T>(&self, stats: &LedgerStats, gather: impl FnOnce() -> T) -> T {
        let shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        for (state, count) in [("paused", stats.paused), ("warm", stats.warm), ("idle", stats.idle)] {
            shown.containers.with_label_values(&[state]).set(count as f64);
        }
        let pending: usize = stats.paused_runs.iter().map(|run| run.tools.len()).sum();
        shown.pending.set(pending as f64);
        shown.bytes.set(stats.bytes as f64);
        set_or_hide(&shown.deadline, stats.paused_runs.first().map(|run| run.left.as_secs_f64()));
        set_or_hide(&shown.store_up, stats.store.map(|(up, _)| f64::from(up)));
        catch_up(&shown.evictions, stats.evicted);
        catch_up(&shown.store_errors, stats.store.map_or(0, |(_, errors)| errors));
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
