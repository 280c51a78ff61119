use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "server-block-lost",
    default: Level::Warn,
    finds: "A server tool's call or result is missing from the history",
    remedy: "Replay every block of the assistant's messages, also those of types that your code \
        does not know.",
    explanation: "Finds a `server_tool_use` or `mcp_tool_use` without its result in a turn that is closed, \
        and a `caller.tool_id` that names no block. A turn is closed once the model has written again, or the \
        user has spoken with no call to answer. A call and its result may stand in different messages.",
    evidence: Evidence::Reported(
        "The API answers 400, for a lost script with `source tool ... not found for tool use \
        block`.",
    ),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution"},
    {"type": "text", "text": "Done."}
  ]},
  {"role": "user", "content": "Go on."}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution"},
    {"type": "code_execution_tool_result", "tool_use_id": "srvtoolu_1"},
    {"type": "text", "text": "Done."}
  ]},
  {"role": "user", "content": "Go on."}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    // A thread holds blocks that its continuation does not repeat.
    if !context.request.continues_thread() {
        for &script in &messages.orphans {
            let id = Quoted(script.text().unwrap_or_default());
            report.add(script, format_args!("The code {id} that made this call is not in the history"));
        }
    }

    for call in messages.lost_results() {
        report.add(call.node, format_args!("The server's call to {} has no result", Quoted(call.tool())));
    }
}
