//! The one body type of the stack.

use std::{
    any::Any,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, header};
use http_body::{Frame, SizeHint};
use http_body_util::{BodyExt, combinators::MapErr};
use tokio::{
    runtime::Handle,
    time::{Instant, Sleep, sleep, timeout},
};
use tower::BoxError;

const DISCARD_TIME: Duration = Duration::from_secs(30);

pub(crate) type PolledFrame = Poll<Option<Result<Frame<Bytes>, BoxError>>>;

/// A request's or response's body on its way through the gateway.
#[derive(Default)]
pub struct Body {
    /// Bytes in memory, which are sent first.
    head: Bytes,
    rest: Option<Pin<Box<dyn BodySource>>>,
}

pub(crate) trait BodySource: http_body::Body<Data = Bytes, Error = BoxError> + Send {
    /// All that it has yet to give, if that is in memory.
    fn slices(&self) -> Option<Vec<&[u8]>> {
        None
    }
}

impl<B, F> BodySource for MapErr<B, F> where Self: http_body::Body<Data = Bytes, Error = BoxError> + Send {}

impl Body {
    /// Wraps any body. One that is a `Body` already stays as it is.
    pub fn new<B>(body: B) -> Self
    where
        B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
    {
        let mut body = Some(body);
        if let Some(same) = (&mut body as &mut dyn Any).downcast_mut::<Option<Self>>() {
            return same.take().unwrap_or_default();
        }
        body.map(|body| Self::from_source(body.map_err(Into::into))).unwrap_or_default()
    }

    pub(crate) fn from_source(source: impl BodySource + 'static) -> Self {
        Self { head: Bytes::new(), rest: Some(Box::pin(source)) }
    }

    /// All its bytes, if they are in memory.
    pub(crate) fn slices(&self) -> Option<Vec<&[u8]>> {
        let rest = self.rest.as_ref().filter(|rest| !rest.is_end_stream());
        let rest = rest.map_or(Some(Vec::new()), |rest| rest.slices())?;
        Some([&self.head[..]].into_iter().chain(rest).collect())
    }

    /// Wraps a body from the network, which fails when its peer sends nothing for `limit`.
    pub(crate) fn from_peer(body: hyper::body::Incoming, limit: Duration) -> Self {
        if http_body::Body::is_end_stream(&body) {
            return Self::default();
        }
        Self::new(IdleTimeoutBody { body, limit, waiting_since: None, timer: None })
    }

    /// Reads and drops the rest of a request that has its answer already. A client that is still sending
    /// would otherwise see a reset, and not the answer.
    pub(crate) fn discard(self) {
        if let Some(mut rest) = self.rest.filter(|rest| !http_body::Body::is_end_stream(rest))
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(timeout(DISCARD_TIME, async move {
                while let Some(Ok(_)) = rest.frame().await {
                    // What is in memory is always ready.
                    tokio::task::yield_now().await;
                }
            }));
        }
    }

    /// As [`discard`](Self::discard), for a body of which nothing has been read. A client that still waits for
    /// `100 Continue` sends nothing, and reading would invite it to.
    pub(crate) fn discard_unless_unsent(self, headers: &HeaderMap) {
        if !headers.contains_key(header::EXPECT) {
            self.discard();
        }
    }
}

impl From<Bytes> for Body {
    fn from(head: Bytes) -> Self {
        Self { head, rest: None }
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> PolledFrame {
        if !self.head.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.head)))));
        }
        self.rest.as_mut().map_or(Poll::Ready(None), |rest| Pin::new(rest).poll_frame(cx))
    }

    fn is_end_stream(&self) -> bool {
        self.head.is_empty() && self.rest.as_ref().is_none_or(|rest| rest.is_end_stream())
    }

    fn size_hint(&self) -> SizeHint {
        let rest = self.rest.as_ref().map_or(SizeHint::with_exact(0), |rest| rest.size_hint());
        rest + SizeHint::with_exact(self.head.len() as u64)
    }
}

/// Whether a `content-encoding` is gzip. `None` for one that the gateway cannot read.
pub(crate) fn is_gzip(encoding: Option<&HeaderValue>) -> Option<bool> {
    match encoding.map(|name| name.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"" | b"identity") => Some(false),
        Some(b"gzip" | b"x-gzip") => Some(true),
        Some(_) => None,
    }
}

#[derive(Debug, thiserror::Error)]
#[error("nothing came for {0:?}")]
pub(crate) struct IdleTimeout(pub Duration);

/// tower-http's `TimeoutBody` hides the size hint, and sets a new timer for every frame. This one
/// keeps its timer until it fires, and only then checks how long the body has been idle.
struct IdleTimeoutBody {
    body: hyper::body::Incoming,
    limit: Duration,
    waiting_since: Option<Instant>,
    timer: Option<Pin<Box<Sleep>>>,
}

impl http_body::Body for IdleTimeoutBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> PolledFrame {
        if let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(cx) {
            self.waiting_since = None;
            return Poll::Ready(frame.map(|frame| frame.map_err(Into::into)));
        }
        let limit = self.limit;
        let deadline = *self.waiting_since.get_or_insert_with(Instant::now) + limit;
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(limit)));
        loop {
            ready!(timer.as_mut().poll(cx));
            if timer.deadline() >= deadline {
                return Poll::Ready(Some(Err(IdleTimeout(limit).into())));
            }
            timer.as_mut().reset(deadline);
        }
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
