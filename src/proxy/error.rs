//! The gateway's own errors. Each says which side failed, in a status and type that the API uses too.

use std::{error::Error, time::Duration};

use bytesize::ByteSize;
use http::{HeaderValue, StatusCode};
use tower::BoxError;

use crate::{
    body::IdleTimeout,
    rules::Finding,
    telemetry::metrics::Outcome,
    upstream::{UpstreamError, cause_of, causes, describe},
};

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct ProxyError {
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

    fn upstream(status: StatusCode, should_retry: bool, message: String) -> Self {
        Self::new(status, Outcome::UpstreamFailed, should_retry, message)
    }

    /// An error of an unknown type came from a library user's own layer or upstream service.
    pub fn from_any(error: BoxError) -> Self {
        error.downcast().map_or_else(|error| Self::from_below(&*error), |error| *error)
    }

    fn from_below(error: &(dyn Error + 'static)) -> Self {
        match error.downcast_ref() {
            Some(UpstreamError::BadTarget) => Self::invalid("its target is not a path."),
            Some(UpstreamError::ClientBody(error)) => Self::client_body(cause_of(error)),
            Some(error @ UpstreamError::Loop(_)) => {
                Self::upstream(StatusCode::BAD_GATEWAY, false, error.to_string())
            }
            Some(error) if error.is_timeout() => {
                Self::upstream(StatusCode::GATEWAY_TIMEOUT, true, error.to_string())
            }
            Some(error) => Self::upstream(StatusCode::BAD_GATEWAY, true, error.to_string()),
            None => {
                let message = format!("ptc-gateway got no answer from its upstream: {}", describe(error));
                Self::upstream(StatusCode::BAD_GATEWAY, true, message)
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
