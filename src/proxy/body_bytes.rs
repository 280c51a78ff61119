//! A request's bytes in memory, and the body that sends them on and gives their room back.

use std::{
    collections::VecDeque,
    ops::Range,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{Request, header};
use http_body::{Frame, SizeHint};
use http_body_util::BodyExt;
use tower::BoxError;

use super::budget::Lease;
use crate::{
    body::{Body, BodySource, PolledFrame},
    rules::{Edit, Piece, pieces},
};

/// A smaller buffer is sent without a copy, and gives its room back all at once.
const LARGE: usize = 2 << 20;
const FRAME: usize = 128 << 10;

#[derive(Default)]
pub(super) struct BodyBytes {
    pub bytes: Vec<u8>,
    pub lease: Lease,
}

impl AsRef<[u8]> for BodyBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl BodyBytes {
    /// Reads until it has at least `enough` bytes. What it has not read stays in `body`.
    pub async fn read_start(body: &mut Body, enough: usize) -> Result<Self, BoxError> {
        let mut read = Self::default();
        while read.bytes.len() < enough {
            let Some(frame) = body.frame().await else {
                *body = Body::default();
                break;
            };
            read.bytes.extend_from_slice(frame?.data_ref().map_or(&[], |data| data));
        }
        Ok(read)
    }

    /// Gives back the room that its bytes do not fill.
    pub fn trim(&mut self) {
        self.lease.shrink_to(self.bytes.len());
    }

    /// A body of all its bytes, and then of `rest`.
    pub fn followed_by(self: Arc<Self>, rest: Body) -> Body {
        if self.bytes.len() <= LARGE && http_body::Body::is_end_stream(&rest) {
            return self.shared().into();
        }
        let whole = (!self.bytes.is_empty()).then_some(Piece::Kept(0..self.bytes.len()));
        BufferedBody::body(self, whole.into_iter().collect(), rest)
    }

    /// Makes its bytes, with these edits, the request's body.
    pub fn send_edited(self: Arc<Self>, edits: Vec<Edit>, request: &mut Request<Body>) {
        let pieces = pieces(0..self.bytes.len(), edits);
        let length: usize = pieces.iter().map(Piece::length).sum();
        request.headers_mut().remove(header::CONTENT_ENCODING);
        request.headers_mut().insert(header::CONTENT_LENGTH, length.into());
        *request.body_mut() = BufferedBody::body(self, pieces, Body::default());
    }

    fn shared(self: Arc<Self>) -> Bytes {
        struct Owner(Arc<BodyBytes>);
        impl AsRef<[u8]> for Owner {
            fn as_ref(&self) -> &[u8] {
                &self.0.bytes
            }
        }
        Bytes::from_owner(Owner(self))
    }
}

struct BufferedBody {
    buffer: Arc<BodyBytes>,
    /// How much has been cut off the buffer's start. The pieces' ranges still count it.
    freed: usize,
    pieces: VecDeque<Piece>,
    left: usize,
    rest: Body,
}

impl BufferedBody {
    fn body(buffer: Arc<BodyBytes>, pieces: Vec<Piece>, rest: Body) -> Body {
        let left = pieces.iter().map(Piece::length).sum();
        Body::from_source(Self { buffer, freed: 0, pieces: pieces.into(), left, rest })
    }

    fn frame_from(&mut self, range: Range<usize>) -> Bytes {
        let start = range.start - self.freed;
        if self.buffer.bytes.len() <= LARGE {
            return self.buffer.clone().shared().slice(start..start + range.len());
        }
        // A copy, since a slice would keep the whole buffer until it has been written.
        let frame = Bytes::copy_from_slice(&self.buffer.bytes[start..][..range.len().min(FRAME)]);
        if frame.len() < range.len() {
            self.pieces.push_front(Piece::Kept(range.start + frame.len()..range.end));
        }
        self.free(start + frame.len());
        frame
    }

    /// Freeing the start moves all the rest, so it waits until that is the smaller half.
    fn free(&mut self, sent: usize) {
        if let Some(buffer) = Arc::get_mut(&mut self.buffer)
            && sent >= buffer.bytes.len() - sent
        {
            buffer.bytes.drain(..sent);
            buffer.bytes.shrink_to_fit();
            buffer.trim();
            self.freed += sent;
        }
    }
}

impl BodySource for BufferedBody {
    fn slices(&self) -> Option<Vec<&[u8]>> {
        let held = self.pieces.iter().map(|piece| match piece {
            Piece::Kept(range) => &self.buffer.bytes[range.start - self.freed..][..range.len()],
            Piece::Added(text) => text.as_bytes(),
        });
        Some(held.chain(self.rest.slices()?).collect())
    }
}

impl http_body::Body for BufferedBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> PolledFrame {
        let frame = match self.pieces.pop_front() {
            None => return Pin::new(&mut self.rest).poll_frame(cx),
            Some(Piece::Added(text)) => text.into(),
            Some(Piece::Kept(range)) => self.frame_from(range),
        };
        self.left -= frame.len();
        if self.left == 0 {
            self.buffer = Arc::default();
        }
        Poll::Ready(Some(Ok(Frame::data(frame))))
    }

    fn is_end_stream(&self) -> bool {
        self.left == 0 && self.rest.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.rest.size_hint() + SizeHint::with_exact(self.left as u64)
    }
}
