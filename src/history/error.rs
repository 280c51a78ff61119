//! Why the history could not be read or written.

use super::database::schema::SCHEMA_VERSION;

pub type Result<T, E = HistoryError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("{0}")]
    Database(String),
    /// For what was to be written, so another try would end the same.
    #[error("{0}")]
    Rejected(String),
    #[error(
        "its schema has version {0}, and this release knows up to version {SCHEMA_VERSION}. It is left \
         untouched: upgrade ptc-gateway, or use another database"
    )]
    NewerSchema(i64),
    #[error("no gateway has written a history to it")]
    NoSchema,
    #[error("it holds data that this release cannot read: {0}")]
    Malformed(String),
    #[error("records of the period expired while they were read; try again")]
    Expired,
    #[error(
        "the report has over {0} rows. Choose a shorter period or fewer dimensions, or read the database \
         directly with --history"
    )]
    TooManyRows(usize),
    #[error("{0}")]
    BadRequest(String),
}

impl HistoryError {
    /// Whether the fault is in what was asked, and not in the database.
    pub fn is_bad_request(&self) -> bool {
        matches!(self, Self::TooManyRows(_) | Self::BadRequest(_))
    }
}

impl From<serde_json::Error> for HistoryError {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
