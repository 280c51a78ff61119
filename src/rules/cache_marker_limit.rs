use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Reporter},
};
use crate::wire::{MAX_MARKERS, MarkerPlace};

pub static RULE: Rule = Rule {
    name: "cache-marker-limit",
    default: Level::Warn,
    finds: "Over four `cache_control` markers",
    remedy: "Remove the markers of earlier turns when you add one, and leave room for a top-level one.",
    explanation: "Markers on `tools`, on `system`, in the messages and at the top level count together. Those \
        before a compaction, and those in a thread's earlier requests, are not counted. The finding \
        is at the fifth. Unsure: the limit is passed only with markers within a block's content.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{
  "cache_control": {"type": "ephemeral"},
  "system": [
    {"type": "text", "text": "Role", "cache_control": {"type": "ephemeral"}},
    {"type": "text", "text": "Rules", "cache_control": {"type": "ephemeral"}},
    {"type": "text", "text": "Data", "cache_control": {"type": "ephemeral"}},
    {"type": "text", "text": "Today", "cache_control": {"type": "ephemeral"}}
  ]
}"#,
    ),
    passing: Example::new(
        r#"{
  "system": [
    {"type": "text", "text": "Role", "cache_control": {"type": "ephemeral"}},
    {"type": "text", "text": "Rules", "cache_control": {"type": "ephemeral"}},
    {"type": "text", "text": "Data", "cache_control": {"type": "ephemeral"}},
    {"type": "text", "text": "Today", "cache_control": {"type": "ephemeral"}}
  ]
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let markers = || context.request.live_markers();
    if let Some(past_limit) = markers().nth(MAX_MARKERS) {
        report.add_unsure_if(
            markers().filter(|marker| marker.place != MarkerPlace::Part).count() <= MAX_MARKERS,
            past_limit.value(),
            format_args!(
                "The request has {} cache markers, and the API takes {MAX_MARKERS}",
                markers().count()
            ),
        );
    }
}
