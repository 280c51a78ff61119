//! `history.url`: which database holds the history.

use std::{fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::PostgresUrl;

const EXPECTED: &str = "expected sqlite://PATH, a postgres:// URL, or memory";

/// Empty for the default. It may hold a password, so no message and no `Debug` shows its text.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HistoryUrl {
    text: String,
    location: Option<HistoryLocation>,
}

#[derive(Clone, PartialEq)]
pub enum HistoryLocation {
    Memory,
    Sqlite(PathBuf),
    Postgres(PostgresUrl),
}

impl HistoryUrl {
    pub fn location(&self) -> Option<&HistoryLocation> {
        self.location.as_ref()
    }
}

impl TryFrom<String> for HistoryUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // A Secret that was made from a file ends with a line break.
        let url = text.trim();
        let location = match url.split_once("://") {
            None if url.is_empty() => None,
            None if url == "memory" => Some(HistoryLocation::Memory),
            Some(("sqlite", path)) if !path.is_empty() => Some(HistoryLocation::Sqlite(path.into())),
            Some(("postgres" | "postgresql", _)) => Some(HistoryLocation::Postgres(url.parse()?)),
            _ => return Err(EXPECTED.to_owned()),
        };
        Ok(Self { text, location })
    }
}

impl From<HistoryUrl> for String {
    fn from(url: HistoryUrl) -> Self {
        url.text
    }
}

/// Without the user and the password.
impl fmt::Display for HistoryLocation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Memory => f.write_str("memory"),
            Self::Sqlite(path) => write!(f, "sqlite://{}", path.display()),
            Self::Postgres(url) => url.fmt(f),
        }
    }
}

impl fmt::Debug for HistoryUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.location {
            Some(location) => write!(f, "{location}"),
            None => f.write_str("default"),
        }
    }
}
