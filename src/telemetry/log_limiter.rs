//! Keeps a warning that repeats to one line a minute.

use std::{
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use foldhash::HashMap;

const QUIET: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct LogLimiter(Mutex<HashMap<&'static str, (Instant, u64)>>);

impl LogLimiter {
    /// `None` to stay silent, else how many warnings on this topic were left out since the last.
    pub fn admit(&self, topic: &'static str) -> Option<u64> {
        let now = Instant::now();
        let mut topics = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (next, left_out) = topics.entry(topic).or_insert((now, 0));
        if now < *next {
            *left_out += 1;
            return None;
        }
        *next = now + QUIET;
        Some(std::mem::take(left_out))
    }
}
