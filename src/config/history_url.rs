//! `history.url`: which database holds the history.

use std::{fmt, path::PathBuf};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use tokio_postgres::config::{Host, SslMode};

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
    Postgres(Box<PostgresUrl>),
}

#[derive(Clone, PartialEq)]
pub struct PostgresUrl {
    pub config: tokio_postgres::Config,
    pub verification: Verification,
    /// `sslrootcert`. Without one, the system's authorities are trusted.
    pub ca_file: Option<PathBuf>,
}

/// What is checked of the server's certificate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verification {
    Nothing,
    Authority,
    AuthorityAndName,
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
            Some(("postgres" | "postgresql", _)) => Some(HistoryLocation::Postgres(Box::new(url.parse()?))),
            _ => return Err(EXPECTED.to_owned()),
        };
        Ok(Self { text, location })
    }
}

impl std::str::FromStr for PostgresUrl {
    type Err = String;

    /// The driver knows neither `sslrootcert` nor the verifying modes, so they are read here, as libpq does.
    fn from_str(url: &str) -> Result<Self, String> {
        // The rest of a password with an @ in it would be shown as the host, the database or an option.
        if url.matches('@').count() > 1 {
            return Err(
                "expected a postgres:// URL with one @, and any other percent-encoded as %40".to_owned()
            );
        }
        let (base, query) = url.rsplit_once('?').unwrap_or((url, ""));
        let (mut mode, mut authorities, mut others) = (None, None, Vec::new());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => {
                    authorities = Some(percent_decode_str(value).decode_utf8_lossy())
                }
                _ => others.push(parameter),
            }
        }
        let rest = if others.is_empty() { base.to_owned() } else { format!("{base}?{}", others.join("&")) };
        let mut config: tokio_postgres::Config = rest.parse().map_err(|error: tokio_postgres::Error| {
            let cause = std::error::Error::source(&error).map(ToString::to_string).unwrap_or_default();
            format!("expected a postgres:// URL, with any password percent-encoded: {cause}")
        })?;
        let is_host = |host: &Host| !matches!(host, Host::Tcp(name) if name.is_empty());
        if config.get_hosts().is_empty() || !config.get_hosts().iter().all(is_host) {
            return Err("expected a postgres:// URL with a host".to_owned());
        }

        let uses_system = authorities.as_deref() == Some("system");
        let if_given = if authorities.is_some() { Verification::Authority } else { Verification::Nothing };
        let (mode, verification) = match mode.unwrap_or(if uses_system { "verify-full" } else { "prefer" }) {
            "disable" => (SslMode::Disable, Verification::Nothing),
            "prefer" => (SslMode::Prefer, if_given),
            "require" => (SslMode::Require, if_given),
            "verify-ca" => (SslMode::Require, Verification::Authority),
            "verify-full" => (SslMode::Require, Verification::AuthorityAndName),
            _ => {
                return Err(
                    "expected sslmode to be disable, prefer, require, verify-ca or verify-full".to_owned()
                );
            }
        };
        config.ssl_mode(mode);
        let ca_file = authorities.filter(|_| !uses_system).map(|path| PathBuf::from(&*path));
        // Anyone can get a certificate from a public authority, for a name of their own.
        if verification == Verification::Authority && ca_file.is_none() {
            return Err("expected sslmode=verify-full, or sslrootcert to name a file".to_owned());
        }
        Ok(Self { config, verification, ca_file })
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
        let config = match self {
            Self::Memory => return f.write_str("memory"),
            Self::Sqlite(path) => return write!(f, "sqlite://{}", path.display()),
            Self::Postgres(url) => &url.config,
        };
        match &config.get_hosts()[0] {
            Host::Tcp(name) => write!(f, "postgres://{name}")?,
            Host::Unix(directory) => write!(f, "postgres://{}", directory.display())?,
        }
        write!(
            f,
            ":{}/{}",
            config.get_ports().first().unwrap_or(&5432),
            config.get_dbname().unwrap_or_default()
        )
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
