use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "parallel-disabled",
    default: Level::Deny,
    finds: "`disable_parallel_tool_use: true` beside a programmatic tool",
    remedy: "Remove disable_parallel_tool_use, or give every tool allowed_callers [\"direct\"].",
    explanation: "Code may call tools in parallel, and the API cannot prevent it. A web tool \
        from `20260209` on counts, since it is programmatic by default. Code execution alone \
        does not.",
    evidence: Evidence::Reported("Five public reports quote the same 400."),
    api: Api::Says(
        "tool_choice.disable_parallel_tool_use: true cannot be used with programmatic \
        tool calling",
    ),
    failing: Example::new(
        r#"{
  "tools": [{"type": "web_search_20260209", "name": "web_search"}],
  "tool_choice": {"type": "auto", "disable_parallel_tool_use": true}
}"#,
    ),
    passing: Example::new(
        r#"{
  "tools": [
    {"type": "web_search_20260209", "name": "web_search", "allowed_callers": ["direct"]}
  ],
  "tool_choice": {"type": "auto", "disable_parallel_tool_use": true}
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let Some(flag) = context.request.parallel_disabled() else { return };
    let tools = context.programmatic_tools().map(|declared| declared.tool);
    if let Some(tool) = tools.min_by_key(|tool| context.doubts(tool)) {
        report.add_unsure_if(
            context.doubts(tool),
            flag,
            format_args!("Parallel tool use is disabled, and code may call {}", Quoted(&tool.name)),
        );
    }
}
