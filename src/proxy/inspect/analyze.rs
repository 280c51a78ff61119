//! From a request's JSON to its verdict, and to the few facts that outlive its bytes.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;

use crate::{
    accounting::ConversationTotals,
    ledger::{Lookup, LookupKeys, Scope},
    proxy::{
        Gateway,
        facts::{Content, Delivered},
    },
    rules::{Action, RuleContext, Verdict, evaluate},
    telemetry::metrics::clean,
    wire::{
        BlockKind, Caller, Name, OpenCall, Request, Route, TextSize, Thread,
        json::{self, Document, Kind, Node},
    },
};

const MAX_FINDINGS: usize = 20;
/// Judging takes memory by the value, outside the body budget. Requests with more take turns.
const ORDINARY_VALUES: usize = 50_000;

pub(super) enum AnalysisError {
    Malformed,
    TooManyValues,
    SchemaTooDeep(String),
}

pub(super) async fn analyze(
    gateway: &Gateway,
    text: &[u8],
    route: Route,
    scope: Scope,
) -> Result<(Verdict, Content), AnalysisError> {
    let (parsed, _alone) = match Document::parse_within(text, ORDINARY_VALUES) {
        Err(json::Error::TooManyValues) => {
            let alone = gateway.state.intricate_request.lock().await;
            (Document::parse(text), Some(alone))
        }
        parsed => (parsed, None),
    };
    let document = match parsed {
        Ok(document) if document.root().kind() == Kind::Object => document,
        Err(json::Error::TooManyValues) => return Err(AnalysisError::TooManyValues),
        _ => return Err(AnalysisError::Malformed),
    };
    let request = Request::read(document.root());
    if let Some(schema) = request.too_deep_schema() {
        return Err(AnalysisError::SchemaTooDeep(schema.pointer()));
    }

    let now = Timestamp::now();
    let lookup = gateway.state.ledger.look_up(&query(&request, scope), now).await;
    let context = RuleContext::new(&request, route, lookup.prior_state(now));
    let verdict = evaluate(&context, &gateway.state.policy.load().levels, MAX_FINDINGS);

    let mut content = match route {
        Route::Messages if !verdict.denies() => content(gateway, &context, &lookup, &verdict),
        _ => Content::default(),
    };
    content.looks_sound = !(verdict.by_rule.iter())
        .any(|result| result.action == Action::Warn && result.rule.foresees_refusal());
    content.lookup = lookup;
    Ok((verdict, content))
}

fn query(request: &Request, scope: Scope) -> LookupKeys {
    let history = &request.history;
    let previous = match &request.thread {
        Thread::Continue { previous, .. } => Some(previous.clone()),
        _ => None,
    };
    let call_ids = match history.last_assistant_turn() {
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
    LookupKeys { scope, previous, call_ids, container: request.container_id().and_then(Node::name) }
}

fn content(gateway: &Gateway, context: &RuleContext, lookup: &Lookup, verdict: &Verdict) -> Content {
    let request = context.request;
    let (toolbox, conversation) = match lookup.thread() {
        _ if !request.continues_thread() => {
            (Some(request.toolbox.clone()), Some(ConversationTotals::default()))
        }
        Some(thread) => {
            let (mut toolbox, mut conversation) = (thread.toolbox.clone(), thread.totals.clone());
            if request.history.changes_tools {
                Arc::make_mut(&mut toolbox).changed = true;
            }
            if request.history.last_assistant_turn().is_none() {
                conversation.extend(context.answers.steps());
            }
            (Some(toolbox), Some(conversation))
        }
        None => (None, None),
    };
    // What the API bills for a call that has lost its caller is not known, so no saving is claimed.
    let conversation = conversation.filter(|_| !request.may_have_lost_callers()).map(|mut conversation| {
        conversation.extend(request.history.steps());
        conversation
    });

    let results = results(context, lookup);
    let repaired = || context.matching_pause()?.container.clone().filter(|_| !verdict.edits.is_empty());
    Content {
        model: request.model.and_then(Node::name),
        toolbox,
        conversation,
        trims_context_at: request.trims_context_at(),
        on_thread: !matches!(request.thread, Thread::None),
        container: request.container_id().and_then(Node::name).or_else(repaired),
        attaches_files: request.history.answer().iter().any(|block| block.kind == BlockKind::Upload),
        key_id: context.answers.pending().map(|call| &call.id).min().map(|id| Name::new(id)),
        sample: gateway
            .state
            .calibrator
            .choose(results.iter().filter(|(result, _)| result.programmatic).map(|&(_, node)| node)),
        results: results.into_iter().map(|(result, _)| result).collect(),
        ..Content::default()
    }
}

/// The results in the last turn whose calls are known.
fn results<'a>(context: &RuleContext<'a>, lookup: &Lookup) -> Vec<(Delivered, Node<'a>)> {
    let deliver = |tool: &str, programmatic, result: Node<'a>| {
        let mut blocks = result.get("content").into_iter().flat_map(Node::items);
        let delivered = Delivered {
            tool: clean(tool),
            programmatic,
            bytes: TextSize::texts(result).filter_map(Node::text_len).sum::<usize>() as u64,
            is_all_text: blocks.all(|block| block.get("type").is_some_and(|kind| kind.is("text"))),
        };
        (delivered, result)
    };
    let paused: HashMap<&str, &str> =
        lookup.paused_calls().iter().map(|call| (&*call.id, &*call.tool)).collect();
    if !context.answers.calls.is_empty() || paused.is_empty() {
        // A call that has lost its caller was still made by code.
        let is_programmatic = |call: &OpenCall| call.programmatic || paused.contains_key(&*call.id);
        let answered = context.answers.calls.iter();
        return answered
            .filter_map(|call| Some(deliver(&call.tool, is_programmatic(call), call.result?)))
            .collect();
    }
    // A thread continued under a rotated token is unknown, but its pause is not.
    let answer = context.request.history.answer().iter();
    answer.filter_map(|block| Some(deliver(paused.get(&*block.call_id()?)?, true, block.node))).collect()
}
