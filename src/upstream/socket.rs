//! The TCP stream beneath a connection to the upstream. It departs from a plain one in two ways, both for
//! an upstream that stops reading an upload.

use std::{
    io::{self, ErrorKind, IoSlice},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    task::{Context, Poll},
};

use futures_util::task::AtomicWaker;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::{
    client::legacy::connect::{Connected, Connection},
    rt::TokioIo,
};
use tokio::net::TcpStream;

pub(super) struct Socket {
    stream: TokioIo<TcpStream>,
    abort: AbortHandle,
}

/// Resets its connection. hyper would first flush what it has buffered, which may never end.
#[derive(Clone, Default)]
pub(super) struct AbortHandle(Arc<Signal>);

#[derive(Default)]
struct Signal {
    is_aborted: AtomicBool,
    connection_task: AtomicWaker,
}

impl AbortHandle {
    pub fn abort(&self) {
        self.0.is_aborted.store(true, SeqCst);
        self.0.connection_task.wake();
    }
}

impl Socket {
    pub fn new(stream: TokioIo<TcpStream>) -> Self {
        Self { stream, abort: AbortHandle::default() }
    }

    /// hyper writes or flushes each time that it polls a connection, so only those two check.
    fn check_abort(&self, cx: &Context) -> io::Result<()> {
        self.abort.0.connection_task.register(cx.waker());
        match self.abort.0.is_aborted.load(SeqCst) {
            true => Err(ErrorKind::ConnectionAborted.into()),
            false => Ok(()),
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // After an orderly close, the kernel would keep the unsent bytes and go on trying.
        if self.abort.0.is_aborted.load(SeqCst) {
            _ = self.stream.inner().set_zero_linger();
        }
    }
}

impl Connection for Socket {
    fn connected(&self) -> Connected {
        Connected::new().extra(self.abort.clone())
    }
}

impl Read for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, into: ReadBufCursor) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, into)
    }
}

impl Write for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    /// An upstream may answer early, with a 429 for one, and close. hyper would give up at the failed write
    /// with that answer unread, so the write passes, and the next read gives the answer or the end.
    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.check_abort(cx)?;
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices).map(|written| match written {
            Err(error) if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => {
                Ok(slices.iter().map(|slice| slice.len()).sum())
            }
            written => written,
        })
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.check_abort(cx)?;
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
