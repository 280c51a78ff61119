use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{CURRENT_CODE_VERSION, Tool, ToolKind};

pub static RULE: Rule = Rule {
    name: "code-tool-conflict",
    default: Level::Deny,
    finds: "A code execution tool older than `20260120` beside a programmatic web tool",
    remedy: "Declare code_execution_20260120 or later, or give the web tool allowed_callers \
        [\"direct\"].",
    explanation: "For a web tool from `20260209` on, the API adds its own code execution tool, \
        whose name collides with that of an older one. Unsure: the web tool names that older \
        version as its caller, or the older tool has another name.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::Says(
        "Auto-injecting tools would conflict with existing tool names: \
        ['code_execution']. Each tool name must be unique.",
    ),
    failing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20250825", "name": "code_execution"},
  {"type": "web_search_20260209", "name": "web_search"}
]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20260120", "name": "code_execution"},
  {"type": "web_search_20260209", "name": "web_search"}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let Some((code, version)) = context.tools().find_map(|declared| match declared.tool.kind {
        ToolKind::CodeExecution(version @ ..CURRENT_CODE_VERSION) => Some((declared, version)),
        _ => None,
    }) else {
        return;
    };
    let unsure = |web: &Tool| {
        let names_older = web.callers.code.is_some_and(|oldest| oldest < CURRENT_CODE_VERSION);
        context.doubts(web) || names_older || code.tool.name != "code_execution"
    };
    let web_tools = (context.programmatic_tools().map(|declared| declared.tool))
        .filter(|tool| tool.kind == ToolKind::FilteringWeb);
    if let Some(web) = web_tools.min_by_key(|web| unsure(web)) {
        report.add_unsure_if(
            unsure(web),
            code.at("type"),
            format_args!("code_execution_{version} is too old to call {}", Quoted(&web.name)),
        );
    }
}
