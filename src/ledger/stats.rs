//! What the ledger holds now, for the gauges and the status page.

use std::time::Duration;

use foldhash::HashSet;
use jiff::Timestamp;

use super::Ledger;
use crate::{
    accounting::WaitCause,
    wire::{Name, sanitize},
};

#[derive(Debug, Default)]
pub struct LedgerStats {
    /// Nearest deadline first.
    pub paused_runs: Vec<PausedRun>,
    /// Those that were waiting in the shared store when this replica started. No other field counts them.
    pub inherited_runs: Vec<PausedRun>,
    /// Some may have begun before this replica did, and it has not learnt of them.
    pub may_lack_pauses: bool,
    pub paused: usize,
    pub warm: usize,
    pub idle: usize,
    pub bytes: usize,
    pub evicted: u64,
    /// Whether the shared store is up, and its errors so far.
    pub store: Option<(bool, u64)>,
}

#[derive(Debug)]
pub struct PausedRun {
    pub container: Option<Name>,
    pub app: Name,
    pub conversation: Option<Name>,
    /// The tool of each pending call.
    pub tools: Vec<Name>,
    pub allowed: Duration,
    pub left: Duration,
    pub cause: WaitCause,
}

impl Ledger {
    pub fn stats(&self, now: Timestamp) -> LedgerStats {
        let (turns, pauses, containers) =
            (self.turns.memory(), self.pauses.memory(), self.containers.memory());
        let mut stats = LedgerStats {
            bytes: turns.weight()
                + pauses.weight()
                + containers.weight()
                + self.server_blocks.weight()
                + self.prompts.weight()
                + self.resumptions.memory().weight(),
            // Server blocks and prompts are left out: a busy gateway always drops some, and no request fails for it.
            evicted: turns.evicted() + pauses.evicted() + containers.evicted(),
            store: self.valkey.as_ref().map(|valkey| (valkey.health().is_up(), valkey.health().errors())),
            may_lack_pauses: self.unknown_until.lock().is_some_and(|end| now < end),
            ..LedgerStats::default()
        };
        let mut paused = HashSet::default();
        pauses.for_each(|_, pause| {
            let runs = match &pause.tracking {
                _ if !pause.is_counting_down(now) => return,
                Some(_) => &mut stats.paused_runs,
                None if pause.is_inherited => &mut stats.inherited_runs,
                None => return,
            };
            let container = pause.tracking.as_ref().and_then(|tracking| tracking.container.as_ref());
            paused.extend(container.map(|&(key, _)| key));
            runs.push(PausedRun {
                container: container.map(|(_, id)| id.clone()),
                app: sanitize(pause.app.as_deref().unwrap_or_default()),
                conversation: pause.conversation.as_deref().map(Name::new),
                tools: pause.calls.iter().map(|call| call.tool.clone()).collect(),
                allowed: pause.time_until(pause.deadline),
                left: pause.deadline.duration_since(now).unsigned_abs(),
                cause: pause.cause(),
            });
        });
        stats.paused_runs.sort_by_key(|run| run.left);
        stats.paused = paused.len();

        containers.for_each(|key, container| {
            if container.seen_here && container.is_restorable(now) && !paused.contains(&key) {
                match container.expires_at {
                    Some(expires_at) if now < expires_at => stats.warm += 1,
                    _ => stats.idle += 1,
                }
            }
        });
        stats
    }
}
