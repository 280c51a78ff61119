use std::cell::LazyCell;

use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::Example,
    marker_moves,
    repair::Edit,
    rule::{Api, Evidence, Reporter},
};
use crate::wire::{Marker, MarkerPlace, json::Node};

pub static RULE: Rule = Rule {
    name: "hidden-cache-control",
    default: Level::Repair,
    finds: "`cache_control` on a programmatic call or its result",
    remedy: "Put cache_control on a block that the model reads, or at the top level of the \
        request.",
    explanation: "These blocks never enter the model's context, so they cannot end a cached \
        prefix. Caching middleware that marks the last block runs into this. The gateway moves the marker, with its \
        `ttl`, to the last block before it that the model reads, usually the script. It passes over thinking, empty \
        text, `system` messages, a message's plain string, and server tools that code called. A one-hour marker that \
        would follow a five-minute one becomes a five-minute one. The marker is only removed where that block has one \
        or gets the top-level one, where four others remain, and where it would stand as a five-minute one before a \
        one-hour one. On a thread's continuation it may go to a later block. If that request has no block that the \
        model reads, it is removed too, so give a thread a top-level `cache_control` from its first request on. \
        Unsure: within a result's content, where it is moved all the same, and before a compaction, where it stays.",
    evidence: Evidence::Reported("The API answers 400, naming the call."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
  ]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]",
     "cache_control": {"type": "ephemeral"}}
  ]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]",
     "cache_control": {"type": "ephemeral"}}
  ]}
]}"#,
    ),
    check,
};

const PROBLEM: &str = "A call from code, or its result, has cache_control";

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    // A thread's continuation holds results whose calls only the ledger knows.
    let on_thread: LazyCell<HashSet<_>, _> =
        LazyCell::new(|| context.answers.pending().filter_map(|call| call.result).map(Node::id).collect());
    let is_hidden = |marker: &Marker| {
        marker.block.map(|index| &messages.blocks[index as usize]).is_some_and(|block| {
            messages.is_hidden(block)
                || context.previous_on_thread().is_some() && on_thread.contains(&block.node.id())
        })
    };
    if !messages.markers.iter().any(is_hidden) {
        return;
    }

    for marker in
        messages.markers.iter().filter(|marker| is_hidden(marker) && messages.is_compacted(marker.holder))
    {
        report.add_unsure_if(true, marker.value(), PROBLEM);
    }
    let (hidden, kept): (Vec<_>, Vec<_>) = context.request.live_markers().partition(is_hidden);
    let mut moves = marker_moves::place(context, &hidden, &kept);
    for marker in hidden {
        let edits = Edit::remove(marker.holder, "cache_control").chain(moves.drain(..));
        let finding =
            report.add_with_repair(marker.place == MarkerPlace::Part, marker.value(), PROBLEM, edits);
        if let Some(id) = marker.holder.get("tool_use_id").and_then(Node::name) {
            finding.api_says(format_args!(
                "Tool use result for {} called by code execution cannot have cache_control.",
                id.escape_debug()
            ));
        }
    }
}
