use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Report},
};

pub static RULE: Rule = Rule {
    name: "pending-tool-dropped",
    default: Level::Warn,
    finds: "A pending call's tool is no longer among the tools",
    remedy: "Send the same tools as in the request that paused.",
    explanation: "The paused code goes on with the tools of the request that resumes it, and \
        may call this one again.",
    evidence: Evidence::Documented(
        "The documentation asks for the same `tools` on a continuation. What happens \
        otherwise is not known.",
    ),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{
  "tools": [{"type": "code_execution_20260120", "name": "code_execution"}],
  "messages": [
    {"role": "assistant", "content": [
      {"type": "tool_use", "id": "toolu_1", "name": "query",
       "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
    ]},
    {"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"}
    ]}
  ]
}"#,
    ),
    passing: Example::new(
        r#"{
  "tools": [
    {"type": "code_execution_20260120", "name": "code_execution"},
    {"name": "query", "allowed_callers": ["code_execution_20260120"]}
  ],
  "messages": [
    {"role": "assistant", "content": [
      {"type": "tool_use", "id": "toolu_1", "name": "query",
       "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
    ]},
    {"role": "user", "content": [
      {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"}
    ]}
  ]
}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Report<'a>) {
    let Some(toolbox) = context.toolbox().filter(|_| context.answers.has_pending()) else { return };
    let mut accounted_for: HashSet<&str> = toolbox.tools.iter().map(|tool| tool.name.as_str()).collect();
    for call in context.answers.pending().filter(|call| accounted_for.insert(&call.tool)) {
        report.add_unsure_if(
            context.answers.doubtful || context.tools_changed(),
            call.at,
            format_args!("Code waits on {}, which is not among the tools", Quoted(&call.tool)),
        );
    }
}
