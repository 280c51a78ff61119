//! Keeps hyper's read buffer at its first size on all but a few connections. hyper doubles it whenever a read
//! fills it, and keeps it for as long as the connection lasts, so a large request would double the memory of its
//! stream.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use bytes::{Buf, BytesMut};
use tokio::{
    io::{AsyncRead, AsyncReadExt, ReadBuf},
    sync::{Semaphore, SemaphorePermit},
};
use tokio_util::io::poll_read_buf;

/// One byte short of that first size.
const MAX_READ: usize = 8 * 1024 - 1;
/// So many connections may let it grow. That saves a copy, and seven of eight frames.
static UNCAPPED: Semaphore = Semaphore::const_new(16);
/// On the others, while reads keep filling the buffer, this much is read at once, to save system calls.
const READ_AHEAD: usize = 64 * 1024;
/// By so many connections at most. In a burst of thousands of uploads, these buffers would fill the memory.
static READERS_AHEAD: Semaphore = Semaphore::const_new(64);

pub(super) struct CappedRead<R> {
    source: R,
    /// Holds no memory while it is empty.
    ahead: BytesMut,
    permit: Option<SemaphorePermit<'static>>,
    uncapped: Option<SemaphorePermit<'static>>,
    is_saturated: bool,
}

impl<R> CappedRead<R> {
    pub fn new(source: R) -> Self {
        Self { source, ahead: BytesMut::new(), permit: None, uncapped: None, is_saturated: false }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for CappedRead<R> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, into: &mut ReadBuf) -> Poll<io::Result<()>> {
        let Self { source, ahead, permit, uncapped, is_saturated } = &mut *self;
        if *is_saturated && ahead.is_empty() && uncapped.is_none() {
            *uncapped = UNCAPPED.try_acquire().ok();
        }
        if uncapped.is_some() {
            return Pin::new(source).poll_read(cx, into);
        }
        let length = MAX_READ.min(into.remaining());
        if ahead.is_empty() {
            let Some(granted) =
                std::mem::take(is_saturated).then(|| READERS_AHEAD.try_acquire().ok()).flatten()
            else {
                let mut source = source.take(length as u64);
                ready!(Pin::new(&mut source).poll_read(cx, into))?;
                *is_saturated = source.limit() == 0;
                return Poll::Ready(Ok(()));
            };
            let mut buffer = BytesMut::with_capacity(READ_AHEAD);
            *is_saturated = ready!(poll_read_buf(Pin::new(source), cx, &mut buffer))? == READ_AHEAD;
            (*ahead, *permit) = (buffer, Some(granted));
        }
        let length = length.min(ahead.len());
        into.put_slice(&ahead[..length]);
        ahead.advance(length);
        if ahead.is_empty() {
            (*ahead, *permit) = (BytesMut::new(), None);
        }
        Poll::Ready(Ok(()))
    }
}
