//! One connection to SQLite or PostgreSQL, made when it is needed and made again after an error.

mod backfill;
mod connection;
mod late_prices;
mod postgres;
pub mod schema;
mod sqlite;

use tokio::sync::Mutex;

pub use self::{
    connection::{Access, Connection, Cursor, Value, earliest, latest},
    sqlite::check_writable,
};
use self::{postgres::Postgres, sqlite::Sqlite};
use super::error::Result;
use crate::config::HistoryLocation;

/// Its methods block, so they must not be called from an async task.
pub struct Database {
    pub location: HistoryLocation,
    access: Access,
    /// Tokio's lock is fair, so in memory, where they share it, neither the writer nor a long read starves the other.
    connection: Mutex<Option<Box<dyn Connection>>>,
}

impl Database {
    pub fn new(location: HistoryLocation, access: Access) -> Self {
        Self { location, access, connection: Mutex::default() }
    }

    pub fn is_in_memory(&self) -> bool {
        self.location == HistoryLocation::Memory
    }

    pub fn is_connected(&self) -> bool {
        self.connection.blocking_lock().is_some()
    }

    /// Commits if `work` succeeds. After an error from the commit itself, it may have been committed.
    pub fn transaction<T>(
        &self,
        access: Access,
        work: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.connection.blocking_lock();
        // A server or a NAT may have dropped the connection while it was idle.
        let reused =
            slot.take().and_then(|mut connection| connection.resume(access).ok().map(|()| connection));
        let mut connection = reused.map_or_else(|| self.connect(access), Ok)?;
        let result = schema::check_version(&mut *connection)
            .and_then(|_| work(&mut *connection))
            .and_then(|value| connection.script("COMMIT").map(|()| value));
        // Dropping a connection rolls back, but a database in memory would go with it.
        if result.is_err() && self.is_in_memory() {
            _ = connection.script("ROLLBACK");
        }
        *slot = (result.is_ok() || self.is_in_memory()).then_some(connection);
        result
    }

    /// Closes an SQLite file, which moves its write-ahead log into it. The next transaction opens it again.
    pub fn close_file(&self) {
        if matches!(self.location, HistoryLocation::Sqlite(_)) {
            self.connection.blocking_lock().take();
        }
    }

    /// A new connection, in a transaction.
    fn connect(&self, access: Access) -> Result<Box<dyn Connection>> {
        let mut connection = open(&self.location, self.access)?;
        schema::prepare(&mut *connection, self.access)?;
        connection.begin(access)?;
        Ok(connection)
    }
}

/// It has not looked at the schema.
pub fn open(location: &HistoryLocation, access: Access) -> Result<Box<dyn Connection>> {
    Ok(match location {
        HistoryLocation::Memory => Box::new(Sqlite::in_memory()?),
        HistoryLocation::Sqlite(path) => Box::new(Sqlite::open(path, access)?),
        HistoryLocation::Postgres(url) => Box::new(Postgres::open(url, access)?),
    })
}
