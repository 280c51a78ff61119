//! A number of bytes that all exchanges share.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Each body may hold this much outside the budget, so ordinary traffic never waits behind large
/// bodies. It is of the order of a connection's own buffers.
pub(super) const ALLOWANCE: usize = 64 * 1024;

pub(super) struct Budget {
    room: Arc<Semaphore>,
    total: usize,
    waiting: AtomicUsize,
}

/// Part of a budget, which returns to it when this is dropped.
#[derive(Default)]
pub(super) struct Lease(Option<OwnedSemaphorePermit>);

impl Budget {
    /// The settings keep `total` within a `u32`.
    pub fn new(total: usize) -> Self {
        Self { room: Arc::new(Semaphore::new(total)), total, waiting: AtomicUsize::new(0) }
    }

    /// Makes a lease cover `bytes`, waiting up to `max_wait` for room. Keep that short if the lease
    /// already holds some: holders that all wait for more would deadlock.
    pub async fn grow(&self, lease: &mut Lease, bytes: usize, max_wait: Duration) -> bool {
        let bytes = bytes.min(self.total);
        if self.resize(lease, bytes) {
            return true;
        }
        let _counted = Waiting::new(&self.waiting);
        let more = self.room.clone().acquire_many_owned((bytes - lease.bytes()) as u32);
        let more = tokio::time::timeout(max_wait, more).await;
        more.ok().and_then(Result::ok).map(|more| lease.add(more)).is_some()
    }

    /// Makes a lease cover `bytes` if there is room at once.
    pub fn resize(&self, lease: &mut Lease, bytes: usize) -> bool {
        let held = lease.bytes();
        if bytes <= held {
            lease.shrink_to(bytes);
            return true;
        }
        let more = u32::try_from(bytes - held).ok();
        let more = more.and_then(|more| self.room.clone().try_acquire_many_owned(more).ok());
        more.map(|more| lease.add(more)).is_some()
    }

    pub fn is_contended(&self) -> bool {
        self.waiting.load(Relaxed) > 0
    }
}

impl Lease {
    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits)
    }

    fn add(&mut self, more: OwnedSemaphorePermit) {
        match &mut self.0 {
            Some(permit) => permit.merge(more),
            none => *none = Some(more),
        }
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        let spare = self.bytes().saturating_sub(bytes);
        if let Some(permit) = self.0.as_mut().filter(|_| spare > 0) {
            drop(permit.split(spare));
        }
    }
}

/// Ties a lease to these bytes, so that it is released when they have been sent and dropped.
pub(super) fn charged(bytes: impl AsRef<[u8]> + Send + 'static, charge: Arc<Lease>) -> Bytes {
    struct Charged<B> {
        bytes: B,
        _charge: Arc<Lease>,
    }
    impl<B: AsRef<[u8]>> AsRef<[u8]> for Charged<B> {
        fn as_ref(&self) -> &[u8] {
            self.bytes.as_ref()
        }
    }
    Bytes::from_owner(Charged { bytes, _charge: charge })
}

struct Waiting<'a>(&'a AtomicUsize);

impl<'a> Waiting<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
