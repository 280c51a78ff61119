//! Enters a response in the ledger.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{Container, Ledger, Pause, PendingWrite, Scope, ThreadState, Turn, key::Key, pause::Tracking};
use crate::wire::{Name, PendingCalls, ResponseSummary};

/// A response whose stop reason is known.
pub struct ObservedResponse<'a> {
    pub scope: Scope,
    pub app: Name,
    pub conversation: Option<Name>,
    pub summary: &'a ResponseSummary,
    /// The container that the request named. A response that ends a run may leave it out.
    pub requested_container: Option<&'a Name>,
    /// `Some` on a thread, with the thread's state if that is known.
    pub thread: Option<Option<ThreadState>>,
    /// How long the container has worked or waited since its previous response.
    pub busy: Duration,
}

impl Ledger {
    /// Returns the seconds of container time that the response adds to the bill. With a shared store,
    /// also returns a write to wait for, so that the client's next request finds it on any replica.
    pub fn add_response(&self, response: ObservedResponse, now: Timestamp) -> (f64, Option<PendingWrite>) {
        let ObservedResponse { scope, summary, .. } = response;
        let mut pending_calls = PendingCalls::of(summary);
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
        let used = container.as_ref().and_then(|(key, id)| {
            let owner = Key::scoped(scope, id);
            self.containers.update(*key, deadline, now, |known| {
                let container = known.copied().unwrap_or(Container::new(owner, now));
                Some(container.used(owner, response.busy, expires_at, now))
            })
        });
        let seconds = used.map_or(0.0, |(change, _)| {
            change.after.billed_seconds() - change.before.map_or(0.0, |before| before.billed_seconds())
        });

        let on_thread = summary.id.as_ref().filter(|_| response.thread.is_some());
        let turn_keys: Vec<_> =
            pending_calls.key_id().into_iter().chain(on_thread).map(|id| Key::scoped(scope, id)).collect();
        if turn_keys.is_empty() {
            return (seconds, None);
        }
        if let (Some(deadline), Some(key_id)) = (deadline, pending_calls.key_id()) {
            let tracking = Tracking { container, turns: turn_keys.clone() };
            let pause = Pause {
                conversation: response.conversation.as_deref().map(Arc::from),
                app: Some(response.app),
                tracking: Some(Arc::new(tracking)),
                ..Pause::new(pending_calls.programmatic().cloned().collect(), now, deadline)
            };
            self.pauses.update(Key::unscoped(key_id), Some(deadline), now, |_| Some(pause));
        }

        pending_calls.calls.shrink_to_fit();
        let turn = Arc::new(Turn {
            at: now,
            pending_calls,
            deadline,
            thread: response.thread.flatten(),
            conversation: response.conversation,
        });
        let mut last_write = None;
        for key in turn_keys {
            last_write =
                self.turns.update(key, deadline, now, |_| Some(turn.clone())).and_then(|(_, write)| write);
        }
        // Valkey applies writes in order, so waiting for the last one is enough.
        (seconds, last_write.filter(|_| turn.may_be_programmatic()))
    }

    /// The API has answered 404 for this container.
    pub fn mark_gone(&self, scope: Scope, id: &str, now: Timestamp) {
        let asked_by = Key::scoped(scope, id);
        self.containers.update(Key::unscoped(id), None, now, |known| {
            known.copied().unwrap_or(Container::new(asked_by, now)).not_found(asked_by, now)
        });
    }
}
