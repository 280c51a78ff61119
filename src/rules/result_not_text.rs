use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::json::Node;

pub static RULE: Rule = Rule {
    name: "result-not-text",
    default: Level::Deny,
    finds: "An image, a document or another block that is not text in a pending call's result",
    remedy: "Return a string or text blocks, or let only the model call this tool.",
    explanation: "Code receives a result as a string. The result of a direct call in the same \
        turn may hold anything. Unsure: a block type that the gateway does not know.",
    evidence: Evidence::Documented(
        "The documentation says that such a result is rejected, and gives no message.",
    ),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
  ]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": [{"type": "image"}]}
  ]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": [{"type": "image"}]}
  ]}
]}"#,
    ),
    check,
};

const NOT_TEXT: [&str; 5] = ["image", "document", "search_result", "tool_reference", "browser_state"];

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for call in context.answers.pending() {
        let content = call.result.and_then(|result| result.get("content"));
        for block in content.into_iter().flat_map(Node::items) {
            let kind = block.get("type").and_then(Node::text).unwrap_or_default();
            if kind != "text" {
                report.add_unsure_if(
                    context.answers.doubtful || !NOT_TEXT.contains(&&*kind),
                    block,
                    format_args!(
                        "Code called {}, and the result holds a block of type {}",
                        Quoted(&call.tool),
                        Quoted(&kind)
                    ),
                );
            }
        }
    }
}
