//! An empty database of either kind for a history, and a way into it besides the gateway's.

use std::time::Duration;

use rusqlite::types::ValueRef;
use tempfile::TempDir;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::postgres::{self, Postgres};

pub enum Database {
    Sqlite(TempDir),
    Postgres(Postgres),
}

pub enum Session {
    Sqlite(rusqlite::Connection),
    Postgres(Client),
}

impl Database {
    pub async fn sqlite() -> Self {
        Self::Sqlite(TempDir::new().unwrap())
    }

    pub async fn postgres() -> Self {
        Self::Postgres(Postgres::start().await)
    }

    pub fn url(&self) -> String {
        match self {
            Self::Sqlite(directory) => format!("sqlite://{}/history.db", directory.path().display()),
            Self::Postgres(server) => server.url(),
        }
    }

    pub async fn session(&self) -> Session {
        match self.url().strip_prefix("sqlite://") {
            Some(path) => {
                let connection = rusqlite::Connection::open(path).unwrap();
                connection.busy_timeout(Duration::from_secs(30)).unwrap();
                Session::Sqlite(connection)
            }
            None => Session::Postgres(postgres::connect(&self.url()).await.unwrap()),
        }
    }

    pub async fn execute(&self, script: &str) {
        self.session().await.execute(script).await;
    }

    /// Each value as text.
    pub async fn rows(&self, query: &str) -> Vec<Vec<String>> {
        match self.session().await {
            Session::Sqlite(connection) => {
                let text = |value: ValueRef| match value {
                    ValueRef::Integer(number) => number.to_string(),
                    ValueRef::Real(number) => number.to_string(),
                    other => other.as_str().unwrap_or_default().to_owned(),
                };
                let mut statement = connection.prepare(query).unwrap();
                let width = statement.column_count();
                let rows =
                    statement.query_map([], |row| (0..width).map(|at| row.get_ref(at).map(text)).collect());
                rows.unwrap().map(Result::unwrap).collect()
            }
            Session::Postgres(client) => {
                let row = |message| match message {
                    SimpleQueryMessage::Row(row) => {
                        Some((0..row.len()).map(|at| row.get(at).unwrap_or_default().to_owned()).collect())
                    }
                    _ => None,
                };
                client.simple_query(query).await.unwrap().into_iter().filter_map(row).collect()
            }
        }
    }

    pub async fn number(&self, query: &str) -> f64 {
        self.rows(query).await[0][0].parse().unwrap_or(0.0)
    }

    pub async fn tables(&self) -> Vec<String> {
        let query = match self {
            Self::Sqlite(_) => "SELECT name FROM sqlite_schema WHERE type = 'table'",
            Self::Postgres(_) => "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
        };
        self.rows(query).await.concat()
    }

    /// What its tables and indexes take on disk.
    pub async fn bytes(&self) -> f64 {
        self.number(match self {
            Self::Sqlite(_) => "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
            Self::Postgres(_) => {
                "SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE relname LIKE 'ptc%'"
            }
        })
        .await
    }

    /// Keeps every writer out until the session is dropped.
    pub async fn lock(&self) -> Session {
        let session = self.session().await;
        let lock = match self {
            Self::Sqlite(_) => "BEGIN IMMEDIATE",
            Self::Postgres(_) => "BEGIN; LOCK TABLE ptc_records IN EXCLUSIVE MODE",
        };
        session.execute(lock).await;
        session
    }
}

impl Session {
    pub async fn execute(&self, script: &str) {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(script).unwrap(),
            Self::Postgres(client) => client.batch_execute(script).await.unwrap(),
        }
    }
}
