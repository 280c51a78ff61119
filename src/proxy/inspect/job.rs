//! The steps of one request's analysis: parsing it, finding what to look up, and running the rules.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Evaluation, Inspection, InspectionLimits,
    credential::Credential,
    lookup_keys::lookup_keys,
    summarize::{looks_valid, summarize, tool_results},
};
use crate::{
    accounting::Habits,
    ledger::{Ledger, Lookup, LookupKeys},
    proxy::{
        assign::Assignment,
        body_bytes::BodyBytes,
        calibrator::Calibrator,
        exchange::{Exchange, debug_step},
        policy::Enforcement,
    },
    rules::{PriorState, Rewrite, RuleContext, evaluate},
    wire::{
        Name, Request, Route, ServerBlocks,
        json::{self, Node},
        sanitize,
    },
};

const MAX_FINDINGS: usize = 20;

/// What all jobs share.
pub(in crate::proxy) struct Analyzer {
    pub ledger: Arc<Ledger>,
    pub calibrator: Arc<Calibrator>,
    pub limits: Arc<InspectionLimits>,
}

pub(in crate::proxy) enum AnalysisError {
    Malformed,
    TooManyValues,
    NoRoom,
    SchemaTooDeep(String),
}

impl From<json::Error> for AnalysisError {
    fn from(error: json::Error) -> Self {
        match error {
            json::Error::TooManyValues => Self::TooManyValues,
            json::Error::Syntax { .. } => Self::Malformed,
        }
    }
}

pub(super) enum Step {
    Done(Box<Inspection>),
    /// These must be looked up in the shared store first.
    Fetch(LookupKeys),
}

/// One request, in a form that can go to another thread.
#[derive(Clone)]
pub(super) struct Job {
    pub analyzer: Arc<Analyzer>,
    pub exchange: Exchange,
    pub text: Arc<BodyBytes>,
    pub route: Route,
    pub credential: Credential,
    pub enforcement: Arc<Enforcement>,
    pub assignment: Option<Arc<Assignment>>,
}

pub(super) fn rewrite(assignment: &Option<Arc<Assignment>>) -> Option<Rewrite<'_>> {
    assignment.as_ref()?.member.rewrite()
}

impl Job {
    /// With the tools that the API will get.
    pub fn read<'a>(&self, root: Node<'a>) -> Request<'a> {
        rewrite(&self.assignment).map_or_else(|| Request::read(root), |rewrite| rewrite.read(root))
    }

    pub fn lookup_keys(&self, request: &Request) -> LookupKeys {
        let may_be_repaired = self.route == Route::Messages
            && request.container_id().is_none()
            && self.enforcement.levels.restores_containers();
        lookup_keys(request, self.credential.scope, may_be_repaired)
    }

    pub fn judge(&self, mut request: Request, lookup: Lookup) -> Result<Box<Inspection>, AnalysisError> {
        if let Some(thread) = lookup.thread() {
            request.inherit_tools(&thread.toolbox);
        }
        let request = &request;
        let Self { ref analyzer, ref exchange, ref text, route, credential, ref enforcement, ref assignment } =
            *self;
        let Credential { scope, signature } = credential;
        let (model, now) = (request.model.and_then(Node::name), Timestamp::now());
        let seen = (model.as_deref().map(sanitize), Habits::of(request));
        exchange.record(|record| (record.requested_model, record.habits) = seen);
        exchange.name_conversation(|| conversation(request, &lookup));
        if let Some(schema) = request.too_deep_schemas().next() {
            return Err(AnalysisError::SchemaTooDeep(schema.pointer()));
        }

        let prior = lookup.prior_state(now);
        let keys = ServerBlocks::keys(request, prior.pending_calls);
        let server_blocks = analyzer.ledger.server_blocks(scope, &keys, now);
        let prior = PriorState { server_blocks: server_blocks.as_deref(), ..prior };
        let context = RuleContext { signature, ..RuleContext::new(request, route, prior) };
        let mut verdict = evaluate(&context, &enforcement.levels, MAX_FINDINGS);
        debug_step!(
            exchange,
            bytes = text.bytes.len(),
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
        inspection.pause_id = context.answers.pause_id();
        if route == Route::Messages && !verdict.denies() {
            let results = tool_results(&context, &lookup);
            let programmatic = results.iter().filter(|(result, _)| result.programmatic);
            inspection.sample = analyzer.calibrator.choose(programmatic.map(|&(_, block)| block));
            let results = results.into_iter().map(|(result, _)| result).collect();
            inspection.summary = summarize(&context, &lookup, &verdict, results);
        } else {
            inspection.summary.looks_valid = looks_valid(&verdict);
        }
        inspection.trial_edits =
            rewrite(assignment).map(|rewrite| rewrite.edits(request.root)).unwrap_or_default();
        // A repair starts from the original bytes too.
        if !verdict.edits.is_empty() {
            verdict.edits.extend_from_slice(&inspection.trial_edits);
        }
        inspection.assignment.clone_from(assignment);
        inspection.evaluation = (!verdict.by_rule.is_empty()).then(|| Evaluation {
            verdict,
            text: text.clone(),
            needs_store: lookup.is_inconclusive
                && context.answers.has_pending()
                && !context.answers.doubtful
                && context.waiting_container().is_none(),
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
    let first_call = || request.history.first_call();
    if !request.continues_thread() {
        return first_call();
    }
    let answered = || request.history.answer().iter().find_map(|block| block.node.get("tool_use_id")?.name());
    lookup.conversation().map(Name::new).or_else(first_call).or_else(answered)
}
