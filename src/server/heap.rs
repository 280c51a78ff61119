//! Gives freed memory back to the system. The allocator would keep all that a burst has taken.

use std::{sync::Arc, time::Duration};

use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep},
};

use crate::proxy::MemoryLimit;

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
const TRIM_INTERVAL: Duration = Duration::from_secs(5);
/// Below this there is too little to gain.
const WORTHWHILE: usize = 32 << 20;
const FEW_EXCHANGES: usize = 100;

/// Has the allocator release its free pages. Only the binary knows its allocator.
pub type TrimHeap = fn();

/// A trim holds up every thread for some milliseconds, so under a steady load it runs only if memory is tight.
/// Freed memory would then get new exchanges turned away until half of the open ones had ended.
pub(super) async fn keep_trimmed(memory: Arc<MemoryLimit>, trim: TrimHeap) {
    let (mut trimmed_at, mut most_open) = (Instant::now(), 0);
    loop {
        sleep(CHECK_INTERVAL).await;
        let open = memory.open_exchanges();
        most_open = most_open.max(open);
        let has_eased = open <= FEW_EXCHANGES.max(most_open / 2) && trimmed_at.elapsed() >= TRIM_INTERVAL;
        if (has_eased || memory.is_tight()) && memory.resident() > WORTHWHILE {
            _ = spawn_blocking(trim).await;
            (trimmed_at, most_open) = (Instant::now(), open);
        }
    }
}
