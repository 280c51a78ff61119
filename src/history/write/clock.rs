//! A second opinion on the time, so that no one clock that is ahead can make records expire.

use std::time::Instant;

use crate::history::{database::Connection, error::Result, time};

/// How many times as fast as real time the clock of a file may run. That makes up for the hours in which no gateway
/// runs, and leaves days to notice a wrong clock.
const CATCH_UP: i64 = 10;

/// A writer's row goes a month after its last batch, and the last record is then from about that time.
const LAST_WRITE: &str = "SELECT time_us FROM (SELECT COALESCE((SELECT MAX(written_us) FROM ptc_writers),
    (SELECT MAX(time_us) FROM ptc_records)) AS time_us) WHERE time_us IS NOT NULL";

/// The database's time. A server has a clock of its own. A file has none, so its time goes on from that of its last
/// write, towards this machine's and never faster than [`CATCH_UP`] allows.
#[derive(Default)]
pub struct DatabaseClock {
    last_reading: Option<(i64, Instant)>,
}

impl DatabaseClock {
    pub fn read(&mut self, connection: &mut dyn Connection) -> Result<i64> {
        if let Some(time) = connection.server_time()? {
            return Ok(time);
        }
        let Some(last_write) = connection.integer(LAST_WRITE, &[])? else { return Ok(time::now()) };
        let caught_up =
            self.last_reading.map_or(0, |(time, at)| time + at.elapsed().as_micros() as i64 * CATCH_UP);
        let time = time::now().min(last_write.max(caught_up));
        self.last_reading = Some((time, Instant::now()));
        Ok(time)
    }
}
