use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, CallId, Evidence, Reporter},
};
use crate::wire::Fault;

pub static RULE: Rule = Rule {
    name: "call-order",
    default: Level::Warn,
    finds: "A `tool_use` stands before a server tool's result in its turn",
    remedy: "Replay each response as a message of its own, with its blocks in the order in which they \
        came.",
    explanation: "A server tool that the model calls beside one of yours runs only once you have answered, so \
        its result opens the next response. A framework that merges responses, or sorts their blocks, puts that \
        result before your answer. The API then says that your result is missing, though it is there. The gateway \
        points at the `tool_use` and at the server's result, since either may be the one that moved. A search that \
        code made may finish anywhere. Unsure: the server's call comes before the `tool_use`.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says("tool_use ids were found without tool_result blocks immediately after"),
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "notify"},
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search"},
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}
  ]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search"},
    {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"},
    {"type": "tool_use", "id": "toolu_1", "name": "notify"}
  ]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1"}]}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    let mut last_reported = None;
    for (call, fault) in messages.faults() {
        let Fault::BeforeServerResult(index) = fault else { continue };
        // Then its result is lost, and that is why the two responses have run together.
        if call.lacks_result() {
            continue;
        }
        let result = &messages.blocks[index as usize];
        let is_within_pair =
            messages.partner(result).is_some_and(|server_call| server_call.node.id() < call.node.id());
        let problem = format_args!(
            "The call {} comes before the result of the server's call {}",
            CallId(call),
            CallId(result)
        );
        report.add_unsure_if(is_within_pair, call.node, problem);
        if last_reported.replace(index) != Some(index) {
            let problem = format_args!("This result comes before the client has answered {}", CallId(call));
            report.add_unsure_if(is_within_pair, result.node, problem);
        }
    }
}
