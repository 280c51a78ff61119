//! A period, and its ends as users give them.

use std::{fmt, ops::Range, str::FromStr};

use humantime_serde::re::humantime;
use jiff::{Timestamp, ZonedDateTime, civil};
use serde::{Deserialize, Serialize};

use crate::history::{
    calendar::Calendar,
    error::{HistoryError, Result},
    time,
};

/// `until` is exclusive. An end that is `None` is open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

/// Only the history knows when a date begins.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PeriodQuery {
    pub since: Option<TimeQuery>,
    pub until: Option<TimeQuery>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TimeQuery {
    Exact(Timestamp),
    Local(civil::DateTime),
}

impl Period {
    pub(in crate::history) fn micros(self) -> Range<i64> {
        self.since.map_or(0, time::micros)..self.until.map_or(time::END, time::micros)
    }

    /// The same ends are open.
    pub(super) fn moved_to(self, micros: &Range<i64>) -> Self {
        Self {
            since: self.since.map(|_| time::timestamp(micros.start)),
            until: self.until.map(|_| time::timestamp(micros.end)),
        }
    }
}

impl PeriodQuery {
    pub(in crate::history) fn resolve(self, calendar: &Calendar) -> Result<Period> {
        let [since, until] = [self.since, self.until].map(|end| end.map(|end| end.resolve(calendar)));
        match since.zip(until).filter(|(since, until)| since >= until) {
            Some((since, until)) => Err(HistoryError::BadRequest(format!(
                "the period is empty: since is {since:.0}, and until, which is exclusive, is {until:.0}"
            ))),
            None => Ok(Period { since, until }),
        }
    }
}

impl TimeQuery {
    fn resolve(self, calendar: &Calendar) -> Timestamp {
        let local = match self {
            Self::Exact(time) => return time,
            Self::Local(local) => local,
        };
        let start = calendar.start_of(local.date());
        let within = (local.time() != civil::Time::midnight()).then(|| calendar.day_at(start).zone);
        within.and_then(|zone| zone.to_timestamp(local).ok()).unwrap_or(time::timestamp(start))
    }
}

impl FromStr for TimeQuery {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected a month such as 2026-11, a date such as 2026-11-01, a timestamp such as \
            2026-11-01T09:30:00Z, or a span such as 7d";
        let text = text.trim();
        // The other parsers would accept a zone, and ignore it.
        if text.contains('[') {
            let zoned = text.parse().or_else(|error| text.replacen('[', "-01[", 1).parse().or(Err(error)));
            return zoned
                .map(|time: ZonedDateTime| Self::Exact(time.timestamp()))
                .map_err(|error: jiff::Error| error.to_string());
        }
        let local = || text.parse().or_else(|_| format!("{text}-01").parse()).ok().map(Self::Local);
        let ago = || {
            let span = humantime::parse_duration(text).ok()?;
            Some(Self::Exact(Timestamp::now().checked_sub(span).unwrap_or(Timestamp::UNIX_EPOCH)))
        };
        text.parse().ok().map(Self::Exact).or_else(local).or_else(ago).ok_or_else(|| EXPECTED.to_owned())
    }
}

impl fmt::Display for TimeQuery {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact(time) => time.fmt(f),
            Self::Local(time) => time.fmt(f),
        }
    }
}
