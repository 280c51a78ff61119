//! Gives freed memory back to the system. The allocator would keep all that a burst has taken.

use std::{sync::Arc, time::Duration};

use tokio::{task::spawn_blocking, time::sleep};

use crate::proxy::MemoryLimit;

const INTERVAL: Duration = Duration::from_secs(5);
/// Below this there is too little to gain.
const WORTHWHILE: usize = 32 << 20;

/// Has the allocator release its free pages. It takes unsafe code, which only the binary has.
pub type TrimHeap = fn();

pub(super) async fn keep_trimmed(memory: Arc<MemoryLimit>, trim: TrimHeap) {
    loop {
        sleep(INTERVAL).await;
        if memory.resident() > WORTHWHILE {
            _ = spawn_blocking(trim).await;
        }
    }
}
