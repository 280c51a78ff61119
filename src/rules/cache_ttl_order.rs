use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Reporter},
};
use crate::wire::{Block, Caller, Lifetime, Marker, MarkerPlace, Messages, json::Node};

pub static RULE: Rule = Rule {
    name: "cache-ttl-order",
    default: Level::Warn,
    finds: "A one-hour `cache_control` after a five-minute one",
    remedy: "Put the one-hour markers first, or give all markers the same ttl.",
    explanation: "The order is `tools`, `system`, `messages`, however the request's keys are written, and a \
        marker without `ttl` is a five-minute one. A top-level `cache_control` comes last, and must \
        have the `ttl` of a marker on the last block. This happens when two layers each add markers. \
        Those before a compaction, and those in a thread's earlier requests, are not compared. \
        Unsure: one of the two is within a block's content.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{
  "tools": [{"name": "notify", "cache_control": {"type": "ephemeral"}}],
  "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral", "ttl": "1h"}}]
}"#,
    ),
    passing: Example::new(
        r#"{
  "tools": [{"name": "notify", "cache_control": {"type": "ephemeral", "ttl": "1h"}}],
  "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let (mut short, mut previous) = (None::<Marker>, None::<Marker>);
    for marker in context.request.live_markers() {
        match (marker.lifetime, short) {
            (Lifetime::OneHour, Some(short)) => {
                let unsure = [short.place, marker.place].contains(&MarkerPlace::Part);
                report.add_unsure_if(
                    unsure,
                    marker.value(),
                    "This one-hour cache marker follows a five-minute one",
                );
            }
            (Lifetime::FiveMinutes, _) => {
                short = short.filter(|short| short.place != MarkerPlace::Part).or(Some(marker))
            }
            _ => {}
        }
        if let Some(last) = previous.replace(marker)
            && (last.place, last.lifetime) == (MarkerPlace::Block, Lifetime::OneHour)
            && (marker.place, marker.lifetime) == (MarkerPlace::TopLevel, Lifetime::FiveMinutes)
            && is_last_to_take_one(&context.request.messages, last.holder)
        {
            report.add(marker.value(), "This five-minute cache marker falls on a block with a one-hour one");
        }
    }
}

/// Whether the top-level marker is sure to step back over all that follows this block.
fn is_last_to_take_one(messages: &Messages, block: Node) -> bool {
    let is_later = |node: Node| node.id() > block.id();
    let is_from_code = |block: &Block| block.caller == Caller::Code;
    let cannot_take = |block: &Block| {
        is_from_code(block)
            || messages.partner(block).is_some_and(is_from_code)
            || block.type_name().ends_with("thinking")
            || block.node.get("text").is_some_and(|text| text.is(""))
    };
    let listed = messages.list.into_iter().flat_map(Node::items);
    let mut system = (listed.filter(|message| message.get("role").is_some_and(|role| role.is("system"))))
        .filter_map(|message| message.get("content"));
    messages.blocks.iter().rev().take_while(|later| is_later(later.node)).all(cannot_take)
        && !system.any(|content| is_later(content.items().last().unwrap_or(content)))
}
