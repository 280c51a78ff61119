//! Takes a request's body into memory, within the limit and the shared budget.

use std::{
    io::{self, Cursor, Read},
    sync::Arc,
    time::Duration,
};

use flate2::bufread::MultiGzDecoder;
use http::{HeaderMap, Request, Version, header};
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};

use super::pace::Pace;
use crate::{
    accounting::Uninspected,
    body::{Body, is_gzip},
    config::Mode,
    proxy::{
        blocking::BlockingPool,
        body_bytes::BodyBytes,
        budget::ALLOWANCE,
        error::ProxyError,
        memory::H2_STREAM_WINDOW,
        reservation::{BodyLimits, NoRoom, Reservation, Size},
    },
};

/// How much of a body with a large `content-length` is read before it needs a lease.
const FIRST_BYTES: usize = 4 * 1024;
/// So much is gunzipped on the runtime, in about a millisecond.
const LIGHT_GUNZIP: usize = 256 * 1024;

pub(in crate::proxy) enum ReadBody {
    Whole {
        original: Arc<BodyBytes>,
        /// The JSON: the original, or a gunzipped copy.
        text: Arc<BodyBytes>,
    },
    /// It goes on to the API as it comes.
    Unread { body: Body, reason: Uninspected },
}

pub(in crate::proxy) struct BodyReader<'a> {
    limits: &'a BodyLimits,
    pool: &'a BlockingPool,
    reservation: Reservation<'a>,
    /// The time for which the gateway, and not the client, has held the body up.
    own_time: Duration,
}

enum Stop {
    TooLarge,
    Unread(Uninspected),
    Broken(ProxyError),
}

impl From<NoRoom> for Stop {
    fn from(_: NoRoom) -> Self {
        Self::Unread(Uninspected::RequestNoRoom)
    }
}

type Decoder = MultiGzDecoder<Cursor<BodyBytes>>;

/// How much of a body is read before it needs a lease.
fn unleased(declared: Option<usize>) -> usize {
    if declared > Some(ALLOWANCE) { FIRST_BYTES } else { ALLOWANCE }
}

/// The most that a request's body takes outside the budget.
pub(in crate::proxy) fn outside_budget(request: &Request<Body>) -> usize {
    let declared = request.body().size_hint().exact().map(|length| length as usize);
    let window = if request.version() == Version::HTTP_2 { H2_STREAM_WINDOW as usize } else { 0 };
    (unleased(declared) + window).min(declared.unwrap_or(usize::MAX))
}

impl<'a> BodyReader<'a> {
    pub fn new(limits: &'a BodyLimits, pool: &'a BlockingPool) -> Self {
        Self { limits, pool, reservation: Reservation::new(limits), own_time: Duration::ZERO }
    }

    /// Also returns the gateway's own share of the time that this took.
    pub async fn read(
        mut self,
        mut body: Body,
        headers: &HeaderMap,
        mode: Mode,
    ) -> Result<(ReadBody, Duration), ProxyError> {
        let mut received = BodyBytes::default();
        let taken = self.take(&mut body, headers, &mut received).await;
        received.trim();
        let original = Arc::new(received);
        let reason = match taken {
            Ok(unzipped) => {
                let text = unzipped.map_or_else(|| original.clone(), Arc::new);
                return Ok((ReadBody::Whole { original, text }, self.own_time));
            }
            Err(Stop::TooLarge) if mode == Mode::Enforce => {
                give_up(body, &original.bytes, headers);
                return Err(ProxyError::too_large(self.limits.max_body));
            }
            Err(stop) if self.limits.holds_all && !body.is_end_stream() => {
                give_up(body, &original.bytes, headers);
                return Err(self.unsignable(stop));
            }
            Err(Stop::Broken(error)) => return Err(error),
            Err(Stop::TooLarge) => Uninspected::RequestTooLarge,
            Err(Stop::Unread(reason)) => reason,
        };
        Ok((ReadBody::Unread { body: original.followed_by(body), reason }, self.own_time))
    }

    /// Takes in a body that is only to be signed.
    pub async fn hold(mut self, mut body: Body, headers: &HeaderMap) -> Result<Body, ProxyError> {
        let mut received = BodyBytes::default();
        if let Err(stop) = self.receive(&mut body, &mut received, false).await {
            give_up(body, &received.bytes, headers);
            return Err(self.unsignable(stop));
        }
        received.trim();
        Ok(Arc::new(received).followed_by(body))
    }

    fn unsignable(&self, stop: Stop) -> ProxyError {
        match stop {
            Stop::TooLarge => ProxyError::too_large_to_sign(self.limits.max_body),
            Stop::Unread(_) => ProxyError::no_room_to_sign(),
            Stop::Broken(error) => error,
        }
    }

    /// Returns the gunzipped copy, where one is needed.
    async fn take(
        &mut self,
        body: &mut Body,
        headers: &HeaderMap,
        received: &mut BodyBytes,
    ) -> Result<Option<BodyBytes>, Stop> {
        const UNREADABLE: Stop = Stop::Unread(Uninspected::RequestEncoding);
        let is_gzipped = is_gzip(headers.get(header::CONTENT_ENCODING));
        if is_gzipped.is_none() && !self.limits.holds_all {
            return Err(UNREADABLE);
        }
        let outcome = self.receive(body, received, is_gzipped == Some(true)).await;
        self.own_time = self.reservation.waited;
        outcome?;
        if !is_gzipped.ok_or(UNREADABLE)? {
            return Ok(None);
        }
        let started = Instant::now();
        let text = Box::pin(self.gunzip(received)).await;
        self.own_time += started.elapsed();
        text.map(Some)
    }

    /// If it succeeds, it leaves `body` empty.
    async fn receive(&mut self, body: &mut Body, into: &mut BodyBytes, is_gzipped: bool) -> Result<(), Stop> {
        if body.size_hint().lower() > self.limits.max_body as u64 {
            return Err(Stop::TooLarge);
        }
        let BodyBytes { bytes: received, lease } = into;
        let declared = body.size_hint().exact().map(|length| length as usize);
        let size = if declared.is_some() && !is_gzipped { Size::Final } else { Size::MayGrow };
        let mut room = unleased(declared);
        // Only that of a body which holds room matters.
        let mut pace = None;
        while !body.is_end_stream() {
            // The lease is taken only once bytes have come, so a `content-length` alone cannot hold the budget.
            if received.len() > room {
                room = declared.unwrap_or(self.limits.max_body.min(received.len() + received.len() / 2));
                Box::pin(self.reservation.grow(lease, room, size)).await?;
                received.reserve_exact(room.saturating_sub(received.len()));
                pace = Some(Pace::new(Instant::now(), received.len()));
            }
            let frame = match &mut pace {
                None => body.frame().await,
                Some(pace) if let Ok(frame) = timeout_at(pace.next_tick, body.frame()).await => frame,
                Some(pace) => {
                    let per_second = pace.tick(Instant::now(), received.len());
                    if per_second.is_some_and(|bytes| self.is_too_slow(bytes, room - received.len())) {
                        return Err(Stop::Unread(Uninspected::RequestSlow));
                    }
                    continue;
                }
            };
            let Some(frame) = frame else { break };
            let frame = frame.map_err(|error| Stop::Broken(ProxyError::client_body(&*error)))?;
            if let Some(data) = frame.data_ref() {
                if received.is_empty() {
                    received.reserve_exact(declared.unwrap_or(0).min(room));
                }
                received.extend_from_slice(data);
                self.reservation.unfilled.fill(data.len());
            }
            if received.len() > self.limits.max_body {
                return Err(Stop::TooLarge);
            }
        }
        *body = Body::default();
        Ok(())
    }

    /// Whether others wait for its room, and would give up before it has filled that at this pace.
    fn is_too_slow(&self, bytes_per_second: usize, missing: usize) -> bool {
        let expected = bytes_per_second as f64 * self.limits.max_wait.as_secs_f64();
        expected <= missing as f64 && self.reservation.is_wanted()
    }

    /// Works in steps, and takes room for each. So a decompression bomb costs no more than a large body.
    async fn gunzip(&mut self, zipped: &mut BodyBytes) -> Result<BodyBytes, Stop> {
        let zipped_length = zipped.bytes.len();
        let mut decoder = Box::new(Decoder::new(Cursor::new(std::mem::take(zipped))));
        let (mut text, mut room) = (BodyBytes::default(), ALLOWANCE);
        let outcome = loop {
            let step = move || (inflate(&mut decoder, &mut text.bytes, room), decoder, text);
            let inflated;
            (inflated, decoder, text) =
                if room.max(zipped_length) <= LIGHT_GUNZIP { step() } else { self.pool.run(step).await };
            match inflated {
                Err(_) => break Err(Stop::Unread(Uninspected::RequestMalformed)),
                Ok(()) if text.bytes.len() < room => break Ok(()),
                Ok(()) if room > self.limits.max_body => break Err(Stop::TooLarge),
                Ok(()) => room = (room + room / 2).min(self.limits.max_body + 1),
            }
            if let Err(no_room) = self.reservation.grow(&mut text.lease, room, Size::MayGrow).await {
                break Err(no_room.into());
            }
        };
        *zipped = decoder.into_inner().into_inner();
        text.trim();
        match text.bytes.len() > self.limits.max_body {
            true => Err(Stop::TooLarge),
            false => outcome.map(|()| text),
        }
    }
}

/// Drops the rest of a refused request.
pub(in crate::proxy) fn give_up(rest: Body, received: &[u8], headers: &HeaderMap) {
    // A client that still waits for `100 Continue` sends nothing, and reading would invite it to.
    if !received.is_empty() || !headers.contains_key(header::EXPECT) {
        rest.discard();
    }
}

/// Fills `text` up to `length`, or to its end.
fn inflate(decoder: &mut Decoder, text: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let missing = length - text.len();
    text.reserve_exact(missing);
    decoder.take(missing as u64).read_to_end(text).map(drop)
}
