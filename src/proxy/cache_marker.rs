//! `[apps.NAME] cache`: the top-level `cache_control` that the gateway adds for an app that sends no marker.

use std::sync::Arc;

use http::{HeaderValue, Response, StatusCode};
use memchr::memmem;

use super::{body_bytes::BodyBytes, error::ProxyError, policy::Enforcement};
use crate::{
    body::Body,
    config::Mode,
    ledger::ThreadState,
    rules::Edit,
    wire::{Lifetime, Request},
};

/// An error's code comes well within this.
const MAX_ERROR_BYTES: usize = 16 << 10;

/// The API wants a thread's top-level `cache_control` to stay as it began, whatever the settings say by now.
pub(super) fn to_add(
    request: &Request,
    enforcement: &Enforcement,
    thread: Option<&ThreadState>,
) -> Option<Lifetime> {
    match request.continues_thread() {
        true => thread?.added_cache.filter(|_| request.root.given("cache_control").is_none()),
        false => enforcement
            .cache
            .filter(|_| enforcement.mode == Mode::Enforce && request.markers().next().is_none()),
    }
}

pub(super) fn edit(request: &Request, lifetime: Lifetime) -> Edit {
    let value = match lifetime {
        Lifetime::OneHour => r#"{"type":"ephemeral","ttl":"1h"}"#,
        _ => r#"{"type":"ephemeral"}"#,
    };
    Edit::set(request.root, "cache_control", value)
}

pub(super) fn header(lifetime: Lifetime) -> HeaderValue {
    HeaderValue::from_static(if lifetime == Lifetime::OneHour { "1h" } else { "5m" })
}

/// For the response to a request that may continue a thread which the ledger does not know, and so went unchanged. If
/// the thread began with the gateway's marker after all, the client is told to send it again, which SDKs do by
/// themselves.
pub(super) async fn replay_on_mismatch(response: Response<Body>) -> Result<Response<Body>, ProxyError> {
    if response.status() != StatusCode::BAD_REQUEST {
        return Ok(response);
    }
    let (head, mut body) = response.into_parts();
    let read = BodyBytes::read_start(&mut body, MAX_ERROR_BYTES)
        .await
        .map_err(|error| ProxyError::from_error(&*error))?;
    if memmem::find(&read.bytes, b"thread_fingerprint_mismatch").is_some() {
        return Err(ProxyError::thread_must_be_replayed());
    }
    Ok(Response::from_parts(head, Arc::new(read).followed_by(body)))
}
