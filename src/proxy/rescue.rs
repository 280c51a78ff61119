use bytes::Bytes;
use http::{HeaderValue, Request, Response, StatusCode, header};
use serde_json::json;

use super::{
    Body,
    error::ProxyError,
    facts::{FINDINGS_HEADER, REQUEST_ID_HEADER},
    stage::{Next, Stage, StageResult, layer},
};
use crate::telemetry::metrics;

layer! {
    /// Turns an error from the layers below into a response in the API's envelope, so that every SDK
    /// raises its usual error and retries as it should.
    Rescue
}

impl Stage for Rescue {
    async fn handle(self, request: Request<Body>, next: impl Next) -> StageResult {
        next.run(request).await.or_else(|error| Ok(self.answer(ProxyError::from_any(error))?))
    }
}

impl Rescue {
    fn answer(&self, error: ProxyError) -> http::Result<Response<Body>> {
        let request_id = format!("req_ptcgw_{:016x}", fastrand::u64(..));
        // A refusal's message quotes the request, so `Enforce` logs its rules instead.
        if error.outcome != metrics::Outcome::Refused
            && let Some(left_out) = self.gateway.state.warnings.admit(error.kind())
        {
            let (status, error) = (error.status.as_u16(), error.message.as_str());
            tracing::warn!(status, request_id, error, left_out, "answered with an error of its own");
        }

        let mut envelope = json!({
            "type": "error",
            "error": {"type": error.kind(), "message": error.message},
            "request_id": request_id,
        });
        if !error.findings.is_empty() {
            let findings = error.findings.iter().map(|finding| {
                json!({
                    "rule": finding.rule.name,
                    "level": finding.action,
                    "pointer": finding.pointer,
                    "message": finding.message(),
                })
            });
            envelope["findings"] = findings.collect();
        }

        let mut response = Response::builder()
            .status(error.status)
            .extension(error.outcome)
            .header(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .header(REQUEST_ID_HEADER, request_id)
            .header("x-should-retry", if error.should_retry { "true" } else { "false" });
        if error.status == StatusCode::SERVICE_UNAVAILABLE {
            response = response.header(header::RETRY_AFTER, "1");
        }
        if let Some(findings) = error.findings_header {
            response = response.header(FINDINGS_HEADER, findings);
        }
        response.body(Bytes::from(envelope.to_string()).into())
    }
}
