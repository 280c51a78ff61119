//! Reads the troubles of a trial's latest conversations, for the guard.

use super::{definitions::read_arm, members::FAILED};
use crate::{
    accounting::Trial,
    history::{
        database::{Connection, Value},
        error::Result,
        time,
    },
    trial::{Observed, WINDOWS, trips_guard},
};

/// Each kind is judged alone, so that one which both arms have cannot hide another.
pub(super) fn cause_to_stop(connection: &mut dyn Connection, trial: &Trial) -> Result<Option<&'static str>> {
    let is_closed = format!("open_until_us < {}", time::now());
    let is_abandoned = format!("open_until_us > 0 AND ending = '{FAILED}'");
    let kinds = [
        ("damaged_histories", "damaged_histories > 0", "requests > 0"),
        ("bad_requests", "bad_requests > 0", "requests > 0"),
        ("timeouts", "timeouts > 0", "requests > 0"),
        ("unanswered_calls", &is_abandoned, &is_closed),
    ];
    let [.., longest] = WINDOWS;
    for (cause, has_it, is_counted) in kinds {
        let sql = format!(
            "SELECT arm, share, CAST(CASE WHEN {has_it} THEN 1 ELSE 0 END AS BIGINT) FROM ptc_trial_members
             WHERE trial = $1 AND {is_counted} ORDER BY last_us DESC LIMIT {longest}"
        );
        let mut latest = Vec::new();
        connection.query(&sql, &[Value::Integer(trial.id)], &mut |row| {
            let is_changed = read_arm(row)? == trial.to;
            latest.push(Observed { is_changed, share: row.real()?, has_trouble: row.integer()? == 1 });
            Ok(())
        })?;
        if trips_guard(latest.into_iter()) {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}
