//! Asks the free `count_tokens` route what a hidden result really weighs, for calibration.
//!
//! It is the one use of a client's credential beyond its own request. The credential and the text
//! stay in memory until the API has taken the results, and only the ratio is kept.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Request, header};
use http_body_util::{BodyExt, Limited};
use serde_json::json;

use crate::{
    accounting::Generation,
    proxy::{
        Body, Gateway,
        facts::{CREDENTIAL_HEADERS, Sample},
        stage::Next,
    },
    wire::{TextSize, json::Document},
};

const LARGEST_ANSWER: usize = 32 * 1024;
/// About what a request of one message counts besides its text.
const FRAMING_TOKENS: u64 = 7;
const TIMEOUT: Duration = Duration::from_secs(10);

/// A `count_tokens` request that is ready to be sent.
pub(super) struct CalibrationRequest {
    request: Request<Body>,
    generation: Generation,
    size: TextSize,
}

impl CalibrationRequest {
    pub fn new(sample: Sample, model: &str, original: &Request<Body>) -> Option<Self> {
        let body = json!({"model": model, "messages": [{"role": "user", "content": sample.text}]});
        let mut request = Request::post(format!("{}/count_tokens", original.uri().path()))
            .header(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in original.headers() {
            // An OAuth token is valid only with its beta header.
            if CREDENTIAL_HEADERS.contains(name) || name == "anthropic-version" || name == "anthropic-beta" {
                request = request.header(name, value);
            }
        }
        Some(Self {
            request: request.body(Bytes::from(body.to_string()).into()).ok()?,
            generation: Generation::of(model),
            size: TextSize { bytes: sample.text.len() as u64, kind: sample.kind },
        })
    }

    pub async fn send(self, gateway: Gateway, next: impl Next) {
        let Self { request, generation, size } = self;
        let (calibrator, metrics) = (&gateway.state.calibrator, &gateway.state.metrics.calibration);
        let counted = tokio::time::timeout(TIMEOUT, count(request, next)).await.ok().flatten();
        // No tokenizer has tokens shorter than a byte, so such an answer came from something else.
        let Some(tokens) = counted.filter(|tokens| (1..=size.bytes).contains(tokens)) else {
            return metrics.failed();
        };
        let (before, now) = calibrator.learn(generation, size, tokens);
        metrics.uses(generation, size.kind, now);
        metrics.measured(size.bytes as f64 / before, tokens as f64);
    }
}

async fn count(request: Request<Body>, next: impl Next) -> Option<u64> {
    let response =
        next.run_when_ready(request).await.ok().filter(|response| response.status().is_success())?;
    let text = Limited::new(response.into_body(), LARGEST_ANSWER).collect().await.ok()?.to_bytes();
    Document::parse(&text).ok()?.root().get("input_tokens")?.as_u64()?.checked_sub(FRAMING_TOKENS)
}
