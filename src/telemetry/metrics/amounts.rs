//! Estimates, each counted both in tokens and in dollars.

use std::sync::OnceLock;

use prometheus::{Counter, CounterVec};

use super::register::Register;
use crate::accounting::{Amount, Saving};

/// `N` quantities with the same labels.
pub(super) struct AmountMetrics<const N: usize> {
    tokens: [CounterVec; N],
    usd: [CounterVec; N],
}

/// Their series for one set of label values. They appear together, so that a query can subtract them.
#[derive(Default)]
pub(super) struct AmountSeries<const N: usize> {
    tokens: OnceLock<[Counter; N]>,
    /// Absent, and not zero, for a model without prices.
    usd: OnceLock<[Counter; N]>,
}

impl<const N: usize> AmountMetrics<N> {
    /// `{stem}{part}_tokens_total` and `{stem}{part}_usd_total` for each part, which comes with its help text.
    pub fn new(register: Register, stem: &str, parts: [(&str, &str); N], labels: &[&str]) -> Self {
        let in_unit = |unit, words| {
            parts.map(|(part, what)| {
                register.sums(&format!("{stem}{part}_{unit}_total"), &format!("{what}, in {words}."), labels)
            })
        };
        Self { tokens: in_unit("tokens", "tokens"), usd: in_unit("usd", "US dollars") }
    }

    pub fn add(&self, series: &AmountSeries<N>, labels: &[&str], amounts: [Amount; N], is_priced: bool) {
        let create =
            |metrics: &[CounterVec; N]| metrics.each_ref().map(|metric| metric.with_label_values(labels));
        let tokens = series.tokens.get_or_init(|| create(&self.tokens));
        tokens.iter().zip(amounts).for_each(|(counter, amount)| counter.inc_by(amount.tokens));
        if is_priced {
            let usd = series.usd.get_or_init(|| create(&self.usd));
            usd.iter().zip(amounts).for_each(|(counter, amount)| counter.inc_by(amount.usd));
        }
    }
}

pub(super) type SavingMetrics = AmountMetrics<{ SAVING_PARTS.len() }>;
pub(super) type SavingSeries = AmountSeries<{ SAVING_PARTS.len() }>;

pub(super) const SAVING_PARTS: [(&str, &str); 5] = [
    ("_avoided", "What direct calling would have added"),
    ("_avoided_low", "The low end of what direct calling would have added"),
    ("_avoided_high", "The high end of what direct calling would have added"),
    ("_overhead", "What PTC's prompt, scripts and their output added"),
    ("_overhead_high", "The overhead to subtract for the low end of the net saving"),
];

/// In the order of [`SAVING_PARTS`].
pub(super) fn saving_parts(saving: Saving) -> [Amount; 5] {
    [saving.avoided, saving.avoided_low, saving.avoided_high, saving.overhead, saving.overhead_high]
}
