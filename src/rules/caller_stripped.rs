use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::{CONTINUATION, Example, Given},
    rule::{Api, Evidence, Quoted, Report},
};

pub static RULE: Rule = Rule {
    name: "caller-stripped",
    default: Level::Warn,
    finds: "A call that code made is replayed without its `caller`",
    remedy: "Replay the assistant's blocks as they came, caller included.",
    explanation: "Some frameworks keep only the fields that they know. The API may then take \
        the call for a direct one, and blame something else. The gateway looks at the last \
        assistant turn.",
    evidence: Evidence::Reported(
        "Users have traced misleading 400s to it. The field is optional, so the gateway does \
        not refuse.",
    ),
    api: Api::MayRefuse,
    failing: Example::given(
        Given::Pause,
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"}
  ]}
]}"#,
    ),
    passing: Example::given(Given::Pause, CONTINUATION),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Report<'a>) {
    let Some(pending_calls) = context.prior.pending_calls else { return };
    let mut seemingly_direct = context.answers.calls.iter().filter(|call| !call.programmatic).peekable();
    if seemingly_direct.peek().is_none() {
        return;
    }
    let programmatic: HashSet<&str> = pending_calls.programmatic().map(|call| call.id.as_str()).collect();
    for call in seemingly_direct.filter(|call| programmatic.contains(&*call.id)) {
        report.add(call.at, format_args!("Code made the call {}, and its caller is gone", Quoted(&call.id)));
    }
}
