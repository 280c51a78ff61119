use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Reporter},
};

pub static RULE: Rule = Rule {
    name: "skills-without-code",
    default: Level::Warn,
    finds: "`container.skills`, and no code execution tool",
    remedy: "Declare the code execution tool, or leave the skills out.",
    explanation: "Skills run in the container, so they need code execution: declared, or added by the API \
        for a programmatic tool.",
    evidence: Evidence::Documented("The documentation requires the tool, and gives no status or message."),
    api: Api::MayRefuse,
    failing: Example::new(r#"{"container": {"skills": [{"type": "anthropic", "skill_id": "xlsx"}]}}"#),
    passing: Example::new(
        r#"{
  "container": {"skills": [{"type": "anthropic", "skill_id": "xlsx"}]},
  "tools": [{"type": "code_execution_20260120", "name": "code_execution"}]
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if context.uses_containers()
        && let Some(skills) = context.request.container.and_then(|container| container.get("skills"))
        && skills.items().next().is_some()
        && context.toolbox().is_some_and(|toolbox| !toolbox.runs_code())
    {
        report.add_unsure_if(
            context.tools_changed(),
            skills,
            "The request loads skills, and no tool runs code",
        );
    }
}
