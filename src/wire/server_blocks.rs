//! Which server tools ran in a response, and how to find that again from a history that may lack them.

use compact_str::format_compact;
use foldhash::HashSet;

use super::{
    BlockKind, Name, PendingCalls, Request, ResponseBlock, ResponseSummary, pending_calls::least_call_id,
};

/// Further calls in one response are not kept.
const MAX_CALLS: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ServerBlocks {
    /// The ids of the calls whose result it had.
    pub finished: Vec<Name>,
    /// Those of the calls that it left waiting.
    pub waiting: Vec<Name>,
}

impl ServerBlocks {
    /// Returns them with the keys to keep them under. `turn` is the response's turn in the next history.
    pub fn of(summary: &ResponseSummary, container: Option<&Name>, turn: u32) -> Option<(Self, Vec<Name>)> {
        // A client may leave out what came before either of these.
        let is_boundary = |block: &ResponseBlock| {
            matches!(block, ResponseBlock::Fallback { .. } | ResponseBlock::Compaction { has_summary: true })
        };
        let blocks = summary.blocks.rsplit(is_boundary).next()?;
        let mut ids = blocks.iter().filter_map(ResponseBlock::server_id);
        let Some((first, last)) = ids.clone().next().zip(ids.next_back()) else {
            // It takes the place of another conversation's response, or of one that is being generated again.
            return Some((Self::default(), vec![place(container?, turn)]));
        };

        let results = blocks.iter().filter(|block| matches!(block, ResponseBlock::ServerResult { .. }));
        let results = results.filter_map(ResponseBlock::server_id);
        let finished: HashSet<_> = results.clone().collect();
        let waiting = blocks.iter().filter_map(ResponseBlock::server_id).filter(|id| !finished.contains(id));
        let server_blocks = Self {
            finished: results.take(MAX_CALLS).cloned().collect(),
            waiting: waiting.take(MAX_CALLS).cloned().collect(),
        };

        let client_calls = blocks.iter().filter_map(|block| match block {
            ResponseBlock::Call { call, .. } => Some(&call.id),
            _ => None,
        });
        let mut keys = match least_call_id(client_calls) {
            Some(call) => vec![call.clone()],
            None => {
                [first.clone(), last.clone()].into_iter().chain(container.map(|id| place(id, turn))).collect()
            }
        };
        keys.dedup();
        Some((server_blocks, keys))
    }

    /// The keys under which those of a request's last assistant turn would be, the likeliest first. `seen` is
    /// what the ledger has of that response.
    pub fn keys(request: &Request, seen: Option<&PendingCalls>) -> Vec<Name> {
        let may_have_any =
            request.toolbox.tools.iter().any(|tool| !tool.kind.runs_on_client() || tool.is_programmatic());
        let turn =
            request.messages.last_assistant_turn().filter(|_| may_have_any && !request.continues_thread());
        let blocks = turn.and_then(|turn| turn.rsplit(|block| block.kind == BlockKind::Fallback).next());
        let Some(blocks @ [first_block, ..]) = blocks else { return Vec::new() };

        let client_calls = blocks.iter().filter(|block| block.kind == BlockKind::Call);
        if let Some(call) = least_call_id(client_calls.filter_map(|call| call.node.get("id")?.name())) {
            // The client may have replayed the response's other calls as earlier turns.
            let seen = seen.into_iter().flat_map(|seen| &seen.calls).map(|call| &call.id);
            return Vec::from_iter(least_call_id(seen.chain([&call])).cloned());
        }
        let ids =
            || blocks.iter().filter(|block| block.kind.is_servers()).filter_map(|block| block.id()?.name());
        match (ids().next_back(), ids().next()) {
            (Some(last), Some(first)) => vec![last, first],
            _ => Vec::from_iter(
                request.container_id().and_then(|id| Some(place(&id.name()?, first_block.turn))),
            ),
        }
    }

    /// About the bytes of memory that it takes.
    pub fn weight(&self) -> usize {
        size_of::<Self>()
            + self.finished.iter().chain(&self.waiting).map(|id| size_of::<Name>() + id.len()).sum::<usize>()
    }
}

/// A turn that has lost all its ids is known only by its container and its number.
fn place(container: &str, turn: u32) -> Name {
    format_compact!("{container}/{turn}")
}
