use super::{
    Level, Rule, RuleContext,
    example::{CONTINUATION, Example, Given},
    rule::{Api, Evidence, Quoted, Reporter},
};

pub static RULE: Rule = Rule {
    name: "container-mismatch",
    default: Level::Warn,
    finds: "The request names another container than the one that paused",
    remedy: "Send the container.id of the response that made these calls, not the latest one.",
    explanation: "Only the container that paused can take the results. An application that \
        keeps one latest id mixes up runs that overlap. The gateway never replaces an id.",
    evidence: Evidence::Inferred(
        "An application has been found to reuse the id of an unrelated run. \
        What the API then does is not documented.",
    ),
    api: Api::MayRefuse,
    failing: Example::given(
        Given::Pause,
        r#"{
  "container": "container_2",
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
    passing: Example::given(Given::Pause, CONTINUATION),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    if context.uses_containers()
        && let Some(named) = context.request.container_id()
        && let Some(paused) = context.waiting_container()
        && !named.is(paused)
    {
        let problem = format_args!("These calls paused in the container {}", Quoted(paused));
        report.add_unsure_if(context.answers.doubtful || !context.answers.resumes_code(), named, problem);
    }
}
