//! What the history needs of a database. Statements use `$1` for parameters, and SQL that both accept.

use std::time::Duration;

use crate::{
    history::error::{HistoryError, Result},
    wire::Name,
};

/// No column holds NULL.
#[derive(Debug, Clone, Copy)]
pub enum Value<'a> {
    Integer(i64),
    Real(f64),
    Text(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Sees one state of the database throughout.
    Read,
    Write,
}

/// The SQL that differs between the databases.
pub struct Dialect {
    /// Selects the names of the columns of the table `$1`.
    pub columns: &'static str,
    /// The date, in UTC, of a column of microseconds.
    pub date: fn(&str) -> String,
    /// The time, in microseconds.
    pub now: &'static str,
    /// The timestamp of a column of microseconds.
    pub timestamp: fn(&str) -> String,
    /// The start of a statement that gives this view more columns.
    pub replace_view: fn(&str) -> String,
    /// Has the connection overwrite what it deletes, if the database can.
    pub overwrite_deleted: &'static str,
    pub has_roles: bool,
}

pub type EachRow<'a> = &'a mut dyn FnMut(&mut Cursor) -> Result<()>;

/// Its calls block.
pub trait Connection: Send {
    fn begin(&mut self, access: Access) -> Result<()>;

    /// As `begin`, on a connection that has been idle. It fails quickly if a new one should be made.
    fn resume(&mut self, access: Access) -> Result<()> {
        self.begin(access)
    }

    /// For a transaction that goes through whole tables: until it ends, a statement may take this long.
    fn allow_long_transaction(&mut self, timeout: Duration) -> Result<()>;

    /// Runs statements that have no parameters.
    fn script(&mut self, sql: &str) -> Result<()>;

    fn query(&mut self, sql: &str, parameters: &[Value], each: EachRow) -> Result<()>;

    /// Inserts in the order of `rows`. `conflict` is an `ON CONFLICT` clause, or empty.
    fn insert(&mut self, table: &str, columns: &[&str], rows: &[Vec<Value>], conflict: &str) -> Result<()>;

    /// Keeps all other callers of this and of `try_lock` out until the writing transaction ends.
    fn lock(&mut self) -> Result<()>;

    /// As `lock`, but false if another has it.
    fn try_lock(&mut self) -> Result<bool>;

    /// Keeps all other writers out of this table until the writing transaction ends.
    fn lock_table(&mut self, table: &str) -> Result<()>;

    fn dialect(&self) -> &'static Dialect;

    /// By the clock of the database's machine.
    fn now(&mut self) -> Result<i64>;

    /// Sets up a database that is about to be written, and whose schema is not a newer one.
    fn prepare_for_writing(&mut self) -> Result<()>;
}

impl dyn Connection + '_ {
    pub fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.query(sql, parameters, &mut |_| Ok(()))
    }

    /// Until the writing transaction ends. Expiry takes the first lock, and each batch of records begins with the second.
    pub fn keep_writers_out(&mut self) -> Result<()> {
        self.lock()?;
        self.lock_table("ptc_writers")
    }

    /// Empty if there is no such table.
    pub fn columns(&mut self, table: &str) -> Result<Vec<Name>> {
        let mut columns = Vec::new();
        self.query(self.dialect().columns, &[Value::Text(table)], &mut |row| {
            row.name().map(|name| columns.push(name))
        })?;
        Ok(columns)
    }

    /// A table for a `FROM`, in which each of these columns has this value if it is missing. A reader does not migrate.
    pub fn with_columns(&mut self, table: &str, defaults: &[(&str, &str)]) -> Result<String> {
        let stored = self.columns(table)?;
        let missing = defaults.iter().filter(|(column, _)| !stored.iter().any(|stored| stored == column));
        let added: String = missing.map(|(column, value)| format!(", {value} AS {column}")).collect();
        Ok(if added.is_empty() { table.to_owned() } else { format!("(SELECT *{added} FROM {table})") })
    }

    pub fn has_table(&mut self, name: &str) -> Result<bool> {
        Ok(!self.columns(name)?.is_empty())
    }

    /// The first value of the last row, if there is a row.
    pub fn integer(&mut self, sql: &str, parameters: &[Value]) -> Result<Option<i64>> {
        let mut found = None;
        self.query(sql, parameters, &mut |row| row.integer().map(|value| found = Some(value)))?;
        Ok(found)
    }
}

/// Reads a row's values from left to right.
pub struct Cursor<'a>(std::slice::Iter<'a, Value<'a>>);

impl<'a> Cursor<'a> {
    pub fn new(values: &'a [Value<'a>]) -> Self {
        Self(values.iter())
    }

    pub fn rest(&self) -> &'a [Value<'a>] {
        self.0.as_slice()
    }

    pub fn integer(&mut self) -> Result<i64> {
        match self.0.next() {
            Some(&Value::Integer(value)) => Ok(value),
            _ => Err(expected("an integer")),
        }
    }

    pub fn real(&mut self) -> Result<f64> {
        match self.0.next() {
            Some(&Value::Real(value)) => Ok(value),
            _ => Err(expected("a number")),
        }
    }

    pub fn text(&mut self) -> Result<&'a str> {
        match self.0.next() {
            Some(&Value::Text(value)) => Ok(value),
            _ => Err(expected("text")),
        }
    }

    pub fn name(&mut self) -> Result<Name> {
        self.text().map(Name::new)
    }
}

fn expected(kind: &str) -> HistoryError {
    HistoryError::Malformed(format!("a column that should hold {kind}"))
}

/// For an `ON CONFLICT` on a table that is named `old`, as is the next. The databases' functions for this differ.
pub fn earliest(column: &str) -> String {
    format!(
        "{column} = CASE WHEN excluded.{column} < old.{column} THEN excluded.{column} ELSE old.{column} END"
    )
}

pub fn latest(column: &str) -> String {
    format!(
        "{column} = CASE WHEN excluded.{column} > old.{column} THEN excluded.{column} ELSE old.{column} END"
    )
}
