//! The table of trials. A trial's row is made when its first conversation joins.

use std::{ops::Range, sync::Arc};

use crate::{
    accounting::{Arm, Trial},
    history::{
        database::{Connection, Cursor, Value},
        error::{HistoryError, Result},
        time,
    },
    wire::Name,
};

/// What [`read`] takes, from `ptc_trials t`.
pub(super) const COLUMNS: &str = "t.id, t.app, t.name, t.changed_arm, t.tools";
/// What [`StoredTrial::read`] takes after those.
const STATE_COLUMNS: &str = "t.started_us, t.stopped_us, t.stopped_for, t.published_us,
    (SELECT COALESCE(MAX(last_us), 0) FROM ptc_trial_members WHERE trial = t.id)";

pub struct StoredTrial {
    pub trial: Arc<Trial>,
    pub(super) started: i64,
    /// When the guard stopped it, and for what.
    pub stopped: Option<(i64, Name)>,
    pub(super) published: i64,
    pub(super) last_request: i64,
}

impl StoredTrial {
    fn read(row: &mut Cursor) -> Result<Self> {
        Ok(Self {
            trial: read(row)?,
            started: row.integer()?,
            stopped: Some((row.integer()?, row.name()?)).filter(|(at, _)| *at > 0),
            published: row.integer()?,
            last_request: row.integer()?,
        })
    }
}

pub(super) fn read(row: &mut Cursor) -> Result<Arc<Trial>> {
    let (id, app, name, to) = (row.integer()?, row.name()?, row.name()?, read_arm(row)?);
    Ok(Arc::new(Trial { id, app, name, to, tools: serde_json::from_str(row.text()?)? }))
}

pub(super) fn read_arm(row: &mut Cursor) -> Result<Arm> {
    let name = row.text()?;
    let arm = Arm::ALL.into_iter().find(|arm| arm.as_str() == name);
    arm.ok_or_else(|| HistoryError::Malformed(format!("the arm {name:?}")))
}

fn select(connection: &mut dyn Connection, clauses: &str, parameters: &[Value]) -> Result<Vec<StoredTrial>> {
    let (sql, mut trials) =
        (format!("SELECT {COLUMNS}, {STATE_COLUMNS} FROM ptc_trials t {clauses}"), Vec::new());
    connection.query(&sql, parameters, &mut |row| StoredTrial::read(row).map(|trial| trials.push(trial)))?;
    Ok(trials)
}

/// Those that began before the period's end, and had a request after its start. The latest first.
pub(super) fn active(connection: &mut dyn Connection, period: Range<i64>) -> Result<Vec<StoredTrial>> {
    let clauses = "WHERE started_us < $1 ORDER BY started_us DESC";
    let mut trials = select(connection, clauses, &[Value::Integer(period.end)])?;
    trials.retain(|trial| trial.last_request >= period.start);
    Ok(trials)
}

pub(super) fn get_or_create(connection: &mut dyn Connection, trial: &Trial) -> Result<StoredTrial> {
    let (id, tools) = (Value::Integer(trial.id), serde_json::to_string(&trial.tools)?);
    let texts = [trial.app.as_str(), &trial.name, trial.to.as_str(), &tools].map(Value::Text);
    let row = [&[id, Value::Integer(time::now())][..], &texts].concat();
    let columns = ["id", "started_us", "app", "name", "changed_arm", "tools"];
    connection.insert("ptc_trials", &columns, &[row], "ON CONFLICT DO NOTHING")?;
    let stored = select(connection, "WHERE id = $1", &[id])?.pop();
    stored.ok_or_else(|| HistoryError::Malformed("a trial that has gone".to_owned()))
}

pub(super) fn stop(connection: &mut dyn Connection, trial: i64, cause: &str) -> Result<()> {
    let sql = "UPDATE ptc_trials SET stopped_us = $1, stopped_for = $2 WHERE id = $3 AND stopped_us = 0";
    connection.execute(sql, &[Value::Integer(time::now()), Value::Text(cause), Value::Integer(trial)])
}
