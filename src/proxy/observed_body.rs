//! A body that shows each frame to an observer as it passes, and reports its end exactly once.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http_body::{Body as _, Frame, SizeHint};
use tower::BoxError;

use crate::body::{Body, PolledFrame};

/// An error takes the place of the frame.
type ReleaseFuture = Pin<Box<dyn Future<Output = Result<(), BoxError>> + Send>>;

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
    After(ReleaseFuture),
}

impl Release {
    pub fn after(wait: impl Future<Output = ()> + Send + 'static) -> Self {
        Self::After(Box::pin(async {
            wait.await;
            Ok(())
        }))
    }

    /// The client must see an error.
    pub fn fail(error: impl Into<BoxError>) -> Self {
        let error = error.into();
        Self::After(Box::pin(async {
            // hyper drops what it has not flushed when a body fails, so let it flush first.
            tokio::task::yield_now().await;
            Err(error)
        }))
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Now, only) | (only, Self::Now) => only,
            (Self::After(one), Self::After(other)) => {
                Self::After(Box::pin(async { one.await.and(other.await) }))
            }
        }
    }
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
    frame: Option<Frame<Bytes>>,
    until: ReleaseFuture,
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
        release.and(self.end(Ending::Clean))
    }
}

impl<O: BodyObserver> http_body::Body for ObservedBody<O> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> PolledFrame {
        if self.held.is_none() {
            let (release, frame) = match ready!(Pin::new(&mut self.body).poll_frame(cx)) {
                Some(Ok(frame)) => (self.observe_frame(&frame), Some(frame)),
                Some(Err(error)) => (Release::fail(error).and(self.end(Ending::Failed)), None),
                None => (self.end(Ending::Clean), None),
            };
            match release {
                Release::After(until) => self.held = Some(Held { frame, until }),
                Release::Now => return Poll::Ready(frame.map(Ok)),
            }
        }
        let waited = self.held.as_mut().map_or(Poll::Ready(Ok(())), |held| held.until.as_mut().poll(cx));
        waited.map(|result| {
            let frame = self.held.take().and_then(|held| held.frame);
            result.map(|()| frame).transpose()
        })
    }

    fn is_end_stream(&self) -> bool {
        self.held.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let held = self.held.as_ref().and_then(|held| held.frame.as_ref()?.data_ref());
        self.body.size_hint() + SizeHint::with_exact(held.map_or(0, Bytes::len) as u64)
    }
}

impl<O: BodyObserver> Drop for ObservedBody<O> {
    fn drop(&mut self) {
        let ending = if self.is_end_stream() { Ending::Clean } else { Ending::Dropped };
        self.end(ending);
    }
}
