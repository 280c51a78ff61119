//! The gateway's own errors. Each says which side failed, in a status and type that the API uses too.

use std::{error::Error, iter, time::Duration};

use bytesize::ByteSize;
use http::{HeaderValue, StatusCode};
use tower::BoxError;

use super::body::IdleTimeout;
use crate::{rules::Finding, telemetry::metrics::Outcome};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct ProxyError {
    pub status: StatusCode,
    pub message: String,
    pub outcome: Outcome,
    pub should_retry: bool,
    pub findings: Vec<Finding>,
    pub findings_header: Option<HeaderValue>,
}

impl ProxyError {
    fn new(status: StatusCode, outcome: Outcome, should_retry: bool, message: String) -> Self {
        Self { status, message, outcome, should_retry, findings: Vec::new(), findings_header: None }
    }

    pub fn refused(message: String, findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::new(StatusCode::BAD_REQUEST, Outcome::Refused, false, message) }
    }

    pub fn invalid(problem: &str) -> Self {
        Self::new(
            StatusCode::BAD_REQUEST,
            Outcome::Rejected,
            false,
            format!("ptc-gateway refused this request: {problem}"),
        )
    }

    pub fn too_large(limit: usize) -> Self {
        let limit = ByteSize(limit as u64);
        let message =
            format!("ptc-gateway refused this request: its body is over {limit}, as sent or after gunzip.");
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, Outcome::Rejected, false, message)
    }

    pub fn no_room(waited: Duration) -> Self {
        let message = format!(
            "ptc-gateway holds too many large requests, and found no room for this one in {waited:?}. It was not sent to the API."
        );
        Self::new(StatusCode::SERVICE_UNAVAILABLE, Outcome::Rejected, true, message)
    }

    pub fn client_body(error: &(dyn Error + 'static)) -> Self {
        let stalled = causes(error).any(|cause| cause.is::<IdleTimeout>());
        let status = if stalled { StatusCode::REQUEST_TIMEOUT } else { StatusCode::BAD_REQUEST };
        let message = format!("ptc-gateway could not read the client's request: {}", describe(error));
        Self::new(status, Outcome::Rejected, stalled, message)
    }

    pub fn upstream(timed_out: bool, problem: String) -> Self {
        let status = if timed_out { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::BAD_GATEWAY };
        Self::new(status, Outcome::UpstreamFailed, true, format!("ptc-gateway {problem}"))
    }

    /// Anything that is not yet a fault came from a service that stands in for [`Upstream`](super::Upstream).
    pub fn from_any(error: BoxError) -> Self {
        match error.downcast() {
            Ok(error) => *error,
            Err(error) => {
                Self::upstream(false, format!("got no answer from its upstream: {}", describe(&*error)))
            }
        }
    }

    /// The `error.type` that the API gives this status.
    pub fn kind(&self) -> &'static str {
        match self.status {
            StatusCode::BAD_REQUEST => "invalid_request_error",
            StatusCode::PAYLOAD_TOO_LARGE => "request_too_large",
            StatusCode::REQUEST_TIMEOUT | StatusCode::GATEWAY_TIMEOUT => "timeout_error",
            StatusCode::SERVICE_UNAVAILABLE => "overloaded_error",
            _ => "api_error",
        }
    }
}

pub(crate) fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

pub(crate) fn describe(error: &(dyn Error + 'static)) -> String {
    causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
