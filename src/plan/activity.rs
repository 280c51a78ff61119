//! How many days an app's traffic stands for.

use std::collections::VecDeque;

/// In microseconds, as all times here.
const DAY: i64 = 86_400_000_000;
/// A job that runs each night may start earlier on the second.
const LEAST_SPAN: i64 = DAY / 24 * 20;
const LEAST_GAP: i64 = DAY / 24 / 60;

#[derive(Default)]
pub struct Activity {
    first_and_last: Option<(i64, i64)>,
    /// The gaps that ended within a day of the last request, each with its end, unless a later one is longer.
    gaps: VecDeque<(i64, i64)>,
}

impl Activity {
    /// Times must come in their order.
    pub fn add(&mut self, time: i64) {
        let (first, last) = self.first_and_last.unwrap_or((time, time));
        self.first_and_last = Some((first, time));
        while self.gaps.pop_front_if(|(_, end)| time - *end > DAY).is_some() {}
        if time - last >= LEAST_GAP {
            while self.gaps.pop_back_if(|(gap, _)| *gap <= time - last).is_some() {}
            self.gaps.push_back((time - last, time));
        }
    }

    /// From its first request to when its next run is due, or to `end` if it has been silent for longer. `None` for less
    /// than a day.
    pub fn days(&self, end: i64) -> Option<f64> {
        let (first, last) = self.first_and_last?;
        // That before its last run: most of a day for a nightly job, and next to nothing for steady traffic.
        let gap = self.gaps.front().map_or(0, |&(gap, _)| gap);
        let length = (last + gap).max(end) - first;
        (last - first >= LEAST_SPAN && length >= DAY).then(|| length as f64 / DAY as f64)
    }
}
