use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::ToolKind;

pub static RULE: Rule = Rule {
    name: "toolset-caller",
    default: Level::Deny,
    finds: "A code caller on a computer, browser or MCP toolset",
    remedy: "Remove allowed_callers from the toolset.",
    explanation: "Only the model can use the computer and browser toolsets, and the MCP \
        connector's tools. Unsure: on `mcp_toolset`, for which no refusal is documented.",
    evidence: Evidence::Documented("The API answers 400 for the computer and browser toolsets."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"tools": [
  {"type": "browser_toolset_20260801", "allowed_callers": ["code_execution_20260120"]}
]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [{"type": "browser_toolset_20260801", "allowed_callers": ["direct"]}]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for declared in context.programmatic_tools() {
        let tool = declared.tool;
        if matches!(tool.kind, ToolKind::ScreenToolset | ToolKind::McpToolset) {
            report.add_unsure_if(
                context.doubts(tool) || tool.kind == ToolKind::McpToolset,
                declared.at("allowed_callers"),
                format_args!("Code cannot call the toolset {}", Quoted(&tool.name)),
            );
        }
    }
}
