use super::{
    Level, Rule, RuleContext,
    example::{Example, SERVER_PAIR},
    rule::{Api, CallId, Evidence, Quoted, Reporter},
};
use crate::wire::{Fault, result_type};

pub static RULE: Rule = Rule {
    name: "result-wrong-type",
    default: Level::Warn,
    finds: "A result has the type of another tool's",
    remedy: "Keep the type that the result came with.",
    explanation: "Each server tool has its own type of result, and bash and the text editor differ from \
        Python's. A framework that knows only one of them rewrites the others. Tools and types that \
        the gateway does not know pass.",
    evidence: Evidence::Inferred("The API's 400 for a missing result names the type that it expects."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [
    {"type": "server_tool_use", "id": "srvtoolu_1", "name": "bash_code_execution"},
    {"type": "code_execution_tool_result", "tool_use_id": "srvtoolu_1"}
  ]}
]}"#,
    ),
    passing: Example::new(SERVER_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    for (block, fault) in context.request.messages.faults() {
        if let Fault::WrongType = fault {
            let expected =
                context.request.messages.partner(block).and_then(result_type).unwrap_or("another type");
            let problem = format_args!(
                "The call {} needs {expected}, not {}",
                CallId(block),
                Quoted(block.type_name())
            );
            report.add(block.node, problem);
        }
    }
}
