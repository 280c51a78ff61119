use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, CallId, Evidence, Reporter},
};

pub static RULE: Rule = Rule {
    name: "error-result-empty",
    default: Level::Warn,
    finds: "A `tool_result` with `is_error` has no content",
    remedy: "Say what went wrong in the result's content, if only the error's type.",
    explanation: "An exception without a message leaves such a result behind, and every later request then \
        fails. Content is empty if it is absent, null, `\"\"`, `[]`, or only empty text blocks. A \
        result that is no error may be empty. Unsure: `status: \"failed\"` in place of `is_error`, \
        and before a compaction.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "notify"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "is_error": true, "content": ""}
  ]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "notify"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "is_error": true, "content": "Timeout"}
  ]}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    for result in messages.blocks.iter().filter(|block| block.is_empty_error) {
        let flag = result.node.get("is_error").filter(|flag| flag.is_true());
        report
            .add_unsure_if(
                flag.is_none() || messages.is_compacted(result.node),
                flag.unwrap_or(result.node),
                format_args!("The result for {} is an error with no content", CallId(result)),
            )
            .api_says("content cannot be empty if `is_error` is true");
    }
}
