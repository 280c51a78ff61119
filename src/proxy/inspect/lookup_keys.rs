//! Finds what a request refers to, so that the ledger can look it up.

use crate::{
    ledger::{LookupKeys, Scope},
    wire::{Answers, BlockKind, Caller, Request, Thread, json::Node},
};

pub(super) fn lookup_keys(request: &Request, scope: Scope, may_be_repaired: bool) -> LookupKeys {
    let history = &request.history;
    let previous = match &request.thread {
        Thread::Continue { previous, .. } => Some(previous.clone()),
        _ => None,
    };
    let call_ids: Vec<_> = match history.last_assistant_turn() {
        Some(turn) => {
            // A call that has lost its caller can only have come from code if code may call something.
            let may_be_stripped = |caller| caller != Caller::Direct && request.toolbox.has_programmatic();
            let may_hold_code = turn.iter().filter(|block| match block.kind {
                BlockKind::Call => block.caller == Caller::Code || may_be_stripped(block.caller),
                BlockKind::ServerCall => block.caller == Caller::Code && history.partner(block).is_none(),
                _ => false,
            });
            may_hold_code.filter_map(|block| block.node.get("id")?.name()).collect()
        }
        None if previous.is_some() => {
            (history.answer().iter()).filter_map(|block| block.node.get("tool_use_id")?.name()).collect()
        }
        None => Vec::new(),
    };
    let decides_repair = may_be_repaired && !call_ids.is_empty() && may_resume_code(request);
    LookupKeys {
        scope,
        previous,
        call_ids,
        container: request.container_id().and_then(Node::name),
        decides_repair,
    }
}

/// A thread's continuation does not show who made the calls that it answers.
fn may_resume_code(request: &Request) -> bool {
    let answers = Answers::of(request, None);
    !answers.doubtful && (answers.resumes_code() || request.history.last_assistant_turn().is_none())
}
