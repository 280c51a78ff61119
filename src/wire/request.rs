//! The small view of a Messages request that the rules, the ledger and the estimate share.

use std::{borrow::Cow, cell::LazyCell, sync::Arc};

use foldhash::HashSet;

use super::{BlockKind, Caller, History, Name, Tool, Toolbox, json::Node, schema};

/// The two routes whose bodies the gateway reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Messages,
    CountTokens,
}

#[derive(Clone)]
pub enum Thread<'a> {
    None,
    Create,
    /// The request holds only what is new since the response `previous`.
    Continue {
        previous: Name,
        at: Node<'a>,
    },
}

pub struct Request<'a> {
    pub root: Node<'a>,
    pub model: Option<Node<'a>>,
    pub container: Option<Node<'a>>,
    pub tool_choice: Option<Node<'a>>,
    pub thread: Thread<'a>,
    /// The tools that this request itself declares, with their definitions in the same order.
    pub toolbox: Arc<Toolbox>,
    pub definitions: Vec<Node<'a>>,
    pub history: History<'a>,
}

impl<'a> Request<'a> {
    pub fn read(root: Node<'a>) -> Self {
        let [model, container, tool_choice, thread, tools, messages] =
            root.fields(["model", "container", "tool_choice", "thread", "tools", "messages"]);
        Self {
            model,
            container,
            tool_choice,
            thread: read_thread(thread),
            ..Self::with(root, tools, History::read(messages))
        }
    }

    /// A request that is only a `tools` array.
    pub fn of_tools(tools: Node<'a>) -> Self {
        Self::with(tools, Some(tools), History::default())
    }

    fn with(root: Node<'a>, tools: Option<Node<'a>>, history: History<'a>) -> Self {
        let definitions: Vec<_> = (tools.into_iter().flat_map(Node::items))
            .filter(|definition| definition.members().next().is_some())
            .collect();
        let toolbox = Toolbox {
            tools: definitions.iter().copied().map(Tool::read).collect(),
            changed: history.changes_tools,
        };
        Self {
            root,
            model: None,
            container: None,
            tool_choice: None,
            thread: Thread::None,
            toolbox: Arc::new(toolbox),
            definitions,
            history,
        }
    }

    /// Where the request names its container. An object with only `skills` names none.
    pub fn container_id(&self) -> Option<Node<'a>> {
        let container = self.container?;
        let id = container.get("id").unwrap_or(container);
        id.text_len().is_some_and(|length| length > 0).then_some(id)
    }

    pub fn continues_thread(&self) -> bool {
        matches!(self.thread, Thread::Continue { .. })
    }

    /// The input tokens at which the request has the API clear or compact old results. 0 where its
    /// trigger counts something else.
    pub fn trims_context_at(&self) -> Option<u64> {
        const LOWEST_DEFAULT: u64 = 100_000;
        let edits = self.root.get("context_management")?.get("edits")?.items();
        let trims = |kind: Cow<[u8]>| kind.starts_with(b"clear_tool_uses_") || kind.starts_with(b"compact_");
        let trimming = edits.filter(|edit| edit.get("type").and_then(Node::bytes).is_some_and(trims));
        let limit = |trigger: Node| match trigger.fields(["type", "value"]) {
            [Some(kind), Some(value)] if kind.is("input_tokens") => value.as_u64().unwrap_or(0),
            _ => 0,
        };
        trimming.map(|edit| edit.given("trigger").map_or(LOWEST_DEFAULT, limit)).min()
    }

    /// Whether a call to a tool that only code should call is replayed with no caller.
    pub fn may_have_lost_callers(&self) -> bool {
        let code_only: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
            self.toolbox.tools.iter().filter(|tool| tool.is_code_only()).map(|tool| &*tool.name).collect()
        });
        (self.history.since_compaction().iter())
            .filter(|block| block.kind == BlockKind::Call && block.caller == Caller::Absent)
            .any(|block| !code_only.is_empty() && code_only.contains(&*block.tool()))
    }

    /// The first programmatic tool's schema that is too deep to judge.
    pub fn too_deep_schema(&self) -> Option<Node<'a>> {
        (self.toolbox.tools.iter().zip(&self.definitions))
            .filter(|(tool, _)| tool.is_programmatic())
            .filter_map(|(_, definition)| definition.get("input_schema"))
            .find(|input_schema| input_schema.levels() > schema::MAX_LEVELS)
    }
}

fn read_thread(thread: Option<Node<'_>>) -> Thread<'_> {
    let Some(at) = thread else { return Thread::None };
    match at.fields(["type", "previous_message_id"]) {
        [Some(kind), previous] if kind.is("continue") => {
            Thread::Continue { previous: previous.and_then(Node::name).unwrap_or_default(), at }
        }
        [Some(kind), _] if kind.is("create") => Thread::Create,
        _ => Thread::None,
    }
}
