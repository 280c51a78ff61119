use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "code-tool-missing",
    default: Level::Warn,
    finds: "A programmatic tool of your own, and no code execution tool",
    remedy: "Add {\"type\": \"code_execution_20260120\", \"name\": \"code_execution\"} to \
        tools.",
    explanation: "The documentation asks for the code execution tool. The API has been seen to \
        add it by itself, but promises that only for web tools.",
    evidence: Evidence::Documented(
        "A recording of February 2026 shows the API accepting such a request all the same.",
    ),
    api: Api::Accepts,
    failing: Example::new(
        r#"{"tools": [{"name": "query", "allowed_callers": ["code_execution_20260120"]}]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20260120", "name": "code_execution"},
  {"name": "query", "allowed_callers": ["code_execution_20260120"]}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if let Some(declared) = context.programmatic_tools().find(|declared| declared.tool.kind.runs_on_client())
        && context.toolbox().is_some_and(|toolbox| toolbox.code_versions().next().is_none())
    {
        report.add_unsure_if(
            context.doubts(declared.tool),
            declared.at("allowed_callers"),
            format_args!(
                "Code may call {}, and no code execution tool is declared",
                Quoted(&declared.tool.name)
            ),
        );
    }
}
