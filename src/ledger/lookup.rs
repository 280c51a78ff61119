//! Finds the entries that a request refers to.

use std::{sync::Arc, time::Duration};

use foldhash::HashSet;
use jiff::Timestamp;
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep, timeout_at},
};

use super::{
    Container, Ledger, Pause, Scope, ThreadState, Turn,
    key::Key,
    pause::PauseState,
    valkey::{Unavailable, Valkey},
};
use crate::{
    rules::PriorState,
    wire::{Call, Name},
};

/// Bounds the look-ups that one request can cause. Entries go by their least id, so the least are taken.
const MAX_CALL_IDS: usize = 1024;
/// Before the shared store is asked again for an entry that another replica may still be writing. It doubles.
const FIRST_RETRY: Duration = Duration::from_millis(25);
/// After the second try, none starts unless its answer is due this soon after the first.
const LAST_RETRY: Duration = Duration::from_millis(900);

/// What a request refers to.
pub struct LookupKeys {
    pub scope: Scope,
    /// The response whose thread it continues.
    pub previous: Option<Name>,
    /// The calls that it answers or leaves unfinished, where PTC may be involved.
    pub call_ids: Vec<Name>,
    pub split_off: Option<SplitOff>,
    /// Calls that its unfinished code made in earlier turns. They serve only to find that code's container.
    pub earlier_call_ids: Vec<Name>,
    pub container: Option<Name>,
    /// It names no container, and the API may refuse it unless the ledger restores one.
    pub decides_repair: bool,
}

/// Calls of earlier turns under which the pause may be kept, if the client has given each call a turn of its own.
pub struct SplitOff {
    pub call_ids: Vec<Name>,
    /// An entry that lacks this call is that of an earlier pause.
    pub last_call: Name,
}

#[derive(Clone, Default)]
pub struct Lookup {
    pub(super) turn: Option<Arc<Turn>>,
    /// Where there is no such turn: an earlier one of the same code.
    earlier_turn: Option<Arc<Turn>>,
    pub(super) pause: Option<(Key, Pause)>,
    /// The container that the request names, else the one in which its calls paused.
    container: Option<Container>,
    /// It was to decide a repair, and the shared store could not say whether there is an entry.
    pub is_inconclusive: bool,
}

impl Lookup {
    pub fn prior_state(&self, now: Timestamp) -> PriorState<'_> {
        let since = |then: Timestamp| (then <= now).then(|| now.duration_since(then).unsigned_abs());
        let turn = self.turn.as_deref();
        // A repeat of results that came in time is not late.
        let taken = (self.pause.as_ref()).is_some_and(|(_, pause)| pause.state >= PauseState::Answered);
        PriorState {
            pending_calls: turn.map(|turn| &turn.pending_calls),
            earlier_calls: self.earlier_turn.as_ref().map(|turn| &turn.pending_calls),
            server_blocks: None,
            head_change: None,
            container_age: self.container.and_then(|container| since(container.first_seen)),
            container_gone: self.container.is_some_and(|container| container.gone),
            is_inconclusive: self.is_inconclusive,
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

/// The keys of the entries that a request may refer to.
struct EntryKeys {
    scope: Scope,
    turns: Vec<Key>,
    earlier_turns: Vec<Key>,
    pauses: Vec<Key>,
    container: Option<Name>,
    /// Those of `turns` and `pauses` that came from [`SplitOff`], and its last call.
    split_off: Option<(HashSet<Key>, Name)>,
}

impl EntryKeys {
    fn new(keys: &LookupKeys) -> Self {
        let mut ids: Vec<_> = keys.call_ids.iter().collect();
        if ids.len() > MAX_CALL_IDS {
            ids.select_nth_unstable(MAX_CALL_IDS);
            ids.truncate(MAX_CALL_IDS);
        }
        let scoped = |id: &Name| Key::scoped(keys.scope, id);
        let turns = match &keys.previous {
            Some(previous) => vec![scoped(previous)],
            None => ids.iter().copied().map(scoped).collect(),
        };
        let pauses = ids.into_iter().map(|id| Key::unscoped(id)).collect();
        let earlier_turns = keys.earlier_call_ids.iter().map(scoped).collect();
        Self {
            scope: keys.scope,
            turns,
            earlier_turns,
            pauses,
            container: keys.container.clone(),
            split_off: None,
        }
    }

    fn add(&mut self, SplitOff { call_ids, last_call }: &SplitOff) {
        let mut added = HashSet::default();
        for id in call_ids {
            let (turn, pause) = (Key::scoped(self.scope, id), Key::unscoped(id));
            self.turns.push(turn);
            self.pauses.push(pause);
            added.extend([turn, pause]);
        }
        self.split_off = Some((added, last_call.clone()));
    }

    /// Whether the entry with this key and these calls is of the response that the request answers.
    fn is_answered(&self, key: Key, calls: &[Call]) -> bool {
        (self.split_off.as_ref())
            .is_none_or(|(added, last)| !added.contains(&key) || calls.iter().any(|call| call.id == *last))
    }

    fn container_id<'a>(&'a self, turn: Option<&'a Turn>) -> Option<&'a Name> {
        self.container.as_ref().or_else(|| turn?.pending_calls.container.as_ref())
    }
}

impl Ledger {
    /// `None` if the look-up has to wait for the shared store.
    pub fn look_up_at_once(&self, keys: &LookupKeys, now: Timestamp) -> Option<Lookup> {
        self.look_up_in_memory(&self.query(keys, now), now)
    }

    pub async fn look_up(self: &Arc<Self>, keys: &LookupKeys, now: Timestamp) -> Lookup {
        let query = self.query(keys, now);
        match (self.look_up_in_memory(&query, now), &self.valkey) {
            (None, Some(valkey)) => Box::pin(self.look_up_shared(valkey, keys, Arc::new(query), now)).await,
            (lookup, _) => lookup.unwrap_or_default(),
        }
    }

    fn query(&self, keys: &LookupKeys, now: Timestamp) -> EntryKeys {
        let mut query = EntryKeys::new(keys);
        if let Some(split_off) = &keys.split_off
            && keys.previous.is_none()
            && self.latest_turn(&query, now).is_none()
        {
            query.add(split_off);
        }
        query
    }

    fn look_up_in_memory(&self, query: &EntryKeys, now: Timestamp) -> Option<Lookup> {
        let lookup = self.read(query, now);
        let Some(valkey) = &self.valkey else { return Some(lookup) };
        // A turn never changes. But past its deadline, it matters whether another replica took its results.
        let is_current = |turn: &Arc<Turn>| turn.deadline.is_none_or(|deadline| now < deadline);
        if !query.turns.is_empty() && !lookup.turn.as_ref().is_some_and(is_current) {
            return None;
        }
        // Only the response needs the container's latest entry. During a pause, this replica has it.
        if lookup.pause.is_none() {
            self.fetch_container(valkey, query.container_id(lookup.turn.as_deref()), now);
        }
        Some(lookup)
    }

    async fn look_up_shared(
        self: &Arc<Self>,
        valkey: &Valkey,
        keys: &LookupKeys,
        query: Arc<EntryKeys>,
        now: Timestamp,
    ) -> Lookup {
        // Without its turn, a thread's pause would stay open, and its tools and its estimate be lost for good.
        let is_needed =
            (keys.decides_repair || keys.previous.is_some()) && self.latest_turn(&query, now).is_none();
        let started = Instant::now();
        let deadline = started + if is_needed { valkey.patience() } else { valkey.timeout() };
        let mut retry = FIRST_RETRY;
        let has_answered = loop {
            let asked = Instant::now();
            let fetch = valkey.spawn(self.clone().fetch(query.clone(), now));
            let Ok(Ok(Ok(()))) = timeout_at(deadline, fetch).await else { break false };
            let is_missing = keys.decides_repair && self.latest_turn(&query, now).is_none();
            // The first try may have overtaken the write, so it proves nothing. Later ones are followed by another
            // only with time to spare for its answer, since a timeout would void the one that has come.
            let is_last =
                retry > FIRST_RETRY && started.elapsed() + retry + 2 * asked.elapsed() >= LAST_RETRY;
            if !is_missing || is_last {
                break true;
            }
            sleep(retry).await;
            retry *= 2;
        };
        if query.container.is_none()
            && let Some(turn) = self.latest_turn(&query, now)
            && let Some(fetch) = self.fetch_container(valkey, turn.pending_calls.container.as_ref(), now)
        {
            _ = timeout_at(started + valkey.timeout(), fetch).await;
        }
        let lookup = self.read(&query, now);
        let is_in_doubt = !has_answered || valkey.health().is_recovering();
        Lookup { is_inconclusive: keys.decides_repair && lookup.turn.is_none() && is_in_doubt, ..lookup }
    }

    /// Copies the shared store's entries into memory, in one round trip.
    async fn fetch(self: Arc<Self>, query: Arc<EntryKeys>, now: Timestamp) -> Result<(), Unavailable> {
        let valkey = self.valkey.as_ref().ok_or(Unavailable)?;
        let container = query.container.as_deref().map(Key::unscoped);
        let turn_keys = [&query.turns[..], &query.earlier_turns].concat();
        let (turns, ..) = tokio::join!(
            valkey.get::<Arc<Turn>>(&turn_keys),
            self.pauses.fetch(&query.pauses, now),
            self.containers.fetch(container.as_slice(), now),
        );
        for (key, turn) in turns? {
            self.turns.merge(key, self.toolboxes.share(Arc::unwrap_or_clone(turn), self.turns.memory()), now);
        }
        Ok(())
    }

    fn fetch_container(&self, valkey: &Valkey, id: Option<&Name>, now: Timestamp) -> Option<JoinHandle<()>> {
        let (containers, key) = (self.containers.clone(), Key::unscoped(id?));
        Some(valkey.spawn(async move { _ = containers.fetch(&[key], now).await }))
    }

    fn latest_turn(&self, query: &EntryKeys, now: Timestamp) -> Option<Arc<Turn>> {
        let answered =
            |&key| self.turns.get(key, now).filter(|turn| query.is_answered(key, &turn.pending_calls.calls));
        query.turns.iter().filter_map(answered).max_by_key(|turn| turn.at)
    }

    fn read(&self, query: &EntryKeys, now: Timestamp) -> Lookup {
        let turn = self.latest_turn(query, now);
        let may_be_programmatic = turn.as_ref().is_none_or(|turn| turn.may_be_programmatic());
        let pause_keys = query.pauses.iter().filter(|_| may_be_programmatic);
        let pauses = pause_keys.filter_map(|&key| Some((key, self.pauses.get(key, now)?)));
        // A pause holds only the programmatic calls, and the last one may be direct.
        let calls = turn.as_ref().map(|turn| &turn.pending_calls);
        let of_turn = calls.filter(|_| query.split_off.is_some()).and_then(|calls| calls.key_id());
        let of_turn = of_turn.map(|id| Key::unscoped(id));
        let pauses =
            pauses.filter(|(key, pause)| Some(*key) == of_turn || query.is_answered(*key, &pause.calls));
        Lookup {
            pause: pauses.max_by_key(|(_, pause)| pause.since),
            container: query.container_id(turn.as_deref()).and_then(|id| {
                let container = self.containers.get(Key::unscoped(id), now)?;
                (container.owner == Key::scoped(query.scope, id)).then_some(container)
            }),
            earlier_turn: (query.earlier_turns.iter().filter(|_| turn.is_none()))
                .find_map(|&key| self.turns.get(key, now)),
            turn,
            is_inconclusive: false,
        }
    }
}
