//! Where the history's days begin.
//!
//! A day's bounds are stored with its first record, and never move. So replicas agree whatever their settings say,
//! and neither another `history.time_zone` nor new rules for a zone change an earlier day.

use std::ops::Range;

use jiff::{Timestamp, ToSpan, civil::Date, tz::TimeZone};

use super::{
    database::{Connection, Value},
    error::{HistoryError, Result},
    time::{self, END, HOUR},
};

/// What a row of totals covers. The number is its column `hours`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    /// Counted from its day's start.
    Hour = 1,
    Day = 24,
}

/// Every zone's days begin on a multiple of this.
pub const QUARTER_HOUR: i64 = HOUR / 4;

#[derive(Debug, Clone)]
pub struct Day {
    pub date: Date,
    pub times: Range<i64>,
    pub zone: TimeZone,
}

#[derive(Debug)]
pub struct Calendar {
    /// In order.
    stored: Vec<Day>,
    /// For the days after those.
    zone: TimeZone,
}

impl Day {
    /// A clock that was ahead may have stored one that has not.
    fn has_begun(&self) -> bool {
        self.times.start <= time::now()
    }
}

impl Calendar {
    /// For a reader, whose settings may not be the writers'. `zone` applies only while no day is stored.
    pub fn load(connection: &mut dyn Connection, zone: &TimeZone) -> Result<Self> {
        if !connection.has_table("ptc_days")? {
            return Ok(Self { stored: Vec::new(), zone: TimeZone::UTC });
        }
        let stored = select(connection, 0..END)?;
        let latest = stored.iter().rfind(|day| day.has_begun()).or(stored.last());
        Ok(Self { zone: latest.map_or(zone, |day| &day.zone).clone(), stored })
    }

    /// Has the days of these times, and stores those that are new.
    pub fn extend(connection: &mut dyn Connection, zone: &TimeZone, times: &[i64]) -> Result<Self> {
        let span = times.iter().min().zip(times.iter().max()).map_or(0..0, |(first, last)| *first..last + 1);
        let mut this = Self { stored: select(connection, span)?, zone: zone.clone() };
        if times.iter().all(|&time| this.position(time).is_ok()) {
            return Ok(this);
        }
        connection.lock_table("ptc_days")?;
        this.stored = select(connection, 0..END)?;
        for &time in times {
            if let Some(Day { date, times, zone }) = this.add(time) {
                let numbers = [midnight(*date, &TimeZone::UTC), times.start, times.end].map(Value::Integer);
                let row = [&numbers[..], &[Value::Text(name(zone))]].concat();
                connection.insert("ptc_days", &["date_us", "start_us", "end_us", "zone"], &[row], "")?;
            }
        }
        Ok(this)
    }

    /// `None` if it has that day already.
    fn add(&mut self, time: i64) -> Option<&Day> {
        let (position, day) = (self.position(time).err()?, self.day_at(time));
        if let Some(before) = self.neighbors(position).0.filter(|before| before.zone != day.zone) {
            let [from, to] = [&before.zone, &day.zone].map(name);
            tracing::warn!(from, to, date = %day.date, "the history's time zone changes; all replicas need the same");
        }
        Some(self.stored.insert_mut(position, day))
    }

    fn position(&self, time: i64) -> Result<usize, usize> {
        let position = self.stored.partition_point(|day| day.times.end <= time);
        let is_found = self.stored.get(position).is_some_and(|day| day.times.contains(&time));
        if is_found { Ok(position) } else { Err(position) }
    }

    fn neighbors(&self, position: usize) -> (Option<&Day>, Option<&Day>) {
        (self.stored[..position].last(), self.stored.get(position))
    }

    /// For the days that are not stored, up to this one.
    fn zone_before<'a>(&'a self, next: Option<&'a Day>) -> &'a TimeZone {
        next.filter(|day| day.has_begun()).map_or(&self.zone, |day| &day.zone)
    }

    pub fn day_at(&self, time: i64) -> Day {
        let (before, after) = match self.position(time) {
            Ok(position) => return self.stored[position].clone(),
            Err(position) => self.neighbors(position),
        };
        // No date comes twice, so where the zone has changed, one day is longer or shorter.
        let zone = self.zone_before(after);
        let mut date = zone.to_datetime(time::timestamp(time)).date();
        date = before.map_or(date, |before| date.max(next(before.date)));
        date = after.map_or(date, |after| date.min(after.date.saturating_sub(1.day())));
        Day { date, times: self.start_of(date)..self.start_of(next(date)), zone: zone.clone() }
    }

    pub fn start_of(&self, date: Date) -> i64 {
        match self.neighbors(self.stored.partition_point(|day| day.date < date)) {
            (_, Some(day)) if day.date == date => day.times.start,
            (Some(before), _) if next(before.date) == date => before.times.end,
            (before, after) => midnight(date, self.zone_before(after))
                .clamp(before.map_or(0, |day| day.times.end), after.map_or(END, |day| day.times.start)),
        }
    }

    /// The hour or the day that `time` is in.
    pub fn span(&self, time: i64, unit: Unit) -> Range<i64> {
        let day = self.day_at(time).times;
        let hour = day.start + time::floor(time - day.start, HOUR);
        if unit == Unit::Hour { hour..day.end.min(hour + HOUR) } else { day }
    }

    pub fn floor(&self, time: i64, unit: Unit) -> i64 {
        if time >= END { END } else { self.span(time, unit).start }
    }

    pub fn ceil(&self, time: i64, unit: Unit) -> i64 {
        if self.floor(time, unit) == time { time } else { self.span(time, unit).end }
    }

    /// That of the last day of `range`.
    pub fn zone_of(&self, range: &Range<i64>) -> &TimeZone {
        self.days(range).filter(|day| day.has_begun()).last().map_or(&self.zone, |day| &day.zone)
    }

    /// The stored days that overlap `range`.
    pub fn days(&self, range: &Range<i64>) -> impl Iterator<Item = &Day> {
        self.stored.iter().filter(|day| day.times.start < range.end && range.start < day.times.end)
    }
}

pub fn name(zone: &TimeZone) -> &str {
    zone.iana_name().unwrap_or("UTC")
}

fn next(date: Date) -> Date {
    date.saturating_add(1.day())
}

/// Where daylight saving skips midnight, the first time of that day.
fn midnight(date: Date, zone: &TimeZone) -> i64 {
    let beyond = if date.year() < 1970 { Timestamp::MIN } else { Timestamp::MAX };
    time::micros(zone.to_timestamp(date.into()).unwrap_or(beyond))
}

fn select(connection: &mut dyn Connection, range: Range<i64>) -> Result<Vec<Day>> {
    let sql = "SELECT date_us, start_us, end_us, zone FROM ptc_days WHERE end_us > $1 AND start_us < $2 ORDER BY end_us";
    let mut days = Vec::new();
    connection.query(sql, &[range.start, range.end].map(Value::Integer), &mut |row| {
        days.push(Day {
            date: TimeZone::UTC.to_datetime(time::timestamp(row.integer()?)).date(),
            times: row.integer()?..row.integer()?,
            zone: TimeZone::get(row.text()?).map_err(|error| HistoryError::Malformed(error.to_string()))?,
        });
        Ok(())
    })?;
    Ok(days)
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    const ZONES: [&str; 7] = [
        "UTC",
        "America/Los_Angeles",
        "America/Havana",
        "Asia/Kathmandu",
        "Australia/Lord_Howe",
        "Pacific/Kiritimati",
        "Etc/GMT+12",
    ];

    /// In the five days around a change of daylight saving, in America or on Lord Howe Island.
    pub fn time(first_day: i64) -> impl Strategy<Value = i64> {
        (0..5 * 96_i64, prop_oneof![Just(0), Just(1), 0..QUARTER_HOUR])
            .prop_map(move |(quarters, rest)| first_day * time::DAY + quarters * QUARTER_HOUR + rest)
    }

    /// Written in any order, by replicas in any zones.
    pub fn calendar(first_day: i64) -> impl Strategy<Value = Calendar> {
        let records = prop::collection::vec((time(first_day), prop::sample::select(&ZONES)), 1..8);
        records.prop_map(|records| {
            let mut calendar = Calendar { stored: Vec::new(), zone: TimeZone::UTC };
            for (time, zone) in records {
                calendar.zone = TimeZone::get(zone).unwrap();
                calendar.add(time);
                assert!(calendar.position(time).is_ok(), "{time} in {calendar:?}");
            }
            calendar
        })
    }

    /// 2 October and 30 October 2026, and 12 March 2027.
    pub fn first_day() -> impl Strategy<Value = i64> {
        prop::sample::select(&[20_728, 20_756, 20_889])
    }

    proptest! {
        #[test]
        fn days_never_overlap_or_share_a_date(
            (calendar, time) in first_day().prop_flat_map(|day| (calendar(day), time(day)))
        ) {
            for pair in calendar.stored.windows(2) {
                prop_assert!(pair[0].date < pair[1].date && pair[0].times.end <= pair[1].times.start);
            }
            let day = calendar.day_at(time);
            prop_assert!(day.times.contains(&time) && day.times.start % QUARTER_HOUR == 0);
            prop_assert_eq!(calendar.start_of(day.date)..calendar.start_of(next(day.date)), day.times);
            prop_assert!(calendar.span(time, Unit::Hour).contains(&time));
        }
    }
}
