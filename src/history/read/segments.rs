//! Splits a period into whole days, whole hours, and the ends that only single records can answer.

use std::ops::Range;

use crate::history::time::{DAY, HOUR, ceil, floor};

/// What a part of a period is read from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Granularity {
    Days,
    Hours,
    Records,
}

pub type Segment = (Granularity, Range<i64>);

/// Moves each end outwards to the nearest time that what has not expired can still tell apart. There are
/// records from `horizon` on, and hourly totals from the start of its day.
pub fn widen(period: &Range<i64>, horizon: i64) -> Range<i64> {
    let unit = |end| match floor(end, HOUR) {
        hour if hour >= horizon => 1,
        hour if hour >= floor(horizon, DAY) => HOUR,
        _ => DAY,
    };
    floor(period.start, unit(period.start))..ceil(period.end, unit(period.end))
}

/// `period` has been widened. Where `wanted` has expired, the next coarser source stands in.
pub fn split(period: &Range<i64>, horizon: i64, wanted: Granularity) -> Vec<Segment> {
    let (hours_before, days_before) = match wanted {
        Granularity::Days => (period.end, period.end),
        Granularity::Hours => (period.end, floor(horizon, DAY)),
        Granularity::Records => (ceil(horizon, HOUR), ceil(horizon, HOUR)),
    };
    let whole = |within: &Range<i64>, unit, before: i64| {
        let start = ceil(within.start, unit).min(within.end);
        start..floor(within.end.min(before), unit).max(start)
    };
    let hours = whole(period, HOUR, hours_before);
    let days = whole(&hours, DAY, days_before);
    let segments = [
        (Granularity::Records, period.start..hours.start),
        (Granularity::Hours, hours.start..days.start),
        (Granularity::Days, days.clone()),
        (Granularity::Hours, days.end..hours.end),
        (Granularity::Records, hours.end..period.end),
    ];
    segments.into_iter().filter(|(_, range)| !range.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn time() -> impl Strategy<Value = i64> {
        (0..4 * 24_i64, prop_oneof![Just(0), Just(1), 0..HOUR]).prop_map(|(hours, rest)| hours * HOUR + rest)
    }

    proptest! {
        #[test]
        fn segments_cover_a_period_once_and_use_nothing_that_has_expired(
            one in time(), other in time(), horizon in time(),
            wanted in prop_oneof![Just(Granularity::Days), Just(Granularity::Hours), Just(Granularity::Records)],
        ) {
            let asked = one.min(other)..one.max(other) + 1;
            let period = widen(&asked, horizon);
            prop_assert!(period.start <= asked.start && asked.end <= period.end);
            prop_assert!(floor(asked.start, HOUR) < horizon || period == asked);

            let mut next = period.start;
            for (source, range) in split(&period, horizon, wanted) {
                let (unit, oldest) = match source {
                    Granularity::Days => (DAY, 0),
                    Granularity::Hours => (HOUR, floor(horizon, DAY)),
                    Granularity::Records => (1, horizon),
                };
                prop_assert!(range.start == next && range.start >= oldest, "{source:?} {range:?}");
                prop_assert!(range.start % unit == 0 && range.end % unit == 0);
                next = range.end;
            }
            prop_assert_eq!(next, period.end);
        }
    }
}
