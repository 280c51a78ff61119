//! Deletes the oldest records, by age and by size, with what is summed from them, but for the daily totals.

use std::time::Duration;

use crate::history::{
    calendar::Unit,
    conversations,
    database::{Connection, Value},
    error::Result,
    message_batches, problem_counts, time,
};

/// More than a batch holds, so that expiry keeps up with writing.
const RECORDS_AT_ONCE: i64 = 5000;
/// A process that has written nothing for this long has ended, or has no batch to repeat.
const WRITER_LIFETIME: i64 = 30 * time::DAY;

const USED_BYTES: &str =
    "SELECT (SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM ptc_writers) - freed_bytes FROM ptc_expiry";

#[derive(Clone, Copy)]
pub struct Retention {
    pub keep: Duration,
    pub max_bytes: i64,
    /// `None` keeps daily totals for good.
    pub days_of_totals: Option<i64>,
}

impl Retention {
    /// Takes one step, and says whether there is more to do. Of several replicas, one does it.
    pub fn apply(&self, connection: &mut dyn Connection, now: i64) -> Result<bool> {
        if !connection.try_lock()? {
            return Ok(false);
        }
        let (horizon, has_more) = self.next_horizon(connection, now)?;
        let mut freed = 0;
        if let Some(horizon) = horizon {
            freed += delete(connection, "ptc_records WHERE time_us < $1", horizon)?;
            let parameter = [Value::Integer(horizon)];
            connection.execute("UPDATE ptc_expiry SET horizon_us = $1 WHERE horizon_us < $1", &parameter)?;
            conversations::expire(connection, horizon)?;
            problem_counts::expire(connection, horizon)?;
            let last_whole_day =
                "SELECT end_us FROM ptc_days WHERE end_us <= $1 ORDER BY end_us DESC LIMIT 1";
            let end = connection.integer(last_whole_day, &parameter)?;
            delete_totals(connection, Unit::Hour, end.unwrap_or(0))?;
        }
        if let Some(days) = self.days_of_totals {
            delete_totals(connection, Unit::Day, now - days * time::DAY)?;
        }
        message_batches::expire(connection, now)?;
        let forgotten = "FROM ptc_writers WHERE written_us < $1";
        let note = format!(
            "UPDATE ptc_expiry SET forgotten_us = (SELECT MAX(written_us) {forgotten}) WHERE EXISTS (SELECT 1 {forgotten} AND written_us > forgotten_us)"
        );
        connection.execute(&note, &[Value::Integer(now - WRITER_LIFETIME)])?;
        // What a forgotten writer wrote is still there.
        freed -= delete(connection, "ptc_writers WHERE written_us < $1", now - WRITER_LIFETIME)?;
        if freed != 0 {
            connection
                .execute("UPDATE ptc_expiry SET freed_bytes = freed_bytes + $1", &[Value::Integer(freed)])?;
        }
        Ok(has_more)
    }

    /// The time just after the last record that this step deletes, and whether later ones may be due too.
    fn next_horizon(&self, connection: &mut dyn Connection, now: i64) -> Result<(Option<i64>, bool)> {
        let too_old = now - self.keep.as_micros() as i64;
        let mut excess = connection.integer(USED_BYTES, &[])?.unwrap_or(0) - self.max_bytes;
        let candidates = [if excess > 0 { time::END } else { too_old }, RECORDS_AT_ONCE].map(Value::Integer);
        let (mut horizon, mut count) = (None, 0);
        let oldest = "SELECT time_us, bytes FROM ptc_records WHERE time_us < $1 ORDER BY time_us LIMIT $2";
        connection.query(oldest, &candidates, &mut |row| {
            let (time, bytes) = (row.integer()?, row.integer()?);
            if time < too_old || excess > 0 {
                (horizon, count, excess) = (Some(time + 1), count + 1, excess - bytes);
            }
            Ok(())
        })?;
        Ok((horizon, count == RECORDS_AT_ONCE))
    }
}

/// Gives the sum of the deleted rows' `bytes`.
fn delete(connection: &mut dyn Connection, rows: &str, before: i64) -> Result<i64> {
    let (sql, mut sum) = (format!("DELETE FROM {rows} RETURNING bytes"), 0);
    connection.query(&sql, &[Value::Integer(before)], &mut |row| row.integer().map(|bytes| sum += bytes))?;
    Ok(sum)
}

fn delete_totals(connection: &mut dyn Connection, unit: Unit, before: i64) -> Result<()> {
    let sql = "DELETE FROM ptc_totals WHERE hours = $1 AND start_us < $2";
    connection.execute(sql, &[unit as i64, before].map(Value::Integer))
}
