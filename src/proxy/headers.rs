//! The headers that the gateway reads or sets, and the routes that it tells apart.

use std::sync::{Arc, LazyLock};

use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, header, uri::Authority};
use percent_encoding::percent_decode_str;

use super::attribution::fingerprint;
use crate::{
    accounting::{RouteKind, TraceContext, TrialActivity, Unmetered},
    ledger::Scope,
    wire::{Name, Route, conversation_id, sanitize},
};

pub(super) const APP: HeaderName = HeaderName::from_static("ptc-gateway-app");
pub(super) const CONVERSATION: HeaderName = HeaderName::from_static("ptc-gateway-conversation");
pub(super) const FINDINGS: HeaderName = HeaderName::from_static("ptc-gateway-findings");
pub(super) const CACHE: HeaderName = HeaderName::from_static("ptc-gateway-cache");
const TRIAL: HeaderName = HeaderName::from_static("ptc-gateway-trial");
const TRIAL_FALLBACK: HeaderName = HeaderName::from_static("ptc-gateway-trial-fallback");
const TRIAL_LEFT: HeaderName = HeaderName::from_static("ptc-gateway-trial-left");
pub(super) const CONTAINER_AGE: HeaderName = HeaderName::from_static("ptc-gateway-container-age");
pub(super) const REQUEST_ID: HeaderName = HeaderName::from_static("request-id");
pub(super) const SHOULD_RETRY: HeaderName = HeaderName::from_static("x-should-retry");
const API_KEY: HeaderName = HeaderName::from_static("x-api-key");
const FOUNDRY_KEY: HeaderName = HeaderName::from_static("api-key");
const WORKSPACE: HeaderName = HeaderName::from_static("anthropic-workspace-id");
const CLAUDE_CODE_SESSION: HeaderName = HeaderName::from_static("x-claude-code-session-id");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");
const TRACESTATE: HeaderName = HeaderName::from_static("tracestate");

pub(super) static CREDENTIALS: LazyLock<Arc<[HeaderName]>> =
    LazyLock::new(|| Arc::new([API_KEY, FOUNDRY_KEY, header::AUTHORIZATION, WORKSPACE]));

/// `certificate` counts as a part of the credential.
pub(super) fn scope(headers: &HeaderMap, certificate: Option<&str>) -> Scope {
    let values = |name: &'static HeaderName| {
        let values = headers.get_all(name).into_iter().map(HeaderValue::as_bytes);
        // A signature differs from one request to the next.
        values.map(|value| (name.as_str(), signing_key(value).unwrap_or(value)))
    };
    let certificate = certificate.map(|name| ("certificate", name.as_bytes()));
    Scope::new(CREDENTIALS.iter().flat_map(values).chain(certificate))
}

pub(super) fn is_signed(headers: &HeaderMap) -> bool {
    headers.get(header::AUTHORIZATION).is_some_and(|value| signing_key(value.as_bytes()).is_some())
}

/// The part of a SigV4 `Authorization` header that names the access key.
fn signing_key(authorization: &[u8]) -> Option<&[u8]> {
    authorization.starts_with(b"AWS4-").then(|| authorization.split(|&byte| byte == b'/').next())?
}

/// The host that the client addressed.
pub(super) fn authority<B>(request: &Request<B>) -> Option<Authority> {
    let from_header = || Authority::try_from(request.headers().get(header::HOST)?.as_bytes()).ok();
    request.uri().authority().cloned().or_else(from_header)
}

/// Those of the API keys, and then those of the bearer tokens.
pub(super) fn fingerprints(headers: &HeaderMap) -> Vec<Name> {
    let values = |name| headers.get_all(name).into_iter().map(HeaderValue::as_bytes);
    let tokens = values(header::AUTHORIZATION).filter_map(|value| {
        let (scheme, token) = value.split_at_checked("Bearer ".len())?;
        scheme.eq_ignore_ascii_case(b"Bearer ").then_some(token.trim_ascii())
    });
    let secrets = values(API_KEY).chain(values(FOUNDRY_KEY)).chain(tokens);
    secrets.filter(|secret| !secret.is_empty()).map(fingerprint).collect()
}

/// A header's value as a name for a label or a log line.
pub(super) fn name(headers: &HeaderMap, header: HeaderName) -> Option<Name> {
    non_empty(headers, header).map(|value| sanitize(&String::from_utf8_lossy(value)))
}

pub(super) fn conversation(headers: &HeaderMap) -> Option<Name> {
    let id = non_empty(headers, CONVERSATION).or_else(|| non_empty(headers, CLAUDE_CODE_SESSION))?;
    Some(conversation_id(&String::from_utf8_lossy(id)))
}

pub(super) fn of_trial(activity: &TrialActivity) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    let arm = activity.place.as_ref().map(|place| format!("{}={}", place.trial.name, place.arm.as_str()));
    let values = [
        (TRIAL, arm.and_then(|arm| arm.try_into().ok())),
        (TRIAL_FALLBACK, activity.fallback.map(|cause| HeaderValue::from_static(cause.as_str()))),
        (TRIAL_LEFT, activity.left.map(|cause| HeaderValue::from_static(cause.as_str()))),
    ];
    values.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

pub(super) fn is_stream(headers: &HeaderMap) -> bool {
    let start = headers.get(header::CONTENT_TYPE).and_then(|value| value.as_bytes().first_chunk::<17>());
    start.is_some_and(|start| start.eq_ignore_ascii_case(b"text/event-stream"))
}

pub(super) fn trace(headers: &HeaderMap) -> Option<TraceContext> {
    let text = |name| headers.get(name)?.to_str().ok();
    TraceContext::new(text(TRACEPARENT)?, text(TRACESTATE))
}

fn non_empty(headers: &HeaderMap, name: HeaderName) -> Option<&[u8]> {
    headers.get(name).map(HeaderValue::as_bytes).filter(|value| !value.is_empty())
}

/// The route, if it is one whose body the gateway reads.
pub(super) fn inspected_route<B>(request: &Request<B>) -> Option<Route> {
    match request.uri().path() {
        _ if request.method() != Method::POST => None,
        path if path.ends_with("/v1/messages") => Some(Route::Messages),
        path if path.ends_with("/v1/messages/count_tokens") => Some(Route::CountTokens),
        _ => None,
    }
}

pub(super) fn route_kind<B>(request: &Request<B>) -> RouteKind {
    match inspected_route(request) {
        Some(Route::Messages) => RouteKind::Messages,
        Some(Route::CountTokens) => RouteKind::CountTokens,
        None if request.uri().path().contains("/v1/messages/batches") => RouteKind::Batches,
        None if request.uri().path().contains("/v1/files") => RouteKind::Files,
        None => RouteKind::Other,
    }
}

/// So that the response can be read.
pub(super) fn ask_for_identity<B>(request: &mut Request<B>) {
    request.headers_mut().insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
}

/// Besides Messages, the routes whose responses the bill needs.
pub(super) enum MeteredRoute {
    ChatCompletions,
    BatchCreation,
    /// With the batch's id.
    BatchResults(Name),
}

pub(super) fn metered_route<B>(request: &Request<B>) -> Option<MeteredRoute> {
    match unmetered_route(request) {
        Some(Unmetered::ChatCompletions) => Some(MeteredRoute::ChatCompletions),
        Some(Unmetered::Batch) => Some(MeteredRoute::BatchCreation),
        _ if request.method() == Method::GET => {
            let id = request.uri().path().strip_suffix("/results")?.rsplit_once("/v1/messages/batches/")?.1;
            Some(MeteredRoute::BatchResults(conversation_id(&percent_decode_str(id).decode_utf8_lossy())))
        }
        _ => None,
    }
}

/// Besides Messages, the kind of request that runs a model. It counts as unmetered unless its usage is read.
pub(super) fn unmetered_route<B>(request: &Request<B>) -> Option<Unmetered> {
    /// Text Completions, OpenAI's Responses, managed agents, Bedrock and Vertex AI.
    const OTHER_ENDINGS: [&str; 10] = [
        "/v1/complete",
        "/v1/responses",
        "/v1/sessions",
        "/v1/dreams",
        "/invoke",
        "/invoke-with-response-stream",
        "/converse",
        "/converse-stream",
        ":rawPredict",
        ":streamRawPredict",
    ];
    let path = request.uri().path();
    match path {
        _ if request.method() != Method::POST => None,
        _ if path.ends_with("/chat/completions") => Some(Unmetered::ChatCompletions),
        _ if path.ends_with("/v1/messages/batches") => Some(Unmetered::Batch),
        _ if path.contains("/v1/sessions/") && path.ends_with("/events") => Some(Unmetered::OtherRoute),
        _ => OTHER_ENDINGS.iter().any(|ending| path.ends_with(ending)).then_some(Unmetered::OtherRoute),
    }
}
