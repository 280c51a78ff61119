use std::fmt::Display;

use foldhash::HashSet;

use super::{
    Level, Rule, RuleContext,
    example::{Example, SERVER_PAIR},
    rule::{Api, CallId, Evidence, Quoted, Reporter},
};
use crate::wire::{Fault, Interruption, InterruptionKind, json::Node};

pub static RULE: Rule = Rule {
    name: "pair-split",
    default: Level::Warn,
    finds: "Something else stands between a call and its result",
    remedy: "Until a call has its result, send only tool_result blocks. Put the user's text and system \
        messages after it.",
    explanation: "A client's result belongs at the start of the next user turn. A server's result belongs in \
        its call's turn, or opens a later one if only the client's results came between. So text after those \
        results also splits a server tool that is still waiting. The API blames the result; the gateway points \
        first at what interrupted the pair, then at the result. While code is unfinished, a system message right \
        after a result passes. Unsure: such a message while another server tool waits, and a server's result \
        that is merely late.",
    evidence: Evidence::Reported("The API answers 400, and says that the call or the result is missing."),
    api: Api::MayRefuse,
    failing: Example::new(
        r#"{"messages": [
  {"role": "assistant", "content": [{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search"}]},
  {"role": "user", "content": "Go on."},
  {"role": "assistant", "content": [{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1"}]}
]}"#,
    ),
    passing: Example::new(SERVER_PAIR),
    check,
};

fn check<'a>(context: &RuleContext<'a>, report: &mut Reporter<'a>) {
    let messages = &context.request.messages;
    // Where paused code is answered, the user's blocks are a matter for `results-only`.
    let covered_from = messages.answer_message.filter(|_| context.answers.resumes_code()).map(Node::id);
    let is_covered = |by: Interruption| {
        by.kind == InterruptionKind::User && covered_from.is_some_and(|from| by.at.id() > from)
    };
    let mut reported = HashSet::default();
    let mut add =
        |id: &dyn Display, is_servers: bool, by: Option<Interruption<'a>>, result: Option<Node<'a>>| {
            if by.is_some_and(is_covered) {
                return;
            }
            let unsure = is_servers && by.is_none_or(|by| by.kind == InterruptionKind::SystemAfterResults);
            if let Some(by) = by.filter(|by| reported.insert(by.at.id())) {
                let what =
                    if by.kind == InterruptionKind::User { "The user's content" } else { "A system message" };
                report.add_unsure_if(
                    unsure,
                    by.at,
                    format_args!("{what} comes before the result of the call {id}"),
                );
            }
            if let Some(result) = result {
                report.add_unsure_if(unsure, result, format_args!("This result is apart from its call {id}"));
            }
        };

    for (result, fault) in messages.faults() {
        if let Fault::Split(by) = fault {
            add(&CallId(result), result.kind.is_servers(), by, Some(result.node));
        }
    }
    for (call, by) in messages.waiting_calls() {
        add(&CallId(call), true, by, None);
    }

    // A thread's continuation, whose calls only the ledger knows.
    let Some(previous) = context.previous_on_thread() else { return };
    let spoken = messages.answer().iter().find(|block| !block.kind.is_result());
    let spoken = spoken.map(|block| Interruption { at: block.node, kind: InterruptionKind::User });
    let system = messages.answer_system.map(|at| Interruption { at, kind: InterruptionKind::System });
    let Some(first) = spoken.into_iter().chain(system).min_by_key(|by| by.at.id()) else { return };
    for call in &context.answers.calls {
        if call.result.is_some_and(|result| result.id() > first.at.id()) {
            add(&Quoted(&call.id), false, Some(first), call.result);
        }
    }
    if let Some(id) =
        previous.scripts.first().or(previous.server_calls.first()).filter(|_| !previous.doubtful)
    {
        add(&Quoted(id), true, spoken, None);
    }
}
