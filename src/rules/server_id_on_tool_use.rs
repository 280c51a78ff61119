use super::{
    Level, Rule, RuleContext,
    example::{Example, SERVER_PAIR},
    rule::{Api, CallId, Evidence, Reporter},
};
use crate::wire::Fault;

pub static RULE: Rule = Rule {
    name: "server-id-on-tool-use",
    default: Level::Warn,
    finds: "A server tool's call is replayed as a `tool_use`",
    remedy: "Keep the block's type as it came, server_tool_use or mcp_tool_use, and replay its result \
        after it.",
    explanation: "An id that begins with `srvtoolu_` or `mcptoolu_` is a server's. A framework that stores all \
        calls in one form, such as OpenAI's, replays them all as `tool_use`. No result can then \
        satisfy the API.",
    evidence: Evidence::Reported(
        "The API answers 400, and says that the result is missing even where one follows.",
    ),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "srvtoolu_1", "name": "web_search"}]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "srvtoolu_1"}]}
]}"#,
    ),
    passing: Example::new(SERVER_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (block, fault) in context.request.messages.faults() {
        if let Fault::ServerId = fault {
            report.add(block.node, format_args!("The server's call {} has the type tool_use", CallId(block)));
        }
    }
}
