use super::{
    Level, Rule, RuleContext,
    example::{CLIENT_PAIR, Example},
    rule::{Api, CallId, Evidence, Quoted, Reporter},
};
use crate::wire::BlockKind;

pub static RULE: Rule = Rule {
    name: "call-unanswered",
    default: Level::Warn,
    finds: "A `tool_use` has no result",
    remedy: "Answer every tool_use in the next user message; for one that failed or was cancelled, send a \
        tool_result with is_error.",
    explanation: "An interrupted run leaves such a call behind, and every later request then fails. For a \
        pending call this is `result-missing`. A call before a `fallback` block needs no result. \
        Unsure: no user message follows the call, or \
        code made it, and may have ended without waiting.",
    evidence: Evidence::Documented("The API answers 400."),
    api: Api::Says("tool_use ids were found without tool_result blocks immediately after"),
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "notify"}]},
  {"role": "user", "content": "Never mind."}
]}"#,
    ),
    passing: Example::new(CLIENT_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let RuleContext { request, answers, .. } = context;
    let messages = &request.messages;
    if messages.last_assistant_turn().is_none() {
        // A thread's continuation, whose calls only the ledger knows.
        for call in answers.calls.iter().filter(|call| !call.programmatic && call.result.is_none()) {
            let problem =
                format_args!("The call {} to {} has no result", Quoted(&call.id), Quoted(&call.tool));
            let unsure = answers.doubtful || !messages.is_answered;
            report.add_unsure_if(unsure, messages.answer_message.unwrap_or(call.at), problem);
        }
        return;
    }

    let last_turn = messages.last_assistant_turn_number();
    for call in messages
        .since_compaction()
        .iter()
        .filter(|block| block.kind == BlockKind::Call && block.lacks_result())
    {
        let is_last = Some(call.turn) == last_turn;
        let is_open = is_last && !messages.is_answered;
        let is_pending =
            is_last && messages.is_answered && call.is_programmatic_call() && !answers.code_has_ended;
        // A resumed turn goes on where it was cut off.
        let is_resumed = is_open && request.root.given("resumption").is_some();
        if !is_pending && !is_resumed {
            let problem = format_args!("The call {} to {} has no result", CallId(call), Quoted(call.tool()));
            report.add_unsure_if(is_open || call.may_be_from_code(), call.node, problem);
        }
    }
}
