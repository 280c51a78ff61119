use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "tool-reference-unknown",
    default: Level::Warn,
    finds: "A `tool_reference` in the history names a tool that is not declared",
    remedy: "Keep the tool in tools, deferred if you like, or take the reference out of the history.",
    explanation: "A tool search, the server's or your own, leaves references that the API expands on every \
        later request. So the conversation fails for good once such a tool leaves `tools`, as when \
        an MCP server disconnects. A tool that a `tool_removal` has withdrawn is still declared. The \
        rule is quiet before a compaction, and beside a toolset, whose members the request does not \
        name.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{
  "tools": [{"name": "find_tools"}],
  "messages": [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "find_tools"}]},
    {"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "toolu_1",
       "content": [{"type": "tool_reference", "tool_name": "query"}]}
    ]}
  ]
}"#,
    ),
    passing: Example::new(
        r#"{
  "tools": [{"name": "find_tools"}, {"name": "query", "defer_loading": true}],
  "messages": [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "find_tools"}]},
    {"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "toolu_1",
       "content": [{"type": "tool_reference", "tool_name": "query"}]}
    ]}
  ]
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for reference in context.request.unknown_references() {
        let name = reference.text().unwrap_or_default();
        report
            .add_unsure_if(
                context.tools_changed(),
                reference,
                format_args!("A result refers to {}, which is not among the tools", Quoted(&name)),
            )
            .api_says(format_args!("Tool reference {} not found in available tools", Quoted(&name)));
    }
}
