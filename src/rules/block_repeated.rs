use super::{
    Level, Rule, RuleContext,
    example::{CLIENT_PAIR, Example},
    rule::{Api, CallId, Evidence, Reporter},
};
use crate::wire::Fault;

pub static RULE: Rule = Rule {
    name: "block-repeated",
    default: Level::Warn,
    finds: "A call or a result is replayed twice",
    remedy: "Replay each call and each result once.",
    explanation: "A response is often appended twice after a retry, a `pause_turn`, or when both a stream's \
        events and its final message are stored. The finding is at the later copy. An async call may \
        get further results while its latest says `running`.",
    evidence: Evidence::Inferred("Calls and results are paired by id, so an id can stand for only one call."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "notify"},
    {"type": "tool_use", "id": "toolu_1", "name": "notify"}
  ]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]}
]}"#,
    ),
    passing: Example::new(CLIENT_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (block, fault) in context.request.messages.faults() {
        if let Fault::Repeated = fault {
            let what = if block.kind.is_call() { "call" } else { "result of the call" };
            report.add(block.node, format_args!("The {what} {} is already in the history", CallId(block)));
        }
    }
}
