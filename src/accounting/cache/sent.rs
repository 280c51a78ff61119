//! What is remembered of a request, for a comparison with later ones: digests and sizes, never content.

use std::sync::Arc;

use foldhash::HashSet;
use jiff::Timestamp;

use crate::wire::{
    Lifetime,
    prompt::{Head, PARAMETERS, Prompt},
};

#[derive(Clone)]
pub struct SentPrompt {
    pub head: Arc<Head>,
    pub model: u64,
    pub(super) parameters: [u32; PARAMETERS.len()],
    /// The digest of each block of its messages. `None` where it continued a thread, and so showed only the last.
    pub(super) blocks: Option<Box<[u32]>>,
    pub(super) message_bytes: u64,
    /// How many of the blocks were up to its last marker.
    pub(super) marked_blocks: usize,
    pub(super) lifetime: Option<Lifetime>,
    /// The digest of its conversation's id.
    pub conversation: Option<u64>,
    /// Its head differs from that of its conversation's previous request.
    pub(super) has_unstable_head: bool,
    /// The cache counts an entry's lifetime from the start of a request.
    pub started_at: Timestamp,
    pub usage: PromptUsage,
}

/// In tokens. Zero until the response has come.
#[derive(Clone, Copy, Default)]
pub struct PromptUsage {
    pub(super) all: f64,
    pub(super) cached: f64,
    pub(super) head: f64,
    /// Those that a working cache would have written, and whose premium no miss has been relieved of yet.
    pub(super) unwritten: f64,
}

impl SentPrompt {
    pub(super) fn new(prompt: &Prompt, conversation: Option<u64>, started_at: Timestamp) -> Self {
        Self {
            head: prompt.head.clone(),
            model: prompt.model,
            parameters: prompt.parameters,
            blocks: Some(prompt.blocks.iter().map(|block| block.digest as u32).collect()),
            message_bytes: prompt.bytes_of(prompt.blocks.len()),
            marked_blocks: prompt.markers.last().copied().unwrap_or(0),
            lifetime: prompt.lifetime,
            conversation,
            has_unstable_head: false,
            started_at,
            usage: PromptUsage::default(),
        }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.head.bytes + self.message_bytes
    }

    /// 0 where it continued a thread.
    pub fn block_count(&self) -> usize {
        self.blocks.as_ref().map_or(0, |blocks| blocks.len())
    }

    /// How many of its first blocks `prompt` has in the same places.
    pub(super) fn blocks_shared_with(&self, prompt: &Prompt) -> usize {
        let own = self.blocks.iter().flatten();
        own.zip(&prompt.blocks).take_while(|(own, other)| **own == other.digest as u32).count()
    }

    /// Whether `prompt` has, in any place, something that the user had said in it.
    pub fn has_user_block_of(&self, prompt: &Prompt) -> bool {
        let own: HashSet<_> = self.blocks.iter().flatten().collect();
        prompt.blocks.iter().any(|block| !block.by_assistant && own.contains(&(block.digest as u32)))
    }

    /// Whether the messages of `prompt` begin with all of its own.
    pub fn is_continued_by(&self, prompt: &Prompt) -> bool {
        self.blocks.is_some() && self.blocks_shared_with(prompt) == self.block_count()
    }
}
