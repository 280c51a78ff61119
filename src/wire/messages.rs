//! A request's messages as one list of blocks, with each call tied to its result.

use std::{cell::LazyCell, ops::Range};

use foldhash::HashMap;

use super::{
    Block, BlockKind, CallState, Caller, Fault, InScript, Interruption, Marker, MarkerPlace, Name, Toolbox,
    block::{is_empty_content, is_invalid_id, runs_code},
    json::{Kind, Node},
    pairing::{Findings, Ids, Pairing},
    parts::for_each_part,
    step::is_script,
    tool_changes::added_definition,
};

/// A long script is a run of such turns too, so the search for calls that were split off needs an end.
const MAX_SPLIT_OFF: usize = 256;

#[derive(Default)]
pub struct Messages<'a> {
    pub list: Option<Node<'a>>,
    /// The user's and the assistant's blocks. `system` messages are skipped.
    pub blocks: Vec<Block<'a>>,
    last_assistant: Option<Range<usize>>,
    compacted: usize,
    findings: Findings<'a>,
    /// A server's call from this block on may still get its result.
    open_from: usize,
    /// A user message follows the last assistant turn.
    pub is_answered: bool,
    /// The first `system` message after the last assistant turn.
    pub answer_system: Option<Node<'a>>,
    /// Each `tool_addition` and `tool_removal`, also those that a compaction carries, in order.
    pub tool_changes: Vec<Node<'a>>,
    /// The `tool_id` of each caller that names no block before it.
    pub orphans: Vec<Node<'a>>,
    /// Each `cache_control` in the messages, `system` ones included.
    pub markers: Vec<Marker<'a>>,
    /// The `tool_name` of each `tool_reference` in a result, since the last compaction.
    pub tool_references: Vec<Node<'a>>,
    /// The last message of the last assistant turn.
    pub last_assistant_message: Option<Node<'a>>,
    /// The number of the turn that the response begins or continues.
    pub response_turn: u32,
    /// The first message after the last assistant turn.
    pub answer_message: Option<Node<'a>>,
    first_call: Option<Node<'a>>,
}

impl<'a> Messages<'a> {
    pub(super) fn read(messages: Option<Node<'a>>) -> Self {
        // A guess that saves most of the growing: a block is five values or more, and one in three a call.
        let blocks = messages.map_or(0, |messages| (messages.values() / 5 + 2).min(4096));
        let mut builder =
            MessagesBuilder { pairing: Pairing::with_capacity(blocks / 3), ..MessagesBuilder::default() };
        builder.messages.blocks.reserve(blocks);
        for message in messages.into_iter().flat_map(Node::items) {
            builder.message(message);
        }
        let response_turn = builder.turn + u32::from(!builder.by_assistant);
        Self { list: messages, findings: builder.pairing.findings, response_turn, ..builder.messages }
    }

    fn add_tool_change(&mut self, change: Node<'a>, block: Option<u32>) {
        self.tool_changes.push(change);
        if let Some(tool) = added_definition(change) {
            self.markers.extend(Marker::new(tool.node, tool.get("cache_control"), MarkerPlace::Part, block));
        }
    }

    /// The id of the first call, chosen as [`ResponseSummary::first_call`](super::ResponseSummary::first_call) does.
    pub fn first_call(&self) -> Option<Name> {
        self.first_call?.name()
    }

    /// Settles what depends on the tools: a call with no caller can be from code only if code may call its tool.
    pub(super) fn resolve_callers(&mut self, toolbox: &Toolbox) {
        let callers: LazyCell<HashMap<_, _>, _> =
            LazyCell::new(|| toolbox.known().map(|tool| (&*tool.name, tool.callers)).collect());
        for call in self.blocks.iter_mut().filter(|block| block.may_have_lost_caller()) {
            let callers = callers.get(&*call.tool()).copied().unwrap_or_default();
            if callers.code.is_none() || callers.direct && call.caller == Caller::Direct {
                call.in_script = InScript::No;
            }
        }
        self.open_from = self.compacted + first_open_block(self.since_compaction());
    }

    /// The faults since the last compaction, each with its block.
    pub fn faults(&self) -> impl Iterator<Item = (&Block<'a>, Fault<'a>)> {
        self.findings.faults.iter().map(|&(index, fault)| (&self.blocks[index as usize], fault))
    }

    /// The server's calls that have no result, in turns that are closed.
    pub fn lost_results(&self) -> impl Iterator<Item = &Block<'a>> {
        let closed = &self.blocks[self.compacted..self.open_from];
        closed.iter().filter(|block| block.kind.is_servers() && block.lacks_result())
    }

    /// The blocks of the turns that are not closed. A server's call among them may still get its result.
    pub fn open_turns(&self) -> &[Block<'a>] {
        &self.blocks[self.open_from..]
    }

    /// The calls to code execution among them that have no result, also those before a fallback.
    pub fn unfinished_scripts(&self) -> impl Iterator<Item = &Block<'a>> {
        (self.open_turns().iter())
            .filter(|block| block.runs_code && block.partner.is_none() && block.state != CallState::Invalid)
    }

    /// The server's calls that wait for the next response, each with what has interrupted it.
    pub fn waiting_calls(&self) -> impl Iterator<Item = (&Block<'a>, Option<Interruption<'a>>)> {
        (self.open_turns().iter().zip(self.open_from as u32..))
            .filter(|(block, _)| block.kind.is_servers() && block.lacks_result())
            .map(|(call, index)| (call, self.findings.interruptions.get(&index).copied()))
    }

    /// A call's first result, or that result's call.
    pub fn partner(&self, block: &Block) -> Option<&Block<'a>> {
        block.partner.map(|index| &self.blocks[index.get() as usize - 1])
    }

    /// The blocks that the API still reads: those from the last compaction on.
    pub fn since_compaction(&self) -> &[Block<'a>] {
        &self.blocks[self.compacted..]
    }

    pub fn before_compaction(&self) -> &[Block<'a>] {
        &self.blocks[..self.compacted]
    }

    /// Whether this value in the messages stands before the last compaction.
    pub fn is_compacted(&self, node: Node) -> bool {
        self.compacted > 0 && node.id() < self.blocks[self.compacted].node.id()
    }

    /// Whether it is a programmatic call or the result of one, neither of which the model reads.
    pub fn is_hidden(&self, block: &Block) -> bool {
        block.is_programmatic_call() || self.partner(block).is_some_and(Block::is_programmatic_call)
    }

    pub fn last_assistant_turn(&self) -> Option<&[Block<'a>]> {
        let turn = self.last_assistant.as_ref()?;
        Some(&self.blocks[turn.start.max(self.compacted).min(turn.end)..turn.end])
    }

    /// The `turn` of those blocks.
    pub fn last_assistant_turn_number(&self) -> Option<u32> {
        Some(self.last_assistant_turn()?.first()?.turn)
    }

    /// The client's calls in earlier turns that may have come in one response with the last assistant turn, the
    /// latest first. Some frameworks replay parallel calls as one turn each, and only the first has other blocks.
    pub fn calls_split_off(&self) -> impl Iterator<Item = &Block<'a>> {
        let mut has_only_calls = true;
        let turns = self.since_compaction().chunk_by(|a, b| a.turn == b.turn).rev();
        let run = turns.filter(|turn| turn[0].by_assistant).take_while(move |turn| {
            std::mem::replace(&mut has_only_calls, turn.iter().all(|block| block.kind == BlockKind::Call))
        });
        let blocks = run.skip(1).flat_map(|turn| turn.iter().rev());
        blocks.filter(|block| block.kind == BlockKind::Call).take(MAX_SPLIT_OFF)
    }

    /// The user's blocks after the last assistant turn.
    pub fn answer(&self) -> &[Block<'a>] {
        &self.blocks[self.last_assistant.as_ref().map_or(0, |turn| turn.end)..]
    }
}

/// A server tool may stay unfinished only while the client answers calls. Once the model writes
/// again, or the user speaks with no call to answer, all turns before are closed.
fn first_open_block(blocks: &[Block]) -> usize {
    let mut start = blocks.len();
    let mut turns = blocks.chunk_by(|a, b| a.turn == b.turn).rev().peekable();
    while let Some(turn) = turns.next() {
        start -= turn.len();
        let closes = match turn[0].by_assistant {
            true => turn.iter().any(Block::shows_model_ran),
            false => {
                !turns.peek().is_some_and(|before| before.iter().any(|block| block.kind == BlockKind::Call))
            }
        };
        if closes {
            break;
        }
    }
    start
}

#[derive(Default)]
struct MessagesBuilder<'a> {
    messages: Messages<'a>,
    pairing: Pairing<'a>,
    turn: u32,
    by_assistant: bool,
}

impl<'a> MessagesBuilder<'a> {
    fn message(&mut self, message: Node<'a>) {
        let [role, content] = message.fields(["role", "content"]);
        let blocks = content.into_iter().flat_map(Node::items);
        let by_assistant = match role.and_then(Node::bytes).as_deref() {
            Some(b"assistant") => true,
            Some(b"user") => false,
            // An unknown role is treated like `system`: findings that depend on it become unsure.
            _ => {
                self.messages.answer_system.get_or_insert(message);
                self.pairing.system_message(&self.messages.blocks, message);
                for block in blocks {
                    if is_tool_change(&block) {
                        self.messages.add_tool_change(block, None);
                    }
                    self.messages.markers.extend(Marker::new(
                        block,
                        block.get("cache_control"),
                        MarkerPlace::Block,
                        None,
                    ));
                }
                return;
            }
        };

        let start = self.messages.blocks.len();
        let continues = std::mem::replace(&mut self.by_assistant, by_assistant) == by_assistant;
        self.turn += u32::from(!continues);
        let plain = content.filter(|content| content.kind() == Kind::String);
        for block in plain.into_iter().chain(blocks) {
            self.block(block);
        }

        let messages = &mut self.messages;
        messages.is_answered = !by_assistant;
        if by_assistant {
            let first =
                |kind| messages.blocks[start..].iter().find(|block| block.kind == kind)?.node.get("id");
            messages.first_call = messages
                .first_call
                .or_else(|| first(BlockKind::Call).or_else(|| first(BlockKind::ServerCall)));
            let earlier = messages.last_assistant.take().filter(|_| continues);
            let start = earlier.map_or(start, |turn| turn.start);
            messages.last_assistant = Some(start..messages.blocks.len());
            messages.last_assistant_message = Some(message);
            messages.answer_system = None;
            messages.answer_message = None;
        } else {
            messages.answer_message.get_or_insert(message);
        }
    }

    fn block(&mut self, node: Node<'a>) {
        let [kind, id, answers, content, caller, is_error, status, cache_control, source] = node.fields([
            "type",
            "id",
            "tool_use_id",
            "content",
            "caller",
            "is_error",
            "status",
            "cache_control",
            "source",
        ]);
        let (messages, kind) = (&mut self.messages, BlockKind::of(kind));
        let has_failed =
            is_error.is_some_and(Node::is_true) || status.is_some_and(|status| status.is("failed"));
        let server_tool = (kind == BlockKind::ServerCall).then(|| node.get("name")).flatten();
        let block = Block {
            node,
            kind,
            caller: Caller::of(caller),
            by_assistant: self.by_assistant,
            has_invalid_id: kind.is_call() && is_invalid_id(id) || kind.is_result() && is_invalid_id(answers),
            is_empty_error: has_failed && kind == BlockKind::Result && is_empty_content(content),
            runs_code: runs_code(server_tool),
            is_script: is_script(server_tool),
            in_script: InScript::No,
            state: CallState::Live,
            turn: self.turn,
            partner: None,
        };

        let index = Some(messages.blocks.len() as u32);
        for_each_part([content, source], &mut |part| {
            messages.markers.extend(Marker::new(part.node, part.cache_control, MarkerPlace::Part, index));
            messages.tool_references.extend(part.referenced_tool);
        });

        if block.caller == Caller::Code
            && let Some(script) = caller.and_then(|caller| caller.get("tool_id"))
            && self.pairing.lacks_call(script)
        {
            messages.orphans.push(script);
        }
        match kind {
            BlockKind::Compaction => {
                if node.given("content").is_some() {
                    messages.compacted = messages.blocks.len();
                    messages.orphans.clear();
                    messages.tool_references.clear();
                    self.pairing.compact(messages.compacted as u32);
                }
                let changes = node.get("tool_changes").into_iter().flat_map(Node::items);
                messages.tool_changes.extend(changes.filter(is_tool_change));
            }
            BlockKind::ToolChange => messages.add_tool_change(node, index),
            _ => {}
        }
        messages.markers.extend(Marker::new(node, cache_control, MarkerPlace::Block, index));
        self.pairing.push(&mut messages.blocks, block, Ids { id, answers, status });
    }
}

fn is_tool_change(block: &Node) -> bool {
    BlockKind::of(block.get("type")) == BlockKind::ToolChange
}
