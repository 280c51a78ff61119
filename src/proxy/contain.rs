//! Keeps a panic in the gateway's own reading from breaking the exchange that it reads.

use std::{
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    task::Poll,
};

use super::Gateway;
use crate::metrics::Uninspected;

impl Gateway {
    /// `None` after a panic. The caller must then give up whatever `work` was changing.
    pub(super) fn contain<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        outcome.inspect_err(|_| self.pass_unread(Uninspected::Panic)).ok()
    }

    pub(super) async fn contain_async<T>(&self, mut work: Pin<&mut impl Future<Output = T>>) -> Option<T> {
        poll_fn(|cx| match self.contain(|| work.as_mut().poll(cx)) {
            Some(polled) => polled.map(Some),
            None => Poll::Ready(None),
        })
        .await
    }
}
