//! Keeps the process under `limits.memory`, since an out-of-memory kill would cut every open exchange.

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
/// The most that an open stream has been measured to take, with those sockets.
const STREAM: usize = 72 << 10;
/// What an exchange has yet to take when it is admitted: mostly its connection to the upstream.
const GROWTH: usize = 40 << 10;
/// Turning away fewer than these would save next to nothing.
const ALWAYS_ADMITTED: usize = 32;

pub(crate) struct MemoryLimit {
    limit: Option<usize>,
    resident: ResidentMemory,
    open: TaskTracker,
    /// For exchanges that have no response yet.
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
    pub(super) fn admit(&self) -> Option<Expected> {
        let Some(limit) = self.limit else { return Some(Expected::default()) };
        let fits = self.open.len() <= ALWAYS_ADMITTED || self.used() <= limit - limit / 8;
        fits.then(|| Expected::new(&self.growth, GROWTH))
    }

    /// Whether an open exchange may fill a buffer of this size. It may use half of that eighth.
    pub(super) fn expect(&self, bytes: usize) -> Option<Expected> {
        let Some(limit) = self.limit else { return Some(Expected::default()) };
        (self.used() + bytes <= limit - limit / 16).then(|| Expected::new(&self.buffers, bytes))
    }

    /// Whether even a connection that is only turned away takes more than can be spared.
    pub fn is_exhausted(&self) -> bool {
        self.limit.is_some_and(|limit| self.used() > limit - limit / 16)
    }

    pub fn resident(&self) -> usize {
        self.resident.bytes()
    }

    fn used(&self) -> usize {
        let open = self.open.len();
        let measured = self.resident.bytes() + open * SOCKETS;
        // A slow answer keeps an exchange's growth expected after it has happened, so the sum is capped.
        let expected = (measured + self.growth.load(Relaxed)).min(open * STREAM);
        measured.max(expected) + self.buffers.load(Relaxed)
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

impl Drop for Expected {
    fn drop(&mut self) {
        self.fill(self.bytes);
    }
}
