//! Dollars, tokens and bytes as text.

use bytesize::ByteSize;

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

    /// For the figures of an earlier release, which have no range and do not say.
    pub fn inferred(usd: f64, tokens: f64) -> Self {
        Self { some: usd != 0.0, lacks: usd == 0.0 && tokens != 0.0 }
    }

    pub fn dollars(self, usd: f64) -> String {
        match self {
            Self { some: false, lacks: false } => NOTHING.to_owned(),
            Self { lacks: false, .. } => dollars(usd),
            Self { some: true, .. } => format!("{} + no price", dollars(usd)),
            Self { some: false, .. } => "no price".to_owned(),
        }
    }

    pub fn range(self, low: Option<f64>, high: Option<f64>) -> String {
        range(low.filter(|_| self.some), high, dollars)
    }
}

/// Empty where there is none.
pub(super) fn range(low: Option<f64>, high: Option<f64>, text: fn(f64) -> String) -> String {
    let ends = low.zip(high).filter(|(low, high)| low < high);
    ends.map(|(low, high)| format!("{} to {}", text(low), text(high))).unwrap_or_default()
}

pub(super) fn dollars(usd: f64) -> String {
    let sign = if usd < 0.0 { "-" } else { "" };
    let digits = if usd != 0.0 && usd.abs() < 0.01 { 4 } else { 2 };
    format!("{sign}${:.digits$}", usd.abs())
}

pub(super) fn tokens(count: f64) -> String {
    (count.round() as i64).to_string()
}

pub(super) fn bytes(count: u64) -> String {
    ByteSize(count).display().si().to_string()
}

/// Rounded half up, as on the status page.
pub(super) fn percent(part: u64, whole: u64) -> String {
    format!("{}%", (part as f64 / whole.max(1) as f64 * 100.0).round())
}
