//! Finds the pauses that have missed their deadline.

use std::collections::BTreeMap;

use foldhash::HashSet;
use futures_util::future::join_all;
use jiff::Timestamp;

use super::{Ledger, Pause, key::Key, pause::Tracking};
use crate::{
    accounting::MissedDeadline,
    wire::{Name, sanitize},
};

/// Keeps one fetch of pauses from holding up the look-ups behind it.
const KEYS_PER_FETCH: usize = 500;

impl Ledger {
    /// Learns which pauses other replicas have ended, and returns a record for each tool of each pause
    /// that has newly passed its deadline. To be called every second.
    pub async fn check_deadlines(&self, now: Timestamp) -> Vec<MissedDeadline> {
        let mut tracked = Vec::new();
        self.pauses.memory().for_each(|key, pause| {
            if pause.tracking.is_some() || pause.is_inherited && pause.is_open(now) {
                tracked.push(key);
            }
        });
        if self.valkey.is_some() {
            join_all(tracked.chunks(KEYS_PER_FETCH).map(|keys| self.refresh(keys, now))).await;
        }

        let mut missed = Vec::new();
        for key in tracked {
            if let Some(pause) = self.pauses.get(key, now) {
                // First, since a request notes what it has resumed before it stops holding the count back.
                let may_be_answered = pause.is_overdue(now) && self.unread.may_answer(&pause);
                self.end_if_resumed(key, &pause, now);
                if may_be_answered {
                    continue;
                }
            }
            let ended = self.pauses.memory().update(key, None, now, |pause| pause?.tracking_ended(now));
            let Some(pause) = ended.and_then(|change| change.before) else { continue };
            pause.tracking.iter().for_each(|tracking| self.unpin(key, tracking));
            if pause.is_overdue(now) {
                missed.extend(records_of(&pause));
            }
        }
        missed
    }

    async fn refresh(&self, keys: &[Key], now: Timestamp) {
        let mut resumptions = HashSet::<Key>::default();
        for pause in keys.iter().filter_map(|&key| self.pauses.get(key, now)) {
            resumptions.extend(pause.resumption_keys());
        }
        let resumptions = Vec::from_iter(resumptions);
        _ = tokio::try_join!(self.pauses.fetch(keys, now), self.resumptions.fetch(&resumptions, now));
    }

    /// Learns of the pauses that began before this replica did, for the status page. They do not count in its
    /// metrics, since the replica that saw them begin may still be counting them.
    pub async fn inherit_pauses(&self, now: Timestamp) {
        *self.unknown_until.lock() = now.checked_add(self.call_timeout()).ok();
        let Some(valkey) = &self.valkey else { return };
        let inherit = |key, stored: Pause| {
            if stored.is_open(now) {
                let unless_known =
                    |own: Option<&Pause>| own.is_none().then_some(Pause { is_inherited: true, ..stored });
                self.pauses.memory().update(key, None, now, unless_known);
            }
        };
        match valkey.scan(inherit).await {
            Ok(()) => *self.unknown_until.lock() = None,
            Err(error) => {
                tracing::info!(%error, "the status page will lack the pauses from before this start")
            }
        }
    }

    /// Lets the entries of a pause that has ended be evicted like any others.
    pub(super) fn unpin(&self, key: Key, tracking: &Tracking) {
        self.pauses.memory().unpin(key);
        tracking.turns.iter().for_each(|&turn| self.turns.memory().unpin(turn));
        tracking.container.iter().for_each(|&(container, _)| self.containers.memory().unpin(container));
    }
}

fn records_of(pause: &Pause) -> Vec<MissedDeadline> {
    let mut calls_by_tool = BTreeMap::new();
    for call in pause.calls.iter() {
        *calls_by_tool.entry(sanitize(&call.tool)).or_default() += 1;
    }
    let record = |(tool, calls)| MissedDeadline {
        deadline: pause.deadline,
        allowed: pause.time_until(pause.deadline),
        app: pause.app.clone().unwrap_or_default(),
        team: None,
        conversation: pause.conversation.as_deref().map(Name::new),
        tool,
        calls,
        cause: pause.cause(),
    };
    calls_by_tool.into_iter().map(record).collect()
}
