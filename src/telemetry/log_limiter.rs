//! Limits how often a repeated warning is logged.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::wire::Name;

const WINDOW: Duration = Duration::from_mins(1);
/// Apps are named by clients. Past this many topics, new ones share one limit for each kind.
const MAX_TOPICS: usize = 4096;

#[derive(Default)]
pub struct LogLimiter(Mutex<Topics>);

#[derive(Default)]
struct Topics {
    windows: HashMap<Topic, Window>,
    pruned_at: Option<Instant>,
}

/// What a warning is about. Each topic has its own limit, so that a noisy one hides no other.
#[derive(PartialEq, Eq, Hash)]
pub struct Topic {
    kind: &'static str,
    app: Name,
    /// Such as a rule or a tool.
    subject: Name,
}

impl Topic {
    pub fn new(kind: &'static str, app: &str, subject: &str) -> Self {
        Self { kind, app: app.into(), subject: subject.into() }
    }
}

struct Window {
    ends: Instant,
    logged: u32,
    left_out: u64,
}

impl LogLimiter {
    /// Allows one line a minute. Gives `None` to skip this one, else the number skipped since the last.
    pub fn admit(&self, kind: &'static str) -> Option<u64> {
        self.admit_up_to(1, Topic::new(kind, "", ""))
    }

    /// As [`admit`](Self::admit), with `lines` a minute.
    pub fn admit_up_to(&self, lines: u32, topic: Topic) -> Option<u64> {
        self.0.lock().admit(lines, topic, Instant::now())
    }
}

impl Topics {
    fn admit(&mut self, lines: u32, mut topic: Topic, now: Instant) -> Option<u64> {
        if !self.windows.contains_key(&topic) && !self.make_room(now) {
            topic = Topic::new(topic.kind, "", "");
        }
        let window = self.windows.entry(topic).or_insert(Window { ends: now, logged: 0, left_out: 0 });
        if now >= window.ends {
            (window.ends, window.logged) = (now + WINDOW, 0);
        }
        if window.logged == lines {
            window.left_out += 1;
            return None;
        }
        window.logged += 1;
        Some(std::mem::take(&mut window.left_out))
    }

    fn make_room(&mut self, now: Instant) -> bool {
        if self.windows.len() >= MAX_TOPICS && self.pruned_at.is_none_or(|at| now >= at + WINDOW) {
            self.windows.retain(|_, window| now < window.ends);
            self.pruned_at = Some(now);
        }
        self.windows.len() < MAX_TOPICS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_minutes_first_line_counts_those_left_out() {
        let (mut topics, start) = (Topics::default(), Instant::now());
        let admitted = [0, 1, 2, 59, 60, 61].map(|second| {
            topics.admit(2, Topic::new("refusal", "shop", "strict-tool"), start + Duration::from_secs(second))
        });
        assert_eq!(admitted, [Some(0), Some(0), None, None, Some(2), Some(0)]);
    }

    #[test]
    fn a_flood_of_apps_stays_bounded_and_frees_its_topics_after_a_minute() {
        let (mut topics, start) = (Topics::default(), Instant::now());
        let mut admit = |app: usize, now| topics.admit(1, Topic::new("refusal", &app.to_string(), ""), now);
        let logged = (0..3 * MAX_TOPICS).filter_map(|app| admit(app, start)).count();
        assert_eq!(logged, MAX_TOPICS + 1);
        let later = [3, 4].map(|n| admit(n * MAX_TOPICS, start + WINDOW));
        assert_eq!((later, topics.windows.len()), ([Some(0); 2], 2));
    }
}
