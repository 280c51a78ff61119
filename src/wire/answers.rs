//! The calls that a request answers, alike for a full history and for a thread's continuation.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::{
    Block, BlockKind, CallState, Caller, Name, PendingCalls, Request, Thread, json::Node,
    pending_calls::least_call_id,
};

pub struct OpenCall<'a> {
    pub id: Cow<'a, str>,
    pub tool: Cow<'a, str>,
    pub programmatic: bool,
    /// Another model took over after it, so it needs no result.
    pub is_skipped: bool,
    /// The call's block; on a thread, the `thread` member that refers to it.
    pub at: Node<'a>,
    pub result: Option<Node<'a>>,
}

#[derive(Default)]
pub struct Answers<'a> {
    /// The last assistant turn's calls, when only the user's turn follows.
    pub calls: Vec<OpenCall<'a>>,
    /// Server tools that code called and that have no result yet.
    pub unfinished: Vec<Cow<'a, str>>,
    /// The model's calls to code execution that have no result yet.
    pub scripts: Vec<Cow<'a, str>>,
    /// The API may disagree about which calls are pending.
    pub doubtful: bool,
    /// Code has ended after making its calls, and none is left running.
    pub code_has_ended: bool,
}

impl<'a> Answers<'a> {
    /// `previous` is what the response before left open. Only a thread's continuation needs it.
    pub fn of(request: &Request<'a>, previous: Option<&'a PendingCalls>) -> Self {
        let messages = &request.messages;
        let mut answers = match (messages.last_assistant_turn(), &request.thread, previous) {
            (Some(turn), ..) => Self::of_history(request, turn),
            (None, &Thread::Continue { at, .. }, Some(pending_calls)) => {
                Self::of_thread(request, pending_calls, at)
            }
            _ => Self::default(),
        };
        answers.doubtful |= messages.answer_system.is_some();
        answers
    }

    fn of_history(request: &Request<'a>, turn: &[Block<'a>]) -> Self {
        let messages = &request.messages;
        let mut answers = Self::default();
        // The ids of the scripts whose calls these are, until they end. It is empty where `caller` is gone.
        let (mut calling_scripts, mut has_code_calls) = (HashSet::default(), false);
        for block in turn.iter().filter(|block| block.state != CallState::Invalid) {
            let partner = messages.partner(block);
            let programmatic = block.caller == Caller::Code;
            match block.kind {
                BlockKind::Call if messages.is_answered => {
                    let Some(id) = block.call_id() else { continue };
                    if block.may_be_from_code() {
                        let script =
                            block.node.get("caller").and_then(|caller| caller.get("tool_id")?.text());
                        calling_scripts.insert(script.unwrap_or_default());
                        has_code_calls = true;
                    }
                    answers.calls.push(OpenCall {
                        id,
                        tool: block.tool(),
                        programmatic,
                        is_skipped: block.state == CallState::Skipped,
                        at: block.node,
                        result: partner.map(|result| result.node),
                    });
                }
                BlockKind::ServerCall if programmatic && partner.is_none() => {
                    answers.unfinished.extend(block.call_id());
                }
                // A script that has ended no longer waits, even if its calls were never answered.
                BlockKind::ServerResult => {
                    answers.doubtful |= block.call_id().is_some_and(|id| calling_scripts.remove(&id));
                    if partner.is_some_and(|call| call.runs_code) {
                        calling_scripts.remove("");
                    }
                }
                BlockKind::Fallback => answers.doubtful = true,
                _ => {}
            }
        }
        answers.scripts = messages.unfinished_scripts().filter_map(Block::call_id).collect();
        answers.code_has_ended = has_code_calls
            && calling_scripts.is_empty()
            && answers.scripts.is_empty()
            && answers.unfinished.is_empty();
        answers
    }

    fn of_thread(request: &Request<'a>, pending_calls: &'a PendingCalls, at: Node<'a>) -> Self {
        // Backwards, so that an async call keeps its first result.
        let results: HashMap<_, _> = (request.messages.answer().iter().rev())
            .filter(|block| block.kind == BlockKind::Result)
            .filter_map(|block| Some((block.call_id()?, block.node)))
            .collect();
        let calls = pending_calls.calls.iter().map(|call| OpenCall {
            id: Cow::Borrowed(&call.id),
            tool: Cow::Borrowed(&call.tool),
            programmatic: call.programmatic,
            is_skipped: false,
            at,
            result: results.get(call.id.as_str()).copied(),
        });
        let PendingCalls { ref unfinished, ref scripts, doubtful, .. } = *pending_calls;
        let borrowed = |ids: &'a [Name]| ids.iter().map(|id| Cow::Borrowed(id.as_str())).collect();
        Self {
            calls: calls.collect(),
            unfinished: borrowed(unfinished),
            scripts: borrowed(scripts),
            doubtful,
            code_has_ended: doubtful && unfinished.is_empty() && scripts.is_empty(),
        }
    }

    /// The calls on which code is paused.
    pub fn pending(&self) -> impl Iterator<Item = &OpenCall<'a>> {
        self.calls.iter().filter(|call| call.programmatic)
    }

    /// The id under which the ledger keeps their pause.
    pub fn pause_id(&self) -> Option<Name> {
        least_call_id(self.pending().map(|call| &call.id)).map(Name::new)
    }

    pub fn has_pending(&self) -> bool {
        self.pending().next().is_some()
    }

    /// Whether code waits in a container, for the client or for a server tool.
    pub fn resumes_code(&self) -> bool {
        self.has_pending() || !self.unfinished.is_empty()
    }

    /// Whether the request shows code that has yet to end. That may also be a script that has not begun.
    pub fn has_unfinished_code(&self) -> bool {
        !self.code_has_ended && (self.resumes_code() || !self.scripts.is_empty())
    }

    /// Whether the request goes on with code that `pending_calls` left unfinished. The ledger's word on who
    /// made a call counts, since the history's `caller` may be gone.
    pub fn belong_to(&self, pending_calls: &PendingCalls) -> bool {
        // Where each call has a turn of its own, the last may be a direct one beside the pause.
        let is_paused = pending_calls.programmatic().next().is_some();
        let recorded = pending_calls.calls.iter().filter(|_| is_paused).map(|call| &call.id);
        let recorded: HashSet<&str> = recorded
            .chain(&pending_calls.unfinished)
            .chain(&pending_calls.scripts)
            .map(Name::as_str)
            .collect();
        let mut ids = self.calls.iter().map(|call| &call.id).chain(&self.unfinished).chain(&self.scripts);
        ids.any(|id| recorded.contains(&**id))
    }
}
