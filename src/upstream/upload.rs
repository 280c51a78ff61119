//! Ends a request's upload with its exchange. Left alone, an upload that the upstream has stopped reading
//! would keep its memory and its sockets for good.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::{Extensions, Request};
use http_body::{Body as _, SizeHint};
use http_body_util::BodyExt;
use hyper_util::client::legacy::connect::{CaptureConnection, capture_connection};
use parking_lot::Mutex;
use tower::BoxError;

use super::socket::AbortHandle;
use crate::body::{Body, PolledFrame};

/// A socket's buffer takes this much whether or not the upstream reads.
const ALWAYS_SENT: u64 = 8 * 1024;

/// When it is dropped, it resets the request's connection unless the whole body has been written.
pub(super) struct UploadGuard {
    connection: CaptureConnection,
    is_written: Arc<Mutex<bool>>,
}

impl UploadGuard {
    /// `None` for a body that is too small to get stuck.
    pub fn attach(request: &mut Request<Body>) -> Option<Self> {
        if request.body().size_hint().upper().is_some_and(|length| length <= ALWAYS_SENT) {
            return None;
        }
        let is_written = Arc::<Mutex<bool>>::default();
        let body = std::mem::take(request.body_mut());
        *request.body_mut() = Body::new(Upload { body, unwritten: Arc::new(Unwritten(is_written.clone())) });
        Some(Self { connection: capture_connection(request), is_written })
    }

    /// Lets the upload go on for as long as this response does.
    pub fn outlast(self, response: Body) -> Body {
        if *self.is_written.lock() {
            return response;
        }
        Body::new(response.map_err(move |error| {
            let _kept = &self;
            error
        }))
    }
}

impl Drop for UploadGuard {
    fn drop(&mut self) {
        // hyper reuses a connection only after it has dropped the last frame, which takes this lock. So
        // the reset cannot hit another request.
        let is_written = self.is_written.lock();
        if !*is_written && let Some(connection) = &*self.connection.connection_metadata() {
            connection.poison();
            let mut extras = Extensions::new();
            connection.get_extras(&mut extras);
            extras.get().into_iter().for_each(AbortHandle::abort);
        }
    }
}

/// Held by the body and by each of its frames, which hyper drops as it writes them.
struct Unwritten(Arc<Mutex<bool>>);

impl Drop for Unwritten {
    fn drop(&mut self) {
        *self.0.lock() = true;
    }
}

struct UnwrittenFrame {
    data: Bytes,
    _unwritten: Arc<Unwritten>,
}

impl AsRef<[u8]> for UnwrittenFrame {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

struct Upload {
    body: Body,
    unwritten: Arc<Unwritten>,
}

impl http_body::Body for Upload {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> PolledFrame {
        let item = ready!(Pin::new(&mut self.body).poll_frame(cx));
        if !matches!(item, Some(Ok(_))) {
            self.body = Body::default();
        }
        let track = |data| Bytes::from_owner(UnwrittenFrame { data, _unwritten: self.unwritten.clone() });
        Poll::Ready(item).map_ok(|frame| frame.map_data(track))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        std::mem::take(&mut self.body).discard();
    }
}
