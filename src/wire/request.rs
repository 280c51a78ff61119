//! The small view of a Messages request that the rules, the ledger and the estimate share.

use std::{borrow::Cow, cell::LazyCell, iter, sync::Arc};

use foldhash::HashSet;

use super::{
    Block, BlockKind, CURRENT_CODE_VERSION, Caller, Callers, Definition, Marker, Messages, Name, Tool,
    ToolKind, Toolbox,
    json::{Kind, Node},
    schema, tool_changes,
};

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
    /// The conversation's tools, as far as they are known.
    pub toolbox: Arc<Toolbox>,
    /// False for a thread's continuation, until it has inherited the thread's tools.
    pub knows_all_tools: bool,
    /// The entries of `tools`.
    pub listed: Vec<Definition<'a>>,
    /// Those of the toolbox, in its order, where additions or removals set it apart from `listed`.
    folded: Option<Vec<Definition<'a>>>,
    pub messages: Messages<'a>,
    /// The cache markers on `tools`, on `system` and at the top level.
    pub(super) outer_markers: Vec<Marker<'a>>,
}

impl<'a> Request<'a> {
    pub fn read(root: Node<'a>) -> Self {
        Self::with_tools(root, Definition::listed_in(root).collect())
    }

    /// Reads all but the tools from `root`.
    pub fn with_tools(root: Node<'a>, listed: Vec<Definition<'a>>) -> Self {
        Self::with_changed_tools(root, listed, Tool::read)
    }

    /// As [`with_tools`](Self::with_tools), where `read_tool` says what each definition will be sent as.
    pub fn with_changed_tools(
        root: Node<'a>,
        listed: Vec<Definition<'a>>,
        read_tool: impl Fn(Definition) -> Tool,
    ) -> Self {
        let members = root.fields([
            "model",
            "container",
            "tool_choice",
            "thread",
            "messages",
            "system",
            "cache_control",
        ]);
        Self::new(root, listed, members, read_tool)
    }

    /// A request that is only its tools.
    pub fn of_tools(root: Node<'a>, listed: Vec<Definition<'a>>) -> Self {
        Self::new(root, listed, [None; 7], Tool::read)
    }

    fn new(
        root: Node<'a>,
        listed: Vec<Definition<'a>>,
        members: [Option<Node<'a>>; 7],
        read_tool: impl Fn(Definition) -> Tool,
    ) -> Self {
        let [model, container, tool_choice, thread, messages, system, cache_control] = members;
        let thread = read_thread(thread);
        let knows_all_tools = !matches!(thread, Thread::Continue { .. });
        let tools = listed.iter().copied().filter(|_| knows_all_tools).map(read_tool).collect();
        let mut request = Self {
            root,
            model,
            container,
            tool_choice,
            thread,
            toolbox: Arc::new(Toolbox { tools, ..Toolbox::default() }),
            knows_all_tools,
            listed,
            folded: None,
            messages: Messages::read(messages),
            outer_markers: Vec::new(),
        };
        request.outer_markers = request.read_outer_markers(system, cache_control);
        request.fold_tool_changes();
        request.messages.resolve_callers(&request.toolbox);
        request
    }

    pub fn bills_customer(&self) -> bool {
        self.root
            .get("billing_policy")
            .and_then(|policy| policy.get("bill_to"))
            .is_some_and(|payer| payer.is("user_profile"))
    }

    /// Gives a thread's continuation the tools that the thread had before it.
    pub fn inherit_tools(&mut self, toolbox: &Arc<Toolbox>) {
        if self.continues_thread() {
            (self.toolbox, self.folded, self.knows_all_tools) = (toolbox.clone(), None, true);
            self.fold_tool_changes();
        }
    }

    /// Lets only code call each custom tool that names no callers. Returns how many there are.
    pub fn assume_programmatic(&mut self) -> usize {
        let is_undecided = |(tool, definition): (&Tool, Definition)| {
            tool.kind == ToolKind::Custom && definition.get("allowed_callers").is_none()
        };
        let undecided: Vec<_> = self.tools().map(is_undecided).collect();
        let tools = Arc::make_mut(&mut self.toolbox).tools.iter_mut().zip(undecided);
        let callers = Callers { code: Some(CURRENT_CODE_VERSION), ..Callers::default() };
        tools.filter(|(_, is_undecided)| *is_undecided).map(|(tool, _)| tool.callers = callers).count()
    }

    fn fold_tool_changes(&mut self) {
        if !self.messages.tool_changes.is_empty() {
            let (toolbox, folded) =
                tool_changes::fold(&self.toolbox, self.definitions(), &self.messages.tool_changes);
            (self.toolbox, self.folded) = (Arc::new(toolbox), Some(folded));
        }
    }

    /// The toolbox's tools with their definitions. For an inherited tool, that is the `thread` member.
    pub fn tools(&self) -> impl Iterator<Item = (&Tool, Definition<'a>)> {
        self.toolbox.tools.iter().zip(self.definitions())
    }

    fn definitions(&self) -> impl Iterator<Item = Definition<'a>> {
        let (own, inherited) = match (&self.folded, &self.thread) {
            (Some(folded), _) => (&folded[..], None),
            (None, &Thread::Continue { at, .. }) => (&[][..], Some(Definition::new(at))),
            (None, _) => (&self.listed[..], None),
        };
        own.iter().copied().chain(inherited.into_iter().flat_map(iter::repeat))
    }

    /// Every definition in the request, also one that is later replaced or removed, and whether it stands in
    /// a `tool_addition`.
    pub fn written_tools(&self) -> impl Iterator<Item = (Definition<'a>, bool)> {
        let added = self.messages.tool_changes.iter().copied().filter_map(tool_changes::added_definition);
        (self.listed.iter().map(|&listed| (listed, false))).chain(added.map(|added| (added, true)))
    }

    /// The schemas of the client's own tools among those, each with its tool's name.
    pub fn written_schemas(&self) -> impl Iterator<Item = (Node<'a>, Option<Node<'a>>, bool)> {
        self.written_tools().filter_map(|(definition, is_added)| {
            let [schema, name, kind] = definition.fields(["input_schema", "name", "type"]);
            let is_custom = kind.is_none_or(|kind| kind.is_null() || kind.is("custom"));
            Some((schema.filter(|schema| is_custom && schema.kind() == Kind::Object)?, name, is_added))
        })
    }

    /// The `tool_name` of each reference in the history to a tool that is not declared. None where some tools'
    /// names are not known: a toolset's members, and those of a thread that the ledger has not seen.
    pub fn unknown_references(&self) -> impl Iterator<Item = Node<'a>> {
        let names: LazyCell<Option<HashSet<_>>, _> = LazyCell::new(|| {
            let is_toolset =
                |tool: &Tool| matches!(tool.kind, ToolKind::McpToolset | ToolKind::ScreenToolset);
            let has_toolset = self.toolbox.known().any(is_toolset);
            (self.knows_all_tools && !has_toolset)
                .then(|| self.toolbox.known().map(|tool| &*tool.name).collect())
        });
        self.messages.tool_references.iter().copied().filter(move |reference| {
            names.as_ref().zip(reference.name()).is_some_and(|(names, name)| !names.contains(&*name))
        })
    }

    /// Where the request names its container. An object with only `skills` names none.
    pub fn container_id(&self) -> Option<Node<'a>> {
        let container = self.container?;
        let id = container.get("id").unwrap_or(container);
        id.text_len().is_some_and(|length| length > 0).then_some(id)
    }

    /// Whether `tool_choice` has this `type`.
    pub fn chooses(&self, kind: &str) -> bool {
        self.tool_choice.and_then(|choice| choice.get("type")).is_some_and(|given| given.is(kind))
    }

    /// Where `tool_choice` names the tool that it forces.
    pub fn forced_tool(&self) -> Option<Node<'a>> {
        self.tool_choice?.get("name").filter(|_| self.chooses("tool"))
    }

    /// Where `tool_choice` disables parallel tool use.
    pub fn parallel_disabled(&self) -> Option<Node<'a>> {
        self.tool_choice?.get("disable_parallel_tool_use").filter(|flag| flag.is_true())
    }

    pub fn is_on_thread(&self) -> bool {
        !matches!(self.thread, Thread::None)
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
        self.lacks_callers_in(self.messages.since_compaction())
    }

    /// The same for some of its blocks.
    pub fn lacks_callers_in(&self, blocks: &[Block]) -> bool {
        let code_only: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
            self.toolbox.known().filter(|tool| tool.is_code_only()).map(|tool| &*tool.name).collect()
        });
        blocks
            .iter()
            .filter(|block| block.kind == BlockKind::Call && block.caller == Caller::Absent)
            .any(|block| !code_only.is_empty() && code_only.contains(&*block.tool()))
    }

    /// The schemas of programmatic tools that are too deep to judge.
    pub fn too_deep_schemas(&self) -> impl Iterator<Item = Node<'a>> {
        (self.tools().filter(|(tool, _)| tool.is_programmatic()))
            .filter_map(|(_, definition)| definition.get("input_schema"))
            .filter(|input_schema| input_schema.levels() > schema::MAX_LEVELS)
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
