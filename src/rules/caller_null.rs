use super::{
    Level, Rule, RuleContext,
    example::Example,
    repair::Edit,
    rule::{Api, Evidence, Reporter},
};
use crate::wire::{BlockKind, Caller};

pub static RULE: Rule = Rule {
    name: "caller-null",
    default: Level::Repair,
    finds: "`\"caller\": null` on a replayed block",
    remedy: "Leave the key out; with the Python SDK, dump blocks with exclude_none=True.",
    explanation: "Dumping an SDK's response objects into the history writes a null for an \
        absent `caller`. The API then refuses that conversation on every turn. The gateway \
        removes the key. Unsure: on a block that is not a call or a server tool's result.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says("caller: Input should be an object"),
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query", "caller": null}
  ]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]}
]}"#,
    ),
    check,
};

const PROBLEM: &str = "A replayed block has a null caller";

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for block in context.request.messages.blocks.iter().filter(|block| block.caller == Caller::Null) {
        let at = block.node.get("caller").unwrap_or(block.node);
        match block.kind {
            BlockKind::Call | BlockKind::ServerCall | BlockKind::ServerResult => {
                report.add_with_repair(false, at, PROBLEM, Edit::remove(block.node, "caller"))
            }
            _ => report.add_unsure_if(true, at, PROBLEM),
        };
    }
}
