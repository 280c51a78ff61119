//! The body that a changed arm's client gets in place of the API's.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::{Response, header};
use http_body::Frame;
use tower::BoxError;

use crate::{
    body::{Body, PolledFrame},
    proxy::{content_decoder::ContentDecoder, headers},
    trial::{Hider, ResponseHider},
};

/// An error passes as it is, and so does a body in an encoding that the gateway cannot read. `max_held` bounds what
/// is kept in memory.
pub(in crate::proxy) fn hide(mut response: Response<Body>, hider: Hider, max_held: usize) -> Response<Body> {
    let decoder = ContentDecoder::new(response.headers().get(header::CONTENT_ENCODING));
    let Some(decoder) = decoder.filter(|_| response.status().is_success()) else { return response };
    response.headers_mut().remove(header::CONTENT_ENCODING);
    response.headers_mut().remove(header::CONTENT_LENGTH);
    let hider = Some(ResponseHider::new(hider, headers::is_stream(response.headers())));
    response.map(|inner| Body::new(HiddenBody { inner, decoder, hider, max_held }))
}

struct HiddenBody {
    inner: Body,
    decoder: ContentDecoder,
    /// `None` after the end.
    hider: Option<ResponseHider>,
    max_held: usize,
}

impl http_body::Body for HiddenBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context) -> PolledFrame {
        let Self { inner, decoder, hider: slot, max_held } = &mut *self;
        while let Some(hider) = slot {
            let mut ready = Vec::new();
            match ready!(Pin::new(&mut *inner).poll_frame(cx)).transpose()? {
                None => ready = slot.take().map(ResponseHider::finish).unwrap_or_default(),
                Some(frame) => decoder.push(frame.data_ref().map_or(&[], |data| data), |plain| {
                    ready.append(&mut hider.push(plain, jiff::Timestamp::now()));
                    match hider.held() + ready.len() > *max_held {
                        true => {
                            Err(std::io::Error::other("a response in a trial is larger than limits.body"))
                        }
                        false => Ok(()),
                    }
                })?,
            }
            if !ready.is_empty() {
                return Poll::Ready(Some(Ok(Frame::data(ready.into()))));
            }
        }
        Poll::Ready(None)
    }

    fn is_end_stream(&self) -> bool {
        self.hider.is_none()
    }
}
