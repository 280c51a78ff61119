//! Parses a request, looks it up in the ledger, and runs the rules.

use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;

use super::{
    Evaluation, Inspection,
    summarize::{looks_valid, summarize, tool_results},
};
use crate::{
    ledger::{Ledger, Lookup, LookupKeys, Scope},
    proxy::{
        calibration::Calibrator,
        exchange::{Exchange, debug_step},
        policy::SharedPolicy,
    },
    rules::{RuleContext, evaluate},
    wire::{
        BlockKind, Caller, Name, Request, Route, Thread,
        json::{self, Document, Kind, Node},
        sanitize,
    },
};

const MAX_FINDINGS: usize = 20;
/// The index takes memory for each JSON value, outside the body budget. So requests with more values
/// than this are analyzed one at a time.
const ORDINARY_VALUES: usize = 50_000;

pub(super) struct Analyzer {
    pub policy: SharedPolicy,
    pub ledger: Arc<Ledger>,
    pub calibrator: Arc<Calibrator>,
    pub large_request_lock: Arc<tokio::sync::Mutex<()>>,
}

pub(super) enum AnalysisError {
    Malformed,
    TooManyValues,
    SchemaTooDeep(String),
}

impl Analyzer {
    pub async fn analyze(
        &self,
        exchange: &Exchange,
        text: &Bytes,
        route: Route,
        scope: Scope,
    ) -> Result<Box<Inspection>, AnalysisError> {
        let (parsed, _guard) = match Document::parse_within(text, ORDINARY_VALUES) {
            Err(json::Error::TooManyValues) => {
                let guard = self.large_request_lock.lock().await;
                (Document::parse(text), Some(guard))
            }
            parsed => (parsed, None),
        };
        let document = match parsed {
            Ok(document) if document.root().kind() == Kind::Object => document,
            Err(json::Error::TooManyValues) => return Err(AnalysisError::TooManyValues),
            _ => return Err(AnalysisError::Malformed),
        };
        let request = Request::read(document.root());
        let model = request.model.and_then(Node::name);
        exchange.record(|record| record.requested_model = model.as_deref().map(sanitize));

        let now = Timestamp::now();
        let lookup = self.ledger.look_up(&lookup_keys(&request, scope), now).await;
        exchange.name_conversation(|| conversation(&request, &lookup));
        if let Some(schema) = request.too_deep_schema() {
            return Err(AnalysisError::SchemaTooDeep(schema.pointer()));
        }

        let context = RuleContext::new(&request, route, lookup.prior_state(now));
        let verdict = evaluate(&context, &self.policy.load().levels, MAX_FINDINGS);
        debug_step!(
            exchange,
            bytes = text.len(),
            tools = request.toolbox.tools.len(),
            programmatic_tools = request.toolbox.tools.iter().filter(|tool| tool.is_programmatic()).count(),
            continues_thread = request.continues_thread(),
            pending_calls = context.answers.pending().count(),
            names_container = request.container_id().is_some(),
            ledger_has_turn = context.prior.pending_calls.is_some(),
            ledger_has_pause = !lookup.paused_calls().is_empty(),
            ledger_has_container = context.prior.container_age.is_some(),
            findings = verdict.findings.len(),
            "inspected the request"
        );

        let mut inspection = Inspection::unread(route, scope);
        if route == Route::Messages && !verdict.denies() {
            let results = tool_results(&context, &lookup);
            let programmatic = results.iter().filter(|(result, _)| result.programmatic);
            inspection.sample = self.calibrator.choose(programmatic.map(|&(_, block)| block));
            inspection.pause_id = context.answers.pending().map(|call| &call.id).min().map(Name::new);
            let results = results.into_iter().map(|(result, _)| result).collect();
            inspection.summary = summarize(&context, &lookup, &verdict, results);
        } else {
            inspection.summary.looks_valid = looks_valid(&verdict);
        }
        inspection.evaluation = (!verdict.by_rule.is_empty()).then(|| Evaluation {
            verdict,
            text: text.clone(),
            has_all_results: context.answers.calls.iter().all(|call| call.result.is_some()),
        });
        (inspection.is_read, inspection.lookup) = (true, lookup);
        Ok(inspection)
    }
}

/// The id of the conversation's first call. A full history always holds it, so that needs no state. A
/// thread's continuation does not, so the ledger carries it on. If the ledger has lost the thread, the
/// conversation goes on under the first call that this request answers.
fn conversation(request: &Request, lookup: &Lookup) -> Option<Name> {
    let first_call = || request.history.first_call?.name();
    if !request.continues_thread() {
        return first_call();
    }
    let answered = || request.history.answer().iter().find_map(|block| block.node.get("tool_use_id")?.name());
    lookup.conversation().map(Name::new).or_else(first_call).or_else(answered)
}

fn lookup_keys(request: &Request, scope: Scope) -> LookupKeys {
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
