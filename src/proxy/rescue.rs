use std::{pin::pin, sync::Arc};

use bytes::Bytes;
use http::{HeaderValue, Request, Response, StatusCode, header};
use serde_json::json;

use super::{
    error::ProxyError,
    exchange::Exchange,
    gateway::Gateway,
    headers,
    panic::catch_panic_async,
    recorder::Recorder,
    stage::{Next, Position, Stage, StageResult, impl_layer},
};
use crate::body::Body;

/// Turns an error or a panic in the layers below into a response in the API's body, so that every
/// SDK raises its usual error and retries as it should.
#[derive(Clone)]
pub struct Rescue(Arc<Recorder>);

impl_layer!(Rescue);

impl Rescue {
    /// The layer, for this gateway.
    pub fn new(gateway: &Gateway) -> Self {
        Self(gateway.recorder.clone())
    }
}

impl Stage for Rescue {
    const POSITION: Position = Position::Rescue;

    fn recorder(&self) -> &Arc<Recorder> {
        &self.0
    }

    async fn handle(self, exchange: Exchange, request: Request<Body>, next: impl Next) -> StageResult {
        let error = match catch_panic_async(pin!(async { next.run(request).await })).await {
            Some(Ok(response)) => return Ok(response),
            Some(Err(error)) => ProxyError::from_error(&*error),
            None => ProxyError::panicked(),
        };
        let request_id = exchange.failed(&error);
        Ok(respond(error, &request_id)?)
    }
}

fn respond(error: ProxyError, request_id: &str) -> http::Result<Response<Body>> {
    let mut body = json!({
        "type": "error",
        "error": {"type": error.kind(), "message": error.message},
        "request_id": request_id,
    });
    if error.status == StatusCode::NOT_FOUND {
        body["error"]["details"] = json!({"error_code": "thread_not_found"});
    }
    if !error.findings.is_empty() {
        let findings = error.findings.iter().map(|finding| {
            json!({
                "rule": finding.rule.name,
                "level": finding.action,
                "pointer": finding.pointer,
                "message": finding.message(),
            })
        });
        body["findings"] = findings.collect();
    }

    let mut response = Response::builder()
        .status(error.status)
        .header(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))
        .header(headers::REQUEST_ID, request_id)
        .header(headers::SHOULD_RETRY, if error.should_retry { "true" } else { "false" });
    if error.status == StatusCode::SERVICE_UNAVAILABLE {
        // The retry may then reach another replica, and an idle connection takes memory.
        response = response.header(header::RETRY_AFTER, "1").header(header::CONNECTION, "close");
    }
    if let Some(findings) = error.findings_header {
        response = response.header(headers::FINDINGS, findings);
    }
    response.body(Bytes::from(body.to_string()).into())
}
