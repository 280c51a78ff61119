//! Ties each call to its result in one pass over a history, and notes what is wrong with a pair.

use std::{
    collections::hash_map::Entry,
    hash::{Hash, Hasher},
    iter,
    num::NonZeroU32,
};

use foldhash::{HashMap, HashSet};

use super::{Block, BlockKind, CallState, json::Node, script_tracker::ScriptTracker};

/// Further faults and interruptions are not kept, so that damage costs little more memory than a valid history.
const MAX_NOTED: usize = 10_000;

/// What is wrong with one block. A call that never gets its result has none of these.
#[derive(Clone, Copy)]
pub enum Fault<'a> {
    /// A result, with no call before it.
    NoCall,
    /// A second call of one id, or a result after a call's final one.
    Repeated,
    WrongRole,
    /// A `tool_use` with the id of a server's call.
    ServerId,
    /// A `tool_result` for a server's call.
    ClientResult,
    /// A server's result of another tool than its call.
    WrongType,
    /// A result that is apart from its call. Without an interruption, the model has run in between.
    Split(Option<Interruption<'a>>),
    /// A `tool_use` that this server's result follows in its turn.
    BeforeServerResult(u32),
}

/// What came between a call and its result.
#[derive(Clone, Copy)]
pub struct Interruption<'a> {
    pub at: Node<'a>,
    pub kind: InterruptionKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InterruptionKind {
    /// A user's block that is no result.
    User,
    System,
    /// A system message right after a result, which is where one may go.
    SystemAfterResults,
}

/// What the pass leaves for the rules. Blocks go by their index.
#[derive(Default)]
pub(super) struct Findings<'a> {
    pub faults: Vec<(u32, Fault<'a>)>,
    /// By call: the first that came while it had no result.
    pub interruptions: HashMap<u32, Interruption<'a>>,
}

impl<'a> Findings<'a> {
    fn add_faults(&mut self, faults: impl Iterator<Item = (u32, Fault<'a>)>) {
        self.faults.extend(faults.take(MAX_NOTED - self.faults.len()));
    }
}

#[derive(Default)]
pub(super) struct Pairing<'a> {
    pub findings: Findings<'a>,
    calls: HashMap<Id<'a>, u32>,
    /// The ids of final results that had no call. On a thread, that is all of them.
    without_call: HashSet<Id<'a>>,
    /// The ids of async calls whose latest result said `running`.
    running: HashSet<Id<'a>>,
    /// The calls since the last interruption: those that wait in the container, and the others.
    recent_code: Vec<u32>,
    recent_others: Vec<u32>,
    /// The client's calls in this turn that no server's result has followed.
    client_calls: Vec<u32>,
    /// Where this turn began, or its last fallback.
    attempt_start: usize,
    compacted: u32,
    model_last_ran: u32,
    scripts: ScriptTracker,
}

/// A string that compares by its content, in half the memory of a `Cow`.
#[derive(Clone, Copy)]
struct Id<'a>(Node<'a>);

impl<'a> Id<'a> {
    fn of(node: Option<Node<'a>>) -> Option<Self> {
        node.filter(|node| node.text_len().is_some()).map(Self)
    }

    /// Whether the API gives ids like this one only to calls that it runs itself.
    fn is_servers(self) -> bool {
        self.0.bytes().is_some_and(|id| id.starts_with(b"srvtoolu_") || id.starts_with(b"mcptoolu_"))
    }
}

impl PartialEq for Id<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.text_len() == other.0.text_len() && self.0.bytes() == other.0.bytes()
    }
}

impl Eq for Id<'_> {}

impl Hash for Id<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.bytes().hash(state);
    }
}

/// The members of a block that pairing needs.
pub(super) struct Ids<'a> {
    pub id: Option<Node<'a>>,
    pub answers: Option<Node<'a>>,
    pub status: Option<Node<'a>>,
}

impl<'a> Pairing<'a> {
    pub fn with_capacity(calls: usize) -> Self {
        Self { calls: HashMap::with_capacity_and_hasher(calls, Default::default()), ..Self::default() }
    }

    /// Whether this is an id, and no call so far has it.
    pub fn lacks_call(&self, id: Node<'a>) -> bool {
        Id::of(Some(id)).is_some_and(|id| !self.calls.contains_key(&id))
    }

    /// Appends `block` to `blocks`.
    pub fn push(&mut self, blocks: &mut Vec<Block<'a>>, mut block: Block<'a>, ids: Ids<'a>) {
        let index = blocks.len() as u32;
        if blocks.last().is_none_or(|last| last.turn != block.turn) {
            self.begin_attempt(blocks);
        }
        self.scripts.place(&mut block, index);
        if block.shows_model_ran() {
            self.model_last_ran = block.turn;
        }
        blocks.push(block);

        let fault = if block.kind.is_call() {
            Id::of(ids.id).and_then(|id| self.call(blocks, index, id))
        } else if block.kind.is_result() {
            let is_running =
                block.kind == BlockKind::Result && ids.status.is_some_and(|status| status.is("running"));
            Id::of(ids.answers).map_or(Some(Fault::NoCall), |id| self.result(blocks, index, id, is_running))
        } else {
            if !block.by_assistant {
                self.interrupt(blocks, Interruption { at: block.node, kind: InterruptionKind::User });
            } else if block.kind == BlockKind::Fallback {
                self.fall_back(blocks);
            }
            None
        };
        if let Some(fault) = fault {
            self.findings.add_faults(iter::once((index, fault)));
        }
    }

    /// Another model takes over, and skips this turn's calls and the code that was running.
    fn fall_back(&mut self, blocks: &mut [Block]) {
        for index in
            self.recent_code.drain(..).map(|index| index as usize).chain(self.attempt_start..blocks.len())
        {
            if blocks[index].lacks_result() {
                blocks[index].state = CallState::Skipped;
            }
        }
        self.begin_attempt(blocks);
    }

    fn begin_attempt(&mut self, blocks: &[Block]) {
        self.attempt_start = blocks.len();
        self.client_calls.clear();
    }

    /// The API ignores all that came before this block.
    pub fn compact(&mut self, index: u32) {
        self.compacted = index;
        self.findings.faults.clear();
    }

    pub fn system_message(&mut self, blocks: &[Block], at: Node<'a>) {
        let kind = match blocks.last() {
            Some(last) if last.kind.is_result() => InterruptionKind::SystemAfterResults,
            _ => InterruptionKind::System,
        };
        self.interrupt(blocks, Interruption { at, kind });
    }

    fn interrupt(&mut self, blocks: &[Block], interruption: Interruption<'a>) {
        // Nothing says that the API refuses a system message while code is paused.
        let code = if interruption.kind == InterruptionKind::SystemAfterResults {
            0
        } else {
            self.recent_code.len()
        };
        let recent = self.recent_others.drain(..).chain(self.recent_code.drain(..code));
        let waiting = recent.filter(|&call| blocks[call as usize].partner.is_none());
        let interruptions = &mut self.findings.interruptions;
        interruptions.extend(waiting.take(MAX_NOTED - interruptions.len()).map(|call| (call, interruption)));
    }

    fn call(&mut self, blocks: &mut [Block], index: u32, id: Id<'a>) -> Option<Fault<'a>> {
        let call = blocks[index as usize];
        let mut fault = match call.kind {
            _ if !call.by_assistant => Some(Fault::WrongRole),
            BlockKind::Call if id.is_servers() => Some(Fault::ServerId),
            _ => None,
        };
        let mut is_valid = fault.is_none();
        match self.calls.entry(id) {
            Entry::Vacant(entry) => _ = entry.insert(index),
            Entry::Occupied(mut entry) => {
                let earlier = blocks[*entry.get() as usize];
                if *entry.get() >= self.compacted {
                    fault = fault.or(Some(Fault::Repeated));
                    // A result that may still come for the earlier call is that call's.
                    let may_wait = earlier.kind.is_servers() || earlier.turn == call.turn;
                    is_valid &= !(earlier.lacks_result() && may_wait);
                }
                if is_valid {
                    entry.insert(index);
                }
            }
        }

        if !is_valid {
            blocks[index as usize].state = CallState::Invalid;
        } else if call.kind == BlockKind::Call {
            self.recent_others.push(index);
            self.client_calls.push(index);
        } else if call.runs_code || call.may_be_from_code() {
            self.recent_code.push(index);
        } else {
            self.recent_others.push(index);
        }
        fault
    }

    fn result(
        &mut self,
        blocks: &mut [Block],
        index: u32,
        id: Id<'a>,
        is_running: bool,
    ) -> Option<Fault<'a>> {
        let result = blocks[index as usize];
        let was_running = !self.running.is_empty() && self.running.remove(&id);
        if is_running {
            self.running.insert(id);
        }
        let Some(&call_index) = self.calls.get(&id) else {
            return Some(match result.kind {
                BlockKind::Result if id.is_servers() => Fault::ClientResult,
                _ if !is_running && self.without_call.len() < MAX_NOTED && !self.without_call.insert(id) => {
                    Fault::Repeated
                }
                _ => Fault::NoCall,
            });
        };

        let call = blocks[call_index as usize];
        let fits = |result: &Block| result.kind.is_servers() == call.kind.is_servers();
        let earlier = call.partner.map(|earlier| blocks[earlier.get() as usize - 1]);
        if earlier.is_none_or(|earlier| fits(&result) && !fits(&earlier)) {
            blocks[index as usize].partner = NonZeroU32::new(call_index + 1);
            blocks[call_index as usize].partner = NonZeroU32::new(index + 1);
        }
        if earlier.is_none() {
            self.scripts.end(&call, call_index);
        }

        if call.state == CallState::Invalid {
            None
        } else if result.kind == BlockKind::Result && call.kind.is_servers() {
            Some(Fault::ClientResult)
        } else if earlier.is_some_and(|earlier| fits(&earlier)) && !was_running {
            Some(Fault::Repeated)
        } else if !has_fitting_type(&call, &result) {
            Some(Fault::WrongType)
        } else if result.by_assistant != result.kind.is_servers() {
            Some(Fault::WrongRole)
        } else if was_running {
            None
        } else {
            if call.kind.is_servers() && !call.may_be_from_code() {
                let overtaken = self.client_calls.drain(..);
                self.findings.add_faults(overtaken.map(|call| (call, Fault::BeforeServerResult(index))));
            }
            self.split(&call, call_index, &result)
        }
    }

    fn split(&self, call: &Block, call_index: u32, result: &Block) -> Option<Fault<'a>> {
        let interruption = self.findings.interruptions.get(&call_index).copied();
        if call.kind.is_servers() {
            (interruption.is_some() || self.model_last_ran > call.turn).then_some(Fault::Split(interruption))
        } else if result.turn > call.turn + 1 {
            Some(Fault::Split(None))
        } else {
            interruption.map(|interruption| Fault::Split(Some(interruption)))
        }
    }
}

/// The server tools that the gateway knows, with the type of their results.
const RESULT_TYPES: [(&str, &str); 8] = [
    ("web_search", "web_search_tool_result"),
    ("web_fetch", "web_fetch_tool_result"),
    ("code_execution", "code_execution_tool_result"),
    ("bash_code_execution", "bash_code_execution_tool_result"),
    ("text_editor_code_execution", "text_editor_code_execution_tool_result"),
    ("tool_search_tool_regex", "tool_search_tool_result"),
    ("tool_search_tool_bm25", "tool_search_tool_result"),
    ("advisor", "advisor_tool_result"),
];

/// The `type` of a call's result. `None` for a server tool that the gateway does not know.
pub fn result_type(call: &Block) -> Option<&'static str> {
    match call.kind {
        BlockKind::Call => Some("tool_result"),
        BlockKind::McpCall => Some("mcp_tool_result"),
        _ if call.is_script => Some("code_execution_tool_result"),
        _ => {
            let name = call.node.get("name")?;
            RESULT_TYPES.iter().find(|(tool, _)| name.is(tool)).map(|&(_, result)| result)
        }
    }
}

/// A tool or a type that the gateway does not know may go with any other.
fn has_fitting_type(call: &Block, result: &Block) -> bool {
    match (call.kind, result.kind) {
        (BlockKind::Call, BlockKind::Result) | (BlockKind::McpCall, BlockKind::McpResult) => true,
        (BlockKind::ServerCall, BlockKind::ServerResult) => {
            let found = result.node.get("type");
            let is_found = |kind| found.is_some_and(|found| found.is(kind));
            result_type(call).is_none_or(is_found) || !RESULT_TYPES.iter().any(|&(_, known)| is_found(known))
        }
        _ => false,
    }
}
