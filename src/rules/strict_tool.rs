use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "strict-tool",
    default: Level::Deny,
    finds: "`strict: true` on a programmatic tool",
    remedy: "Remove strict from this tool, or let only the model call it.",
    explanation: "Strict mode constrains what the model samples, and a call from code is not \
        sampled. Direct tools in the same request may be strict. Unsure: on a server tool.",
    evidence: Evidence::Documented("The documentation calls it unsupported, and gives no status or message."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20260120", "name": "code_execution"},
  {"name": "query", "allowed_callers": ["code_execution_20260120"], "strict": true}
]}"#,
    ),
    passing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20260120", "name": "code_execution"},
  {"name": "query", "allowed_callers": ["code_execution_20260120"]},
  {"name": "notify", "strict": true}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for declared in context.programmatic_tools().filter(|declared| declared.tool.strict) {
        let tool = declared.tool;
        report.add_unsure_if(
            context.doubts(tool) || !tool.kind.runs_on_client(),
            declared.at("strict"),
            format_args!("The tool {} is strict, and code may call it", Quoted(&tool.name)),
        );
    }
}
