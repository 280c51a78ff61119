//! The types of single settings, each of which checks itself.

use std::{fmt, net::SocketAddr, ops::RangeInclusive, time::Duration};

use bytesize::ByteSize;
use http::{
    Uri,
    uri::{Authority, Scheme},
};
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Enforce,
    Observe,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Observe => "observe",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct UpstreamUrl {
    pub scheme: Scheme,
    pub authority: Authority,
    /// Empty, or a path with no slash at its end.
    pub prefix: String,
}

impl Default for UpstreamUrl {
    fn default() -> Self {
        Self {
            scheme: Scheme::HTTPS,
            authority: Authority::from_static("api.anthropic.com"),
            prefix: String::new(),
        }
    }
}

impl TryFrom<String> for UpstreamUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let read = |uri: Uri| {
            let scheme = uri.scheme().filter(|scheme| [Scheme::HTTP, Scheme::HTTPS].contains(scheme))?;
            let authority = uri.authority().filter(|authority| {
                let only_host = authority.as_str() == authority.host();
                !authority.as_str().contains('@')
                    && !authority.host().is_empty()
                    && (only_host || authority.port().is_some())
            })?;
            uri.query().is_none().then(|| Self {
                scheme: scheme.clone(),
                authority: authority.clone(),
                prefix: uri.path().trim_end_matches('/').to_owned(),
            })
        };
        let url = text.parse().ok().and_then(read);
        url.ok_or("expected an http:// or https:// URL with no query and no credentials")
    }
}

impl UpstreamUrl {
    /// The region, if this is Claude Platform on AWS.
    pub fn aws_region(&self) -> Option<&str> {
        self.authority.host().strip_prefix("aws-external-anthropic.")?.strip_suffix(".api.aws")
    }

    #[cfg(feature = "otlp")]
    pub fn port(&self) -> u16 {
        self.authority.port_u16().unwrap_or(if self.scheme == Scheme::HTTPS { 443 } else { 80 })
    }
}

impl fmt::Display for UpstreamUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority, self.prefix)
    }
}

impl From<UpstreamUrl> for String {
    fn from(url: UpstreamUrl) -> Self {
        url.to_string()
    }
}

/// Empty for none. It may hold a password, so no message and no `Debug` shows it.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct StoreUrl(String);

impl StoreUrl {
    pub fn get(&self) -> Option<&str> {
        (!self.0.is_empty()).then_some(&self.0)
    }
}

impl TryFrom<String> for StoreUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let has_scheme = text.starts_with("redis://") || text.starts_with("rediss://");
        let is_valid =
            text.is_empty() || has_scheme && redis::IntoConnectionInfo::into_connection_info(&*text).is_ok();
        is_valid
            .then_some(Self(text))
            .ok_or("expected a redis:// or rediss:// URL, with any password percent-encoded")
    }
}

impl fmt::Debug for StoreUrl {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if self.0.is_empty() { "none" } else { "(hidden)" })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Share(pub f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        (0.0..=1.0).contains(&share).then_some(Self(share)).ok_or("expected a number from 0 to 1")
    }
}

/// `limits.memory`: empty, `none`, or a size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemorySetting {
    Default,
    None,
    Bytes(usize),
}

impl MemorySetting {
    pub fn or(self, default: Option<usize>) -> Option<usize> {
        match self {
            Self::Default => default,
            Self::None => None,
            Self::Bytes(bytes) => Some(bytes),
        }
    }
}

impl Serialize for MemorySetting {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Default => serializer.serialize_str(""),
            Self::None => serializer.serialize_str("none"),
            Self::Bytes(bytes) => serializer.serialize_u64(bytes as u64),
        }
    }
}

impl<'de> Deserialize<'de> for MemorySetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let allowed = ByteSize::mib(32)..=ByteSize::tib(1);
        let size = value.clone().try_into().ok().filter(|size: &ByteSize| allowed.contains(size));
        match (value.as_str(), size) {
            (Some(""), _) => Ok(Self::Default),
            (Some("none"), _) => Ok(Self::None),
            (_, Some(size)) => Ok(Self::Bytes(size.as_u64() as usize)),
            _ => Err(D::Error::custom("expected \"none\", or a size from 32MiB to 1TiB, such as \"256MiB\"")),
        }
    }
}

pub fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    SocketAddr::deserialize(deserializer)
        .map_err(|_| D::Error::custom("expected an IP address and a port, such as \"127.0.0.1:8787\""))
}

fn within<T: PartialOrd, E: Error>(
    value: Result<T, E>,
    allowed: RangeInclusive<T>,
    expected: &str,
) -> Result<T, E> {
    value.ok().filter(|value| allowed.contains(value)).ok_or_else(|| E::custom(expected))
}

/// A duration above zero.
pub fn period<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let allowed = Duration::from_millis(1)..=Duration::from_hours(30 * 24);
    let expected = "expected a duration from 1ms to 30d with its unit, such as \"240s\"";
    within(humantime_serde::deserialize(deserializer), allowed, expected)
}

/// How long something is kept.
pub fn retention<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let allowed = Duration::from_secs(1)..=Duration::from_hours(100 * 366 * 24);
    let expected = "expected a duration from 1s to 100y with its unit, such as \"90d\"";
    within(humantime_serde::deserialize(deserializer), allowed, expected)
}

/// A number of bytes in memory.
pub fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let expected = "expected a size from 1KiB to 2GiB, such as \"32MiB\"";
    Ok(within(ByteSize::deserialize(deserializer), ByteSize::kib(1)..=ByteSize::gib(2), expected)?.0 as usize)
}

pub fn disk_size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let expected = "expected a size from 1MiB to 1PiB, such as \"50GiB\"";
    Ok(within(ByteSize::deserialize(deserializer), ByteSize::mib(1)..=ByteSize::pib(1), expected)?.0)
}

pub(super) fn time_zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TimeZone, D::Error> {
    let zone = TimeZone::get(&String::deserialize(deserializer)?).ok().filter(|zone| !zone.is_unknown());
    zone.ok_or_else(|| D::Error::custom("expected an IANA time zone such as America/Los_Angeles, or UTC"))
}
