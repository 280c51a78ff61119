//! All that a rule may look at.

use std::time::Duration;

use crate::wire::{
    Answers, Definition, Name, PendingCalls, Request, Route, ServerBlocks, Tool, Toolbox, json::Node,
    prompt::HeadChange,
};

/// What the ledger knows about a request, under the request's own credential. Empty offline.
#[derive(Default, Clone, Copy)]
pub struct PriorState<'a> {
    /// What the response that this request answers left open.
    pub pending_calls: Option<&'a PendingCalls>,
    /// Failing that, what an earlier response of the same code left open.
    pub earlier_calls: Option<&'a PendingCalls>,
    /// The server blocks of the response that its last assistant turn replays.
    pub server_blocks: Option<&'a ServerBlocks>,
    /// How its tools or its system prompt differ from those of the conversation's previous request.
    pub head_change: Option<&'a HeadChange>,
    /// How long ago the container that it names was first seen.
    pub container_age: Option<Duration>,
    /// The API has answered 404 for that container.
    pub container_gone: bool,
    /// How far past their deadline the pending calls are.
    pub late_by: Option<Duration>,
    /// The shared store could not say, so the ledger may have an entry all the same.
    pub is_inconclusive: bool,
}

/// What becomes of the AWS signature that a request came with.
#[derive(Clone, Copy)]
pub enum Signature {
    /// The gateway would put its own in its place.
    Replaced,
    /// It goes to AWS, under another host than it was made for.
    Broken,
    /// It goes to an upstream that may not check it, or may sign again.
    Forwarded,
}

pub struct RuleContext<'a> {
    pub request: &'a Request<'a>,
    pub route: Route,
    pub prior: PriorState<'a>,
    pub answers: Answers<'a>,
    pub signature: Option<Signature>,
    /// Only where `request` is a response with Message Batches: the start of a `results_url` that leads here.
    pub results_base: Option<&'a str>,
}

/// A tool, and where a finding about it points.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub tool: &'a Tool,
    /// Its definition; on a thread, the `thread` member that refers to it.
    pub definition: Definition<'a>,
}

impl<'a> Declared<'a> {
    /// One member of the definition, where the request has it.
    pub fn at(self, key: &str) -> Node<'a> {
        self.definition.get(key).unwrap_or(self.definition.node)
    }
}

impl<'a> RuleContext<'a> {
    pub fn new(request: &'a Request<'a>, route: Route, prior: PriorState<'a>) -> Self {
        Self {
            request,
            route,
            prior,
            answers: Answers::of(request, prior.pending_calls),
            signature: None,
            results_base: None,
        }
    }

    /// The conversation's tools. Unknown on a thread that the ledger does not know.
    pub(super) fn toolbox(&self) -> Option<&'a Toolbox> {
        self.request.knows_all_tools.then_some(&self.request.toolbox)
    }

    /// On such a thread, only those that this request adds.
    pub(super) fn tools(&self) -> impl Iterator<Item = Declared<'a>> {
        self.request.tools().map(|(tool, definition)| Declared { tool, definition })
    }

    pub(super) fn programmatic_tools(&self) -> impl Iterator<Item = Declared<'a>> {
        self.tools().filter(|declared| declared.tool.is_programmatic())
    }

    /// The tool that `tool_choice` forces, and where it names it.
    pub(super) fn forced_tool(&self) -> Option<(&'a Tool, Node<'a>)> {
        let name = self.request.forced_tool()?;
        Some((self.request.toolbox.named(&name.text()?)?, name))
    }

    /// Tools were added or removed in mid-conversation, where the API may judge them otherwise.
    pub(super) fn tools_changed(&self) -> bool {
        self.request.toolbox.changed
    }

    /// Whether the API may see this tool otherwise than the gateway does.
    pub(super) fn doubts(&self, tool: &Tool) -> bool {
        tool.callers.doubtful || self.tools_changed()
    }

    /// What the previous response left open, for a thread's continuation that does not show it.
    pub(super) fn previous_on_thread(&self) -> Option<&'a PendingCalls> {
        let request = self.request;
        self.prior
            .pending_calls
            .filter(|_| request.continues_thread() && request.messages.last_assistant_turn().is_none())
    }

    /// The ledger's entry for the unfinished code that this request goes on with.
    pub(super) fn matching_pause(&self) -> Option<&'a PendingCalls> {
        let answers = &self.answers;
        self.prior
            .pending_calls
            .filter(|pending_calls| !answers.code_has_ended && answers.belong_to(pending_calls))
    }

    /// The container in which the gateway saw that code.
    pub fn waiting_container(&self) -> Option<&'a Name> {
        let earlier = || self.prior.earlier_calls.filter(|earlier| self.answers.belong_to(earlier));
        self.matching_pause().or_else(earlier)?.container.as_ref()
    }

    /// `count_tokens` has no container, so no rule about one applies to it.
    pub(super) fn uses_containers(&self) -> bool {
        self.route == Route::Messages
    }
}
