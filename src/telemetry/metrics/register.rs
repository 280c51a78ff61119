//! Creates and registers a metric in one call. Names are constants, so a failure is a bug.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::Relaxed},
};

use jiff::Timestamp;
use prometheus::{
    Counter, CounterVec, Gauge, GaugeVec, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts,
    PullingGauge, Registry, core::Collector,
};

#[derive(Clone, Copy)]
pub(super) struct Register<'a>(pub &'a Registry);

impl Register<'_> {
    pub fn add(self, collector: impl Collector + 'static) {
        self.0.register(Box::new(collector)).expect("a metric's name is unique");
    }

    fn keep<M: Collector + Clone + 'static>(self, metric: prometheus::Result<M>) -> M {
        let metric = metric.expect("a metric's name and labels are valid");
        self.add(metric.clone());
        metric
    }

    pub fn count(self, name: &str, help: &str) -> IntCounter {
        self.keep(IntCounter::new(name, help))
    }

    pub fn counts(self, name: &str, help: &str, labels: &[&str]) -> IntCounterVec {
        self.keep(IntCounterVec::new(Opts::new(name, help), labels))
    }

    pub fn sum(self, name: &str, help: &str) -> Counter {
        self.keep(Counter::new(name, help))
    }

    pub fn sums(self, name: &str, help: &str, labels: &[&str]) -> CounterVec {
        self.keep(CounterVec::new(Opts::new(name, help), labels))
    }

    pub fn gauge(self, name: &str, help: &str) -> Gauge {
        self.keep(Gauge::new(name, help))
    }

    pub fn gauges(self, name: &str, help: &str, labels: &[&str]) -> GaugeVec {
        self.keep(GaugeVec::new(Opts::new(name, help), labels))
    }

    pub fn countdown(self, name: &str, help: &str) -> Countdown {
        let end = Arc::<AtomicI64>::default();
        let countdown = Countdown(end.clone());
        let seconds_left = move || (end.load(Relaxed) - Timestamp::now().as_second()) as f64;
        self.keep(PullingGauge::new(name, help, Box::new(seconds_left)));
        countdown
    }

    pub fn histograms(self, name: &str, help: &str, labels: &[&str], buckets: &[f64]) -> HistogramVec {
        self.keep(HistogramVec::new(HistogramOpts::new(name, help).buckets(buckets.to_vec()), labels))
    }
}

/// A gauge of the seconds from each scrape until some time. Past that time it is negative.
pub(super) struct Countdown(Arc<AtomicI64>);

impl Countdown {
    pub fn set(&self, end: Timestamp) {
        self.0.store(end.as_second(), Relaxed);
    }
}

/// For a total that is counted elsewhere. Calls for one counter must not overlap.
pub(super) fn catch_up(counter: &IntCounter, total: u64) {
    counter.inc_by(total.saturating_sub(counter.get()));
}
