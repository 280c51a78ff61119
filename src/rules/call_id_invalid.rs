use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, CallId, Evidence, Reporter},
};

pub static RULE: Rule = Rule {
    name: "call-id-invalid",
    default: Level::Warn,
    finds: "A call's id is empty, or has a character outside `[a-zA-Z0-9_-]`",
    remedy: "Replace the other characters, in the same way in the call and in its result.",
    explanation: "Some providers put dots, colons or bars into their ids, so a conversation that fails over \
        from one of them is refused. The rule checks each call's `id` and each result's \
        `tool_use_id`. Unsure: before a compaction.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says("String should match pattern"),
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "functions.notify:0", "name": "notify"}]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "functions.notify:0"}]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "functions_notify-0", "name": "notify"}]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "functions_notify-0"}]}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    for block in messages.blocks.iter().filter(|block| block.has_invalid_id) {
        report.add_unsure_if(
            messages.is_compacted(block.node),
            block.id().unwrap_or(block.node),
            format_args!("The id {} does not match [a-zA-Z0-9_-]+", CallId(block)),
        );
    }
}
