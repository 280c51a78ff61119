//! Writes the log from a thread of its own, so that a standard error which nobody reads holds up nothing.
//!
//! tracing-appender bounds its queue in lines, and a record's line can take 100 kB. So the bytes are bounded here.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

const MAX_BYTES: usize = 4 << 20;
/// A shorter line counts as this long, so the queue never runs out of lines. It would then hold up the exit.
const MIN_LINE_BYTES: usize = 512;

static QUEUED_BYTES: AtomicUsize = AtomicUsize::new(0);
static DROPPED_LINES: AtomicU64 = AtomicU64::new(0);

/// The lines that found the queue full, or that standard error refused.
pub fn dropped_lines() -> u64 {
    DROPPED_LINES.load(Relaxed)
}

/// Each write must be one whole line, as the formatter's are.
#[derive(Clone)]
pub struct LogQueue(NonBlocking);

impl LogQueue {
    /// Dropping the guard waits up to a second for the last lines to be written.
    pub fn start() -> (Self, WorkerGuard) {
        let builder = NonBlockingBuilder::default().buffered_lines_limit(MAX_BYTES / MIN_LINE_BYTES + 1);
        let (queue, guard) = builder.thread_name("log").finish(StandardError { reported: 0 });
        (Self(queue), guard)
    }
}

impl Write for LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let with_line =
            |queued| Some(queued + line.len().max(MIN_LINE_BYTES)).filter(|&bytes| bytes <= MAX_BYTES);
        if QUEUED_BYTES.try_update(Relaxed, Relaxed, with_line).is_ok() {
            return self.0.write(line);
        }
        DROPPED_LINES.fetch_add(1, Relaxed);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct StandardError {
    /// The dropped lines that the log has told of.
    reported: u64,
}

impl Write for StandardError {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let written = io::stderr().write_all(line);
        QUEUED_BYTES.fetch_sub(line.len().max(MIN_LINE_BYTES), Relaxed);
        DROPPED_LINES.fetch_add(written.is_err().into(), Relaxed);
        written.map(|()| line.len())
    }

    /// Called when the queue has run empty after a line that was written.
    fn flush(&mut self) -> io::Result<()> {
        let lines = dropped_lines() - self.reported;
        if lines > 0 {
            self.reported += lines;
            tracing::warn!(lines, "dropped log lines, because standard error did not take them");
        }
        Ok(())
    }
}
