//! HTTP/1.0, which nginx speaks to its upstreams by default, ends a stream by closing the connection. A
//! cut would look like that end, so any other close than hyper's orderly one is made a TCP reset.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
};

use tokio::{io::AsyncWrite, net::tcp::OwnedWriteHalf};

pub(super) struct ResetOnDrop {
    /// Taken on drop.
    half: Option<OwnedWriteHalf>,
    speaks_http_10: Arc<AtomicBool>,
    is_armed: bool,
}

impl ResetOnDrop {
    pub fn new(half: OwnedWriteHalf, speaks_http_10: Arc<AtomicBool>) -> Self {
        Self { half: Some(half), speaks_http_10, is_armed: false }
    }

    fn half(&mut self) -> Pin<&mut OwnedWriteHalf> {
        Pin::new(self.half.as_mut().expect("it is not dropped yet"))
    }

    /// Set before the response is written, so that the kernel also sends the reset if the process dies.
    fn arm(&mut self) {
        if !self.is_armed && self.speaks_http_10.load(Relaxed) {
            self.is_armed = self.half().get_mut().as_ref().set_zero_linger().is_ok();
        }
    }
}

impl AsyncWrite for ResetOnDrop {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.arm();
        self.half().poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.half().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        if std::mem::take(&mut self.is_armed) {
            #[expect(deprecated, reason = "only a linger above zero blocks")]
            self.half().get_mut().as_ref().set_linger(None)?;
        }
        self.half().poll_shutdown(cx)
    }
}

impl Drop for ResetOnDrop {
    fn drop(&mut self) {
        // Dropping the half would send an orderly end ahead of the reset.
        if let Some(half) = self.half.take_if(|_| self.is_armed) {
            half.forget();
        }
    }
}
