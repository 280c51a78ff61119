//! A period as users give it.

use std::ops::Range;

use humantime_serde::re::humantime;
use jiff::{Timestamp, civil, tz::Offset};
use serde::{Deserialize, Serialize};

use crate::history::time;

/// `until` is exclusive. An end that is `None` is open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Period {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Period {
    pub fn new(since: Option<Timestamp>, until: Option<Timestamp>) -> Result<Self, String> {
        match since.zip(until).filter(|(since, until)| since >= until) {
            Some((since, until)) => Err(format!(
                "the period is empty: since is {since:.0}, and until, which is exclusive, is {until:.0}"
            )),
            None => Ok(Self { since, until }),
        }
    }

    pub(super) fn micros(self) -> Range<i64> {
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

/// A timestamp, a date or a time of day in UTC, or a span back from now.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let text = text.trim();
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let ago = || {
        let span = humantime::parse_duration(text).ok()?;
        Some(Timestamp::now().checked_sub(span).unwrap_or(Timestamp::UNIX_EPOCH))
    };
    let expected = "expected a UTC date such as 2026-11-01, a timestamp such as 2026-11-01T09:30:00Z, or a span such as 7d";
    text.parse().ok().or_else(in_utc).or_else(ago).ok_or_else(|| expected.to_owned())
}
