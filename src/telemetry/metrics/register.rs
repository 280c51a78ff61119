//! Creates and registers a metric in one call. Names are constants, so a failure is a bug.

use prometheus::{
    Counter, CounterVec, Gauge, GaugeVec, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts,
    Registry, core::Collector,
};

use crate::accounting::Amount;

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

    pub fn histograms(self, name: &str, help: &str, labels: &[&str], buckets: &[f64]) -> HistogramVec {
        self.keep(HistogramVec::new(HistogramOpts::new(name, help).buckets(buckets.to_vec()), labels))
    }

    /// `{stem}_tokens_total` and `{stem}_usd_total`.
    pub fn amounts(self, stem: &str, what: &str, labels: &[&str]) -> Amounts<CounterVec> {
        Amounts {
            tokens: self.sums(&format!("{stem}_tokens_total"), &format!("{what}, in tokens."), labels),
            usd: self.sums(&format!("{stem}_usd_total"), &format!("{what}, in US dollars."), labels),
        }
    }
}

/// One quantity counted both in tokens and in dollars.
pub(super) struct Amounts<C> {
    tokens: C,
    usd: C,
}

impl Amounts<CounterVec> {
    pub fn with(&self, labels: &[&str]) -> Amounts<Counter> {
        Amounts { tokens: self.tokens.with_label_values(labels), usd: self.usd.with_label_values(labels) }
    }
}

impl Amounts<Counter> {
    pub fn add(&self, amount: Amount) {
        self.tokens.inc_by(amount.tokens);
        self.usd.inc_by(amount.usd);
    }
}
