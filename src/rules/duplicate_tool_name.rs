use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{Tool, ToolKind};

pub static RULE: Rule = Rule {
    name: "duplicate-tool-name",
    default: Level::Warn,
    finds: "Two tools have one name",
    remedy: "Rename this tool, or declare it once.",
    explanation: "The API does not say which name it means. Often a tool of your own is named like a \
        server tool, or two MCP servers offer the same one. The finding is at the later of the two. A \
        `tool_addition` replaces the tool of its name, and is no duplicate. Unsure: a tool of your own \
        named `code_execution`, beside a programmatic tool for which the API adds its own.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says("tools: Tool names must be unique."),
    failing: Example::new(
        r#"{"tools": [{"type": "web_search_20250305", "name": "web_search"}, {"name": "web_search"}]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [{"type": "web_search_20250305", "name": "web_search"}, {"name": "search_docs"}]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let request = context.request;
    let mut seen = HashSet::with_capacity_and_hasher(request.listed.len(), Default::default());
    for at in request.listed.iter().filter_map(|definition| definition.get("name")) {
        if at.bytes().is_some_and(|name| !seen.insert(name)) {
            report.add(
                at,
                format_args!("An earlier tool is also named {}", Quoted(at.text().unwrap_or_default())),
            );
        }
    }

    let is_namesake = |tool: &Tool| tool.name == "code_execution" && tool.kind == ToolKind::Custom;
    if let Some(namesake) = context.tools().find(|declared| is_namesake(declared.tool))
        && context
            .toolbox()
            .is_some_and(|toolbox| toolbox.has_programmatic() && toolbox.code_versions().next().is_none())
    {
        report.add_unsure_if(true, namesake.at("name"), "The API adds its own tool named 'code_execution'");
    }
}
