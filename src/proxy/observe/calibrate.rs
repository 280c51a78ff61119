//! Opt-in calibration: asks the free `count_tokens` route what a few hidden results really weigh.
//!
//! It is the one use of a client's credential beyond its own request. The credential and the text
//! stay in memory until the API has taken the results, and only the ratio is kept.

use std::{
    sync::{Mutex, PoisonError, RwLock},
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{HeaderValue, Request, header};
use http_body_util::{BodyExt, Limited};
use serde_json::json;

use crate::{
    config::Settings,
    proxy::{
        Body, Gateway,
        facts::{CREDENTIAL_HEADERS, Sample},
        stage::Next,
    },
    savings::{Calibration, Density, Generation},
    wire::{TextSize, json::Document, json::Node},
};

/// Below this, the message's own framing would blur the ratio.
const SMALLEST_SAMPLE: usize = 1024;
const LARGEST_SAMPLE: usize = 32 * 1024;
/// About what a request of one message counts besides its text.
const FRAMING_TOKENS: u64 = 7;
const TIMEOUT: Duration = Duration::from_secs(10);

pub(in crate::proxy) struct Calibrator {
    share: f64,
    spacing: Option<Duration>,
    next_allowed: Mutex<Instant>,
    measured: RwLock<Calibration>,
}

impl Calibrator {
    pub fn new(settings: &Settings) -> Self {
        Self {
            share: settings.savings.calibration_share.0,
            spacing: Duration::from_mins(1).checked_div(settings.savings.calibrations_per_minute.into()),
            next_allowed: Mutex::new(Instant::now()),
            measured: RwLock::default(),
        }
    }

    pub fn density(&self, generation: Generation) -> Density {
        self.measured.read().unwrap_or_else(PoisonError::into_inner).density(generation)
    }

    /// Picks at most one of a request's hidden results.
    pub fn choose<'a>(&self, mut results: impl Iterator<Item = Node<'a>>) -> Option<Sample> {
        let spacing = self.spacing.filter(|_| self.share > 0.0)?;
        let (result, text) = results.find_map(|result| {
            let text =
                TextSize::texts(result).next().filter(|text| text.text_len() >= Some(SMALLEST_SAMPLE))?;
            (fastrand::f64() < self.share).then_some((result, text))
        })?;
        let now = Instant::now();
        {
            let mut next_allowed = self.next_allowed.lock().unwrap_or_else(PoisonError::into_inner);
            if now < *next_allowed {
                return None;
            }
            *next_allowed = now + spacing;
        }
        let text = text.text()?;
        Some(Sample {
            text: text[..text.floor_char_boundary(LARGEST_SAMPLE)].to_owned(),
            kind: TextSize::of_result(result).kind,
        })
    }
}

/// A `count_tokens` request that is ready to be sent.
pub(super) struct Probe {
    request: Request<Body>,
    generation: Generation,
    size: TextSize,
}

impl Probe {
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
        let (calibrator, metrics) = (&gateway.0.calibrator, &gateway.0.metrics.calibration);
        let counted = tokio::time::timeout(TIMEOUT, count(request, next)).await.ok().flatten();
        // No tokenizer has tokens shorter than a byte, so such an answer came from something else.
        let Some(tokens) = counted.filter(|tokens| (1..=size.bytes).contains(tokens)) else {
            return metrics.failed();
        };
        let mut measured = calibrator.measured.write().unwrap_or_else(PoisonError::into_inner);
        let estimated = size.bytes as f64 / measured.density(generation).of(size.kind);
        measured.add(generation, size.kind, size.bytes, tokens);
        metrics.uses(generation, size.kind, measured.density(generation).of(size.kind));
        metrics.measured(estimated, tokens as f64);
    }
}

async fn count(request: Request<Body>, next: impl Next) -> Option<u64> {
    let response =
        next.run_when_ready(request).await.ok().filter(|response| response.status().is_success())?;
    let text = Limited::new(response.into_body(), LARGEST_SAMPLE).collect().await.ok()?.to_bytes();
    Document::parse(&text).ok()?.root().get("input_tokens")?.as_u64()?.checked_sub(FRAMING_TOKENS)
}
