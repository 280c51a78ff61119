//! A prompt's head: its tools and its system prompt, which come before the messages.

use compact_str::format_compact;
use foldhash::HashSet;

use super::digest::{ValueDigests, digest};
use crate::wire::{
    Name, Request,
    json::{Kind, Node},
    sanitize,
};

/// A text is compared in pieces of this many bytes, to tell a near copy from another text.
const PIECE_BYTES: usize = 128;
/// A near copy has at most this share of new tools and of new text, or else a few new pieces.
const NEAR_COPY: f64 = 0.1;
const FEW_PIECES: u64 = 3;
/// Claude Code opens its system prompt with a block that differs in each request, and that the API takes out.
const ATTRIBUTION: &[u8] = b"x-anthropic-billing-header:";

/// Without deferred tools, which are not in the prompt.
#[derive(Debug, Default)]
pub struct Head {
    tools: Vec<Part>,
    system: Vec<Part>,
    pub digest: u64,
    pub bytes: u64,
    /// Those up to its last `cache_control`.
    pub marked_bytes: u64,
    /// The client's own tools: their number, and their bytes.
    pub own_tools: (u64, u64),
}

/// A tool, or a block of the system prompt.
#[derive(Debug)]
struct Part {
    /// The tool's name, or the block's JSON pointer.
    place: Name,
    parsed: u32,
    ordered: u32,
    /// Those of a text's pieces, counted from its start and from its end, so that an insertion leaves one of each pair.
    pieces: Box<[[u16; 2]]>,
    bytes: u32,
}

impl Part {
    fn new_bytes(&self, earlier: &Self) -> u64 {
        let has = |at: usize, end: usize| {
            earlier.pieces.get(at).is_some_and(|other| other[end] == self.pieces[at][end])
        };
        let count = self.pieces.len();
        ((0..count).filter(|&at| !has(at, 0) && !has(count - 1 - at, 1)).count() * PIECE_BYTES) as u64
    }
}

#[derive(Clone, Copy)]
pub struct Novelty {
    pub bytes: u64,
    pub is_near_copy: bool,
}

/// The first difference between two heads, and its place.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HeadChange {
    Tools(Name),
    ToolOrder(Name),
    System(Name),
}

impl Head {
    pub(super) fn read(request: &Request, system: Option<Node>) -> Self {
        let mut head = Self::default();
        for tool in request.listed.iter().map(|definition| definition.node) {
            let [name, kind, schema, defer_loading] =
                tool.fields(["name", "type", "input_schema", "defer_loading"]);
            if defer_loading.is_some_and(Node::is_true) {
                continue;
            }
            let place = sanitize(&name.or(kind).and_then(Node::name).unwrap_or_default());
            let (digests, bytes) = (ValueDigests::of_definition(tool), tool.content_len());
            if schema.is_some() {
                head.own_tools = (head.own_tools.0 + 1, head.own_tools.1 + bytes as u64);
            }
            let part = head.add(tool, digests, Box::default(), bytes, place);
            head.tools.push(part);
        }

        let plain =
            system.filter(|system| system.kind() == Kind::String).map(|text| (text, "/system".into()));
        let blocks = system.into_iter().flat_map(Node::items).zip(0..);
        let blocks =
            blocks.map(|(block, position): (_, usize)| (block, format_compact!("/system/{position}")));
        for (block, place) in plain.into_iter().chain(blocks) {
            let text = block.get("text").unwrap_or(block).bytes().unwrap_or_default();
            if !text.is_empty() && !text.starts_with(ATTRIBUTION) {
                let (whole, pieces) =
                    (digest(&text), text.chunks(PIECE_BYTES).zip(text.rchunks(PIECE_BYTES)));
                let pieces =
                    pieces.map(|(first, last)| [first, last].map(|piece| digest(piece) as u16)).collect();
                let part = head.add(
                    block,
                    ValueDigests { parsed: whole, ordered: whole },
                    pieces,
                    text.len(),
                    place,
                );
                head.system.push(part);
            }
        }
        head
    }

    fn add(
        &mut self,
        holder: Node,
        digests: ValueDigests,
        pieces: Box<[[u16; 2]]>,
        bytes: usize,
        place: Name,
    ) -> Part {
        self.digest = digest((self.digest, digests.ordered));
        self.bytes += bytes as u64;
        if holder.given("cache_control").is_some() {
            self.marked_bytes = self.bytes;
        }
        let (parsed, ordered) = (digests.parsed as u32, digests.ordered as u32);
        Part { place, parsed, ordered, pieces, bytes: bytes as u32 }
    }

    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.tools.iter().chain(&self.system)
    }

    /// The difference that empties the prompt cache.
    pub fn change_from(&self, earlier: &Self) -> Option<HeadChange> {
        self.change_by(earlier, |part| part.ordered)
    }

    /// The difference that a thinking block's signature does not allow. That ignores the order of keys.
    pub fn signed_change_from(&self, earlier: &Self) -> Option<HeadChange> {
        self.change_by(earlier, |part| part.parsed)
    }

    fn change_by(&self, earlier: &Self, digest: fn(&Part) -> u32) -> Option<HeadChange> {
        if self.digest == earlier.digest {
            return None;
        }
        let first_difference = |now: &[Part], then: &[Part]| {
            let same = now.iter().zip(then).take_while(|(now, then)| digest(now) == digest(then)).count();
            now.get(same).or(then.get(same)).map(|part| part.place.clone())
        };
        let only_in = |one: &[Part], other: &[Part]| {
            let others: HashSet<_> = other.iter().map(digest).collect();
            one.iter().find(|part| !others.contains(&digest(part))).map(|part| part.place.clone())
        };
        match first_difference(&self.tools, &earlier.tools) {
            Some(moved) => Some(
                (only_in(&self.tools, &earlier.tools).or_else(|| only_in(&earlier.tools, &self.tools)))
                    .map_or(HeadChange::ToolOrder(moved), HeadChange::Tools),
            ),
            None => first_difference(&self.system, &earlier.system).map(HeadChange::System),
        }
    }

    /// What it has that the earlier head had in no place. A tool that has only changed is not new, and of a text with
    /// another timestamp only that piece is.
    pub fn novelty(&self, earlier: &Self) -> Novelty {
        if self.digest == earlier.digest {
            return Novelty { bytes: 0, is_near_copy: true };
        }
        let names: HashSet<_> = earlier.tools.iter().map(|tool| &tool.place).collect();
        let tools = self
            .tools
            .iter()
            .map(|tool| (tool, if names.contains(&tool.place) { 0 } else { tool.bytes.into() }));
        let texts: HashSet<_> = earlier.system.iter().map(|block| block.ordered).collect();
        let system = self.system.iter().enumerate().map(|(position, block)| {
            let from_end = (earlier.system.len() + position).checked_sub(self.system.len());
            let others = [Some(position), from_end].into_iter().filter_map(|at| earlier.system.get(at?));
            let new = others.map(|other| block.new_bytes(other)).fold(block.bytes.into(), u64::min);
            (block, if texts.contains(&block.ordered) { 0 } else { new })
        });
        let sum = |(all, new), (part, more): (&Part, u64)| (all + u64::from(part.bytes), new + more);
        let sections = [tools.fold((0, 0), sum), system.fold((0, 0), sum)];
        let is_near = |&(all, new): &(u64, u64)| {
            new as f64 <= NEAR_COPY * all as f64 || new <= FEW_PIECES * PIECE_BYTES as u64
        };
        Novelty { bytes: sections[0].1 + sections[1].1, is_near_copy: sections.iter().all(is_near) }
    }

    /// Digests of the start and of the end of its longest text. A near copy most likely has one of them too.
    pub fn ends(&self) -> [u64; 2] {
        let pieces =
            self.system.iter().max_by_key(|block| block.bytes).map_or(&[][..], |block| &block.pieces);
        [0, 1].map(|end| {
            digest((end, pieces.first().map(|pair| pair[end]), pieces.get(1).map(|pair| pair[end])))
        })
    }

    /// The size of a tool's definition. 0 if it is not in the prompt.
    pub fn bytes_of_tool(&self, name: &str) -> u64 {
        self.tools.iter().find(|tool| tool.place == name).map_or(0, |tool| tool.bytes.into())
    }

    /// About the bytes of memory that it takes.
    pub fn weight(&self) -> usize {
        let beside = self.parts().map(|part| part.place.len() + size_of_val(&*part.pieces));
        size_of::<Self>()
            + (self.tools.capacity() + self.system.capacity()) * size_of::<Part>()
            + beside.sum::<usize>()
    }
}
