//! Measures how fast a client sends a body.
//!
//! The time in which the gateway was too busy to read is not the client's. So a second is counted in short ticks,
//! and a tick that the gateway gets to late does not count.

use std::{mem, time::Duration};

use tokio::time::Instant;

const TICKS_PER_SECOND: u32 = 10;
const TICK: Duration = Duration::from_millis(1000 / TICKS_PER_SECOND as u64);

pub(super) struct Pace {
    pub next_tick: Instant,
    ticks: u32,
    /// The bytes that had come when this second began.
    before: usize,
}

impl Pace {
    pub fn new(now: Instant, received: usize) -> Self {
        Self { next_tick: now + TICK, ticks: 0, before: received }
    }

    /// For when `next_tick` has passed. At the end of each second, returns the bytes that came in it.
    pub fn tick(&mut self, now: Instant, received: usize) -> Option<usize> {
        self.ticks += u32::from(now < self.next_tick + TICK);
        self.next_tick = now + TICK;
        (self.ticks == TICKS_PER_SECOND)
            .then(|| received - mem::replace(self, Self::new(now, received)).before)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The paces that are found if 100 bytes come for each tick, and each is so many milliseconds late.
    fn paces(delays: &[u64]) -> Vec<usize> {
        let (mut pace, mut received) = (Pace::new(Instant::now(), 5000), 5000);
        let tick = |&delay| {
            received += 100;
            pace.tick(pace.next_tick + Duration::from_millis(delay), received)
        };
        delays.iter().filter_map(tick).collect()
    }

    #[test]
    fn each_second_gives_its_own_bytes() {
        assert_eq!(paces(&[1; 29]), [1000, 1000]);
    }

    #[test]
    fn a_busy_gateway_does_not_make_a_client_look_slow() {
        assert_eq!(paces(&[4000; 30]), [0; 0]);
        assert_eq!(paces(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 4000, 300, 0]), [1200]);
    }
}
