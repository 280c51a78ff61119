//! The calls that a request answers, alike for a full history and for a thread's continuation.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::{Block, BlockKind, Caller, PendingCalls, Request, Thread, json::Node};

pub struct OpenCall<'a> {
    pub id: Cow<'a, str>,
    pub tool: Cow<'a, str>,
    pub programmatic: bool,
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
    /// The API may disagree about which calls are pending.
    pub doubtful: bool,
}

impl<'a> Answers<'a> {
    /// `previous` is what the response before left open. Only a thread's continuation needs it.
    pub fn of(request: &Request<'a>, previous: Option<&'a PendingCalls>) -> Self {
        let history = &request.history;
        let mut answers = match (history.last_assistant_turn(), &request.thread, previous) {
            (Some(turn), ..) => Self::of_history(request, turn),
            (None, &Thread::Continue { at, .. }, Some(pending_calls)) => {
                Self::of_thread(request, pending_calls, at)
            }
            _ => Self::default(),
        };
        answers.doubtful |= history.answer_has_system;
        answers
    }

    fn of_history(request: &Request<'a>, turn: &[Block<'a>]) -> Self {
        let history = &request.history;
        let mut answers = Self::default();
        let mut calling_scripts = HashSet::default();
        for block in turn {
            let result = history.partner(block).map(|result| result.node);
            let programmatic = block.caller == Caller::Code;
            match block.kind {
                BlockKind::Call if history.is_answered => {
                    let Some(id) = block.call_id() else { continue };
                    calling_scripts.extend(block.node.get("caller").and_then(|c| c.get("tool_id")?.text()));
                    answers.calls.push(OpenCall {
                        id,
                        tool: block.tool(),
                        programmatic,
                        at: block.node,
                        result,
                    });
                }
                BlockKind::ServerCall if programmatic && result.is_none() => {
                    answers.unfinished.extend(block.call_id());
                }
                // A script that has ended no longer waits, even if its calls were never answered.
                BlockKind::ServerResult => {
                    answers.doubtful |= block.call_id().is_some_and(|id| calling_scripts.contains(&id));
                }
                BlockKind::Fallback => answers.doubtful = true,
                _ => {}
            }
        }
        answers
    }

    fn of_thread(request: &Request<'a>, pending_calls: &'a PendingCalls, at: Node<'a>) -> Self {
        let results: HashMap<_, _> = (request.history.answer().iter())
            .filter(|block| block.kind == BlockKind::Result)
            .filter_map(|block| Some((block.call_id()?, block.node)))
            .collect();
        let calls = pending_calls.calls.iter().map(|call| OpenCall {
            id: Cow::Borrowed(&call.id),
            tool: Cow::Borrowed(&call.tool),
            programmatic: call.programmatic,
            at,
            result: results.get(call.id.as_str()).copied(),
        });
        Self {
            calls: calls.collect(),
            unfinished: pending_calls.unfinished.iter().map(|id| Cow::Borrowed(id.as_str())).collect(),
            doubtful: pending_calls.doubtful,
        }
    }

    /// The calls on which code is paused.
    pub fn pending(&self) -> impl Iterator<Item = &OpenCall<'a>> {
        self.calls.iter().filter(|call| call.programmatic)
    }

    pub fn has_pending(&self) -> bool {
        self.pending().next().is_some()
    }

    /// Whether code waits in a container, for the client or for a server tool.
    pub fn resumes_code(&self) -> bool {
        self.has_pending() || !self.unfinished.is_empty()
    }

    /// Whether the code that waits here is the code that waited in `pending_calls`.
    pub fn belong_to(&self, pending_calls: &PendingCalls) -> bool {
        if !self.has_pending() {
            let recorded: HashSet<&str> = pending_calls.unfinished.iter().map(|id| id.as_str()).collect();
            return self.unfinished.iter().any(|id| recorded.contains(&**id));
        }
        let recorded: HashSet<&str> = pending_calls.programmatic().map(|call| call.id.as_str()).collect();
        self.pending().all(|call| recorded.contains(&*call.id))
    }
}
