use std::cell::LazyCell;

use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::{CONTINUATION, Example, Given},
    rule::{Api, CallId, Evidence, Reporter},
};
use crate::wire::{Block, Caller, InScript, Messages};

pub static RULE: Rule = Rule {
    name: "caller-stripped",
    default: Level::Warn,
    finds: "A call that code made is replayed without its `caller`",
    remedy: "Replay the assistant's blocks as they came, caller included.",
    explanation: "Some frameworks keep only the fields that they know. The API may then take \
        the call for a direct one, and blame something else. The gateway knows the calls on \
        which it saw code pause. It tells others by their place, and is then unsure: a call to a \
        programmatic tool after a script has resumed, or a search that begins and ends within a script.",
    evidence: Evidence::Reported(
        "Users have traced misleading 400s to it. The field is optional, so the gateway does \
        not refuse.",
    ),
    api: Api::MayRefuse,
    failing: Example::given(
        Given::Pause,
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "tool_use", "id": "toolu_1", "name": "query"}]},
  {"role": "user", "content": [
    {"type": "tool_result", "tool_use_id": "toolu_1", "content": "[]"}
  ]}
]}"#,
    ),
    passing: Example::given(Given::Pause, CONTINUATION),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    let from_code: LazyCell<HashSet<&str>, _> = LazyCell::new(|| {
        let seen = context.prior.pending_calls.into_iter();
        let ids = seen.flat_map(|seen| seen.programmatic().map(|call| &call.id).chain(&seen.unfinished));
        ids.map(|id| id.as_str()).collect()
    });
    let last_turn = messages.last_assistant_turn_number();
    let others = context.prior.pending_calls.map_or(0, |seen| seen.calls.len().saturating_sub(1));
    let first_turn = messages.calls_split_off().take(others).last().map(|call| call.turn).or(last_turn);
    for call in messages
        .since_compaction()
        .iter()
        .filter(|block| block.kind.is_call() && block.caller != Caller::Code)
    {
        let was_seen = first_turn.is_some_and(|first| call.turn >= first)
            && !from_code.is_empty()
            && call.call_id().is_some_and(|id| from_code.contains(&*id));
        if was_seen || stands_where_only_code_calls(messages, call) {
            let problem = format_args!("Code made the call {}, and its caller is gone", CallId(call));
            report.add_unsure_if(!was_seen, call.node, problem);
        }
    }
}

/// In a script's first turn, the model may have made a call beside it. But then the script ends first.
fn stands_where_only_code_calls(messages: &Messages, call: &Block) -> bool {
    let ends_in_script = || messages.partner(call).is_some_and(|result| result.in_script != InScript::No);
    call.may_have_lost_caller() && (call.in_script == InScript::LaterTurn || ends_in_script())
}
