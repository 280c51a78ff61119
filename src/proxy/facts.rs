//! What the layers tell each other, as extensions of the request and the response.

use std::sync::{Arc, LazyLock, OnceLock};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, Method, Request, header};

use crate::{
    accounting::ConversationTotals,
    ledger::{Lookup, Scope},
    rules::Verdict,
    wire::{Name, Route, TextKind, Tokens, Toolbox},
};

pub(crate) const APP_HEADER: HeaderName = HeaderName::from_static("ptc-gateway-app");
pub(crate) const FINDINGS_HEADER: HeaderName = HeaderName::from_static("ptc-gateway-findings");
pub(crate) const CONTAINER_AGE_HEADER: HeaderName = HeaderName::from_static("ptc-gateway-container-age");
pub(crate) const REQUEST_ID_HEADER: HeaderName = HeaderName::from_static("request-id");

pub(crate) static CREDENTIAL_HEADERS: LazyLock<Arc<[HeaderName]>> = LazyLock::new(|| {
    let [key, foundry_key, workspace] =
        ["x-api-key", "api-key", "anthropic-workspace-id"].map(HeaderName::from_static);
    Arc::new([key, foundry_key, header::AUTHORIZATION, workspace])
});

pub(crate) fn scope_of(headers: &HeaderMap) -> Scope {
    let values = |name: &'static HeaderName| {
        headers.get_all(name).into_iter().map(|value| (name.as_str(), value.as_bytes()))
    };
    Scope::new(CREDENTIAL_HEADERS.iter().flat_map(values))
}

/// The route, if it is one whose body the gateway reads.
pub(crate) fn inspected_route<B>(request: &Request<B>) -> Option<Route> {
    match request.uri().path() {
        _ if request.method() != Method::POST => None,
        path if path.ends_with("/v1/messages") => Some(Route::Messages),
        path if path.ends_with("/v1/messages/count_tokens") => Some(Route::CountTokens),
        _ => None,
    }
}

/// From `Inspect` to `Enforce`, where there are findings.
#[derive(Clone)]
pub(crate) struct Judged {
    pub verdict: Verdict,
    /// The JSON to which the verdict's edits apply.
    pub text: Bytes,
}

/// From `Inspect` to `Observe`: what is left of a request once its bytes are gone.
#[derive(Clone)]
pub(crate) struct Facts {
    pub route: Route,
    pub scope: Scope,
    pub app: Name,
    pub content: Content,
}

/// Empty where the request could not be read.
#[derive(Clone, Default)]
pub(crate) struct Content {
    /// It was read, and no rule saw a cause for the API to refuse it.
    pub looks_sound: bool,
    pub model: Option<Name>,
    /// Both are unknown on a thread that the ledger has no record of.
    pub toolbox: Option<Arc<Toolbox>>,
    pub conversation: Option<ConversationTotals>,
    pub trims_context_at: Option<u64>,
    pub on_thread: bool,
    /// The container that it names, by itself or through a repair.
    pub container: Option<Name>,
    pub attaches_files: bool,
    pub results: Vec<Delivered>,
    /// The least id among its pending calls.
    pub key_id: Option<Name>,
    pub lookup: Lookup,
    pub sample: Option<Sample>,
}

/// A result in a request's last turn.
#[derive(Clone)]
pub(crate) struct Delivered {
    pub tool: Name,
    pub programmatic: bool,
    pub bytes: u64,
    pub is_all_text: bool,
}

/// The start of a hidden result, chosen for calibration.
#[derive(Clone)]
pub(crate) struct Sample {
    pub text: String,
    pub kind: TextKind,
}

/// From `Observe` to `Record`, filled in when the response has ended.
pub(crate) type DigestSlot = Arc<OnceLock<Digest>>;

pub(crate) struct Digest {
    pub app: Name,
    #[cfg_attr(not(feature = "otlp"), expect(dead_code))]
    pub requested_model: Option<Name>,
    #[cfg_attr(not(feature = "otlp"), expect(dead_code))]
    pub id: Option<Name>,
    pub model: Option<Name>,
    pub stop_reason: Option<Name>,
    pub tokens: Option<Tokens>,
    pub error: Option<Name>,
    pub complete: bool,
    /// A message began, and all that came of it was read, but its end is missing.
    pub is_partial: bool,
}
