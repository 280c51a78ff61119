use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Reporter},
};
use crate::wire::ToolKind;

pub static RULE: Rule = Rule {
    name: "two-environments",
    default: Level::Warn,
    finds: "A client `bash` tool beside code execution",
    remedy: "Say in the system prompt that the two share no files or state, or drop one of \
        them.",
    explanation: "The model then has two shells, and sometimes looks in one for what it left in \
        the other. The code execution that the API adds for a programmatic tool counts too.",
    evidence: Evidence::Documented("The documentation warns of the confusion."),
    api: Api::Accepts,
    failing: Example::new(
        r#"{"tools": [
  {"type": "code_execution_20260120", "name": "code_execution"},
  {"type": "bash_20250124", "name": "bash"}
]}"#,
    ),
    passing: Example::new(r#"{"tools": [{"type": "bash_20250124", "name": "bash"}]}"#),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if let Some(bash) = context.tools().find(|declared| declared.tool.kind == ToolKind::Bash)
        && context.request.toolbox.runs_code()
    {
        let problem = "The model has both your bash tool and the container's";
        report.add_unsure_if(context.tools_changed(), bash.definition.node, problem);
    }
}
