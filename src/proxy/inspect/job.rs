//! Looks one request up in the ledger, and runs the rules on it.

use std::{ops::ControlFlow, sync::Arc};

use jiff::Timestamp;

use super::{
    lookup_keys::lookup_keys,
    summarize::{looks_valid, summarize, tool_results},
};
use crate::{
    accounting::{Habits, RequestSummary, Uninspected},
    ledger::{Ledger, Lookup, LookupKeys, Scope, Sender},
    proxy::{
        body_bytes::BodyBytes,
        cache_marker,
        calibrator::Calibrator,
        exchange::{Exchange, debug_step},
        inspection::{Evaluation, Inspection},
        parser::{MAX_TOOLS, RequestParser, RequestText},
        policy::Enforcement,
    },
    rules::{PriorState, RuleContext, Signature, evaluate},
    wire::{Name, Request, Route, ServerBlocks, json::Node, sanitize},
};

const MAX_FINDINGS: usize = 20;

/// One request, in a form that can go to another thread.
#[derive(Clone)]
pub(super) struct Job {
    pub ledger: Arc<Ledger>,
    pub calibrator: Arc<Calibrator>,
    pub exchange: Exchange,
    pub text: Arc<BodyBytes>,
    pub route: Route,
    pub scope: Scope,
    pub signature: Option<Signature>,
    pub enforcement: Arc<Enforcement>,
}

pub(super) struct Judged {
    pub inspection: Box<Inspection>,
    /// `None` if no rule found anything, and nothing is to be added.
    pub evaluation: Option<Box<Evaluation>>,
    /// It continues a thread that the ledger does not know.
    pub is_unknown_thread: bool,
}

pub(super) enum JobError {
    Unread(Uninspected),
    SchemaTooDeep(String),
}

impl From<Uninspected> for JobError {
    fn from(reason: Uninspected) -> Self {
        Self::Unread(reason)
    }
}

impl Job {
    pub async fn run(&self, text: &RequestText, parser: &RequestParser) -> Result<Judged, JobError> {
        let Some(document) = text.document()? else {
            return Box::pin(self.clone().run_off_runtime(parser)).await;
        };
        let request = Request::read(document.root());
        let lookup = self.ledger.look_up(&self.lookup_keys(&request), Timestamp::now()).await;
        self.judge(request, lookup)
    }

    /// If it must wait for the shared store, it lets go of its index and its thread meanwhile, and parses
    /// the request again afterwards.
    async fn run_off_runtime(self, parser: &RequestParser) -> Result<Judged, JobError> {
        let job = self.clone();
        let first_try =
            parser.read_off_runtime(self.text.clone(), move |root| job.judge_unless_waiting(root));
        let lookup = match first_try.await?? {
            ControlFlow::Break(judged) => return Ok(judged),
            ControlFlow::Continue(keys) => self.ledger.look_up(&keys, Timestamp::now()).await,
        };
        parser
            .read_off_runtime(self.text.clone(), move |root| self.judge(Request::read(root), lookup))
            .await?
    }

    fn judge_unless_waiting(&self, root: Node) -> Result<ControlFlow<Judged, LookupKeys>, JobError> {
        let request = Request::read(root);
        if request.messages.tool_changes.len() > MAX_TOOLS || request.markers().nth(MAX_TOOLS).is_some() {
            return Err(Uninspected::RequestTooComplex.into());
        }
        let keys = self.lookup_keys(&request);
        match self.ledger.look_up_at_once(&keys, Timestamp::now()) {
            Some(lookup) => self.judge(request, lookup).map(ControlFlow::Break),
            None => Ok(ControlFlow::Continue(keys)),
        }
    }

    fn lookup_keys(&self, request: &Request) -> LookupKeys {
        let may_be_repaired = self.route == Route::Messages
            && request.container_id().is_none()
            && self.enforcement.levels.restores_containers();
        lookup_keys(request, self.scope, may_be_repaired)
    }

    fn judge(&self, mut request: Request, lookup: Lookup) -> Result<Judged, JobError> {
        if let Some(thread) = lookup.thread() {
            request.inherit_tools(&thread.toolbox);
        }
        let request = &request;
        let Self { ref exchange, ref text, route, scope, signature, .. } = *self;
        let (model, now) = (request.model.and_then(Node::name), Timestamp::now());
        let seen = (model.as_deref().map(sanitize), Habits::of(request));
        exchange.record(|record| (record.requested_model, record.habits) = seen);
        exchange.name_conversation(|| conversation(request, &lookup));
        if let Some(schema) = request.too_deep_schemas().next() {
            return Err(JobError::SchemaTooDeep(schema.pointer()));
        }

        let prior = lookup.prior_state(now);
        let keys = ServerBlocks::keys(request, prior.pending_calls);
        let server_blocks = self.ledger.server_blocks(scope, &keys, now);
        // A changed body would void a signature.
        let added_cache = cache_marker::to_add(request, &self.enforcement, lookup.thread())
            .filter(|_| route == Route::Messages && signature.is_none());
        let (app, conversation) = exchange.record(|record| (record.app.clone(), record.conversation.clone()));
        let sender = Sender { scope, app: &app, conversation: conversation.as_deref() };
        let prompt = self.ledger.compare_prompt(request, added_cache, sender, now);
        let head_change = prompt.as_ref().and_then(|prompt| prompt.signed_change.as_ref());
        let prior = PriorState { server_blocks: server_blocks.as_deref(), head_change, ..prior };
        let context = RuleContext { signature, ..RuleContext::new(request, route, prior) };
        let verdict = evaluate(&context, &self.enforcement.levels, MAX_FINDINGS);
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
            inspection.sample = self.calibrator.choose(programmatic.map(|&(_, block)| block));
            let results = results.into_iter().map(|(result, _)| result).collect();
            inspection.summary =
                RequestSummary { added_cache, ..summarize(&context, &lookup, &verdict, results) };
        } else {
            inspection.summary.looks_valid = looks_valid(&verdict);
        }
        let evaluation = (!verdict.by_rule.is_empty() || added_cache.is_some()).then(|| {
            Box::new(Evaluation {
                verdict,
                text: text.clone(),
                needs_store: lookup.is_inconclusive
                    && context.answers.has_pending()
                    && !context.answers.doubtful
                    && context.waiting_container().is_none(),
                has_all_results: context.answers.calls.iter().all(|call| call.result.is_some()),
                cache_marker: added_cache.map(|lifetime| (lifetime, cache_marker::edit(request, lifetime))),
            })
        });
        let is_unknown_thread = request.continues_thread() && lookup.thread().is_none();
        (inspection.is_read, inspection.lookup, inspection.prompt) = (true, lookup, prompt);
        Ok(Judged { inspection, evaluation, is_unknown_thread })
    }
}

/// The id of the conversation's first call. A full history always holds it, so that needs no state. A
/// thread's continuation does not, so the ledger carries it on. If the ledger has lost the thread, the
/// conversation goes on under the first call that this request answers.
fn conversation(request: &Request, lookup: &Lookup) -> Option<Name> {
    let first_call = || request.messages.first_call();
    if !request.continues_thread() {
        return first_call();
    }
    let answered =
        || request.messages.answer().iter().find_map(|block| block.node.get("tool_use_id")?.name());
    lookup.conversation().map(Name::new).or_else(first_call).or_else(answered)
}
