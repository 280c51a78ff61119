use super::{
    Level, Rule, RuleContext,
    example::{Example, SERVER_PAIR},
    rule::{Api, CallId, Evidence, Reporter},
};
use crate::wire::Fault;

pub static RULE: Rule = Rule {
    name: "result-for-server-call",
    default: Level::Warn,
    finds: "A `tool_result` answers a server tool's call",
    remedy: "Send results only for tool_use blocks. Replay a server tool's own result as it came, in the \
        assistant's message.",
    explanation: "The API runs a `server_tool_use` or an `mcp_tool_use` itself. A framework that takes every \
        call for its own answers it too, often with an error about an unknown tool.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says("unexpected tool_use_id found in tool_result blocks"),
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search"},
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}
  ]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "srvtoolu_1"}]}
]}"#,
    ),
    passing: Example::new(SERVER_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (block, fault) in context.request.messages.faults() {
        if let Fault::ClientResult = fault {
            report.add(block.node, format_args!("The client answers the server's call {}", CallId(block)));
        }
    }
}
