use super::{
    Level, Rule, RuleContext,
    example::{Example, SERVER_PAIR},
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::Fault;

pub static RULE: Rule = Rule {
    name: "block-wrong-role",
    default: Level::Warn,
    finds: "A call or a result is in a message of the wrong role",
    remedy: "Put tool_result blocks in the user's message, and all calls and the server's results in the \
        assistant's.",
    explanation: "A framework that keeps all results in one list replays a server's as if the client had sent \
        it, or the client's as part of the response.",
    evidence: Evidence::Inferred("The documentation gives each of these blocks one role, and no message."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search"}]},
  {"role": "user", "content": [{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}]}
]}"#,
    ),
    passing: Example::new(SERVER_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (block, fault) in context.request.messages.faults() {
        if let Fault::WrongRole = fault {
            let role = if block.by_assistant { "assistant" } else { "user" };
            report.add(
                block.node,
                format_args!("A {} block is in the {role}'s message", Quoted(block.type_name())),
            );
        }
    }
}
