//! SQLite, in a file or in memory.

use std::{
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{
    ErrorCode, MAIN_DB, OpenFlags, ToSql, params_from_iter,
    types::{Assign, ValueRef},
};

use super::{
    Access, Connection, Cursor, Value,
    connection::{Dialect, EachRow},
};
use crate::history::{
    error::{HistoryError, Result},
    time,
};

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// The most that a database in memory may take, in pages of 4 KiB.
const MAX_MEMORY_PAGES: i64 = 4096;
/// What the write-ahead log is cut back to after a burst.
const LOG_BYTES: i64 = 16 << 20;

pub struct Sqlite {
    connection: rusqlite::Connection,
    /// The path and the inode. `None` in memory.
    file: Option<(PathBuf, u64)>,
}

/// Makes the file if it is missing.
pub fn check_writable(path: &Path) -> Result<()> {
    let Sqlite { connection, .. } = Sqlite::open(path, Access::Write)?;
    if connection.is_readonly(MAIN_DB)? {
        return Err(HistoryError::Database("the file is read-only".to_owned()));
    }
    // The write-ahead log is made beside it.
    tempfile::tempfile_in(fs::canonicalize(path)?.parent().unwrap_or(path))?;
    Ok(())
}

/// Makes the file and its directories, for their owner alone.
fn create_file(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))?;
    File::options().append(true).create(true).mode(0o600).open(path).map(drop)
}

impl Sqlite {
    pub fn in_memory() -> Result<Self> {
        let connection = rusqlite::Connection::open_in_memory()?;
        connection.pragma_update(None, "max_page_count", MAX_MEMORY_PAGES)?;
        Self::new(connection, None)
    }

    pub fn open(path: &Path, access: Access) -> Result<Self> {
        // Only if it is missing: closing a descriptor of the file would drop this process's locks on it.
        if access == Access::Write && !path.exists() {
            create_file(path)?;
        }
        // An absolute path, since SQLite gives names such as `:memory:` a meaning.
        let path = std::path::absolute(path)?;
        let inode = fs::metadata(&path)?.ino();
        // A reader opens it for writing too, where it may: only then can it remove the log's files afterwards.
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = rusqlite::Connection::open_with_flags(&path, flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.pragma_update(None, "query_only", access == Access::Read)?;
        Self::new(connection, Some((path, inode)))
    }

    fn new(connection: rusqlite::Connection, file: Option<(PathBuf, u64)>) -> Result<Self> {
        // A pod may have no directory for temporary files.
        connection.pragma_update(None, "temp_store", "MEMORY")?;
        Ok(Self { connection, file })
    }
}

impl Connection for Sqlite {
    fn begin(&mut self, access: Access) -> Result<()> {
        // SQLite would go on writing to a file that has been deleted.
        if let Some((path, inode)) = &self.file
            && fs::metadata(path).ok().is_none_or(|now| now.ino() != *inode)
        {
            // The log belongs in the file that was moved away, and must not be replayed onto its successor.
            self.script("PRAGMA wal_checkpoint(TRUNCATE)")?;
            return Err(HistoryError::Database("the file has been replaced".to_owned()));
        }
        self.script(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" })
    }

    fn allow_long_transaction(&mut self, _: Duration) -> Result<()> {
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    fn query(&mut self, sql: &str, parameters: &[Value], each: EachRow) -> Result<()> {
        let mut statement = self.connection.prepare_cached(&sql.replace('$', "?"))?;
        let width = statement.column_count();
        let mut rows = statement.query(params_from_iter(parameters))?;
        while let Some(row) = rows.next()? {
            let values: Vec<_> =
                (0..width).map(|column| value(row.get_ref(column)?)).collect::<Result<_>>()?;
            each(&mut Cursor::new(&values))?;
        }
        Ok(())
    }

    fn insert(&mut self, table: &str, columns: &[&str], rows: &[Vec<Value>], conflict: &str) -> Result<()> {
        let (names, places) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
        let sql = format!("INSERT INTO {table} ({names}) VALUES ({places}) {conflict}");
        let mut statement = self.connection.prepare_cached(&sql)?;
        rows.iter().try_for_each(|row| Ok(statement.execute(params_from_iter(row)).map(drop)?))
    }

    /// A writing transaction already has the whole file to itself.
    fn lock(&mut self) -> Result<()> {
        Ok(())
    }

    fn try_lock(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn lock_table(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            columns: "SELECT name FROM pragma_table_info($1)",
            date: |column| format!("date({column} / 1000000, 'unixepoch')"),
            now: "(julianday('now') - 2440587.5) * 86400000000",
            timestamp: |column| format!("datetime({column} / 1000000, 'unixepoch')"),
            replace_view: |view| format!("DROP VIEW {view}; CREATE VIEW {view}"),
            overwrite_deleted: "PRAGMA secure_delete = ON",
            has_roles: false,
        }
    }

    fn now(&mut self) -> Result<i64> {
        Ok(time::now())
    }

    fn prepare_for_writing(&mut self) -> Result<()> {
        self.script(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = {LOG_BYTES}"
        ))
    }
}

fn value(value: ValueRef) -> Result<Value> {
    Ok(match value {
        ValueRef::Integer(value) => Value::Integer(value),
        ValueRef::Real(value) => Value::Real(value),
        other => Value::Text(other.as_str().map_err(|error| HistoryError::Malformed(error.to_string()))?),
    })
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match *self {
            Self::Integer(value) => value.to_sql(parameter),
            Self::Real(value) => value.to_sql(parameter),
            Self::Text(value) => value.to_sql(parameter),
        }
    }
}

impl From<rusqlite::Error> for HistoryError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation | ErrorCode::TooBig) => Self::Rejected(error.to_string()),
            _ => Self::Database(error.to_string()),
        }
    }
}

impl From<io::Error> for HistoryError {
    fn from(error: io::Error) -> Self {
        Self::Database(error.to_string())
    }
}
