//! The early turns of a history that no rule can find anything in, and that bear on later turns only through
//! a few facts. A request that repeats them byte for byte can be read without them.

use std::{hash::BuildHasher, ops::Range};

use foldhash::{HashSet, fast::FixedState};

use super::{Block, CallState, Caller, History, Lifetime, MAX_MARKERS, Name, Request};

/// Clients move their cache breakpoints along the last two user turns, which changes those turns' bytes.
const LATEST_ASSISTANT_TURNS: usize = 2;

/// What is left of the turns that were not read.
#[derive(Clone, Default)]
pub struct Settled {
    turns: u32,
    first_call: Option<Name>,
    /// A hash of each call's id. A collision only has the request read whole.
    calls: Vec<u32>,
    /// Of their cache markers, and of no more than one too many.
    lifetimes: Vec<Lifetime>,
}

/// Where the settled turns end.
pub struct Cut {
    /// The first block after them. The model wrote it, so it closes all turns before it, whatever follows.
    pub block: usize,
    /// The text of that block's message.
    pub message: Range<usize>,
}

impl Settled {
    /// About the bytes of heap memory that it takes.
    pub fn weight(&self) -> usize {
        size_of_val(&self.calls[..]) + self.first_call.as_ref().map_or(0, Name::len)
    }
}

impl Request<'_> {
    /// The last place up to which the history is settled, if there is one.
    pub fn cut(&self) -> Option<Cut> {
        let history = &self.history;
        let mut marked = history.markers.iter().filter_map(|marker| marker.block);
        if !self.is_self_contained()
            || self.may_have_lost_callers()
            || self.unknown_references().next().is_some()
            || marked.any(|block| history.is_hidden(&history.blocks[block as usize]))
        {
            return None;
        }
        let latest =
            history.last_assistant_turn_number()?.checked_sub(2 * (LATEST_ASSISTANT_TURNS as u32 - 1))?;
        let (mut block, mut open_calls) = (None, 0_usize);
        for (index, pair) in history.blocks.windows(2).enumerate() {
            let [before, next] = pair else { break };
            if !is_plain(history, before) || next.turn > latest {
                break;
            }
            open_calls =
                open_calls + usize::from(before.kind.is_call()) - usize::from(before.kind.is_result());
            if open_calls == 0 && next.turn > before.turn && next.shows_model_ran() {
                block = Some(index + 1);
            }
        }
        let block = block.filter(|&block| block > history.before_compaction().len())?;
        let first = history.blocks[block].node.id();
        let message = history.messages?.items().take_while(|message| message.id() < first).last()?;
        Some(Cut { block, message: message.span() })
    }

    /// What is left of all turns before `cut`. `earlier` is what this request [resumed](Self::resume) from.
    pub fn settle(&self, cut: &Cut, earlier: Option<&Settled>) -> Settled {
        let (blocks, next) = (&self.history.blocks[..cut.block], self.history.blocks[cut.block]);
        let Settled { first_call, mut calls, mut lifetimes, .. } = earlier.cloned().unwrap_or_default();
        let own_first_call = self.history.own_first_call.filter(|id| id.id() < next.node.id());
        calls.extend(call_hashes(blocks));
        calls.shrink_to_fit();
        let markers =
            self.history.markers.iter().filter(|marker| marker.holder.span().end <= cut.message.start);
        lifetimes.extend(markers.map(|marker| marker.lifetime).take(MAX_MARKERS + 1 - lifetimes.len()));
        Settled {
            turns: next.turn - 1,
            first_call: first_call.or_else(|| own_first_call?.name()),
            calls,
            lifetimes,
        }
    }

    /// Takes this request's messages as what follows `settled`. False if they may refer to those turns, and
    /// the request must be read whole.
    pub fn resume(&mut self, settled: &Settled) -> bool {
        let history = &self.history;
        let own: HashSet<_> = call_hashes(&history.blocks).collect();
        let stands_alone = self.is_self_contained()
            && history.before_compaction().is_empty()
            && !settled.calls.iter().any(|call| own.contains(call))
            && self.markers_agree_with(&settled.lifetimes);
        if stands_alone {
            self.history.follow(settled.turns, settled.first_call.clone());
        }
        stands_alone
    }

    /// Whether no rule about markers can find more with those that were skipped than without them.
    fn markers_agree_with(&self, skipped: &[Lifetime]) -> bool {
        let all = || skipped.iter().copied().chain(self.markers().map(|marker| marker.lifetime));
        skipped.first().is_none_or(|&first| all().count() <= MAX_MARKERS && all().all(|other| other == first))
    }

    /// Its tools are those of `tools`, and each result and each caller has its call.
    fn is_self_contained(&self) -> bool {
        let history = &self.history;
        !self.continues_thread()
            && history.tool_changes.is_empty()
            && history.orphans.is_empty()
            && history.faults().next().is_none()
            && history.own_first_call.is_none_or(|id| id.name().is_some())
    }
}

/// Whether a block is of no interest to any rule once its turn is closed. A rule that looks for something else
/// in old turns must have it added here.
fn is_plain(history: &History, block: &Block) -> bool {
    let partner = history.partner(block);
    let is_paired = partner
        .is_some_and(|partner| history.partner(partner).is_some_and(|own| own.node.id() == block.node.id()));
    (is_paired || !block.kind.is_call() && !block.kind.is_result())
        && block.state == CallState::Live
        && block.caller != Caller::Null
        && !block.may_have_lost_caller()
        && !block.has_invalid_id
        && !block.is_empty_error
}

fn call_hashes(blocks: &[Block]) -> impl Iterator<Item = u32> {
    let ids = blocks.iter().filter(|block| block.kind.is_call()).filter_map(|call| call.id()?.bytes());
    ids.map(|id| FixedState::default().hash_one(id) as u32)
}
