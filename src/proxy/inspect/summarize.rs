//! Reduces a request to what accounting needs once its bytes are gone.

use std::cell::LazyCell;

use foldhash::HashMap;

use crate::{
    accounting::{ConversationTotals, RequestSummary, ToolResult},
    ledger::Lookup,
    rules::{Action, RuleContext, Verdict},
    wire::{
        BlockKind, Identifiers, Name, OpenCall, TextSize,
        json::{MAX_NAME_BYTES, Node},
        sanitize,
    },
};

/// A model seldom starts more than one script at a time.
const MAX_OPEN_SCRIPTS: usize = 8;

/// Whether no rule has warned of something that the API may refuse.
pub(super) fn looks_valid(verdict: &Verdict) -> bool {
    !verdict.by_rule.iter().any(|result| result.action == Action::Warn && result.rule.foresees_refusal())
}

pub(super) fn summarize(
    context: &RuleContext,
    lookup: &Lookup,
    verdict: &Verdict,
    results: Vec<ToolResult>,
) -> RequestSummary {
    let request = context.request;
    let toolbox = request.knows_all_tools.then(|| request.toolbox.clone());
    let totals = match request.continues_thread() {
        // What the API bills for a call that has lost its caller is not known, so no saving is claimed.
        _ if request.may_have_lost_callers() => None,
        true => thread_totals(context, lookup),
        false => {
            let mut totals = ConversationTotals::default();
            totals.extend(request.messages.steps());
            Some(totals)
        }
    };
    let repaired = || context.waiting_container().cloned().filter(|_| !verdict.edits.is_empty());
    let scripts = context.answers.scripts.iter().filter(|id| id.len() <= MAX_NAME_BYTES);
    let on_thread = request.is_on_thread();
    RequestSummary {
        looks_valid: looks_valid(verdict),
        model: request.model.and_then(Node::name),
        toolbox,
        totals,
        trims_context_at: request.trims_context_at(),
        on_thread,
        bills_customer: request.bills_customer(),
        added_cache: None,
        identifiers: match on_thread && context.answers.has_pending() {
            true => Identifiers::of_results(context.answers.calls.iter().filter_map(|call| call.result)),
            false => Identifiers::default(),
        },
        container: request.container_id().and_then(Node::name).or_else(repaired),
        scripts: scripts.take(MAX_OPEN_SCRIPTS).map(Name::new).collect(),
        response_turn: request.messages.response_turn,
        attaches_files: request.messages.answer().iter().any(|block| block.kind == BlockKind::Upload),
        results,
    }
}

/// `None` on a thread that the ledger does not know.
fn thread_totals(context: &RuleContext, lookup: &Lookup) -> Option<ConversationTotals> {
    let (messages, mut totals) = (&context.request.messages, lookup.thread()?.totals.clone());
    if messages.last_assistant_turn().is_none() {
        totals.extend(context.answers.steps());
    }
    totals.extend(messages.steps());
    Some(totals)
}

/// The results for the last response whose calls are known, each with its block.
pub(super) fn tool_results<'a>(context: &RuleContext<'a>, lookup: &Lookup) -> Vec<(ToolResult, Node<'a>)> {
    let measure = |tool: &str, programmatic, block: Node<'a>| {
        let mut content = block.get("content").into_iter().flat_map(Node::items);
        let result = ToolResult {
            tool: sanitize(tool),
            programmatic,
            bytes: TextSize::texts(block).filter_map(Node::text_len).sum::<usize>() as u64,
            is_all_text: content.all(|block| block.get("type").is_some_and(|kind| kind.is("text"))),
        };
        (result, block)
    };
    let paused: LazyCell<HashMap<&str, &str>, _> =
        LazyCell::new(|| lookup.paused_calls().iter().map(|call| (&*call.id, &*call.tool)).collect());
    if !context.answers.calls.is_empty() || paused.is_empty() {
        // A call that has lost its caller was still made by code.
        let is_programmatic = |call: &OpenCall| call.programmatic || paused.contains_key(&*call.id);
        let answered = (context.answers.calls.iter())
            .filter_map(|call| Some(measure(&call.tool, is_programmatic(call), call.result?)));
        let messages = &context.request.messages;
        let all = context.prior.pending_calls.map_or_else(|| paused.len(), |seen| seen.calls.len());
        let split_off = messages.calls_split_off().take(all.saturating_sub(context.answers.calls.len()));
        let split_off = split_off.filter_map(|call| {
            Some(measure(paused.get(&*call.call_id()?)?, true, messages.partner(call)?.node))
        });
        return answered.chain(split_off).collect();
    }
    // After a token has rotated, the thread is unknown, but its pause is still found.
    let answer = context.request.messages.answer().iter();
    answer.filter_map(|block| Some(measure(paused.get(&*block.call_id()?)?, true, block.node))).collect()
}
