//! Takes a request's body into memory, within the limit and the shared budget.

use std::{
    io::{self, Cursor, Read},
    time::Duration,
};

use flate2::bufread::MultiGzDecoder;
use http_body::Body as _;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};

use super::pace::Pace;
use crate::{
    accounting::Uninspected,
    body::Body,
    proxy::{
        body_bytes::BodyBytes,
        budget::{ALLOWANCE, unleased},
        error::ProxyError,
        reservation::{BodyLimits, NoRoom, Reservation, Size},
    },
};

/// So much is gunzipped on the runtime, in about a millisecond.
const LIGHT_GUNZIP: usize = 256 * 1024;

pub(super) struct BodyReader<'a> {
    limits: &'a BodyLimits,
    reservation: Reservation<'a>,
    /// The time for which the gateway, and not the client, has held the body up.
    pub own_time: Duration,
}

pub(super) enum ReadError {
    TooLarge,
    Unread(Uninspected),
    Broken(ProxyError),
}

impl From<NoRoom> for ReadError {
    fn from(_: NoRoom) -> Self {
        Self::Unread(Uninspected::RequestNoRoom)
    }
}

type Decoder = MultiGzDecoder<Cursor<BodyBytes>>;

impl<'a> BodyReader<'a> {
    pub fn new(limits: &'a BodyLimits) -> Self {
        Self { limits, reservation: Reservation::new(limits), own_time: Duration::ZERO }
    }

    /// Moves as much of `body` into `received` as it can, and returns the gunzipped copy where one is needed.
    /// `is_gzipped` is `None` for an encoding that it cannot read.
    pub async fn read(
        &mut self,
        body: &mut Body,
        is_gzipped: Option<bool>,
        received: &mut BodyBytes,
    ) -> Result<Option<BodyBytes>, ReadError> {
        const UNREADABLE: ReadError = ReadError::Unread(Uninspected::RequestEncoding);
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
    async fn receive(
        &mut self,
        body: &mut Body,
        into: &mut BodyBytes,
        is_gzipped: bool,
    ) -> Result<(), ReadError> {
        if body.size_hint().lower() > self.limits.max_body as u64 {
            return Err(ReadError::TooLarge);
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
                        return Err(ReadError::Unread(Uninspected::RequestSlow));
                    }
                    continue;
                }
            };
            let Some(frame) = frame else { break };
            let frame = frame.map_err(|error| ReadError::Broken(ProxyError::client_body(&*error)))?;
            if let Some(data) = frame.data_ref() {
                if received.is_empty() {
                    received.reserve_exact(declared.unwrap_or(0).min(room));
                }
                received.extend_from_slice(data);
                self.reservation.unfilled.fill(data.len());
            }
            if received.len() > self.limits.max_body {
                return Err(ReadError::TooLarge);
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
    async fn gunzip(&mut self, zipped: &mut BodyBytes) -> Result<BodyBytes, ReadError> {
        let zipped_length = zipped.bytes.len();
        let mut decoder = Box::new(Decoder::new(Cursor::new(std::mem::take(zipped))));
        let (mut text, mut room) = (BodyBytes::default(), ALLOWANCE);
        let outcome = loop {
            let step = move || (inflate(&mut decoder, &mut text.bytes, room), decoder, text);
            let inflated;
            (inflated, decoder, text) = if room.max(zipped_length) <= LIGHT_GUNZIP {
                step()
            } else {
                self.limits.gunzip_pool.run(step).await
            };
            match inflated {
                Err(_) => break Err(ReadError::Unread(Uninspected::RequestMalformed)),
                Ok(()) if text.bytes.len() < room => break Ok(()),
                Ok(()) if room > self.limits.max_body => break Err(ReadError::TooLarge),
                Ok(()) => room = (room + room / 2).min(self.limits.max_body + 1),
            }
            if let Err(no_room) = self.reservation.grow(&mut text.lease, room, Size::MayGrow).await {
                break Err(no_room.into());
            }
        };
        *zipped = decoder.into_inner().into_inner();
        text.trim();
        match text.bytes.len() > self.limits.max_body {
            true => Err(ReadError::TooLarge),
            false => outcome.map(|()| text),
        }
    }
}

/// Fills `text` up to `length`, or to its end.
fn inflate(decoder: &mut Decoder, text: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let missing = length - text.len();
    text.reserve_exact(missing);
    decoder.take(missing as u64).read_to_end(text).map(drop)
}
