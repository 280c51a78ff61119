//! How many days an app's traffic stands for.

const DAY_MICROS: f64 = 86_400e6;
/// A job that runs each night may start earlier on the second.
const LEAST_SPAN_DAYS: f64 = 20.0 / 24.0;

/// Times are in microseconds, and come in their order.
#[derive(Default)]
pub struct Activity {
    first_and_last: Option<(i64, i64)>,
    /// In days.
    squared_gaps: f64,
}

impl Activity {
    pub fn add(&mut self, time: i64) {
        let (first, last) = self.first_and_last.unwrap_or((time, time));
        self.squared_gaps += ((time - last) as f64 / DAY_MICROS).powi(2);
        self.first_and_last = Some((first, time));
    }

    /// From its first request to when the next is due, or to `end` if it has been silent for longer. `None` for less
    /// than a day.
    pub fn days(&self, end: i64) -> Option<f64> {
        let (first, last) = self.first_and_last?;
        let [span, to_end] = [last, end].map(|time| (time - first) as f64 / DAY_MICROS);
        // The gap that a moment chosen at random falls in: a day for a nightly job, next to none for steady traffic.
        let usual_gap = self.squared_gaps / span;
        Some((span + usual_gap).max(to_end)).filter(|&days| span >= LEAST_SPAN_DAYS && days >= 1.0)
    }
}
