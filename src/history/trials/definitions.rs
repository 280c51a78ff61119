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
const STATE_COLUMNS: &str = "t.started_us, t.stopped_us, t.stopped_for, t.published_us, t.ended_us,
    (SELECT COALESCE(MAX(last_us), 0) FROM ptc_trial_members WHERE trial = t.id)";
/// A conversation that has been idle for this long is no longer counted. The API keeps its container no longer.
pub(super) const LIFETIME: i64 = 30 * time::DAY;

pub struct StoredTrial {
    pub trial: Arc<Trial>,
    pub(super) started: i64,
    /// When the guard stopped it, and for what.
    pub stopped: Option<(i64, Name)>,
    pub(super) published: i64,
    pub(super) ended: Option<i64>,
    pub(super) last_request: i64,
}

impl StoredTrial {
    fn read(row: &mut Cursor) -> Result<Self> {
        Ok(Self {
            trial: read(row)?,
            started: row.integer()?,
            stopped: Some((row.integer()?, row.name()?)).filter(|(at, _)| *at > 0),
            published: row.integer()?,
            ended: Some(row.integer()?).filter(|&at| at > 0),
            last_request: row.integer()?,
        })
    }

    /// Whether a conversation of it may go on.
    pub fn is_live(&self) -> bool {
        self.last_request >= time::now() - LIFETIME
    }

    pub(super) fn ended_at(&self) -> Option<i64> {
        self.ended.or((!self.is_live()).then_some(self.last_request))
    }

    /// Whether it is stored as ended and takes conversations, or the reverse. `open` is its app's trial that does.
    pub(super) fn is_outdated(&self, open: Option<i64>) -> bool {
        self.ended.is_some() == (open == Some(self.trial.id))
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

/// Those that began before the period's end, and had a request after its start. The latest first.
pub(super) fn active(connection: &mut dyn Connection, period: Range<i64>) -> Result<Vec<StoredTrial>> {
    // A reader does not migrate the schema.
    if !connection.has_table("ptc_trials")? {
        return Ok(Vec::new());
    }
    let table = connection.with_columns("ptc_trials", &[("ended_us", "CAST(0 AS BIGINT)")])?;
    let mut trials = select(connection, &table)?;
    trials.retain(|trial| trial.started < period.end && trial.last_request >= period.start);
    Ok(trials)
}

/// For a writer, whose schema is up to date.
pub(super) fn all(connection: &mut dyn Connection) -> Result<Vec<StoredTrial>> {
    select(connection, "ptc_trials")
}

fn select(connection: &mut dyn Connection, table: &str) -> Result<Vec<StoredTrial>> {
    let (sql, mut trials) =
        (format!("SELECT {COLUMNS}, {STATE_COLUMNS} FROM {table} t ORDER BY started_us DESC"), Vec::new());
    connection.query(&sql, &[], &mut |row| StoredTrial::read(row).map(|trial| trials.push(trial)))?;
    Ok(trials)
}

pub(super) fn create(connection: &mut dyn Connection, trial: &Trial, start: i64) -> Result<()> {
    let tools = serde_json::to_string(&trial.tools)?;
    let texts = [trial.app.as_str(), &trial.name, trial.to.as_str(), &tools].map(Value::Text);
    let row = [&[trial.id, start].map(Value::Integer)[..], &texts].concat();
    let columns = ["id", "started_us", "app", "name", "changed_arm", "tools"];
    connection.insert("ptc_trials", &columns, &[row], "ON CONFLICT DO NOTHING")
}

/// This and the next make its stored result due for renewal.
pub(super) fn stop(connection: &mut dyn Connection, trial: i64, cause: &str) -> Result<()> {
    let sql = "UPDATE ptc_trials SET stopped_us = $1, stopped_for = $2, published_us = 0 WHERE id = $3 AND stopped_us = 0";
    connection.execute(sql, &[Value::Integer(time::now()), Value::Text(cause), Value::Integer(trial)])
}

pub(super) fn set_ended(connection: &mut dyn Connection, trial: i64, has_ended: bool) -> Result<()> {
    let sql = "UPDATE ptc_trials SET ended_us = $1, published_us = 0 WHERE id = $2";
    connection.execute(sql, &[if has_ended { time::now() } else { 0 }, trial].map(Value::Integer))
}
