//! Asks the free `count_tokens` route how many tokens a sampled result has.
//!
//! It is the one use of a client's credential beyond its own request. The credential and the text
//! stay in memory until the API has accepted the results, and only the ratio is kept.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderValue, Request, header};
use http_body_util::{BodyExt, Limited};
use serde_json::json;
use tokio::sync::oneshot;

use crate::{
    accounting::Generation,
    body::Body,
    proxy::{
        calibrator::{Calibrator, Sample},
        headers,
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
    size: TextSize,
}

impl CalibrationRequest {
    pub fn new(sample: Sample, model: &str, original: &Request<Body>) -> Option<Self> {
        let body = json!({"model": model, "messages": [{"role": "user", "content": sample.text}]});
        let mut request = Request::post(format!("{}/count_tokens", original.uri().path()))
            .header(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in original.headers() {
            // An OAuth token is valid only with its beta header.
            if headers::CREDENTIALS.contains(name) || name == "anthropic-version" || name == "anthropic-beta"
            {
                request = request.header(name, value);
            }
        }
        Some(Self {
            request: request.body(Bytes::from(body.to_string()).into()).ok()?,
            size: TextSize { bytes: sample.text.len() as u64, kind: sample.kind },
        })
    }

    /// The request's model may be a deployment's name, so the generation comes from the response, at its end.
    /// None comes unless the API has accepted the results for the first time.
    pub async fn send(
        self,
        calibrator: Arc<Calibrator>,
        next: impl Next,
        generation: oneshot::Receiver<Generation>,
    ) {
        let Self { request, size } = self;
        let Ok(generation) = generation.await else { return };
        let counted = tokio::time::timeout(TIMEOUT, count(request, next)).await.ok().flatten();
        // No tokenizer has tokens shorter than a byte, so such an answer came from something else.
        match counted.filter(|tokens| (1..=size.bytes).contains(tokens)) {
            Some(tokens) => calibrator.learn(generation, size, tokens),
            None => calibrator.metrics.failed(),
        }
    }
}

async fn count(request: Request<Body>, next: impl Next) -> Option<u64> {
    let response =
        next.run_when_ready(request).await.ok().filter(|response| response.status().is_success())?;
    let text = Limited::new(response.into_body(), LARGEST_ANSWER).collect().await.ok()?.to_bytes();
    Document::parse(&text).ok()?.root().get("input_tokens")?.as_u64()?.checked_sub(FRAMING_TOKENS)
}
