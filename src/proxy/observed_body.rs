//! A body that shows each frame to an observer as it passes, and reports its end exactly once.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::{Body as _, Frame, SizeHint};
use tower::BoxError;

use crate::{
    body::{Body, PolledFrame},
    ledger::PendingWrite,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Clean,
    /// The upstream broke off.
    Failed,
    /// The client left.
    Dropped,
}

/// What becomes of the frame, or the clean end, that an observer has just seen.
#[derive(Default)]
pub(super) enum Release {
    #[default]
    Now,
    After(PendingWrite),
    /// The body was cut although it ended cleanly, and the client must see an error.
    Fail(BoxError),
}

pub(super) trait BodyObserver: Send + Unpin + 'static {
    fn frame(&mut self, _data: &Bytes) -> Release {
        Release::Now
    }

    fn end(self, ending: Ending) -> Release;
}

pub(super) fn observe(body: Body, observer: impl BodyObserver) -> Body {
    Body::new(ObservedBody { body, observer: Some(observer), held: None })
}

struct ObservedBody<O: BodyObserver> {
    body: Body,
    observer: Option<O>,
    held: Option<Held>,
}

struct Held {
    item: Option<Result<Frame<Bytes>, BoxError>>,
    until: PendingWrite,
}

impl<O: BodyObserver> ObservedBody<O> {
    fn end(&mut self, ending: Ending) -> Release {
        self.observer.take().map(|observer| observer.end(ending)).unwrap_or_default()
    }

    fn observe_frame(&mut self, frame: &Frame<Bytes>) -> Release {
        let release = match (&mut self.observer, frame.data_ref()) {
            (Some(observer), Some(data)) => observer.frame(data),
            _ => Release::Now,
        };
        // hyper asks for nothing more after the last byte of a known length, or after trailers.
        if !self.body.is_end_stream() && frame.is_data() {
            return release;
        }
        match self.end(Ending::Clean) {
            later @ Release::After(_) => later,
            _ => release,
        }
    }
}

impl<O: BodyObserver> http_body::Body for ObservedBody<O> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> PolledFrame {
        if self.held.is_none() {
            let item = ready!(Pin::new(&mut self.body).poll_frame(cx));
            let release = match &item {
                Some(Ok(frame)) => self.observe_frame(frame),
                Some(Err(_)) => self.end(Ending::Failed),
                None => self.end(Ending::Clean),
            };
            self.held = Some(match (item, release) {
                // hyper drops what it has not flushed when a body fails, so let it flush first.
                (Some(Err(error)), _) | (_, Release::Fail(error)) => {
                    Held { item: Some(Err(error)), until: Box::pin(tokio::task::yield_now()) }
                }
                (item, Release::After(until)) => Held { item, until },
                (item, Release::Now) => return Poll::Ready(item),
            });
        }
        if let Some(held) = &mut self.held {
            ready!(held.until.as_mut().poll(cx));
        }
        Poll::Ready(self.held.take().and_then(|held| held.item))
    }

    fn is_end_stream(&self) -> bool {
        self.held.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let held = self.held.as_ref().and_then(|held| held.item.as_ref()?.as_ref().ok()?.data_ref());
        self.body.size_hint() + SizeHint::with_exact(held.map_or(0, Bytes::len) as u64)
    }
}

impl<O: BodyObserver> Drop for ObservedBody<O> {
    fn drop(&mut self) {
        let ending = if self.is_end_stream() { Ending::Clean } else { Ending::Dropped };
        self.end(ending);
    }
}
