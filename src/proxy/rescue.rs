use bytes::Bytes;
use http::{HeaderValue, Request, Response, StatusCode, header};
use serde_json::json;

use super::{
    Body,
    error::Fault,
    facts::{FINDINGS_HEADER, REQUEST_ID_HEADER},
    stage::{Handled, Next, Stage, layer},
};
use crate::telemetry::metrics;

layer! {
    /// Turns an error from the layers below into a response in the API's envelope, so that every SDK
    /// raises its usual error and retries as it should.
    Rescue
}

impl Stage for Rescue {
    async fn handle(self, request: Request<Body>, next: impl Next) -> Handled {
        next.run(request).await.or_else(|error| Ok(self.answer(Fault::from_any(error))?))
    }
}

impl Rescue {
    fn answer(&self, fault: Fault) -> http::Result<Response<Body>> {
        let request_id = format!("req_ptcgw_{:016x}", fastrand::u64(..));
        // A refusal's message quotes the request, so `Enforce` logs its rules instead.
        if fault.outcome != metrics::Outcome::Refused
            && let Some(left_out) = self.gateway.state.warnings.admit(fault.kind())
        {
            let (status, error) = (fault.status.as_u16(), fault.message.as_str());
            tracing::warn!(status, request_id, error, left_out, "answered with an error of its own");
        }

        let mut envelope = json!({
            "type": "error",
            "error": {"type": fault.kind(), "message": fault.message},
            "request_id": request_id,
        });
        if !fault.findings.is_empty() {
            let findings = fault.findings.iter().map(|finding| {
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
            .status(fault.status)
            .extension(fault.outcome)
            .header(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .header(REQUEST_ID_HEADER, request_id)
            .header("x-should-retry", if fault.should_retry { "true" } else { "false" });
        if fault.status == StatusCode::SERVICE_UNAVAILABLE {
            response = response.header(header::RETRY_AFTER, "1");
        }
        if let Some(findings) = fault.findings_header {
            response = response.header(FINDINGS_HEADER, findings);
        }
        response.body(Bytes::from(envelope.to_string()).into())
    }
}
