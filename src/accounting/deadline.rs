//! How long paused code waited for tool results, and the record of a wait that was too long.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::{WaitCause, record::as_millis};
use crate::wire::Name;

/// A result is near its deadline once this share of the allowed time has passed.
const NEAR_DEADLINE: f64 = 0.75;

/// Each is counted from the start of a pause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    /// Until its results first came, which is the tool's own time.
    #[serde(rename = "ms", serialize_with = "as_millis", deserialize_with = "from_millis")]
    pub taken: Duration,
    #[serde(rename = "allowed_ms", serialize_with = "as_millis", deserialize_with = "from_millis")]
    pub allowed: Duration,
    /// Until the try that the API accepted, or until the deadline that was missed.
    #[serde(rename = "total_ms", serialize_with = "as_millis", deserialize_with = "from_millis")]
    pub total: Duration,
}

fn from_millis<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    u64::deserialize(deserializer).map(Duration::from_millis)
}

impl Wait {
    /// With no failed try.
    pub fn new(taken: Duration, allowed: Duration) -> Self {
        Self { taken, allowed, total: taken }
    }

    pub fn is_near_deadline(self) -> bool {
        self.taken > self.allowed.mul_f64(NEAR_DEADLINE)
    }
}

/// Paused code did not get one tool's results by its deadline. Serialize it for all of its fields.
#[derive(Debug, Clone, Serialize)]
pub struct MissedDeadline {
    pub(crate) deadline: Timestamp,
    #[serde(rename = "allowed_ms", serialize_with = "as_millis")]
    pub(crate) allowed: Duration,
    pub(crate) app: Name,
    pub(crate) team: Option<Name>,
    pub(crate) conversation: Option<Name>,
    pub(crate) tool: Name,
    pub(crate) calls: u64,
    pub(crate) cause: WaitCause,
}

impl MissedDeadline {
    /// The application whose request began the pause.
    pub fn app(&self) -> &str {
        &self.app
    }

    /// As [`ExchangeRecord::conversation`](super::ExchangeRecord::conversation).
    pub fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    /// The tool that the code called.
    pub fn tool(&self) -> &str {
        &self.tool
    }
}
