use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "forced-tool",
    default: Level::Deny,
    finds: "`tool_choice` names a tool that only code may call",
    remedy: "Set tool_choice to auto, and ask for the tool in the prompt. On a model that can be forced, \
        you may add \"direct\" to the tool's allowed_callers instead.",
    explanation: "A forced call is a direct call, so the tool must allow `direct`. Web search \
        and fetch from `20260209` on do not, unless their `allowed_callers` say so. Current models cannot \
        be forced at all: see `tool-choice-unsupported`.",
    evidence: Evidence::Documented("The API answers 400, naming the tool and its callers."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{
  "tools": [
    {"type": "code_execution_20260120", "name": "code_execution"},
    {"name": "query", "allowed_callers": ["code_execution_20260120"]}
  ],
  "tool_choice": {"type": "tool", "name": "query"}
}"#,
    ),
    passing: Example::new(
        r#"{
  "tools": [
    {"type": "code_execution_20260120", "name": "code_execution"},
    {"name": "query", "allowed_callers": ["code_execution_20260120"]}
  ],
  "tool_choice": {"type": "auto"}
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if let Some((tool, name)) = context.forced_tool()
        && !tool.callers.direct
        && let Some(version) = tool.callers.code
    {
        let tool_name = Quoted(&tool.name);
        let problem = format_args!("tool_choice forces {tool_name}, which only code may call");
        report.add_unsure_if(context.doubts(tool), name, problem).api_says(format_args!(
            "tool_choice.name {tool_name} cannot be used because this tool only allows calls from \
             ['code_execution_{version}']. Tools specified in tool_choice must allow 'direct' calls \
             from the model."
        ));
    }
}
