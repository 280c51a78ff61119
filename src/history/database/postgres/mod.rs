//! PostgreSQL.
//!
//! Nothing outlasts a transaction: statements have no names, settings are local, and locks end with it. That
//! is what PgBouncer's transaction mode needs.

mod certificate;
mod connect;
mod tls;

use std::{error::Error, pin::pin, time::Duration};

use futures_util::TryStreamExt;
use tokio::runtime::{self, Runtime};
use tokio_postgres::{
    Client, Row, SimpleQueryMessage,
    types::{ToSql, Type},
};

use super::{
    Access, Connection, Cursor, Value,
    connection::{Dialect, EachRow},
};
use crate::{
    config::PostgresUrl,
    history::error::{HistoryError, Result},
};

/// The second limit frees the rows that a frozen gateway has locked.
const SERVER_TIMEOUTS: &str =
    "SET LOCAL statement_timeout = '20s'; SET LOCAL idle_in_transaction_session_timeout = '20s'";
/// For a server or a network that has gone silent.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(25);
/// A healthy server begins a transaction at once, and a new connection costs less than a longer wait.
const RESUME_TIMEOUT: Duration = Duration::from_secs(3);
const NOW: &str = "CAST(EXTRACT(EPOCH FROM now()) * 1000000 AS BIGINT)";
/// "ptc-gate" in ASCII.
const ADVISORY_LOCK: i64 = 0x7074_632d_6761_7465;

type Parameter<'a> = (Box<dyn ToSql + Sync + 'a>, Type);

pub struct Postgres {
    client: Client,
    access: Access,
    timeout: Duration,
    /// Its own, so that no work for the database runs on the threads that serve traffic. `None` once dropped.
    runtime: Option<Runtime>,
}

impl Postgres {
    pub fn open(url: &PostgresUrl, access: Access) -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        match runtime.block_on(connect::connect(url, access)) {
            Ok(client) => Ok(Self { client, access, timeout: CLIENT_TIMEOUT, runtime: Some(runtime) }),
            Err(error) => {
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    fn run<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.as_ref().expect("it is taken only on drop").block_on(within(limit, work))
    }

    fn send(&self, sql: &str, parameters: Vec<Parameter>, each: EachRow) -> Result<()> {
        self.run(self.timeout, async {
            let parameters = parameters.iter().map(|(value, kind)| (&**value, kind.clone()));
            let mut rows = pin!(self.client.query_typed_raw(sql, parameters).await?);
            while let Some(row) = rows.try_next().await? {
                let values: Vec<_> =
                    (0..row.len()).map(|column| value(&row, column)).collect::<Result<_>>()?;
                each(&mut Cursor::new(&values))?;
            }
            Ok(())
        })
    }

    fn has_row(&mut self, sql: &str, parameters: &[Value]) -> Result<bool> {
        Ok((self as &mut dyn Connection).integer(sql, parameters)?.is_some())
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| HistoryError::Database(format!("the server did not answer within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(silent)?
}

fn begin_statements(access: Access) -> String {
    let mode = match access {
        Access::Read => "REPEATABLE READ READ ONLY",
        Access::Write => "READ COMMITTED",
    };
    // Compiling a query with this many sums takes longer than running it.
    format!("BEGIN ISOLATION LEVEL {mode}; {SERVER_TIMEOUTS}; SET LOCAL jit = off")
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // A plain drop would wait for a DNS look-up that hangs.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Connection for Postgres {
    fn begin(&mut self, access: Access) -> Result<()> {
        self.timeout = CLIENT_TIMEOUT;
        self.script(&begin_statements(access))
    }

    fn allow_long_transaction(&mut self, timeout: Duration) -> Result<()> {
        self.timeout = timeout;
        let limit = timeout.as_millis();
        self.script(&format!(
            "SET LOCAL statement_timeout = {limit}; SET LOCAL idle_in_transaction_session_timeout = {limit}"
        ))
    }

    /// After a failover, the same connection may lead to a server that takes no writes, as through a pooler.
    fn resume(&mut self, access: Access) -> Result<()> {
        self.timeout = CLIENT_TIMEOUT;
        let demoted =
            "SELECT WHERE pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool";
        let sql = format!("{}; {demoted}", begin_statements(access));
        let answer = self.run(RESUME_TIMEOUT, async { Ok(self.client.simple_query(&sql).await?) })?;
        if self.access == Access::Write
            && answer.iter().any(|part| matches!(part, SimpleQueryMessage::Row(_)))
        {
            return Err(HistoryError::Database("the server no longer takes writes".to_owned()));
        }
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.run(self.timeout, async { Ok(self.client.batch_execute(sql).await?) })
    }

    fn query(&mut self, sql: &str, parameters: &[Value], each: EachRow) -> Result<()> {
        let parameters = parameters.iter().map(|value| -> Parameter {
            match *value {
                Value::Integer(value) => (Box::new(value), Type::INT8),
                Value::Real(value) => (Box::new(value), Type::FLOAT8),
                Value::Text(value) => (Box::new(value), Type::TEXT),
            }
        });
        self.send(sql, parameters.collect(), each)
    }

    /// Sends each column as an array, so any number of rows takes one round trip.
    fn insert(&mut self, table: &str, columns: &[&str], rows: &[Vec<Value>], conflict: &str) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let places: Vec<_> = (1..=columns.len()).map(|number| format!("${number}")).collect();
        let (names, places) = (columns.join(", "), places.join(", "));
        let sql = format!("INSERT INTO {table} ({names}) SELECT * FROM unnest({places}) {conflict}");
        let arrays = (0..columns.len()).map(|column| array(rows.iter().map(|row| row[column])));
        self.send(&sql, arrays.collect(), &mut |_| Ok(()))
    }

    fn lock(&mut self) -> Result<()> {
        self.script(&format!("SELECT pg_advisory_xact_lock({ADVISORY_LOCK})"))
    }

    fn try_lock(&mut self) -> Result<bool> {
        self.has_row("SELECT $1 WHERE pg_try_advisory_xact_lock($1)", &[Value::Integer(ADVISORY_LOCK)])
    }

    fn lock_table(&mut self, table: &str) -> Result<()> {
        self.script(&format!("LOCK TABLE {table} IN EXCLUSIVE MODE"))
    }

    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            columns: "SELECT attname::text FROM pg_attribute JOIN pg_class ON oid = attrelid
                      WHERE relname = $1 AND pg_table_is_visible(oid) AND attnum > 0 AND NOT attisdropped",
            date: |column| format!("DATE '1970-01-01' + CAST({column} / 86400000000 AS INTEGER)"),
            now: NOW,
            timestamp: |column| format!("to_timestamp({column} / 1000000)"),
            // It keeps the grants, and the views that users have built on it.
            replace_view: |view| format!("CREATE OR REPLACE VIEW {view}"),
            overwrite_deleted: "",
            has_roles: true,
        }
    }

    fn now(&mut self) -> Result<i64> {
        Ok((self as &mut dyn Connection).integer(&format!("SELECT {NOW}"), &[])?.unwrap_or(0))
    }

    /// In another encoding, one name from traffic could make its whole batch fail for good.
    fn prepare_for_writing(&mut self) -> Result<()> {
        let sql = "SELECT 1::bigint WHERE current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')";
        self.begin(Access::Read)?;
        let is_unicode = self.has_row(sql, &[])?;
        self.script("COMMIT")?;
        is_unicode.then_some(()).ok_or_else(|| HistoryError::Database("its encoding is not UTF8".to_owned()))
    }
}

/// The values are all of one type.
fn array<'a>(values: impl Iterator<Item = Value<'a>>) -> Parameter<'a> {
    let (mut integers, mut reals, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for value in values {
        match value {
            Value::Integer(value) => integers.push(value),
            Value::Real(value) => reals.push(value),
            Value::Text(value) => texts.push(value),
        }
    }
    match (integers.is_empty(), reals.is_empty()) {
        (false, _) => (Box::new(integers), Type::INT8_ARRAY),
        (_, false) => (Box::new(reals), Type::FLOAT8_ARRAY),
        _ => (Box::new(texts), Type::TEXT_ARRAY),
    }
}

fn value(row: &Row, column: usize) -> Result<Value<'_>> {
    Ok(match *row.columns()[column].type_() {
        Type::INT8 => Value::Integer(row.try_get(column)?),
        Type::FLOAT8 => Value::Real(row.try_get(column)?),
        _ => Value::Text(row.try_get(column)?),
    })
}

impl From<tokio_postgres::Error> for HistoryError {
    fn from(error: tokio_postgres::Error) -> Self {
        // Data exceptions, broken constraints, values too large for an index, and a trigger's objection.
        let is_about_data =
            |code: &str| ["22", "23", "54", "P0001"].iter().any(|class| code.starts_with(class));
        match (error.as_db_error(), error.source()) {
            (Some(refusal), _) if is_about_data(refusal.code().code()) => {
                Self::Rejected(refusal.message().to_owned())
            }
            (Some(from_server), _) => Self::Database(from_server.message().to_owned()),
            (None, Some(cause)) => Self::Database(format!("{error}: {cause}")),
            (None, None) => Self::Database(error.to_string()),
        }
    }
}
