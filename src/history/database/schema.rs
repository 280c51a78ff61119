//! The schema's version, and the migrations to it. The SQL of a released version never changes.

use super::{Access, Connection, Value};
use crate::history::error::{HistoryError, Result};

pub const SCHEMA_VERSION: i64 = 2;

/// `day` is the database's expression for the date of `start_us`.
pub fn version_1(day: &str) -> String {
    include_str!("sql/1-tables.sql").to_owned() + &include_str!("sql/1-views.sql").replace("{day}", day)
}

/// `now` is the database's expression for the time in microseconds, and `timestamp` gives that for a column of them.
pub fn version_2(now: &str, timestamp: fn(&str) -> String) -> String {
    (include_str!("sql/2-trials.sql").replace("{now}", now))
        .replace("{joined_at}", &timestamp("m.joined_us"))
        .replace("{started_at}", &timestamp("t.started_us"))
}

/// Fails on a newer schema. Every transaction asks, since a newer replica may migrate at any time.
pub fn check_version(connection: &mut dyn Connection) -> Result<i64> {
    match connection.integer("SELECT version FROM ptc_schema", &[])? {
        Some(version @ 1..=SCHEMA_VERSION) => Ok(version),
        Some(version @ 1..) => Err(HistoryError::NewerSchema(version)),
        _ => Err(HistoryError::Malformed("ptc_schema has no version".to_owned())),
    }
}

/// 0 for a database without a history.
fn version(connection: &mut dyn Connection) -> Result<i64> {
    if connection.has_table("ptc_schema")? { check_version(connection) } else { Ok(0) }
}

/// Checks a new connection's schema. A writer also brings it up to date, and a reader changes nothing.
pub fn prepare(connection: &mut dyn Connection, access: Access) -> Result<()> {
    connection.begin(Access::Read)?;
    let found = version(connection)?;
    connection.script("COMMIT")?;
    if access == Access::Read {
        return if found == 0 { Err(HistoryError::NoSchema) } else { Ok(()) };
    }
    connection.prepare_for_writing()?;
    if found < SCHEMA_VERSION {
        connection.begin(Access::Write)?;
        connection.lock()?;
        // Another replica may have been first.
        let found = version(connection)?;
        for migration in &connection.migrations()[found as usize..] {
            connection.script(migration)?;
        }
        connection.execute("UPDATE ptc_schema SET version = $1", &[Value::Integer(SCHEMA_VERSION)])?;
        connection.script("COMMIT")?;
    }
    Ok(())
}
