//! Splits a period into whole days, whole hours, and the ends that only single records can answer.

use std::ops::Range;

use crate::history::calendar::{Calendar, Unit};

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
pub fn widen(calendar: &Calendar, period: &Range<i64>, horizon: i64) -> Range<i64> {
    let unit = |end| match calendar.floor(end, Unit::Hour) {
        hour if hour >= horizon => None,
        hour if hour >= calendar.floor(horizon, Unit::Day) => Some(Unit::Hour),
        _ => Some(Unit::Day),
    };
    let Range { start, end } = *period;
    unit(start).map_or(start, |unit| calendar.floor(start, unit))
        ..unit(end).map_or(end, |unit| calendar.ceil(end, unit))
}

/// `period` has been widened. Where `wanted` has expired, the next coarser source stands in.
pub fn split(calendar: &Calendar, period: &Range<i64>, horizon: i64, wanted: Granularity) -> Vec<Segment> {
    let (hours_before, days_before) = match wanted {
        Granularity::Days => (period.end, period.end),
        Granularity::Hours => (period.end, calendar.floor(horizon, Unit::Day)),
        Granularity::Records => (calendar.ceil(horizon, Unit::Hour), calendar.ceil(horizon, Unit::Hour)),
    };
    let whole = |within: &Range<i64>, unit, before: i64| {
        let start = calendar.ceil(within.start, unit).min(within.end);
        start..calendar.floor(within.end.min(before), unit).max(start)
    };
    let hours = whole(period, Unit::Hour, hours_before);
    let days = whole(&hours, Unit::Day, days_before);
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
    use crate::history::calendar::tests::{calendar, first_day, time};

    proptest! {
        #[test]
        fn segments_cover_a_period_once_and_use_nothing_that_has_expired(
            (calendar, one, other, horizon) in first_day().prop_flat_map(|day| (calendar(day), time(day), time(day), time(day))),
            wanted in prop_oneof![Just(Granularity::Days), Just(Granularity::Hours), Just(Granularity::Records)],
        ) {
            let asked = one.min(other)..one.max(other) + 1;
            let period = widen(&calendar, &asked, horizon);
            prop_assert!(period.start <= asked.start && asked.end <= period.end);
            prop_assert!(calendar.floor(asked.start, Unit::Hour) < horizon || period == asked);

            let mut next = period.start;
            for (source, range) in split(&calendar, &period, horizon, wanted) {
                let (unit, oldest) = match source {
                    Granularity::Days => (Some(Unit::Day), 0),
                    Granularity::Hours => (Some(Unit::Hour), calendar.floor(horizon, Unit::Day)),
                    Granularity::Records => (None, horizon),
                };
                prop_assert!(range.start == next && range.start >= oldest, "{source:?} {range:?}");
                prop_assert!(unit.is_none_or(|unit| [range.start, range.end].iter().all(|&end| calendar.floor(end, unit) == end)));
                next = range.end;
            }
            prop_assert_eq!(next, period.end);
        }
    }
}
