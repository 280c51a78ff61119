//! Finds new places for the cache markers on blocks that the model never reads.
//!
//! The API reads its cache only by looking back from a marker, so deleting one can cost a whole history at full
//! price. A marker goes to the last block before it that the model reads, which ends the same prefix. It is left out
//! only where the API would refuse it there, or another marker does its work.

use foldhash::HashSet;

use super::{RuleContext, repair::Edit};
use crate::wire::{
    Block, BlockKind, CallState, Caller, Lifetime, MAX_MARKERS, Marker, MarkerPlace, json::Node,
};

const FIVE_MINUTES: &str = r#"{"type":"ephemeral"}"#;

/// The edits that put `hidden` on other blocks. `kept` are the request's other markers. Both are in order.
pub(super) fn place(context: &RuleContext, hidden: &[Marker], kept: &[Marker]) -> Vec<Edit> {
    let Some(room) = MAX_MARKERS.checked_sub(kept.len()) else { return Vec::new() };
    let messages = &context.request.messages;
    let targets = targets(context);

    let mut moves: Vec<(u32, Marker)> = Vec::new();
    for marker in
        hidden.iter().filter(|marker| marker.value().get("type").is_some_and(|kind| kind.is("ephemeral")))
    {
        // A thread's continuation may have nothing before it, and then the next block is the nearest.
        let before = targets.partition_point(|&target| Some(target) < marker.block);
        moves.extend(targets.get(before.saturating_sub(1)).map(|&target| (target, *marker)));
    }
    // Of those for one block the first stays, which in a valid order lives longest.
    moves.dedup_by_key(|(target, _)| *target);
    moves.retain(|&(target, _)| !kept.iter().any(|marker| marker.block == Some(target)));
    if kept.iter().any(|marker| marker.place == MarkerPlace::TopLevel) {
        // The top-level marker lands on the last block, and the API refuses another lifetime there.
        let last_text =
            messages.blocks.iter().rposition(|block| block.node.text_len().is_some_and(|length| length > 0));
        let last = targets.last().copied().max(last_text.map(|index| index as u32));
        moves.retain(|&(target, _)| Some(target) != last);
    }

    let (mut edits, mut has_moved_short) = (Vec::new(), false);
    // The last ones cover the most.
    for &(target, marker) in &moves[moves.len().saturating_sub(room)..] {
        let block = messages.blocks[target as usize].node;
        let is_earlier = |other: &Marker| match other.place {
            MarkerPlace::Head => true,
            MarkerPlace::Block | MarkerPlace::Part => other.holder.id() < block.id(),
            MarkerPlace::TopLevel => false,
        };
        let has = |lifetime, earlier| {
            kept.iter().any(|other| other.lifetime == lifetime && is_earlier(other) == earlier)
        };
        // One-hour markers must come first. A shorter lifetime still reads the cache.
        let is_shortened =
            marker.lifetime == Lifetime::OneHour && (has_moved_short || has(Lifetime::FiveMinutes, true));
        let is_short = is_shortened || marker.lifetime == Lifetime::FiveMinutes;
        let value = if is_shortened { Some(FIVE_MINUTES) } else { str::from_utf8(marker.value().raw()).ok() };
        if let Some(value) = value.filter(|_| !(is_short && has(Lifetime::OneHour, false))) {
            has_moved_short |= is_short;
            edits.push(Edit::set(block, "cache_control", value));
        }
    }
    edits
}

/// The indexes of the blocks that the model is sure to read, and that can take a marker.
fn targets(context: &RuleContext) -> Vec<u32> {
    let messages = &context.request.messages;
    let seen = |programmatic| -> HashSet<&str> {
        let calls = context.prior.pending_calls.into_iter().flat_map(|seen| &seen.calls);
        calls.filter(|call| call.programmatic == programmatic).map(|call| call.id.as_str()).collect()
    };
    let (from_code, direct) = (seen(true), seen(false));
    let is_in = |ids: &HashSet<&str>, block: &Block| block.call_id().is_some_and(|id| ids.contains(&*id));
    let is_models =
        |call: &Block| call.state == CallState::Live && !call.may_be_from_code() && !is_in(&from_code, call);
    let can_take = |block: &Block| match block.kind {
        kind if kind.is_call() => is_models(block),
        // On a thread, only the ledger knows a result's call.
        kind if kind.is_result() => {
            block.caller != Caller::Code
                && messages.partner(block).map_or_else(|| is_in(&direct, block), is_models)
        }
        BlockKind::Compaction => block.node.given("content").is_some(),
        BlockKind::Upload => true,
        // Not a message's plain string: it would have to become a list, and a thinking block's signature binds it.
        _ => match &*block.type_name() {
            "text" => {
                block.node.get("text").and_then(Node::bytes).is_some_and(|text| !text.trim_ascii().is_empty())
            }
            kind => matches!(kind, "image" | "document" | "search_result"),
        },
    };
    let blocks = messages.since_compaction().iter().zip(messages.before_compaction().len() as u32..);
    blocks.filter(|(block, _)| can_take(block)).map(|(_, index)| index).collect()
}
