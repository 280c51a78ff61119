use std::cell::LazyCell;

use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::{Example, SERVER_PAIR},
    rule::{Api, CallId, Evidence, Reporter},
};
use crate::wire::{BlockKind, Fault};

pub static RULE: Rule = Rule {
    name: "result-without-call",
    default: Level::Warn,
    finds: "A result has no call before it",
    remedy: "Replay the call before its result. When you trim a history, drop a call and its result \
        together.",
    explanation: "Usually the history was cut between the two, or a framework kept a server tool's result and \
        dropped the call. On a thread's continuation, only a client's result is judged: against the \
        calls that the gateway saw in the previous response, and as unsure.",
    evidence: Evidence::Reported("The API answers 400 with `unexpected tool_use_id`."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}]},
  {"role": "user", "content": "Go on."}
]}"#,
    ),
    passing: Example::new(SERVER_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let request = context.request;
    let on_thread = request.continues_thread();
    let previous_calls = LazyCell::new(|| previous_calls(context));
    for (result, _) in request.messages.faults().filter(|(_, fault)| matches!(fault, Fault::NoCall)) {
        let is_unknown = |calls: &HashSet<&str>| result.call_id().is_none_or(|id| !calls.contains(&*id));
        if !on_thread || result.kind == BlockKind::Result && previous_calls.as_ref().is_some_and(is_unknown) {
            let problem = format_args!("No call {} comes before this result", CallId(result));
            report.add_unsure_if(on_thread, result.node, problem);
        }
    }
}

/// All the calls that a thread's continuation can answer, where those are known.
fn previous_calls<'a>(context: &RuleContext<'a>) -> Option<HashSet<&'a str>> {
    let previous = context.prior.pending_calls.filter(|previous| !previous.doubtful)?;
    // With the wait tool, a result may be for an async call of any earlier turn.
    let has_async_calls = context.toolbox()?.named("wait").is_some();
    (!has_async_calls).then(|| previous.calls.iter().map(|call| call.id.as_str()).collect())
}
