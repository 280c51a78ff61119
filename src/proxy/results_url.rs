//! Applies the rule `results-url` to a response, so that a Message Batch's results come through the gateway.

use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderValue, Method, Request, Response, header, uri::Authority};

use super::{
    body_bytes::BodyBytes, browser_guard::names_loopback, exchange::Exchange, headers, panic::catch_panic,
    stage::StageResult,
};
use crate::{
    accounting::RuleFinding,
    body::Body,
    rules::{Levels, evaluate_batches, splice},
    wire::json::Document,
};

/// A list has at most 1,000 batches.
const MAX_BYTES: usize = 2 << 20;

/// What a `results_url` must begin with for this client. `None` on other routes, and where that is not known.
pub(super) fn base<B>(request: &Request<B>, has_tls: bool) -> Option<String> {
    let path = Some(request.uri().path()).filter(|_| request.method() == Method::GET)?;
    let (prefix, _) =
        path.split_once("/v1/messages/batches").filter(|(_, rest)| !rest.ends_with("/results"))?;
    // An official SDK resolves a path against its base URL, which is right behind any ingress.
    if request.headers().contains_key("x-stainless-lang") {
        return Some(String::new());
    }
    let forwarded = |name| request.headers().get(name)?.to_str().ok()?.split(',').next().map(str::trim);
    let scheme = match forwarded("x-forwarded-proto") {
        Some(scheme @ ("http" | "https")) => scheme,
        _ if has_tls => "https",
        // Elsewhere, a load balancer may have ended TLS, and the client would send its key in the clear.
        _ if names_loopback(request) == Some(true) => "http",
        _ => return None,
    };
    let host = forwarded("x-forwarded-host").and_then(|host| host.parse::<Authority>().ok());
    Some(format!("{scheme}://{}{prefix}", host.or_else(|| headers::authority(request))?))
}

pub(super) async fn repair(
    exchange: &Exchange,
    response: Response<Body>,
    base: &str,
    levels: &Levels,
) -> StageResult {
    if !response.status().is_success() {
        return Ok(response);
    }
    let (mut head, mut body) = response.into_parts();
    let read = BodyBytes::read_start(&mut body, MAX_BYTES).await?;
    let verdict =
        catch_panic(|| Some(evaluate_batches(Document::parse(&read.bytes).ok()?.root(), base, levels)));
    let verdict = verdict.flatten().filter(|_| read.bytes.len() < MAX_BYTES).unwrap_or_default();

    let findings = Vec::from_iter(verdict.by_rule.iter().map(RuleFinding::new));
    if let Some(list) = RuleFinding::list(&findings) {
        head.headers.append(headers::FINDINGS, HeaderValue::try_from(list)?);
    }
    exchange.record(|record| record.findings.extend(findings));
    if verdict.edits.is_empty() {
        return Ok(Response::from_parts(head, Arc::new(read).followed_by(body)));
    }
    let repaired = Bytes::from(splice(&read.bytes.into(), verdict.edits).concat());
    head.headers.insert(header::CONTENT_LENGTH, repaired.len().into());
    Ok(Response::from_parts(head, repaired.into()))
}
