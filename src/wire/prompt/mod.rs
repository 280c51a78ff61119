//! A request as the prompt cache sees it: digests and sizes of its parts, in the order in which the model reads them.

mod digest;
mod head;

use std::{ops::Range, sync::Arc};

use compact_str::format_compact;

use self::digest::{ValueDigests, of_block};
pub use self::{
    digest::digest,
    head::{Head, HeadChange, Novelty},
};
use super::{
    BlockKind, Lifetime, MarkerPlace, Name, Request,
    json::{Kind, Node},
};

/// A prompt with more blocks, or with more tools and blocks of `system`, is not compared with others.
const MAX_BLOCKS: usize = 20_000;
const MAX_HEAD_PARTS: usize = 2000;
/// How many of the latest messages may be where the previous request ended.
const MAX_ENDS: usize = 8;

/// The parameters whose change voids a part of the cache.
pub const PARAMETERS: [&str; 4] = ["speed", "tool_choice", "thinking", "output_config.effort"];

/// Programmatic calls and their results are not in it, and neither is what came before a compaction.
pub struct Prompt {
    pub head: Arc<Head>,
    /// The digest of the head as it is written, by which a [`Head`] that was read earlier is found.
    pub written_head: u64,
    pub model: u64,
    /// In the order of [`PARAMETERS`].
    pub parameters: [u32; PARAMETERS.len()],
    pub blocks: Vec<PromptBlock>,
    /// How many of the blocks are up to each `cache_control` in the messages.
    pub markers: Vec<usize>,
    /// That of its last `cache_control`. `None` if it has none.
    pub lifetime: Option<Lifetime>,
    pub is_on_thread: bool,
}

#[derive(Clone, Copy)]
pub struct PromptBlock {
    pub digest: u64,
    /// The digest and the bytes of the messages, up to its end.
    chain: u64,
    bytes: u64,
    message: u32,
    /// `None` for a message's plain string.
    item: Option<u32>,
    pub by_assistant: bool,
    pub kind: BlockKind,
}

impl PromptBlock {
    pub fn pointer(&self) -> Name {
        let item = self.item.map(|item| format_compact!("/{item}")).unwrap_or_default();
        format_compact!("/messages/{}/content{item}", self.message)
    }
}

impl Prompt {
    /// `added` is the top-level `cache_control` that the gateway adds. `known_head` takes the digests of the model and
    /// of the written head, and saves reading that head again.
    pub fn read(
        request: &Request,
        added: Option<Lifetime>,
        known_head: impl FnOnce(u64, u64) -> Option<Arc<Head>>,
    ) -> Option<Self> {
        let [tools, system, speed, thinking, output] =
            request.root.fields(["tools", "system", "speed", "thinking", "output_config"]);
        let head_parts = request.listed.len() + system.map_or(0, |system| system.items().count());
        if head_parts > MAX_HEAD_PARTS {
            return None;
        }
        let (blocks, mut markers) = read_blocks(request)?;
        let last = request.live_markers().last();
        if added.is_some() || last.is_some_and(|marker| marker.place == MarkerPlace::TopLevel) {
            markers.push(blocks.len());
        }

        let model = digest(request.model.map(Node::raw));
        let written_head = digest([tools, system].map(|part| part.map(Node::raw)));
        let parameters =
            [speed, request.tool_choice, thinking, output.and_then(|output| output.get("effort"))];
        let of_parameter = |value: Option<Node>| value.filter(|value| !value.is_null()).map(ValueDigests::of);
        Some(Self {
            head: known_head(model, written_head).unwrap_or_else(|| Arc::new(Head::read(request, system))),
            written_head,
            model,
            parameters: parameters.map(|value| of_parameter(value).unwrap_or_default().parsed as u32),
            blocks,
            markers,
            is_on_thread: request.is_on_thread(),
            lifetime: added.or(last.map(|marker| marker.lifetime)),
        })
    }

    /// The bytes of its first blocks.
    pub fn bytes_of(&self, blocks: usize) -> u64 {
        self.blocks[..blocks].last().map_or(0, |block| block.bytes)
    }

    /// The digest of its head and its first blocks.
    pub fn digest_of(&self, blocks: usize) -> u64 {
        digest((self.head.digest, self.blocks[..blocks].last().map(|block| block.chain)))
    }

    /// The number of blocks before the last assistant turn among the first `blocks`. `None` if there is no such turn.
    pub fn before_last_turn(&self, blocks: usize) -> Option<usize> {
        let last = self.blocks[..blocks].iter().rposition(|block| block.by_assistant)?;
        Some(self.blocks[..last].iter().rposition(|block| !block.by_assistant).map_or(0, |before| before + 1))
    }

    /// How many places the API looks back over in these blocks. Neighboring calls are one, and so are results.
    pub fn positions(&self, blocks: Range<usize>) -> usize {
        let are_one = |one: &PromptBlock, next: &PromptBlock| {
            one.kind == next.kind && matches!(one.kind, BlockKind::Call | BlockKind::Result)
        };
        self.blocks[blocks].chunk_by(are_one).count()
    }

    /// The digest of the last block by the assistant among the first `blocks`.
    pub fn last_written(&self, blocks: usize) -> Option<u64> {
        Some(self.blocks[..blocks].iter().rfind(|block| block.by_assistant)?.digest)
    }

    /// The numbers of blocks that the conversation's previous request may have had, the greatest first. A retry has
    /// them all, and one that resumed code ended within the last assistant turn.
    pub fn possible_ends(&self) -> impl Iterator<Item = usize> {
        let all = self.blocks.len();
        let first = self.before_last_turn(all).unwrap_or(all);
        let ends_message =
            move |&end: &usize| end == all || self.blocks[end].message != self.blocks[end - 1].message;
        (first + 1..=all).rev().filter(ends_message).take(MAX_ENDS).chain([first])
    }
}

/// With the number of blocks up to each marker.
fn read_blocks(request: &Request) -> Option<(Vec<PromptBlock>, Vec<usize>)> {
    let messages = &request.messages;
    let mut known = messages.since_compaction().iter().peekable();
    let mut marked = messages.markers.iter().map(|marker| marker.holder.id()).peekable();
    let (mut blocks, mut markers) = (Vec::with_capacity(messages.blocks.len().min(MAX_BLOCKS)), Vec::new());
    let (mut chain, mut bytes) = (0, 0);
    for (node, message) in messages.list.into_iter().flat_map(Node::items).zip(0..) {
        let [role, content] = node.fields(["role", "content"]);
        let by_assistant = role.is_some_and(|role| role.is("assistant"));
        let plain = content.filter(|content| content.kind() == Kind::String).map(|text| (text, None));
        for (block, item) in
            plain.into_iter().chain(content.into_iter().flat_map(Node::items).zip((0..).map(Some)))
        {
            let past = block.id() + block.values() as u32;
            let is_marked = std::iter::from_fn(|| marked.next_if(|&holder| holder < past)).count() > 0;
            if messages.is_compacted(block) {
                continue;
            }
            // A system message's blocks are not among them.
            let known = known.next_if(|known| known.node.id() == block.id());
            if !known.is_some_and(|known| messages.is_hidden(known)) {
                if blocks.len() == MAX_BLOCKS {
                    return None;
                }
                let (own, own_bytes) = of_block(block);
                (chain, bytes) = (digest((chain, own, by_assistant)), bytes + own_bytes);
                let kind = known.map_or(BlockKind::Other, |known| known.kind);
                blocks.push(PromptBlock { digest: own, chain, bytes, message, item, by_assistant, kind });
            }
            markers.extend(is_marked.then_some(blocks.len()));
        }
    }
    Some((blocks, markers))
}
