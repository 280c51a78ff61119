//! Counts the troubles of a trial's latest conversations, for the guard.

use super::{definitions::read_arm, members::FAILED};
use crate::{
    accounting::trial::{Rate, Trial, WINDOW, trips_guard},
    history::{
        database::{Connection, Value},
        error::Result,
        time,
    },
};

/// Each kind is judged alone, so that one which both arms have cannot hide another.
pub(super) fn cause_to_stop(connection: &mut dyn Connection, trial: &Trial) -> Result<Option<&'static str>> {
    let (is_closed, is_abandoned) =
        (format!("open_until_us < {}", time::now()), format!("open_until_us > 0 AND ending = '{FAILED}'"));
    let kinds = [
        ("damaged_histories", "damaged_histories > 0", "requests > 0"),
        ("bad_requests", "bad_requests > 0", "requests > 0"),
        ("timeouts", "timeouts > 0", "requests > 0"),
        ("unanswered_calls", &is_abandoned, &is_closed),
    ];
    for (cause, has_it, is_counted) in kinds {
        let sql = format!(
            "SELECT arm, COUNT(CASE WHEN {has_it} THEN 1 END), COUNT(*) FROM (SELECT * FROM ptc_trial_members
             WHERE trial = $1 AND {is_counted} ORDER BY last_us DESC LIMIT {WINDOW}) AS latest GROUP BY arm"
        );
        let mut arms = [Rate::default(); 2];
        connection.query(&sql, &[Value::Integer(trial.id)], &mut |row| {
            let arm = read_arm(row)?;
            arms[arm as usize] =
                Rate { count: row.integer()?.unsigned_abs(), of: row.integer()?.unsigned_abs() };
            Ok(())
        })?;
        if trips_guard(arms[trial.to as usize], arms[trial.to.other() as usize]) {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}
