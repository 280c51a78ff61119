use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Report},
};

pub static RULE: Rule = Rule {
    name: "forced-tool",
    default: Level::Deny,
    finds: "`tool_choice` names a tool that only code may call",
    remedy: "Add \"direct\" to the tool's allowed_callers, or set tool_choice to auto and ask \
        for the tool in the prompt.",
    explanation: "A forced call is a direct call, so the tool must allow `direct`. Web search \
        and fetch from `20260209` on do not, unless their `allowed_callers` say so.",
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
    {"name": "query", "allowed_callers": ["direct", "code_execution_20260120"]}
  ],
  "tool_choice": {"type": "tool", "name": "query"}
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Report<'a>) {
    let Some(choice) = context.request.tool_choice else { return };
    let [Some(kind), Some(name)] = choice.fields(["type", "name"]) else { return };
    let forced = name.text().and_then(|name| context.request.toolbox.named(&name));
    if kind.is("tool")
        && let Some(tool) = forced.filter(|tool| !tool.callers.direct)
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
