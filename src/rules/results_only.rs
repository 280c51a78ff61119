use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{BlockKind, json::Node};

pub static RULE: Rule = Rule {
    name: "results-only",
    default: Level::Deny,
    finds: "Anything but `tool_result` blocks in the turn that answers pending calls",
    remedy: "Send only tool_result blocks in this turn, and the rest once the code has \
        finished.",
    explanation: "While code is paused the model is not listening, so the answering turn can \
        hold nothing for it, not even in a message of its own. Text may follow the results of \
        direct calls, and a finished run. The gateway never removes the user's text. Unsure: \
        only a server tool that code called is unfinished.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::Says(
        "When responding to programmatic tool calling, only tool_result blocks are \
        allowed.",
    ),
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
  ]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"},
    {"type": "text", "text": "Be brief."}
  ]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"},
    {"type": "text", "text": "Be brief."}
  ]}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if !context.answers.resumes_code() {
        return;
    }
    let unsure = context.answers.doubtful || !context.answers.has_pending();
    for block in context.request.messages.answer().iter().filter(|block| block.kind != BlockKind::Result) {
        let what = match block.node.get("type").and_then(Node::text) {
            Some(kind) => format!("a {} block", Quoted(kind)),
            None => "plain content".to_owned(),
        };
        report.add_unsure_if(
            unsure,
            block.node,
            format_args!("The turn that resumes paused code holds {what}"),
        );
    }
}
