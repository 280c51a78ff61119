//! Finds what a request refers to, so that the ledger can look it up.

use std::{borrow::Cow, cell::LazyCell};

use foldhash::HashMap;

use crate::{
    ledger::{LookupKeys, Scope, SplitOff},
    wire::{Answers, Block, BlockKind, Caller, Name, Request, Thread, json::Node},
};

const MAX_EARLIER_CALLS: usize = 32;

pub(super) fn lookup_keys(request: &Request, scope: Scope, may_be_repaired: bool) -> LookupKeys {
    let messages = &request.messages;
    let previous = match &request.thread {
        Thread::Continue { previous, .. } => Some(previous.clone()),
        _ => None,
    };
    let call_ids = match messages.last_assistant_turn() {
        Some(turn) => ids_of_unfinished_code(request, turn),
        None if previous.is_some() => {
            (messages.answer().iter()).filter_map(|block| block.node.get("tool_use_id")?.name()).collect()
        }
        None => Vec::new(),
    };
    // A thread's continuation does not show who made the calls that it answers.
    let may_resume_code =
        || messages.last_assistant_turn().is_none_or(|turn| shows_paused_code(request, turn));
    let decides_repair = may_be_repaired && !call_ids.is_empty() && may_resume_code();
    LookupKeys {
        scope,
        previous,
        call_ids,
        split_off: split_off(request),
        earlier_call_ids: if decides_repair { earlier_calls(request) } else { Vec::new() },
        container: request.container_id().and_then(Node::name),
        decides_repair,
    }
}

/// A client that drops the script and `caller` leaves only a call to a tool that nothing but code should call.
fn shows_paused_code(request: &Request, turn: &[Block]) -> bool {
    let answers = Answers::of(request, None);
    answers.has_unfinished_code() || !answers.code_has_ended && request.lacks_callers_in(turn)
}

/// All that [`PendingCalls::key_id`](crate::wire::PendingCalls::key_id) may have chosen for this turn.
fn ids_of_unfinished_code(request: &Request, turn: &[Block]) -> Vec<Name> {
    let scripts = || request.messages.unfinished_scripts();
    let has_script = scripts().next().is_some();
    // A call that has lost its caller can only have come from code if code may call something.
    let may_be_stripped = |caller| caller != Caller::Direct && request.toolbox.has_programmatic();
    let calls = turn.iter().filter(|block| match block.kind {
        BlockKind::Call => has_script || block.caller == Caller::Code || may_be_stripped(block.caller),
        BlockKind::ServerCall => block.may_be_from_code() && request.messages.partner(block).is_none(),
        _ => false,
    });
    let mut last_attempt = turn.iter().rev().take_while(|block| block.kind != BlockKind::Fallback);
    let calls_client = last_attempt.any(|block| block.kind == BlockKind::Call);
    calls.chain(scripts().filter(|_| !calls_client)).filter_map(|block| block.id()?.name()).collect()
}

/// A pause goes by its least programmatic id. So of the calls before the last turn, only one whose id is less than
/// those of all later programmatic calls can be the key: a handful, however many there are.
fn split_off(request: &Request) -> Option<SplitOff> {
    let messages = &request.messages;
    let last = messages.last_assistant_turn()?.last().filter(|_| request.toolbox.runs_code())?;
    let callers: LazyCell<HashMap<_, _>, _> =
        LazyCell::new(|| request.toolbox.known().map(|tool| (&*tool.name, tool.callers)).collect());
    let (mut call_ids, mut least) = (Vec::new(), None::<Cow<[u8]>>);
    for call in messages.calls_split_off() {
        let may_be_direct = match call.caller {
            Caller::Code => false,
            Caller::Direct if !call.may_have_lost_caller() => continue,
            _ => match callers.get(&*call.tool()) {
                Some(callers) if callers.code.is_some() => callers.direct,
                _ => continue,
            },
        };
        let Some(id) = call.id().filter(|id| least.is_none() || id.bytes() < least) else { continue };
        call_ids.extend(id.name());
        if !may_be_direct {
            least = id.bytes();
        }
    }
    (!call_ids.is_empty()).then_some(SplitOff { call_ids, last_call: last.id()?.name()? })
}

/// The latest first. The last pause may have passed the gateway by.
fn earlier_calls(request: &Request) -> Vec<Name> {
    let messages = &request.messages;
    let last_turn = messages.last_assistant_turn_number().unwrap_or(0);
    let earlier = messages
        .open_turns()
        .iter()
        .rev()
        .filter(|block| block.kind == BlockKind::Call && block.turn < last_turn);
    earlier.filter_map(|call| call.id()?.name()).take(MAX_EARLIER_CALLS).collect()
}
