//! The time by which records expire, which no clock that is ahead can move far.
//!
//! A server's clock is no proof alone: it may be on the gateway's machine. So the history's time goes on from that of
//! its last write, and takes a long leap only slowly.

use std::time::{Duration, Instant};

use crate::history::{database::Connection, error::Result};

/// How many times as fast as real time a long leap is taken. That leaves days to notice a wrong clock.
const CATCH_UP: i64 = 10;
/// A leap of up to this part of `history.keep` is taken at once: it is a night or a holiday with no gateway.
const SHORT_LEAPS_PER_KEEP: u32 = 10;

/// A writer's row goes a month after its last batch, and the last record is then from about that time.
const LAST_WRITE: &str = "SELECT time_us FROM (SELECT COALESCE((SELECT MAX(written_us) FROM ptc_writers),
    (SELECT MAX(time_us) FROM ptc_records)) AS time_us) AS latest WHERE time_us IS NOT NULL";

pub struct HistoryClock {
    short_leap: i64,
    last_reading: Option<(i64, Instant)>,
}

impl HistoryClock {
    pub fn new(keep: Duration) -> Self {
        Self { short_leap: (keep / SHORT_LEAPS_PER_KEEP).as_micros() as i64, last_reading: None }
    }

    /// Never ahead of the database's clock, which for a file is this machine's.
    pub fn read(&mut self, connection: &mut dyn Connection) -> Result<i64> {
        let claimed = connection.now()?;
        let Some(last_write) = connection.integer(LAST_WRITE, &[])? else { return Ok(claimed) };
        let caught_up =
            self.last_reading.map_or(0, |(time, at)| time + at.elapsed().as_micros() as i64 * CATCH_UP);
        let known = last_write.max(caught_up);
        let time = if claimed <= known + self.short_leap { claimed } else { known };
        self.last_reading = Some((time, Instant::now()));
        Ok(time)
    }
}
