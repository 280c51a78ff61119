//! Enters a response in the ledger.

use std::{pin::Pin, sync::Arc, time::Duration};

use futures_util::future::join_all;
use jiff::Timestamp;
use tokio::{task::JoinHandle, time::timeout};

use super::{Container, Ledger, Pause, Scope, ThreadState, Turn, key::Key, pause::Tracking};
use crate::wire::{Name, PendingCalls, ResponseSummary, ServerBlocks};

/// A response whose stop reason is known.
pub struct ObservedResponse<'a> {
    pub scope: Scope,
    pub app: Name,
    pub conversation: Option<Name>,
    pub summary: &'a ResponseSummary,
    /// The container that the request named. A response that ends a run may leave it out.
    pub requested_container: Option<&'a Name>,
    /// The scripts that were unfinished before it.
    pub scripts: &'a [Name],
    /// The number of the turn that it will be in the next history.
    pub turn: u32,
    /// `Some` on a thread, with the thread's state if that is known.
    pub thread: Option<Option<ThreadState>>,
    /// How long the container has worked or waited since its previous response.
    pub busy: Duration,
}

/// Ends when a response's entries have reached the shared store, have failed to, or have taken too long.
pub type PendingWrite = Pin<Box<dyn Future<Output = ()> + Send>>;

/// The container time that a response adds to the bill.
#[derive(Default)]
pub struct ContainerTime {
    seconds: f64,
    /// Gives less if the container is new only to this replica, so that its minimum is not charged again.
    corrected: Option<JoinHandle<Option<f64>>>,
}

impl ContainerTime {
    /// Without a shared store, it is ready at once.
    pub async fn seconds(self) -> f64 {
        let Some(corrected) = self.corrected else { return self.seconds };
        corrected.await.ok().flatten().unwrap_or(self.seconds)
    }
}

impl Ledger {
    /// Returns the container time that the response adds to the bill. With a shared store,
    /// also returns a write to wait for, so that the client's next request finds it on any replica.
    pub fn add_response(
        &self,
        response: ObservedResponse,
        now: Timestamp,
    ) -> (ContainerTime, Option<PendingWrite>) {
        let ObservedResponse { scope, summary, .. } = response;
        let follows_code = response.requested_container.is_some() || !response.scripts.is_empty();
        if !follows_code
            && response.thread.is_none()
            && summary.messages().all(ResponseSummary::has_only_direct_calls)
        {
            return Default::default();
        }
        let mut pending_calls = PendingCalls::of(summary, response.scripts);
        if pending_calls.container.is_none()
            && (pending_calls.key_id().is_some() || summary.runs().next().is_some())
        {
            pending_calls.container = response.requested_container.cloned();
        }
        let expires_at = summary.container.as_ref().and_then(|container| container.expires_at);
        let timeout_at = now.saturating_add(self.call_timeout).unwrap_or(Timestamp::MAX);
        let deadline = (pending_calls.programmatic().next())
            .map(|_| expires_at.map_or(timeout_at, |at| at.min(timeout_at)));

        let container = pending_calls.container.clone().map(|id| (Key::unscoped(&id), id));
        let time = container.as_ref().and_then(|(key, id)| {
            self.use_container(*key, Key::scoped(scope, id), response.busy, expires_at, deadline, now)
        });
        let time = time.unwrap_or_default();

        // A thread's history is with the API, and cannot lose blocks.
        if response.thread.is_none()
            && let Some((blocks, keys)) = ServerBlocks::of(
                summary,
                pending_calls.container.as_ref().or(response.requested_container),
                response.turn,
            )
        {
            self.add_server_blocks(scope, blocks, &keys, now);
        }

        let on_thread = summary.id.as_ref().filter(|_| response.thread.is_some());
        let turn_keys: Vec<_> =
            pending_calls.key_id().into_iter().chain(on_thread).map(|id| Key::scoped(scope, id)).collect();
        if turn_keys.is_empty() {
            return (time, None);
        }
        let mut pause_write = None;
        if let (Some(deadline), Some(key_id)) = (deadline, pending_calls.key_id()) {
            let scripts = pending_calls.scripts.iter().map(|script| Key::unscoped(script));
            let mut resumptions: Vec<_> = scripts.chain([scope.into()]).collect();
            resumptions.dedup();
            let tracking = Tracking { container, turns: turn_keys.clone(), resumptions };
            let pause = Pause {
                conversation: response.conversation.as_deref().map(Arc::from),
                app: Some(response.app),
                tracking: Some(Arc::new(tracking)),
                ..Pause::new(pending_calls.programmatic().cloned().collect(), now, deadline)
            };
            let updated = self.pauses.update(Key::unscoped(key_id), Some(deadline), now, |_| Some(pause));
            pause_write = updated.and_then(|updated| updated.sharing);
        }

        pending_calls.calls.shrink_to_fit();
        let turn = Turn {
            at: now,
            pending_calls,
            deadline,
            thread: response.thread.flatten(),
            conversation: response.conversation,
            shared_toolbox: None,
        };
        let turn = self.toolboxes.share(turn, self.turns.memory());
        let write = |key| self.turns.update(key, deadline, now, |_| Some(turn.clone()))?.sharing;
        let turn_writes: Vec<_> = turn_keys.into_iter().filter_map(write).collect();
        let Some(valkey) =
            self.valkey.as_ref().filter(|_| !turn_writes.is_empty() && turn.may_be_programmatic())
        else {
            return (time, None);
        };
        let written =
            timeout(valkey.timeout(), async { tokio::join!(join_all(turn_writes), join_all(pause_write)) });
        (time, Some(Box::pin(async { _ = written.await })))
    }

    fn use_container(
        &self,
        key: Key,
        owner: Key,
        busy: Duration,
        expires_at: Option<Timestamp>,
        pinned_until: Option<Timestamp>,
        now: Timestamp,
    ) -> Option<ContainerTime> {
        let used = move |known: Container| known.used(owner, busy, expires_at, now);
        let added = move |known: Container| used(known).billed_seconds() - known.billed_seconds();
        let new = Container::new(owner, now);
        let updated =
            self.containers.update(key, pinned_until, now, |known| Some(used(*known.unwrap_or(&new))))?;
        let first_write = updated.sharing.filter(|_| updated.before.is_none());
        let corrected = first_write.zip(self.valkey.as_ref()).map(|(write, valkey)| {
            let containers = self.containers.clone();
            valkey.spawn(async move {
                let stored = write.await.ok()?.filter(|stored| stored.first_seen != now)?;
                containers.update(key, None, now, |own| Some(own?.used_after(stored, busy)));
                Some(added(stored))
            })
        });
        Some(ContainerTime { seconds: added(updated.before.unwrap_or(new)), corrected })
    }

    /// The API has answered 404 for this container.
    pub fn mark_gone(&self, scope: Scope, id: &str, now: Timestamp) {
        let asked_by = Key::scoped(scope, id);
        self.containers.update(Key::unscoped(id), None, now, |known| {
            known.copied().unwrap_or(Container::new(asked_by, now)).not_found(asked_by, now)
        });
    }
}
