//! The history's metrics, which are set at each scrape.

use parking_lot::Mutex;
use prometheus::{Gauge, GaugeVec, IntCounter};

use super::register::{Register, catch_up};
use crate::history::HistoryStats;

pub(super) struct HistoryMetrics(Mutex<Series>);

struct Series {
    up: GaugeVec,
    queued: Gauge,
    written: IntCounter,
    dropped: IntCounter,
    errors: IntCounter,
}

impl HistoryMetrics {
    pub fn new(register: Register) -> Self {
        Self(Mutex::new(Series {
            up: register.gauges(
                "ptc_history_up",
                "Whether the last attempt to write the history succeeded.",
                &[],
            ),
            queued: register
                .gauge("ptc_history_queued_records", "Records that wait for the history's database."),
            written: register.count("ptc_history_written_records_total", "Records written to the history."),
            dropped: register.count(
                "ptc_history_dropped_records_total",
                "Records that the history lacks, because its queue was full, its database rejected them, or the process ended first.",
            ),
            errors: register.count("ptc_history_errors_total", "Attempts to write the history that failed."),
        }))
    }

    pub fn set(&self, stats: HistoryStats) {
        let series = self.0.lock();
        series.up.with_label_values::<&str>(&[]).set(stats.is_up.into());
        series.queued.set(stats.queued as f64);
        catch_up(&series.written, stats.written);
        catch_up(&series.dropped, stats.dropped);
        catch_up(&series.errors, stats.errors);
    }
}
