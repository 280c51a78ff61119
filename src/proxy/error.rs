//! The gateway's own errors. Each says which side failed, in a status and type that the API uses too.

use std::error::Error;

use bytesize::ByteSize;
use http::{HeaderValue, StatusCode};

use crate::{
    accounting::Outcome,
    body::IdleTimeout,
    rules::Finding,
    upstream::{UpstreamError, cause_of, causes, describe},
};

pub(super) const LAYER_ORDER: &str =
    "mount them as Record, Rescue, Inspect, Enforce, Observe, outermost first";

#[derive(Debug, Clone, thiserror::Error)]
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

    pub fn too_large_to_sign(limit: usize) -> Self {
        let message = format!(
            "ptc-gateway refused this request: it must hold a body to sign it, and this one is over limits.body, {}.",
            ByteSize(limit as u64)
        );
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, Outcome::Rejected, false, message)
    }

    pub fn no_room_to_sign() -> Self {
        let message = "ptc-gateway did not send this request to the API: it must hold a body to sign it, and had \
            no room for this one in limits.body_budget.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, Outcome::Rejected, true, message.to_owned())
    }

    pub fn from_browser() -> Self {
        let message = "ptc-gateway refused this request: it signs with its own AWS credentials, so it takes no \
            request that a web page could have sent. Use localhost or 127.0.0.1 in the base URL, and send no Origin \
            header.";
        Self::new(StatusCode::FORBIDDEN, Outcome::Rejected, false, message.to_owned())
    }

    pub fn out_of_memory(limit: usize) -> Self {
        let message = format!(
            "ptc-gateway is close to its memory limit of {}, and did not send this request to the API.",
            ByteSize(limit as u64)
        );
        Self::new(StatusCode::SERVICE_UNAVAILABLE, Outcome::Rejected, true, message)
    }

    pub fn store_unavailable() -> Self {
        let message = "ptc-gateway did not send this request to the API. Code is paused and the request names no \
            container, and the gateway's shared store did not say in time which one it is. Retry, or send the \
            container.id of the paused response as container.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, Outcome::Rejected, true, message.to_owned())
    }

    pub fn no_room_for_trial() -> Self {
        let message = "ptc-gateway did not send this request to the API. Its conversation may be in a trial, and the \
            gateway had no room to read its body, or the body came too slowly. Retry the request.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, Outcome::Rejected, true, message.to_owned())
    }

    /// Clients answer the API's `thread_not_found` by sending their whole history.
    pub fn thread_must_be_replayed() -> Self {
        let message = "Thread not found. ptc-gateway has changed this thread, and cannot continue it with this \
            request. Send the whole conversation as a new thread.";
        Self::new(StatusCode::NOT_FOUND, Outcome::Rejected, false, message.to_owned())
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

    pub fn panicked() -> Self {
        let message = "ptc-gateway failed on a bug, and the request may have been processed.".to_owned();
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, Outcome::InternalError, true, message)
    }

    pub fn enforce_without_inspect() -> Self {
        let message = format!(
            "ptc-gateway did not send this request to the API, because its layer Enforce has no Inspect above \
             it: {LAYER_ORDER}, and keep the request's extensions between them."
        );
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, Outcome::InternalError, false, message)
    }

    /// An error of an unknown type came from a library user's own layer or upstream service.
    pub fn from_error(error: &(dyn Error + 'static)) -> Self {
        if let Some(own) = error.downcast_ref::<Self>() {
            return own.clone();
        }
        match error.downcast_ref() {
            Some(UpstreamError::BadTarget) => Self::invalid("its target is not a path."),
            Some(error @ UpstreamError::Unsignable(_)) => Self::invalid(&format!("{error}.")),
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
            StatusCode::FORBIDDEN => "permission_error",
            StatusCode::NOT_FOUND => "not_found_error",
            StatusCode::PAYLOAD_TOO_LARGE => "request_too_large",
            StatusCode::REQUEST_TIMEOUT | StatusCode::GATEWAY_TIMEOUT => "timeout_error",
            StatusCode::SERVICE_UNAVAILABLE => "overloaded_error",
            _ => "api_error",
        }
    }
}
