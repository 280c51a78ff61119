//! Gives the API back its own history, from the envelopes in a request.
//!
//! An envelope is input from the client. It can bring back only scripts, their outputs, callers and a container.

mod messages;
mod scripts;
mod thread;

pub(super) use self::{messages::ClientMessages, thread::restore_continuation};
use self::{
    messages::{Item, ItemKind, Role},
    scripts::{Fallback, Scripts},
};
use super::envelope::ScriptDigest;
use crate::{
    accounting::{Arm, FallbackCause, Trial},
    wire::{Name, Request, json::Node, takes_prefill},
};

#[derive(Default)]
pub(super) struct Restored {
    /// That of the whole history, as the API gets it.
    pub digest: Option<ScriptDigest>,
    /// The container in which a script waits for this request.
    pub container: Option<Name>,
    /// That of the latest script which is left out.
    pub fallback: Option<Fallback>,
    /// The ledger's id for a pause whose results go to the API as those of direct calls.
    pub abandoned_pause: Option<Name>,
}

impl ClientMessages<'_> {
    /// Without a trial, the conversation leaves it: nothing comes back, and what was signed in it is left out.
    /// `room` is the most bytes that may be unpacked, and `is_late` says that no script still waits for the results.
    pub fn restore(
        &mut self,
        request: &Request,
        trial: Option<&Trial>,
        room: usize,
        is_late: bool,
    ) -> Restored {
        let is_hold_out = trial.is_some_and(|trial| trial.to == Arm::Direct);
        let mut restored = Restored::default();
        self.join_split_turns();
        if !is_hold_out {
            if let Some(trial) = trial {
                self.unpack(trial, room);
            }
            let mut scripts = Scripts::follow(self, request, is_late);
            if trial.is_none() {
                scripts.give_up();
            }
            restored = scripts.apply(self);
        }
        restored.digest = Some(self.drop_unbound_thinking(trial, is_hold_out));
        if !is_hold_out && self.reopen_paused_turn(request) {
            // Later requests will have another history here, so nothing that is signed now will hold in them.
            restored.digest = Some(ScriptDigest::UNKNOWN);
        }
        restored
    }

    pub fn dropped_thinking(&self) -> usize {
        self.items().filter(|item| item.is_dropped && item.kind == ItemKind::Thinking).count()
    }

    /// A signature binds all that came before it, so it must go if other scripts came before it than do now. Gives
    /// the digest at the end.
    fn drop_unbound_thinking(&mut self, trial: Option<&Trial>, is_hold_out: bool) -> ScriptDigest {
        let mut digest = ScriptDigest::EMPTY;
        for turn in self.messages.chunk_by_mut(|one, next| one.role == next.role) {
            let mut follows_block = false;
            for item in turn.iter_mut().flat_map(|message| &mut message.items) {
                follows_block |= item.kind != ItemKind::Thinking && item.node().is_some();
                match (&item.kind, item.header) {
                    _ if item.is_dropped => {}
                    (ItemKind::Code(code), _) if !is_hold_out => digest.add(code),
                    (ItemKind::Compaction, _) => digest = ScriptDigest::EMPTY,
                    (ItemKind::Thinking, Some(header)) => {
                        // Some clients move all of a turn's thinking to its start.
                        let is_in_place = follows_block || !header.is_later;
                        let is_bound = is_hold_out || header.before == digest && is_in_place;
                        item.is_dropped = !(is_bound && trial.is_some_and(|trial| item.is_of(trial)));
                    }
                    _ => {}
                }
            }
        }
        digest
    }

    /// After `pause_turn`, a client sends the turn back without its last script, which nothing carried. The API takes
    /// no request that ends on thinking, and few models one that ends on text. Says whether that took a change.
    fn reopen_paused_turn(&mut self, request: &Request) -> bool {
        let turn = self.messages.iter_mut().rev().take_while(|message| message.role == Role::Assistant);
        let kept = turn.flat_map(|message| message.items.iter_mut().rev()).filter(|item| !item.is_dropped);
        let thinking = kept.take_while(|item| item.kind == ItemKind::Thinking && item.header.is_some());
        let dropped = thinking.map(|item| item.is_dropped = true).count();

        let last = self.messages.iter().rfind(|message| !message.is_emptied());
        let ends_on_text = last.filter(|last| last.role == Role::Assistant).is_some_and(|last| {
            let block = last.items.iter().rfind(|item| !item.is_dropped);
            block.is_none_or(|block| {
                block.node().and_then(|node| node.get("type")).is_some_and(|kind| kind.is("text"))
            })
        });
        self.asks_to_continue =
            ends_on_text && !request.model.and_then(Node::bytes).is_some_and(|model| takes_prefill(&model));
        dropped > 0 || self.asks_to_continue
    }
}

/// A script would go on making calls, whatever the request asks for.
fn forbids_resuming(request: &Request) -> bool {
    request.chooses("none") || request.chooses("tool")
}

/// Why a script cannot be given this result.
fn obstacle_in(result: &Item) -> Option<FallbackCause> {
    let [content, status] = result.node()?.fields(["content", "status"]);
    let is_text = |part: Node| part.get("type").is_some_and(|kind| kind.is("text"));
    match content.into_iter().flat_map(Node::items).all(is_text) {
        false => Some(FallbackCause::ResultNotText),
        true => status.is_some_and(|status| status.is("running")).then_some(FallbackCause::NotResumable),
    }
}
