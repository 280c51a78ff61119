//! Catches panics, so that a bug in reading an exchange does not break it.

use std::{
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    task::Poll,
};

/// `None` after a panic. The caller must then discard whatever `work` was changing.
pub(super) fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

pub(super) fn catch_panic_async<T>(
    mut work: Pin<&mut impl Future<Output = T>>,
) -> impl Future<Output = Option<T>> {
    poll_fn(move |cx| {
        catch_panic(|| work.as_mut().poll(cx)).map_or(Poll::Ready(None), |polled| polled.map(Some))
    })
}
