//! Writes the log from a thread of its own, so that a standard error which nobody reads holds up nothing.

use std::{
    io::{self, Write},
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

const CAPACITY: usize = 4 << 20;
/// The memory that a burst may leave allocated.
const KEPT_CAPACITY: usize = 64 << 10;

/// There is one, as there is one standard error.
pub static LOG_QUEUE: LogQueue = LogQueue {
    state: Mutex::new(State { queued: Vec::new(), writing: 0 }),
    changed: Condvar::new(),
    dropped: AtomicU64::new(0),
};

pub struct LogQueue {
    state: Mutex<State>,
    changed: Condvar,
    dropped: AtomicU64,
}

struct State {
    queued: Vec<u8>,
    /// The bytes that the thread has taken and not yet written.
    writing: usize,
}

impl LogQueue {
    pub fn start(&'static self) -> io::Result<()> {
        thread::Builder::new().name("log".to_owned()).spawn(|| self.write_out()).map(drop)
    }

    /// The lines that found the queue full, or that standard error refused.
    pub fn dropped_lines(&self) -> u64 {
        self.dropped.load(Relaxed)
    }

    /// Waits up to `limit` for all to be written.
    pub fn drain(&self, limit: Duration) {
        let is_busy = |state: &mut State| state.queued.len() + state.writing > 0;
        drop(self.changed.wait_timeout_while(self.state(), limit, is_busy));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write_out(&self) {
        let (mut batch, mut reported) = (Vec::new(), 0);
        loop {
            let waited = self.changed.wait_while(self.state(), |state| state.queued.is_empty());
            let mut state = waited.unwrap_or_else(PoisonError::into_inner);
            std::mem::swap(&mut batch, &mut state.queued);
            state.writing = batch.len();
            drop(state);

            // Line by line: a pipe then keeps each whole, and a failure costs only its own line.
            let lines = batch.split_inclusive(|&byte| byte == b'\n');
            let refused = lines.filter(|line| io::stderr().write_all(line).is_err()).count();
            self.dropped.fetch_add(refused as u64, Relaxed);
            batch.clear();
            batch.shrink_to(KEPT_CAPACITY);

            let lines = self.dropped_lines() - reported;
            self.state().writing = 0;
            if lines > 0 && refused == 0 {
                reported += lines;
                tracing::warn!(lines, "dropped log lines, because standard error did not take them");
            }
            self.changed.notify_all();
        }
    }
}

/// Each call must hold whole lines, as the formatter's do.
impl Write for &LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut state = self.state();
        if state.queued.len() + state.writing + line.len() > CAPACITY {
            self.dropped.fetch_add(1, Relaxed);
            return Ok(line.len());
        }
        if state.queued.is_empty() {
            self.changed.notify_all();
        }
        state.queued.extend_from_slice(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
