use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "result-missing",
    default: Level::Deny,
    finds: "A pending call has no result",
    remedy: "Answer every pending call in one turn; for one that failed, send a tool_result \
        with is_error.",
    explanation: "Paused code resumes only when all of its calls are answered together. The \
        results may be split over consecutive user messages. Unsure: a thread's continuation \
        with no messages at all.",
    evidence: Evidence::Documented("Every `tool_use` needs its `tool_result` in the next turn."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}},
    {"type": "tool_use", "id": "toolu_2", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
  ]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"}
  ]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
  ]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"}
  ]}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    for call in context.answers.pending().filter(|call| call.result.is_none() && !call.is_skipped) {
        report.add_unsure_if(
            context.answers.doubtful || !messages.is_answered,
            messages.answer_message.unwrap_or(call.at),
            format_args!("The call {} to {} has no result", Quoted(&call.id), Quoted(&call.tool)),
        );
    }
}
