//! A prompt's head: its tools and its system prompt, which come before the messages.

use compact_str::format_compact;
use foldhash::HashSet;

use super::digest::{ValueDigests, digest};
use crate::wire::{
    Name, Request,
    json::{Kind, Node},
    sanitize,
};

/// The bytes at each end of a text by which a near copy of it is recognized.
const END_BYTES: usize = 48;
/// A near copy's length differs by at most this share.
const LENGTH_TOLERANCE: f64 = 0.1;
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
    /// Of a block's first and last bytes. A tool has its name's for both.
    ends: [u32; 2],
    bytes: u32,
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
            let part = head.add(tool, digests, [digest(&place); 2], bytes, place);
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
                let (whole, end) = (digest(&text), END_BYTES.min(text.len()));
                let ends = [&text[..end], &text[text.len() - end..]].map(digest);
                let part =
                    head.add(block, ValueDigests { parsed: whole, ordered: whole }, ends, text.len(), place);
                head.system.push(part);
            }
        }
        head
    }

    fn add(
        &mut self,
        holder: Node,
        digests: ValueDigests,
        ends: [u64; 2],
        bytes: usize,
        place: Name,
    ) -> Part {
        self.digest = digest((self.digest, digests.ordered));
        self.bytes += bytes as u64;
        if holder.given("cache_control").is_some() {
            self.marked_bytes = self.bytes;
        }
        let (parsed, ordered) = (digests.parsed as u32, digests.ordered as u32);
        Part { place, parsed, ordered, ends: ends.map(|end| end as u32), bytes: bytes as u32 }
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

    /// The bytes of the parts that the earlier head does not have in any place, even as a near copy, such as the
    /// same text with another timestamp.
    pub fn new_bytes(&self, earlier: &Self) -> u64 {
        if self.digest == earlier.digest {
            return 0;
        }
        let mut ends: Vec<_> =
            earlier.parts().flat_map(|part| part.ends.map(|end| (end, part.bytes))).collect();
        ends.sort_unstable();
        let has_copy = |part: &Part| {
            let slack = (f64::from(part.bytes) * LENGTH_TOLERANCE) as u32;
            part.ends.iter().any(|&end| {
                let first = ends.partition_point(|&other| other < (end, part.bytes - slack));
                ends.get(first).is_some_and(|&other| other <= (end, part.bytes.saturating_add(slack)))
            })
        };
        self.parts().filter(|part| !has_copy(part)).map(|part| u64::from(part.bytes)).sum()
    }

    /// The size of a tool's definition. 0 if it is not in the prompt.
    pub fn bytes_of_tool(&self, name: &str) -> u64 {
        self.tools.iter().find(|tool| tool.place == name).map_or(0, |tool| tool.bytes.into())
    }

    /// About the bytes of memory that it takes.
    pub fn weight(&self) -> usize {
        let names = self.parts().filter(|part| part.place.is_heap_allocated()).map(|part| part.place.len());
        size_of::<Self>()
            + (self.tools.capacity() + self.system.capacity()) * size_of::<Part>()
            + names.sum::<usize>()
    }
}
