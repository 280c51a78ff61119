//! Keeps the process under `limits.memory`, since an out-of-memory kill would cut every open exchange.

mod system;

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::time::sleep;
use tokio_util::task::TaskTracker;

use self::system::ResidentMemory;
pub(crate) use self::system::cgroup_limit;

/// The kernel's memory for an exchange's two sockets. A cgroup counts it, and the resident size does not.
const SOCKETS: usize = 8 << 10;
/// What an exchange has yet to take when it is admitted: mostly its connection to the upstream.
const GROWTH: usize = 40 << 10;
/// The most that an HTTP/2 stream's client can send before the gateway reads it. With less than three of
/// loopback's 64 KiB segments, a client that leaves Nagle's algorithm on would crawl.
pub(crate) const H2_STREAM_WINDOW: u32 = 192 << 10;
/// Turning away fewer than these would save next to nothing.
const ALWAYS_ADMITTED: usize = 32;
const RETRIES: u32 = 40;
const RETRY_INTERVAL: Duration = Duration::from_millis(50);

pub(crate) struct MemoryLimit {
    limit: Option<usize>,
    resident: ResidentMemory,
    open: TaskTracker,
    /// For exchanges that have no connection to the upstream yet.
    growth: Arc<AtomicUsize>,
    /// For buffers that are about to be filled.
    buffers: Arc<AtomicUsize>,
}

/// Memory that is about to be used. It counts as used until this is dropped.
#[derive(Default)]
pub(super) struct Expected {
    total: Option<Arc<AtomicUsize>>,
    bytes: usize,
}

/// What a new exchange is about to use.
#[derive(Default)]
pub(super) struct Admission {
    /// To be kept until the request has its connection to the upstream.
    pub growth: Option<Arc<Expected>>,
    pub unread: Expected,
}

impl MemoryLimit {
    /// `open` has a token for each open exchange.
    pub(super) fn new(limit: Option<usize>, open: TaskTracker) -> Self {
        let (growth, buffers) = Default::default();
        Self { limit, resident: ResidentMemory::open(), open, growth, buffers }
    }

    pub fn limit(&self) -> Option<usize> {
        self.limit
    }

    /// Whether a new exchange fits. The last eighth is left for what the open ones still need.
    /// `unread` is what its body will take outside the body budget.
    pub(super) fn admit(&self, unread: usize) -> Option<Admission> {
        let Some(limit) = self.limit else { return Some(Admission::default()) };
        let fits = self.open.len() <= ALWAYS_ADMITTED || self.used() <= limit - limit / 8;
        fits.then(|| Admission {
            growth: Some(Arc::new(Expected::new(&self.growth, GROWTH))),
            unread: Expected::new(&self.buffers, unread),
        })
    }

    /// As [`admit`](Self::admit), after a short wait if the exchanges that are beginning may leave room.
    pub(super) async fn admit_soon(&self, unread: usize) -> Option<Admission> {
        let may_ease = || self.growth.load(Relaxed) > 0 && !self.is_exhausted();
        retry_while(may_ease, || self.admit(unread)).await
    }

    /// Whether an open exchange may fill a buffer of this size. It may use half of that eighth.
    pub(super) fn expect(&self, bytes: usize) -> Option<Expected> {
        let Some(limit) = self.limit else { return Some(Expected::default()) };
        (self.used() + bytes <= limit - limit / 16).then(|| Expected::new(&self.buffers, bytes))
    }

    /// As [`expect`](Self::expect), after a short wait if other exchanges are beginning too.
    pub(super) async fn expect_soon(&self, bytes: usize) -> Option<Expected> {
        retry_while(|| self.growth.load(Relaxed) > GROWTH, || self.expect(bytes)).await
    }

    /// Whether even a connection that is only turned away takes more than can be spared.
    pub fn is_exhausted(&self) -> bool {
        self.limit.is_some_and(|limit| self.used() > limit - limit / 16)
    }

    /// Whether memory that has been freed, but not given back, may soon get an exchange turned away.
    pub fn is_tight(&self) -> bool {
        self.limit.is_some_and(|limit| self.used() > limit - limit / 4)
    }

    pub fn open_exchanges(&self) -> usize {
        self.open.len()
    }

    pub fn resident(&self) -> usize {
        self.resident.bytes()
    }

    fn used(&self) -> usize {
        let expected = self.growth.load(Relaxed) + self.buffers.load(Relaxed);
        self.resident.bytes() + self.open.len() * SOCKETS + expected
    }
}

/// In a burst, much of the memory comes back as soon as the bodies ahead have been sent.
async fn retry_while<T>(may_ease: impl Fn() -> bool, attempt: impl Fn() -> Option<T>) -> Option<T> {
    for _ in 0..RETRIES {
        match attempt() {
            None if may_ease() => sleep(RETRY_INTERVAL).await,
            outcome => return outcome,
        }
    }
    None
}

impl Expected {
    fn new(total: &Arc<AtomicUsize>, bytes: usize) -> Self {
        total.fetch_add(bytes, Relaxed);
        Self { total: Some(total.clone()), bytes }
    }

    /// This much of it is in use now, and so is measured.
    pub fn fill(&mut self, bytes: usize) {
        if let Some(total) = &self.total {
            let bytes = bytes.min(self.bytes);
            total.fetch_sub(bytes, Relaxed);
            self.bytes -= bytes;
        }
    }
}

impl Drop for Expected {
    fn drop(&mut self) {
        self.fill(self.bytes);
    }
}
