use super::{
    Level, Rule, RuleContext,
    example::Example,
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "result-running",
    default: Level::Warn,
    finds: "`status: \"running\"` on a pending call's result",
    remedy: "Wait for the tool and send its final result, or let only the model call this tool.",
    explanation: "Only a direct call can stay open while the conversation goes on. Code needs the value \
        that the call returns.",
    evidence: Evidence::Documented("The SDKs' types bar it, and give no status or message."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "tool_use", "id": "toolu_1", "name": "query",
     "caller": {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}}
  ]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "status": "running"}]}
]}"#,
    ),
    passing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]},
  {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "toolu_1", "status": "running"}]}
]}"#,
    ),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for call in context.answers.pending() {
        if let Some(status) =
            call.result.and_then(|result| result.get("status")).filter(|status| status.is("running"))
        {
            report.add(
                status,
                format_args!("Code called {}, and its result is still running", Quoted(&call.tool)),
            );
        }
    }
}
