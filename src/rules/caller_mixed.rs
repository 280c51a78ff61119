use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "caller-mixed",
    default: Level::Warn,
    finds: "Both `direct` and a code caller on one tool",
    remedy: "Choose one caller for each tool.",
    explanation: "The API accepts both, but the model then has no hint which to use, and each \
        direct call puts its whole result into the context.",
    evidence: Evidence::Documented("The documentation advises against it."),
    api: Api::Accepts,
    failing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20260120", "name": "code_execution"},
  {"name": "query", "allowed_callers": ["direct", "code_execution_20260120"]}
]}"#,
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
    for declared in context.programmatic_tools().filter(|declared| declared.tool.callers.direct) {
        report.add(
            declared.at("allowed_callers"),
            format_args!("Both the model and code may call {}", Quoted(&declared.tool.name)),
        );
    }
}
