//! The ledger as a whole: what it holds now, and what has run out.

use std::time::Duration;

use foldhash::HashSet;
use jiff::Timestamp;

use super::{
    Ledger,
    records::{CONTAINER_LIFETIME, Pause, PauseState},
};
use crate::wire::Name;

/// One fetch of pauses asks for no more than this, so that it fits the store's timeout.
const KEYS_PER_FETCH: usize = 500;

#[derive(Debug, Default)]
pub struct LedgerStats {
    /// Nearest deadline first.
    pub paused_runs: Vec<PausedRun>,
    pub paused: usize,
    pub warm: usize,
    pub idle: usize,
    pub bytes: usize,
    pub evicted: u64,
    /// Whether the store is up, and its errors so far.
    pub store: Option<(bool, u64)>,
}

#[derive(Debug)]
pub struct PausedRun {
    pub container: Option<Name>,
    pub app: Name,
    /// The tool of each pending call.
    pub tools: Vec<Name>,
    pub allowed: Duration,
    pub left: Duration,
}

impl Pause {
    fn came_in_time(&self) -> bool {
        self.results_at.is_some_and(|at| at <= self.deadline)
    }
}

impl Ledger {
    pub fn stats(&self, now: Timestamp) -> LedgerStats {
        let mut stats = LedgerStats {
            bytes: self.turns.weight() + self.pauses.weight() + self.containers.weight(),
            evicted: self.turns.evicted() + self.pauses.evicted() + self.containers.evicted(),
            store: self.store.as_ref().map(|store| (store.is_up(), store.errors())),
            ..LedgerStats::default()
        };
        let mut paused = HashSet::default();
        self.pauses.for_each(|_, pause| {
            let is_live = pause.state < PauseState::Answered && now < pause.deadline;
            let Some(watch) = pause.watch.as_ref().filter(|_| is_live) else { return };
            paused.extend(watch.container.as_ref().map(|&(key, _)| key));
            stats.paused_runs.push(PausedRun {
                container: watch.container.as_ref().map(|(_, id)| id.clone()),
                app: watch.app.clone(),
                tools: pause.calls.iter().map(|call| call.tool.clone()).collect(),
                allowed: pause.deadline.duration_since(pause.since).unsigned_abs(),
                left: pause.deadline.duration_since(now).unsigned_abs(),
            });
        });
        stats.paused_runs.sort_by_key(|run| run.left);
        stats.paused = paused.len();

        self.containers.for_each(|key, container| {
            let is_restorable = !container.gone && now < container.first_seen + CONTAINER_LIFETIME;
            if container.seen_here && is_restorable && !paused.contains(&key) {
                match container.expires_at {
                    Some(expires_at) if now < expires_at => stats.warm += 1,
                    _ => stats.idle += 1,
                }
            }
        });
        stats
    }

    /// Learns which pauses other replicas have ended, and returns how many calls have newly passed
    /// their deadline unanswered. To be called every second.
    pub async fn review_pauses(&self, now: Timestamp) -> u64 {
        let mut watched = Vec::new();
        self.pauses.for_each(|key, pause| watched.extend(pause.watch.as_ref().map(|_| key)));
        for keys in watched.chunks(KEYS_PER_FETCH) {
            self.fetch(&self.pauses, keys, now).await;
        }

        let mut overdue = 0;
        for key in watched {
            let ended = self.pauses.update(key, |pause| {
                if pause.came_in_time() {
                    // While the API still works on the results, it may yet refuse them.
                    return pause.watch.take_if(|_| pause.state >= PauseState::Answered);
                }
                let watch = pause.watch.take_if(|_| now >= pause.deadline)?;
                overdue += pause.calls.len() as u64;
                Some(watch)
            });
            if let Some(watch) = ended.flatten() {
                self.release(key, &watch);
            }
        }
        overdue
    }

    pub fn drop_expired(&self, now: Timestamp) {
        self.turns.drop_expired(now);
        self.pauses.drop_expired(now);
        self.containers.drop_expired(now);
    }
}
