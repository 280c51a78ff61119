//! Dollars, tokens and bytes as text.

use bytesize::ByteSize;
use jiff::{Timestamp, civil::Time};

use crate::{
    accounting::Interval,
    history::{Figures, Period},
};

pub(super) const NOTHING: &str = "-";

/// How much of a sum has a price.
#[derive(Clone, Copy)]
pub(super) struct Priced {
    pub some: bool,
    pub lacks: bool,
}

impl Priced {
    pub fn of(responses: u64, unpriced: u64) -> Self {
        Self { some: unpriced < responses, lacks: unpriced > 0 }
    }

    pub fn dollars(self, usd: f64) -> String {
        self.qualify(dollars(usd))
    }

    pub fn qualify(self, amount: String) -> String {
        match self {
            Self { some: false, lacks: false } => NOTHING.to_owned(),
            Self { lacks: false, .. } => amount,
            Self { some: true, .. } => format!("{amount} + no price"),
            Self { some: false, .. } => "no price".to_owned(),
        }
    }

    pub fn range(self, low: f64, high: f64) -> String {
        if self.some { range(low, high, dollars) } else { String::new() }
    }
}

/// Empty where the ends are the same.
pub(super) fn range(low: f64, high: f64, text: fn(f64) -> String) -> String {
    if low < high { format!("{} to {}", text(low), text(high)) } else { String::new() }
}

pub(super) fn span(interval: Interval, text: fn(f64) -> String) -> String {
    format!("{} to {}", text(interval.low), text(interval.high))
}

pub(super) fn dollars(usd: f64) -> String {
    if usd != 0.0 && usd.abs() < 0.01 { precise_dollars(usd) } else { with_decimals(usd, 2) }
}

/// For single requests, which often cost about a cent.
pub(super) fn precise_dollars(usd: f64) -> String {
    with_decimals(usd, 4)
}

fn with_decimals(usd: f64, decimals: usize) -> String {
    format!("{}${:.decimals$}", if usd < 0.0 { "-" } else { "" }, usd.abs())
}

pub(super) fn tokens(count: f64) -> String {
    (count.round() as i64).to_string()
}

pub(super) fn in_tokens(count: f64) -> String {
    format!("{} tokens", tokens(count))
}

pub(super) fn bytes(count: u64) -> String {
    ByteSize(count).display().si().to_string()
}

/// Rounded half up, as on the status page.
pub(super) fn percent(part: u64, whole: u64) -> String {
    format!("{}%", (part as f64 / whole.max(1) as f64 * 100.0).round())
}

pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn billed(row: &Figures, text: fn(f64) -> String) -> String {
    match row.billed_usd {
        None if row.unpriced_tokens == 0 && row.unmetered_requests > 0 => "not metered".to_owned(),
        usd => {
            Priced { some: usd.is_some(), lacks: row.unpriced_tokens > 0 }.qualify(text(usd.unwrap_or(0.0)))
        }
    }
}

/// The estimated net saving, and its range.
pub(super) fn net_dollars(row: &Figures, text: fn(f64) -> String) -> (String, String) {
    let priced = Priced::of(row.estimated_responses, row.estimated_unpriced_responses);
    let ends = row.estimated_net_usd_low.zip(row.estimated_net_usd_high).filter(|_| priced.some);
    let range = ends.map(|(low, high)| range(low, high, text)).unwrap_or_default();
    (priced.qualify(text(row.estimated_net_usd.unwrap_or(0.0))), range)
}

pub(super) fn miss_cost(row: &Figures, text: fn(f64) -> String) -> String {
    Priced::of(row.cache_misses, row.unpriced_cache_misses)
        .qualify(text(row.estimated_cache_miss_usd.unwrap_or(0.0)))
}

/// Such as `from 2026-11-01 until 2026-12-01 (America/Los_Angeles)`.
pub(super) fn period(period: Period, zone: &str) -> String {
    let local = |time: Timestamp| match time.in_tz(zone) {
        Ok(local) if local.time() == Time::midnight() => local.date().to_string(),
        Ok(local) => local.strftime("%F %T").to_string(),
        Err(_) => format!("{time:.0}"),
    };
    match (period.since.map(local), period.until.map(local)) {
        (Some(since), Some(until)) => format!("from {since} until {until} ({zone})"),
        (Some(since), None) => format!("since {since} ({zone})"),
        (None, Some(until)) => format!("until {until} ({zone})"),
        (None, None) => format!("in the whole history ({zone})"),
    }
}

pub(super) fn billed_separately(
    customer_usd: f64,
    priority_tier_usd: f64,
    text: fn(f64) -> String,
) -> Option<String> {
    let parts = [(customer_usd, "billed to customers"), (priority_tier_usd, "under Priority Tier")];
    let parts = Vec::from_iter(
        parts.iter().filter(|(usd, _)| *usd > 0.0).map(|(usd, how)| format!("{} {how}", text(*usd))),
    );
    (!parts.is_empty()).then(|| format!("Not in the bill, and with no discount: {}.", parts.join(", and ")))
}
