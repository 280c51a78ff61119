use std::borrow::Cow;

use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};
use crate::wire::{BlockKind, result_type};

pub static RULE: Rule = Rule {
    name: "pending-tool-dropped",
    default: Level::Warn,
    finds: "A waiting call's tool is no longer among the tools",
    remedy: "Send the same tools as in the request that paused.",
    explanation: "The paused code goes on with the tools of the request that resumes it, and \
        may call this one again. A server tool that waits, beside one of yours or after `pause_turn`, \
        can run only if it is still declared.",
    evidence: Evidence::Documented(
        "The documentation asks for the same `tools` on a continuation. For a server tool the \
        API answers 400; for one of yours, what happens is not known.",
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

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let Some(toolbox) = context.toolbox() else { return };
    // Only for a tool that the gateway knows is it certain how its calls are named.
    let server_calls = (context.request.messages.waiting_calls().map(|(call, _)| call))
        .filter(|call| call.kind == BlockKind::ServerCall && result_type(call).is_some());
    let mut server_calls = server_calls.peekable();
    if !context.answers.has_pending() && server_calls.peek().is_none() {
        return;
    }

    let unsure = context.answers.doubtful || context.tools_changed();
    let mut accounted_for: HashSet<Cow<str>> =
        toolbox.tools.iter().map(|tool| Cow::from(&*tool.name)).collect();
    for call in context.answers.pending().filter(|call| accounted_for.insert(call.tool.clone())) {
        let problem = format_args!("Code waits on {}, which is not among the tools", Quoted(&call.tool));
        report.add_unsure_if(unsure, call.at, problem);
    }
    let runs_code = toolbox.runs_code();
    for call in
        server_calls.filter(|call| !(call.runs_code && runs_code) && accounted_for.insert(call.tool()))
    {
        let problem =
            format_args!("The server has yet to run {}, which is not among the tools", Quoted(call.tool()));
        report.add_unsure_if(unsure, call.node, problem);
    }
}
