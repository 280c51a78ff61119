//! Takes a request's body into memory, within the limit and the shared budget.

use std::{
    io::{self, Read},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use http::{HeaderMap, header};
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout, timeout_at};

use crate::{
    accounting::Uninspected,
    body::{Body, is_gzip},
    config::Mode,
    proxy::{
        budget::{ALLOWANCE, Budget, Lease, charged},
        error::ProxyError,
    },
};

/// How long an incomplete body may hold its lease while it, or another body, waits for more budget.
const GRACE: Duration = Duration::from_secs(1);
/// How long the rest of a refused upload is discarded. A client that is still sending would
/// otherwise see a reset, and not the refusal.
const DISCARD_TIME: Duration = Duration::from_secs(30);

/// How much of a body with a large `content-length` is read before it needs a lease.
const FIRST_BYTES: usize = 16 * 1024;

pub(super) struct BodyLimits {
    pub max_body: usize,
    pub budget: Arc<Budget>,
    pub budget_wait: Duration,
}

pub(super) struct Whole {
    pub original: Bytes,
    /// The JSON: the original, or a gunzipped copy.
    pub text: Bytes,
}

/// A body that goes on to the API unread.
pub(super) struct Passing {
    pub body: Body,
    pub reason: Uninspected,
}

pub(super) struct BodyReader<'a> {
    limits: &'a BodyLimits,
    mode: Mode,
    headers: &'a HeaderMap,
    lease: Lease,
}

enum Stop {
    TooLarge,
    NoRoom,
    Unread(Uninspected),
    Broken(ProxyError),
}

impl<'a> BodyReader<'a> {
    pub fn new(limits: &'a BodyLimits, mode: Mode, headers: &'a HeaderMap) -> Self {
        Self { limits, mode, headers, lease: Lease::default() }
    }

    pub async fn read(mut self, mut body: Body) -> Result<Result<Whole, Passing>, ProxyError> {
        let mut received = Vec::new();
        let taken = self.take(&mut body, &mut received).await;
        let copy = taken.as_ref().ok().and_then(Option::as_ref).map_or(0, Vec::len);
        self.lease.shrink_to(received.len() + copy);
        let lease = Arc::new(self.lease);
        let received = charged(received, lease.clone());

        let (error, reason) = match taken {
            Ok(unzipped) => {
                let text = unzipped.map_or_else(|| received.clone(), |text| charged(text, lease));
                return Ok(Ok(Whole { original: received, text }));
            }
            Err(Stop::Broken(error)) => return Err(error),
            Err(Stop::TooLarge) => {
                (Some(ProxyError::too_large(self.limits.max_body)), Uninspected::RequestTooLarge)
            }
            Err(Stop::NoRoom) => {
                (Some(ProxyError::no_room(self.limits.budget_wait)), Uninspected::RequestNoRoom)
            }
            Err(Stop::Unread(reason)) => (None, reason),
        };
        let Some(error) = error.filter(|_| self.mode == Mode::Enforce) else {
            return Ok(Err(Passing { body: body.prepend(received), reason }));
        };
        // A client that still waits for `100 Continue` sends nothing, and reading would invite it to.
        if !received.is_empty() || !self.headers.contains_key(header::EXPECT) {
            tokio::spawn(timeout(DISCARD_TIME, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
        Err(error)
    }

    /// Returns the gunzipped copy, where one is needed.
    async fn take(&mut self, body: &mut Body, received: &mut Vec<u8>) -> Result<Option<Vec<u8>>, Stop> {
        let gzipped = is_gzip(self.headers.get(header::CONTENT_ENCODING))
            .ok_or(Stop::Unread(Uninspected::RequestEncoding))?;
        if body.size_hint().lower() > self.limits.max_body as u64 {
            return Err(Stop::TooLarge);
        }
        let declared = body.size_hint().exact().map(|length| length as usize);
        self.receive(body, received, declared).await?;
        if gzipped { self.gunzip(received).await.map(Some) } else { Ok(None) }
    }

    async fn receive(
        &mut self,
        body: &mut Body,
        received: &mut Vec<u8>,
        declared: Option<usize>,
    ) -> Result<(), Stop> {
        let unleased = if declared > Some(ALLOWANCE) { FIRST_BYTES } else { ALLOWANCE };
        let mut review_at = None;
        while !body.is_end_stream() {
            // The lease is taken only once bytes have come, so a `content-length` alone cannot hold the budget.
            if received.len() > unleased && received.len() > self.lease.bytes() {
                self.lease(declared.unwrap_or(self.limits.max_body.min(received.len() * 2))).await?;
                received.reserve_exact(declared.map_or(0, |length| length.saturating_sub(received.len())));
                review_at.get_or_insert(Instant::now() + GRACE);
            }
            let frame = match review_at {
                None => body.frame().await,
                Some(at) => match timeout_at(at, body.frame()).await {
                    Ok(frame) => frame,
                    Err(_) if self.limits.budget.is_contended() => {
                        return Err(Stop::Unread(Uninspected::RequestSlow));
                    }
                    Err(_) => {
                        review_at = Some(Instant::now() + GRACE / 4);
                        continue;
                    }
                },
            };
            let Some(frame) = frame else { break };
            let frame = frame.map_err(|error| Stop::Broken(ProxyError::client_body(&*error)))?;
            if let Some(data) = frame.data_ref() {
                if received.is_empty() {
                    received.reserve_exact(declared.unwrap_or(0).min(unleased));
                }
                received.extend_from_slice(data);
            }
            if received.len() > self.limits.max_body {
                return Err(Stop::TooLarge);
            }
        }
        Ok(())
    }

    async fn lease(&mut self, bytes: usize) -> Result<(), Stop> {
        let (max_wait, failure) = match self.lease.bytes() {
            0 => (self.limits.budget_wait, Stop::NoRoom),
            _ => (GRACE, Stop::Unread(Uninspected::RequestNoRoom)),
        };
        self.limits.budget.grow(&mut self.lease, bytes, max_wait).await.then_some(()).ok_or(failure)
    }

    async fn gunzip(&mut self, zipped: &[u8]) -> Result<Vec<u8>, Stop> {
        let malformed = |_| Stop::Unread(Uninspected::RequestMalformed);
        // The size is measured first, so that a decompression bomb costs no memory.
        let mut measuring = MultiGzDecoder::new(zipped).take(self.limits.max_body as u64 + 1);
        let length = io::copy(&mut measuring, &mut io::sink()).map_err(malformed)? as usize;
        drop(measuring);
        if length > self.limits.max_body {
            return Err(Stop::TooLarge);
        }
        if length > ALLOWANCE {
            self.lease(zipped.len() + length).await?;
        }
        let mut text = Vec::with_capacity(length);
        MultiGzDecoder::new(zipped).read_to_end(&mut text).map_err(malformed)?;
        Ok(text)
    }
}
