//! Records what responses leave open, and recalls it for the requests that follow.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{
    key::{Key, Scope},
    records::{Container, Pause, PauseState, Record, ThreadState, Turn, Watch},
    table::Table,
    valkey::{PendingWrite, Store},
};
use crate::{
    rules::PriorState,
    wire::{Call, Name, PendingCalls, ResponseSummary},
};

/// The API bills at least this much for each container.
pub const MINIMUM_CONTAINER_SECONDS: f64 = 300.0;
/// Bounds the look-ups that one request can cause.
const MAX_CALL_IDS: usize = 1024;

pub struct Ledger {
    pub(super) turns: Table<Arc<Turn>>,
    pub(super) pauses: Table<Pause>,
    pub(super) containers: Table<Container>,
    pub(super) store: Option<Store>,
    call_timeout: Duration,
}

/// What a request refers to.
pub struct LookupKeys {
    pub scope: Scope,
    /// The response whose thread it continues.
    pub previous: Option<Name>,
    /// The calls that it answers or leaves unfinished, where PTC may be involved.
    pub call_ids: Vec<Name>,
    pub container: Option<Name>,
}

#[derive(Clone, Default)]
pub struct Lookup {
    pub(super) turn: Option<Arc<Turn>>,
    pub(super) pause: Option<(Key, Pause)>,
    /// The one that the request names, else the one in which its calls paused.
    container: Option<Container>,
}

impl Lookup {
    pub fn prior_state(&self, now: Timestamp) -> PriorState<'_> {
        let since = |then: Timestamp| (then <= now).then(|| now.duration_since(then).unsigned_abs());
        let turn = self.turn.as_deref();
        // A repeat of results that came in time is not late.
        let taken = (self.pause.as_ref()).is_some_and(|(_, pause)| pause.state >= PauseState::Answered);
        PriorState {
            pending_calls: turn.map(|turn| &turn.pending_calls),
            toolbox: self.thread().map(|thread| &*thread.toolbox),
            container_age: self.container.and_then(|container| since(container.first_seen)),
            container_gone: self.container.is_some_and(|container| container.gone),
            late_by: turn.and_then(|turn| since(turn.deadline?)).filter(|_| !taken),
        }
    }

    pub fn thread(&self) -> Option<&ThreadState> {
        self.turn.as_ref()?.thread.as_ref()
    }

    /// The calls of the pause that the request answers, whichever credential began it. They are for
    /// counting only, and must not show in any response.
    pub fn paused_calls(&self) -> &[Call] {
        self.pause.as_ref().map_or(&[], |(_, pause)| &pause.calls)
    }
}

/// A response, once its stop reason is known.
pub struct ObservedResponse<'a> {
    pub scope: Scope,
    pub app: &'a Name,
    pub summary: &'a ResponseSummary,
    /// The container that its request named. A response that ends a run may leave it out.
    pub requested_container: Option<&'a Name>,
    /// `Some` on a thread, with the thread's state where that is known.
    pub thread: Option<Option<ThreadState>>,
    /// How long the container has worked or waited since it was last seen.
    pub busy: Duration,
}

impl Ledger {
    pub fn new(memory: usize, call_timeout: Duration, store: Option<Store>) -> Self {
        Self {
            turns: Table::new(memory / 2),
            pauses: Table::new(memory / 4),
            containers: Table::new(memory / 4),
            store,
            call_timeout,
        }
    }

    pub async fn look_up(self: &Arc<Self>, query: &LookupKeys, now: Timestamp) -> Lookup {
        let ids = &query.call_ids[..query.call_ids.len().min(MAX_CALL_IDS)];
        let scoped = |id: &Name| Key::scoped(query.scope, id);
        let turn_keys: Vec<_> = match &query.previous {
            Some(previous) => vec![scoped(previous)],
            None => ids.iter().map(scoped).collect(),
        };
        let latest_turn =
            || (turn_keys.iter().filter_map(|&key| self.turns.get(key, now))).max_by_key(|turn| turn.at);
        let container_id = |turn: Option<&Arc<Turn>>| {
            query.container.clone().or_else(|| turn?.pending_calls.container.clone())
        };
        let container_key = |turn: Option<&Arc<Turn>>| container_id(turn).map(|id| Key::unscoped(&id));

        let mut turn = latest_turn();
        let may_be_programmatic =
            !turn_keys.is_empty() && turn.as_ref().is_none_or(|turn| turn.may_be_programmatic());
        let pause_keys: Vec<_> = match may_be_programmatic {
            true => ids.iter().map(|id| Key::unscoped(id)).collect(),
            false => Vec::new(),
        };
        match &self.store {
            Some(store) if may_be_programmatic => {
                let fetch = Box::pin(async {
                    tokio::join!(
                        self.fetch(&self.turns, &turn_keys, now),
                        self.fetch(&self.pauses, &pause_keys, now)
                    );
                    self.fetch(&self.containers, container_key(latest_turn().as_ref()).as_slice(), now).await;
                });
                _ = tokio::time::timeout(store.timeout(), fetch).await;
                turn = latest_turn();
            }
            // Plain code execution does not wait: its container is there by the time of its response.
            Some(_) if let Some(key) = container_key(turn.as_ref()) => {
                let ledger = self.clone();
                tokio::spawn(async move { ledger.fetch(&ledger.containers, &[key], now).await });
            }
            _ => {}
        }

        let pauses = pause_keys.iter().filter_map(|&key| Some((key, self.pauses.get(key, now)?)));
        Lookup {
            pause: pauses.max_by_key(|(_, pause)| pause.since),
            container: container_id(turn.as_ref()).and_then(|id| {
                self.containers.get(Key::unscoped(&id), now).filter(|container| container.user == scoped(&id))
            }),
            turn,
        }
    }

    pub(super) async fn fetch<R: Record>(&self, table: &Table<R>, keys: &[Key], now: Timestamp) {
        let Some(store) = &self.store else { return };
        for (key, stored) in store.get::<R>(keys).await {
            table.upsert(key, || stored.clone(), |record| record.merge(stored.clone()), None, now);
        }
    }

    pub(super) fn share<R: Record>(&self, key: Key, record: &R, now: Timestamp) -> Option<PendingWrite> {
        Some(self.store.as_ref()?.put(key, record, now))
    }

    /// Returns the container time that this response adds to the bill, in seconds, and with a store,
    /// the write that the client should not outrun.
    pub fn record(&self, observed: ObservedResponse, now: Timestamp) -> (f64, Option<PendingWrite>) {
        let ObservedResponse { scope, summary, .. } = observed;
        let mut pending_calls = PendingCalls::of(summary);
        if pending_calls.container.is_none()
            && (pending_calls.key_id().is_some() || summary.runs().next().is_some())
        {
            pending_calls.container = observed.requested_container.cloned();
        }
        let expires_at = summary.container.as_ref().and_then(|container| container.expires_at);
        let timeout_at = now.saturating_add(self.call_timeout).unwrap_or(Timestamp::MAX);
        let deadline = (pending_calls.programmatic().next())
            .map(|_| expires_at.map_or(timeout_at, |at| at.min(timeout_at)));

        let container = pending_calls.container.clone().map(|id| (Key::unscoped(&id), id));
        let seconds = container.as_ref().map_or(0.0, |(key, id)| {
            self.touch_container(*key, Key::scoped(scope, id), expires_at, observed.busy, deadline, now)
        });

        let on_thread = summary.id.as_ref().filter(|_| observed.thread.is_some());
        let turn_keys: Vec<_> =
            pending_calls.key_id().into_iter().chain(on_thread).map(|id| Key::scoped(scope, id)).collect();
        if turn_keys.is_empty() {
            return (seconds, None);
        }
        if let (Some(deadline), Some(key_id)) = (deadline, pending_calls.key_id()) {
            let watch = Watch { app: observed.app.clone(), container, turns: turn_keys.clone() };
            self.begin_pause(Key::unscoped(key_id), &pending_calls, deadline, watch, now);
        }

        pending_calls.calls.shrink_to_fit();
        let turn = Arc::new(Turn { at: now, pending_calls, deadline, thread: observed.thread.flatten() });
        let mut last_write = None;
        for key in turn_keys {
            self.turns.upsert(key, || turn.clone(), |old| *old = turn.clone(), deadline, now);
            last_write = self.share(key, &turn, now);
        }
        // The store takes writes in order, so the last one stands for all.
        (seconds, last_write.filter(|_| turn.may_be_programmatic()))
    }

    fn begin_pause(
        &self,
        key: Key,
        pending_calls: &PendingCalls,
        deadline: Timestamp,
        watch: Watch,
        now: Timestamp,
    ) {
        let pause = Pause {
            since: now,
            deadline,
            calls: pending_calls.programmatic().cloned().collect(),
            state: PauseState::Waiting,
            results_at: None,
            watch: Some(Arc::new(watch)),
        };
        self.pauses.upsert(key, || pause.clone(), |old| *old = pause.clone(), Some(deadline), now);
        self.share(key, &pause, now);
    }

    fn touch_container(
        &self,
        key: Key,
        user: Key,
        expires_at: Option<Timestamp>,
        busy: Duration,
        paused_until: Option<Timestamp>,
        now: Timestamp,
    ) -> f64 {
        let billed = |busy: f64| if busy > 0.0 { busy.max(MINIMUM_CONTAINER_SECONDS) } else { 0.0 };
        let touch = |container: &mut Container| {
            let before = billed(container.busy_seconds);
            container.busy_seconds += busy.as_secs_f64().max(f64::EPSILON);
            container.expires_at = expires_at.or(container.expires_at);
            (container.user, container.last_seen) = (user, now);
            (container.gone, container.seen_here) = (false, true);
            (*container, billed(container.busy_seconds) - before)
        };
        let (container, seconds) =
            self.containers.upsert(key, || Container::new(user, now), touch, paused_until, now);
        self.share(key, &container, now);
        seconds
    }

    /// The API has answered that it does not find this container.
    pub fn mark_gone(&self, scope: Scope, id: &str, now: Timestamp) {
        let (key, user) = (Key::unscoped(id), Key::scoped(scope, id));
        let mark = |container: &mut Container| {
            // Nor does it find a live one for a stranger.
            if container.user == user {
                (container.last_seen, container.gone) = (now, true);
            }
            *container
        };
        self.share(key, &self.containers.upsert(key, || Container::new(user, now), mark, None, now), now);
    }
}
