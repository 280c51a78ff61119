//! Compares a prompt with earlier ones, before it is sent.

use std::time::Duration;

use jiff::Timestamp;

use super::{MissCause, PromptUsage, SentPrompt};
use crate::wire::{
    BlockKind, Lifetime, Name,
    prompt::{HeadChange, Novelty, PARAMETERS, Prompt},
};

/// From a marker, the API looks for an entry at this many positions.
const LOOKBACK: usize = 20;
/// A compaction leaves less than this share of a history's bytes.
const COMPACTED: f64 = 0.75;

/// The requests that one is compared with.
#[derive(Clone, Copy, Default)]
pub struct Earlier<'a> {
    /// The previous one of its conversation.
    pub previous: Option<&'a SentPrompt>,
    /// The app's latest to this model with the same head, or else with the likest.
    pub of_app: Option<&'a SentPrompt>,
}

#[derive(Clone)]
pub struct Comparison {
    pub sent: SentPrompt,
    pub(super) with_previous: Option<Overlap>,
    pub(super) with_app: Option<Overlap>,
    /// The bytes before its last assistant turn, if that is of a conversation of which nothing is known.
    pub(super) unseen_bytes: u64,
}

/// The start of a prompt that an earlier one had too, or nearly. Its sizes are bytes of the new prompt.
#[derive(Clone)]
pub(super) struct Overlap {
    pub bytes: u64,
    /// Those up to the last marker within it. `None` if that is the prompt's last marker.
    pub marked_bytes: Option<u64>,
    pub novelty: Novelty,
    /// For changed messages, those from the change on.
    pub changed_bytes: u64,
    pub change: Option<(MissCause, Name)>,
    pub gap: Duration,
    /// These are the earlier prompt's.
    pub lifetime: Duration,
    pub earlier_bytes: u64,
    pub earlier: PromptUsage,
    pub has_same_head: bool,
}

impl Comparison {
    /// `conversation` is the digest of its id, if a header or a call in its history names it.
    pub fn new(prompt: &Prompt, earlier: Earlier, conversation: Option<u64>, now: Timestamp) -> Self {
        let (mut sent, Earlier { previous, of_app }) = (SentPrompt::new(prompt, conversation, now), earlier);
        let with_previous = previous.and_then(|previous| with_previous(prompt, &sent, previous));
        let with_app = of_app.and_then(|other| with_app(prompt, &sent, other, previous.is_none()));
        sent.has_unstable_head = with_previous.as_ref().is_some_and(|overlap| !overlap.has_same_head);

        // A first request can open with examples. Those have no id, or no calls, or other requests have them too.
        let is_unseen = |&before: &usize| match of_app {
            // A client that compacts a thread begins another, which nothing ties to the first.
            _ if prompt.is_on_thread => false,
            None => conversation.is_some(),
            Some(other) => {
                prompt.blocks.iter().any(|block| block.kind == BlockKind::Call)
                    && other.blocks_shared_with(prompt) < before
            }
        };
        let unseen = prompt
            .before_last_turn(prompt.blocks.len())
            .filter(|before| previous.is_none() && is_unseen(before));
        let unseen_bytes = unseen.map_or(0, |blocks| prompt.head.bytes + prompt.bytes_of(blocks));
        Self { sent, with_previous, with_app, unseen_bytes }
    }

    /// A thread's continuation can change nothing that came before it.
    pub fn on_thread(prompt: &Prompt, previous: &SentPrompt, now: Timestamp) -> Self {
        let sent = SentPrompt {
            head: previous.head.clone(),
            blocks: None,
            message_bytes: previous.message_bytes + prompt.bytes_of(prompt.blocks.len()),
            lifetime: prompt.lifetime.or(previous.lifetime),
            ..SentPrompt::new(prompt, previous.conversation, now)
        };
        let marked_bytes = prompt.markers.is_empty().then_some(previous.head.marked_bytes);
        let overlap = Overlap { marked_bytes, ..Overlap::new(&sent, previous, previous.bytes()) };
        Self { sent, with_previous: Some(overlap), with_app: None, unseen_bytes: 0 }
    }
}

impl Overlap {
    fn new(sent: &SentPrompt, earlier: &SentPrompt, bytes: u64) -> Self {
        Self {
            bytes,
            marked_bytes: None,
            novelty: sent.head.novelty(&earlier.head),
            changed_bytes: 0,
            change: head_change(sent, earlier),
            gap: sent.started_at.duration_since(earlier.started_at).try_into().unwrap_or_default(),
            lifetime: earlier.lifetime.unwrap_or(Lifetime::FiveMinutes).duration(),
            earlier_bytes: earlier.bytes(),
            earlier: earlier.usage,
            has_same_head: sent.head.digest == earlier.head.digest,
        }
    }
}

fn with_previous(prompt: &Prompt, sent: &SentPrompt, previous: &SentPrompt) -> Option<Overlap> {
    let (shared, had) = (previous.blocks_shared_with(prompt), previous.block_count());
    let before_last_turn = prompt.before_last_turn(prompt.blocks.len()).unwrap_or(0);
    let blocks = match previous.blocks {
        Some(_) if shared == had => had,
        // A thread is sent again as a whole history.
        None if has_shrunk(prompt, previous) => return None,
        None => before_last_turn,
        // The client has gone back to an earlier turn.
        Some(_) if shared > before_last_turn || before_last_turn == 0 => return None,
        Some(_) if is_compacted(prompt, previous, shared) => return None,
        Some(_) => before_last_turn,
    };
    let mut overlap = Overlap::new(sent, previous, prompt.head.bytes + prompt.bytes_of(blocks));
    if prompt.markers.last().is_none_or(|&last| last < blocks) {
        overlap.marked_bytes = Some(marked_bytes(prompt, blocks));
    }
    overlap.change = overlap.change.or_else(|| parameter_change(sent, previous));
    if overlap.change.is_none() && shared < had {
        overlap.change = Some((MissCause::MessagesChanged, prompt.blocks[shared].pointer()));
        overlap.changed_bytes = prompt.bytes_of(blocks) - prompt.bytes_of(shared);
    }
    let entry = previous.marked_blocks;
    let next_marker = prompt.markers.iter().find(|&&marker| marker >= entry);
    if overlap.change.is_none() && (1..=shared).contains(&entry) {
        overlap.change = (next_marker.filter(|&&marker| prompt.positions(entry..marker) >= LOOKBACK))
            .map(|_| (MissCause::NoBreakpoint, Name::default()));
    }
    Some(overlap)
}

fn has_shrunk(prompt: &Prompt, previous: &SentPrompt) -> bool {
    (prompt.bytes_of(prompt.blocks.len()) as f64) < COMPACTED * previous.message_bytes as f64
}

/// A summary has taken the place of much of the history. That is as against a history that has only been cut short.
fn is_compacted(prompt: &Prompt, previous: &SentPrompt, first_changed: usize) -> bool {
    prompt.blocks.len() < previous.block_count()
        && has_shrunk(prompt, previous)
        && !previous.blocks.iter().flatten().any(|&block| block == prompt.blocks[first_changed].digest as u32)
}

/// Only a conversation's first request is compared in its messages too, which may open with a document or examples.
fn with_app(prompt: &Prompt, sent: &SentPrompt, other: &SentPrompt, is_first: bool) -> Option<Overlap> {
    let shared = if is_first && parameter_change(sent, other).is_none() {
        other.blocks_shared_with(prompt)
    } else {
        0
    };
    let mut overlap = Overlap::new(sent, other, prompt.head.bytes + prompt.bytes_of(shared));
    // Another agent of one session has its own prompt, however like the others' that is.
    let is_same_session = sent.conversation.is_some() && sent.conversation == other.conversation;
    let is_near_copy = overlap.novelty.is_near_copy && (!is_same_session || other.has_unstable_head);
    if prompt.lifetime.is_none() || prompt.markers.last().is_some_and(|&last| last > shared) {
        overlap.marked_bytes = Some(marked_bytes(prompt, shared));
    }
    // It has not cached what it did not mark.
    if other.lifetime.is_none() {
        overlap.marked_bytes = Some(0);
    }
    (overlap.has_same_head || is_near_copy).then_some(overlap)
}

/// The bytes up to the last marker in the head or the first `blocks`.
fn marked_bytes(prompt: &Prompt, blocks: usize) -> u64 {
    let last = prompt.markers.iter().rfind(|&&marker| marker <= blocks);
    last.map_or(prompt.head.marked_bytes, |&marker| prompt.head.bytes + prompt.bytes_of(marker))
}

fn head_change(sent: &SentPrompt, earlier: &SentPrompt) -> Option<(MissCause, Name)> {
    if sent.model != earlier.model {
        return Some((MissCause::ModelChanged, Name::const_new("model")));
    }
    Some(match sent.head.change_from(&earlier.head)? {
        HeadChange::Tools(tool) => (MissCause::ToolsChanged, tool),
        HeadChange::ToolOrder(tool) => (MissCause::ToolsReordered, tool),
        HeadChange::System(pointer) => (MissCause::SystemChanged, pointer),
    })
}

fn parameter_change(sent: &SentPrompt, earlier: &SentPrompt) -> Option<(MissCause, Name)> {
    let position = sent.parameters.iter().zip(earlier.parameters).position(|(now, then)| *now != then)?;
    Some((MissCause::ParametersChanged, Name::const_new(PARAMETERS[position])))
}
