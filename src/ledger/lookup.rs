//! Finds the entries that a request refers to.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Container, Ledger, Pause, Scope, ThreadState, Turn, key::Key, pause::PauseState};
use crate::{
    rules::PriorState,
    wire::{Call, Name},
};

/// Bounds the look-ups that one request can cause.
const MAX_CALL_IDS: usize = 1024;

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
    /// The container that the request names, else the one in which its calls paused.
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

    /// The conversation of the response that the request answers. Its pause is found even after a token
    /// has rotated.
    pub fn conversation(&self) -> Option<&str> {
        let of_turn = self.turn.as_ref().and_then(|turn| turn.conversation.as_deref());
        of_turn.or_else(|| self.pause.as_ref()?.1.conversation.as_deref())
    }

    /// The calls of the pause that the request answers. Another credential may have begun it, so they
    /// are for counting only, and must not appear in any response.
    pub fn paused_calls(&self) -> &[Call] {
        self.pause.as_ref().map_or(&[], |(_, pause)| &pause.calls)
    }
}

impl Ledger {
    /// `None` if the look-up may have to wait for the shared store.
    pub fn look_up_at_once(self: &Arc<Self>, keys: &LookupKeys, now: Timestamp) -> Option<Lookup> {
        self.valkey.is_none().then(|| futures_util::FutureExt::now_or_never(self.look_up(keys, now)))?
    }

    pub async fn look_up(self: &Arc<Self>, keys: &LookupKeys, now: Timestamp) -> Lookup {
        let ids = &keys.call_ids[..keys.call_ids.len().min(MAX_CALL_IDS)];
        let scoped = |id: &Name| Key::scoped(keys.scope, id);
        let turn_keys: Vec<_> = match &keys.previous {
            Some(previous) => vec![scoped(previous)],
            None => ids.iter().map(scoped).collect(),
        };
        let latest_turn =
            || (turn_keys.iter().filter_map(|&key| self.turns.get(key, now))).max_by_key(|turn| turn.at);
        let container_id = |turn: Option<&Arc<Turn>>| {
            keys.container.clone().or_else(|| turn?.pending_calls.container.clone())
        };
        let container_key = |turn: Option<&Arc<Turn>>| container_id(turn).map(|id| Key::unscoped(&id));

        let mut turn = latest_turn();
        let may_be_programmatic =
            !turn_keys.is_empty() && turn.as_ref().is_none_or(|turn| turn.may_be_programmatic());
        let pause_keys: Vec<_> = match may_be_programmatic {
            true => ids.iter().map(|id| Key::unscoped(id)).collect(),
            false => Vec::new(),
        };
        match &self.valkey {
            Some(valkey) if may_be_programmatic => {
                let fetch = Box::pin(async {
                    tokio::join!(self.turns.fetch(&turn_keys, now), self.pauses.fetch(&pause_keys, now));
                    self.containers.fetch(container_key(latest_turn().as_ref()).as_slice(), now).await;
                });
                _ = tokio::time::timeout(valkey.timeout(), fetch).await;
                turn = latest_turn();
            }
            // Without PTC the request does not wait: the container is needed only for its response.
            Some(_) if let Some(key) = container_key(turn.as_ref()) => {
                let ledger = self.clone();
                tokio::spawn(async move { ledger.containers.fetch(&[key], now).await });
            }
            _ => {}
        }

        let pauses = pause_keys.iter().filter_map(|&key| Some((key, self.pauses.get(key, now)?)));
        Lookup {
            pause: pauses.max_by_key(|(_, pause)| pause.since),
            container: container_id(turn.as_ref()).and_then(|id| {
                self.containers
                    .get(Key::unscoped(&id), now)
                    .filter(|container| container.owner == scoped(&id))
            }),
            turn,
        }
    }
}
