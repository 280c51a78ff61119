//! Keeps hyper's read buffer at its first size. hyper doubles it whenever a read fills it, and keeps it
//! for as long as the response streams, so a large request would make its stream half again as heavy.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::{Buf, BytesMut};
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio_util::io::poll_read_buf;

/// One byte short of that first size.
const SIP: usize = 8 * 1024 - 1;
/// While bytes pour in, they are read ahead by this much, to spare system calls.
const GULP: usize = 64 * 1024;

pub(super) struct Sipping<R> {
    source: R,
    /// Holds no memory while it is empty.
    ahead: BytesMut,
    is_pouring: bool,
}

impl<R> Sipping<R> {
    pub fn new(source: R) -> Self {
        Self { source, ahead: BytesMut::new(), is_pouring: false }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Sipping<R> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, into: &mut ReadBuf) -> Poll<io::Result<()>> {
        let Self { source, ahead, is_pouring } = &mut *self;
        let sip = SIP.min(into.remaining());
        if ahead.is_empty() {
            if !std::mem::take(is_pouring) {
                let mut source = source.take(sip as u64);
                ready!(Pin::new(&mut source).poll_read(cx, into))?;
                *is_pouring = source.limit() == 0;
                return Poll::Ready(Ok(()));
            }
            let mut gulp = BytesMut::with_capacity(GULP);
            *is_pouring = ready!(poll_read_buf(Pin::new(source), cx, &mut gulp))? == GULP;
            *ahead = gulp;
        }
        let sip = sip.min(ahead.len());
        into.put_slice(&ahead[..sip]);
        ahead.advance(sip);
        if ahead.is_empty() {
            *ahead = BytesMut::new();
        }
        Poll::Ready(Ok(()))
    }
}
