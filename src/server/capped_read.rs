//! Keeps hyper's read buffer at its first size on all but a few connections. hyper doubles it whenever a read
//! fills it, and keeps it for as long as the connection lasts, so a large request would double the memory of its
//! stream, and a burst of uploads would pass `limits.memory`. hyper's `max_buf_size` cannot do this, since it
//! limits a request's headers too.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, ReadBuf},
    sync::{Semaphore, SemaphorePermit},
};

/// One byte short of that first size. It is private to hyper, so only the load tests would show a change in it.
const MAX_READ: usize = 8 * 1024 - 1;
/// So many connections may let it grow, which saves seven of eight reads of a large body.
static UNCAPPED: Semaphore = Semaphore::const_new(16);

pub(super) struct CappedRead<R> {
    source: R,
    uncapped: Option<SemaphorePermit<'static>>,
}

impl<R> CappedRead<R> {
    pub fn new(source: R) -> Self {
        Self { source, uncapped: None }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for CappedRead<R> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, into: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.uncapped.is_some() {
            return Pin::new(&mut self.source).poll_read(cx, into);
        }
        let mut capped = (&mut self.source).take(MAX_READ as u64);
        ready!(Pin::new(&mut capped).poll_read(cx, into))?;
        if capped.limit() == 0 {
            self.uncapped = UNCAPPED.try_acquire().ok();
        }
        Poll::Ready(Ok(()))
    }
}
