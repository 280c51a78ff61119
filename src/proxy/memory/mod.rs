//! Keeps the process under `limits.memory`, since an out-of-memory kill would cut every open exchange.
//!
//! The resident size lags behind a burst, so memory that is about to be used is counted too.

mod system;

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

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

pub(crate) struct MemoryLimit {
    limit: Option<usize>,
    resident: ResidentMemory,
    open: TaskTracker,
    /// The sum of all that is [`Expected`].
    expected: Arc<AtomicUsize>,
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
    pub growth: Expected,
    pub unread: Expected,
}

impl MemoryLimit {
    /// `open` has a token for each open exchange.
    pub(super) fn new(limit: Option<usize>, open: TaskTracker) -> Self {
        Self { limit, resident: ResidentMemory::open(), open, expected: Arc::default() }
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
            growth: Expected::new(&self.expected, GROWTH),
            unread: Expected::new(&self.expected, unread),
        })
    }

    /// Whether an open exchange may fill a buffer of this size. It may use half of that eighth.
    pub(super) fn expect(&self, bytes: usize) -> Option<Expected> {
        let Some(limit) = self.limit else { return Some(Expected::default()) };
        (self.used() + bytes <= limit - limit / 16).then(|| Expected::new(&self.expected, bytes))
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
        self.resident.bytes() + self.open.len() * SOCKETS + self.expected.load(Relaxed)
    }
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

/// A request's extensions must be cloneable. The memory still counts only once.
impl Clone for Expected {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Drop for Expected {
    fn drop(&mut self) {
        self.fill(self.bytes);
    }
}
