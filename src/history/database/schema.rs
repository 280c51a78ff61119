//! The schema's version, and the migrations to it. The SQL of a released version never changes.

use std::time::Duration;

use super::{Access, Connection, Value, backfill, connection::Dialect, late_prices};
use crate::history::error::{HistoryError, Result};

/// From each version to the next, starting from none: its statements, and its grants for a database with roles.
const MIGRATIONS: &[(&str, &str)] = &[
    (
        concat!(include_str!("sql/1-tables.sql"), include_str!("sql/1-views.sql")),
        include_str!("sql/1-grants.sql"),
    ),
    (include_str!("sql/2-trials.sql"), include_str!("sql/2-grants.sql")),
    (
        concat!(
            include_str!("sql/3-copies.sql"),
            include_str!("sql/3-envelopes.sql"),
            include_str!("sql/3-totals.sql"),
            include_str!("sql/3-days.sql"),
            include_str!("sql/3-batches.sql"),
            include_str!("sql/3-lists.sql"),
            include_str!("sql/3-views.sql"),
        ),
        include_str!("sql/3-grants.sql"),
    ),
];

pub const SCHEMA_VERSION: i64 = MIGRATIONS.len() as i64;
const MIGRATION_TIMEOUT: Duration = Duration::from_mins(30);

/// Those of every version.
pub const TABLES: [&str; 16] = [
    "ptc_schema",
    "ptc_expiry",
    "ptc_writers",
    "ptc_days",
    "ptc_totals",
    "ptc_records",
    "ptc_conversations",
    "ptc_problems",
    "ptc_batches",
    "ptc_trials",
    "ptc_trial_members",
    "ptc_trial_marks",
    "ptc_trial_savings",
    "ptc_trial_pending",
    "ptc_unpriced",
    "ptc_late_prices",
];

fn in_dialect((statements, grants): (&str, &str), dialect: &Dialect) -> String {
    let statements = (statements.replace("{now}", dialect.now))
        .replace("{random}", &fastrand::i64(1..).to_string())
        .replace("{day}", &(dialect.date)("start_us"))
        .replace("{date}", &(dialect.date)("date_us"))
        .replace("{joined_at}", &(dialect.timestamp)("m.joined_us"))
        .replace("{started_at}", &(dialect.timestamp)("t.started_us"));
    let line =
        |line: &str| match line.strip_prefix("{replace_view} ").and_then(|rest| rest.strip_suffix(" AS")) {
            Some(view) => (dialect.replace_view)(view) + " AS\n",
            None => format!("{line}\n"),
        };
    statements.lines().map(line).collect::<String>() + if dialect.has_roles { grants } else { "" }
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
pub fn version(connection: &mut dyn Connection) -> Result<i64> {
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
        connection.allow_long_transaction(MIGRATION_TIMEOUT)?;
        migrate(connection, SCHEMA_VERSION)?;
        connection.script("COMMIT")?;
    }
    Ok(())
}

/// In a writing transaction. A schema that has this version, or a later one, stays as it is.
pub fn migrate(connection: &mut dyn Connection, to: i64) -> Result<()> {
    connection.lock()?;
    // Another replica may have been first.
    for from in version(connection)?..to {
        connection.script(&in_dialect(MIGRATIONS[from as usize], connection.dialect()))?;
        if from == 2 {
            late_prices::move_into_records(connection)?;
            backfill::sum_records(connection)?;
        }
        connection.execute("UPDATE ptc_schema SET version = $1", &[Value::Integer(from + 1)])?;
    }
    Ok(())
}
