//! A request's messages as one list of blocks, with each call tied to its result.

use std::{borrow::Cow, num::NonZeroU32, ops::Range};

use foldhash::HashMap;

use super::{
    Block, BlockKind, Caller,
    json::{Kind, Node},
};

#[derive(Default)]
pub struct History<'a> {
    /// The user's and the assistant's blocks. `system` messages are skipped.
    pub blocks: Vec<Block<'a>>,
    last_assistant: Option<Range<usize>>,
    compacted: usize,
    /// A user message follows the last assistant turn.
    pub is_answered: bool,
    /// A `system` message follows the last assistant turn.
    pub answer_has_system: bool,
    /// Each `tool_addition` and `tool_removal`, also those that a compaction carries, in order.
    pub tool_changes: Vec<Node<'a>>,
    /// The `tool_id` of each caller that names no block before it.
    pub orphans: Vec<Node<'a>>,
    /// The first message after the last assistant turn.
    pub answer_message: Option<Node<'a>>,
    /// The id of the first call, chosen as [`ResponseSummary::first_call`](super::ResponseSummary::first_call) does.
    pub first_call: Option<Node<'a>>,
}

impl<'a> History<'a> {
    pub(super) fn read(messages: Option<Node<'a>>) -> Self {
        let mut reader = Reader::default();
        // A guess that saves most of the growing: a block is some six values, and one in three a call.
        let blocks = messages.map_or(0, |messages| (messages.values() / 6).min(4096));
        reader.history.blocks.reserve(blocks);
        reader.calls.reserve(blocks / 3);
        for message in messages.into_iter().flat_map(Node::items) {
            reader.message(message);
        }
        reader.history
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

    pub fn last_assistant_turn(&self) -> Option<&[Block<'a>]> {
        let turn = self.last_assistant.as_ref()?;
        Some(&self.blocks[turn.start.max(self.compacted).min(turn.end)..turn.end])
    }

    /// The user's blocks after the last assistant turn.
    pub fn answer(&self) -> &[Block<'a>] {
        &self.blocks[self.last_assistant.as_ref().map_or(0, |turn| turn.end)..]
    }
}

#[derive(Default)]
struct Reader<'a> {
    history: History<'a>,
    calls: HashMap<Cow<'a, [u8]>, u32>,
    turn: u32,
    by_assistant: bool,
}

impl<'a> Reader<'a> {
    fn message(&mut self, message: Node<'a>) {
        let [role, content] = message.fields(["role", "content"]);
        let blocks = content.into_iter().flat_map(Node::items);
        let by_assistant = match role.and_then(Node::bytes).as_deref() {
            Some(b"assistant") => true,
            Some(b"user") => false,
            // An unknown role is treated like `system`: findings that depend on it become unsure.
            _ => {
                self.history.answer_has_system = true;
                self.history.tool_changes.extend(blocks.filter(is_tool_change));
                return;
            }
        };

        let start = self.history.blocks.len();
        let continues = std::mem::replace(&mut self.by_assistant, by_assistant) == by_assistant;
        self.turn += u32::from(!continues);
        let plain = content.filter(|content| content.kind() == Kind::String);
        for block in plain.into_iter().chain(blocks) {
            self.block(block);
        }

        let history = &mut self.history;
        history.is_answered = !by_assistant;
        if by_assistant {
            let first =
                |kind| history.blocks[start..].iter().find(|block| block.kind == kind)?.node.get("id");
            history.first_call = history
                .first_call
                .or_else(|| first(BlockKind::Call).or_else(|| first(BlockKind::ServerCall)));
            let earlier = history.last_assistant.take().filter(|_| continues);
            let start = earlier.map_or(start, |turn| turn.start);
            history.last_assistant = Some(start..history.blocks.len());
            history.answer_has_system = false;
            history.answer_message = None;
        } else {
            history.answer_message.get_or_insert(message);
        }
    }

    fn block(&mut self, node: Node<'a>) {
        let [kind, id, answers, caller, cache_control] =
            node.fields(["type", "id", "tool_use_id", "caller", "cache_control"]);
        let history = &mut self.history;
        let index = history.blocks.len() as u32;
        let mut block = Block {
            node,
            kind: BlockKind::of(kind),
            caller: Caller::of(caller),
            by_assistant: self.by_assistant,
            has_cache_control: cache_control.is_some_and(|control| !control.is_null()),
            turn: self.turn,
            partner: None,
        };

        if block.caller == Caller::Code
            && let Some(script) = caller.and_then(|caller| caller.get("tool_id"))
            && script.bytes().is_some_and(|id| !self.calls.contains_key(&id))
        {
            history.orphans.push(script);
        }
        match block.kind {
            BlockKind::Call | BlockKind::ServerCall => {
                self.calls.extend(id.and_then(Node::bytes).map(|id| (id, index)));
            }
            BlockKind::Result | BlockKind::ServerResult => {
                let call = answers.and_then(|id| self.calls.get(&id.bytes()?).copied());
                if let Some(call) = call.filter(|&call| history.blocks[call as usize].partner.is_none()) {
                    block.partner = NonZeroU32::new(call + 1);
                    history.blocks[call as usize].partner = NonZeroU32::new(index + 1);
                }
            }
            BlockKind::Compaction => {
                if node.given("content").is_some() {
                    history.compacted = index as usize;
                    history.orphans.clear();
                }
                let changes = node.get("tool_changes").into_iter().flat_map(Node::items);
                history.tool_changes.extend(changes.filter(is_tool_change));
            }
            BlockKind::ToolChange => history.tool_changes.push(node),
            _ => {}
        }
        history.blocks.push(block);
    }
}

fn is_tool_change(block: &Node) -> bool {
    BlockKind::of(block.get("type")) == BlockKind::ToolChange
}
