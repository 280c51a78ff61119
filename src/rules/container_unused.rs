use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Reporter},
};

pub static RULE: Rule = Rule {
    name: "container-unused",
    default: Level::Warn,
    finds: "A container id, and no tool that could use one",
    remedy: "Declare the code execution tool, or leave container out.",
    explanation: "A container needs the code execution tool, declared or added by the API for a \
        programmatic tool.",
    evidence: Evidence::Reported("The API answers 400."),
    api: Api::Says(
        "container: Container identifier can only be provided when using the code \
        execution tool",
    ),
    failing: Example::new(r#"{"container": "container_1", "tools": [{"name": "notify"}]}"#),
    passing: Example::new(
        r#"{
  "container": "container_1",
  "tools": [{"type": "code_execution_20260120", "name": "code_execution"}]
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if context.uses_containers()
        && let Some(named) = context.request.container_id()
        && let Some(toolbox) = context.toolbox()
        && !toolbox.runs_code()
    {
        let unsure = context.tools_changed() || toolbox.tools.iter().any(|tool| tool.callers.doubtful);
        report.add_unsure_if(unsure, named, "The request names a container, and no tool runs code");
    }
}
