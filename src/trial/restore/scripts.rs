//! Finds the scripts that the API can be given back, and leaves the others out.
//!
//! The one fallback: a script that is not whole, or cannot be resumed, goes, and its calls reach the API as the direct
//! calls that the client believes them to be. A script that went once never gets its output, so it goes on every later
//! turn too.

use foldhash::{HashMap, HashSet};

use super::{
    Restored, forbids_resuming,
    messages::{ClientMessage, ClientMessages, Item, ItemKind, Role},
    obstacle_in,
};
use crate::{
    accounting::FallbackCause,
    trial::{
        envelope::{CodeBlock, script_tag},
        rewrite::CODE_TOOL_TYPE,
    },
    wire::{Name, Request, least_call_id},
};

#[derive(Clone, Copy)]
pub struct Fallback {
    pub cause: FallbackCause,
    /// This is the conversation's first request to show it.
    pub is_new: bool,
}

#[derive(Default)]
pub(super) struct Scripts {
    all: Vec<Script>,
    by_id: HashMap<Name, usize>,
    by_tag: HashMap<u16, usize>,
    /// Those that may still be resumed. Some may have their output already.
    open: Vec<usize>,
    /// The script of each call from code, and of each that a script made to a server tool.
    calls: HashMap<Name, usize>,
    unanswered: HashSet<Name>,
    container: Option<Name>,
    /// The assistant's turns so far.
    turns: usize,
}

#[derive(Default)]
struct Script {
    id: Name,
    /// The gateway has hidden it, or a call's caller. Any other is the app's own affair.
    is_ours: bool,
    has_output: bool,
    fault: Option<FallbackCause>,
    /// The turn of its last call.
    last_call: Option<usize>,
}

impl Scripts {
    pub fn follow(messages: &ClientMessages, request: &Request, is_late: bool) -> Self {
        let mut scripts = Self::default();
        for turn in messages.messages.chunk_by(|one, next| one.role == next.role) {
            match turn[0].role {
                Role::Assistant => scripts.follow_assistant(turn),
                _ => turn.iter().for_each(|message| scripts.follow_answer(message)),
            }
        }
        // A script that has not begun, beside a direct call, has none yet.
        let has_begun = scripts.all.iter().any(|script| script.is_running() && script.last_call.is_some());
        let lacks_container = has_begun && scripts.container.is_none() && request.container_id().is_none();
        if !scripts.unanswered.is_empty() || lacks_container || forbids_resuming(request) {
            scripts.fail_open(FallbackCause::NotResumable);
        } else if is_late && has_begun {
            scripts.fail_open(FallbackCause::ResultLate);
        }
        scripts
    }

    /// Leaves every script out.
    pub fn give_up(&mut self) {
        self.all.iter_mut().for_each(|script| script.fault = Some(FallbackCause::ScriptLost));
    }

    /// Scripts share their container, so none can go on without the others.
    fn fail_open(&mut self, cause: FallbackCause) {
        for index in self.open.drain(..) {
            let script = &mut self.all[index];
            script.fault = script.fault.or((!script.has_output).then_some(cause));
        }
        self.unanswered.clear();
    }

    fn add(&mut self, tag: u16, script: Script) -> usize {
        self.by_id.insert(script.id.clone(), self.all.len());
        self.by_tag.insert(tag, self.all.len());
        self.all.push(script);
        self.all.len() - 1
    }

    fn follow_assistant(&mut self, turn: &[ClientMessage]) {
        if !self.unanswered.is_empty() {
            self.fail_open(FallbackCause::NotResumable);
        }
        self.turns += 1;
        let mut model_ran = turn.iter().any(|message| message.items.is_empty());
        let mut begun = Vec::new();
        for item in turn.iter().flat_map(|message| &message.items) {
            model_ran |= self.follow_block(item, &mut begun);
        }
        // The model writes again only once the scripts of earlier turns have ended.
        if model_ran {
            self.fail_open(FallbackCause::OutputLost);
            let calls = turn.iter().flat_map(|message| &message.items);
            self.container = calls.filter_map(|item| item.container.clone()).next_back();
        }
        self.open.extend(begun);
        let is_waiting =
            |id: &&Name| self.calls.get(*id).is_some_and(|&script| self.all[script].is_running());
        let ids = turn.iter().flat_map(|message| &message.items).filter_map(|item| match &item.kind {
            ItemKind::Call { id, .. } => Some(id),
            _ => None,
        });
        self.unanswered = ids.filter(is_waiting).cloned().collect();
    }

    /// Says whether the model wrote it.
    fn follow_block(&mut self, item: &Item, begun: &mut Vec<usize>) -> bool {
        let (id, script) = match (&item.kind, item.header.and_then(|header| header.script)) {
            (ItemKind::Code(CodeBlock::Script(id)), _) => {
                let script = Script { id: id.clone(), is_ours: item.node().is_none(), ..Script::default() };
                begun.push(self.add(script_tag(id), script));
                return true;
            }
            (ItemKind::Code(CodeBlock::Output(id)), _) => {
                self.by_id.get(id).into_iter().for_each(|&script| self.all[script].has_output = true);
                return false;
            }
            (ItemKind::Call { id, .. }, Some(tag)) => {
                let known = self.by_tag.get(&tag).copied().filter(|&script| !self.all[script].has_output);
                let script = known.unwrap_or_else(|| self.add(tag, Script::lost()));
                self.all[script].is_ours = true;
                (id, Some(script))
            }
            (ItemKind::Call { id, script: Some(script) }, _) => (id, self.by_id.get(script).copied()),
            (ItemKind::ServerCall { id, script }, _) => {
                let lost = Script { id: script.clone(), is_ours: true, ..Script::lost() };
                (
                    id,
                    Some(
                        self.by_id.get(script).copied().unwrap_or_else(|| self.add(script_tag(script), lost)),
                    ),
                )
            }
            (ItemKind::ServerResult { .. }, _) => return false,
            _ => return true,
        };
        if let Some(script) = script {
            self.calls.insert(id.clone(), script);
            self.all[script].last_call = Some(self.turns);
        }
        false
    }

    fn follow_answer(&mut self, message: &ClientMessage) {
        if message.items.is_empty() || message.role != Role::User {
            self.fail_open(FallbackCause::TextBesideResults);
        }
        for item in &message.items {
            match &item.kind {
                ItemKind::Result { id }
                    if self.unanswered.remove(id)
                        && let Some(cause) = obstacle_in(item) =>
                {
                    self.fail_open(cause)
                }
                ItemKind::Result { .. } => {}
                _ => self.fail_open(FallbackCause::TextBesideResults),
            }
        }
    }

    pub fn apply(self, messages: &mut ClientMessages) -> Restored {
        let of_call = |id: &Name| self.calls.get(id).map(|&script| &self.all[script]);
        let named = |id: &Name| self.by_id.get(id).map(|&script| &self.all[script]);
        let mut abandoned = Vec::new();
        for message in messages.messages.iter_mut().filter(|message| message.role == Role::Assistant) {
            abandoned.clear();
            for item in &mut message.items {
                match &item.kind {
                    ItemKind::Code(CodeBlock::Script(id) | CodeBlock::Output(id)) => {
                        item.is_dropped = named(id).map_or(item.node().is_none(), Script::is_left_out)
                    }
                    ItemKind::ServerCall { id, .. } | ItemKind::ServerResult { id } => {
                        item.is_dropped = of_call(id).is_some_and(Script::is_left_out)
                    }
                    // Said outright, or the rules would take it for a call that has lost its caller.
                    ItemKind::Call { id, .. } if of_call(id).is_some_and(Script::is_left_out) => {
                        abandoned.push(id.clone());
                        item.caller = Some(r#"{"type":"direct"}"#.to_owned());
                    }
                    ItemKind::Call { id, .. }
                        if item.header.is_some_and(|header| header.script.is_some()) =>
                    {
                        let script = of_call(id).and_then(|script| serde_json::to_string(&script.id).ok());
                        item.caller =
                            script.map(|id| format!(r#"{{"type":"{CODE_TOOL_TYPE}","tool_id":{id}}}"#));
                    }
                    _ => {}
                }
            }
        }
        let resumes = self.all.iter().any(|script| script.is_ours && script.is_running());
        Restored {
            digest: None,
            fallback: self
                .all
                .iter()
                .filter_map(|script| script.fallback(self.turns))
                .max_by_key(|it| it.is_new),
            container: self.container.filter(|_| resumes),
            abandoned_pause: least_call_id(abandoned),
        }
    }
}

impl Script {
    fn lost() -> Self {
        Self { fault: Some(FallbackCause::ScriptLost), ..Self::default() }
    }

    fn is_running(&self) -> bool {
        !self.has_output && self.fault.is_none()
    }

    fn is_left_out(&self) -> bool {
        self.is_ours && self.fault.is_some()
    }

    /// Leaving out a script that made no call costs nothing.
    fn fallback(&self, turns: usize) -> Option<Fallback> {
        let (cause, last_call) = (self.fault.filter(|_| self.is_ours)?, self.last_call?);
        // The loss of an output shows only with the turn that had it.
        Some(Fallback { cause, is_new: turns == last_call + usize::from(cause == FallbackCause::OutputLost) })
    }
}
