//! Parses a request, looks it up in the ledger, and runs the rules.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Evaluation, Inspection, InspectionLimits,
    assign::Assignment,
    credential::Credential,
    lookup_keys::lookup_keys,
    summarize::{looks_valid, summarize, tool_results},
};
use crate::{
    accounting::Habits,
    ledger::{CacheAccess, CachedPrefix, Ledger, Lookup, LookupKeys},
    proxy::{
        buffer::Buffer,
        calibration::Calibrator,
        exchange::{Exchange, debug_step},
        memory::Expected,
        policy::Enforcement,
    },
    rules::{Arm, PriorState, Rewrite, RuleContext, evaluate},
    wire::{
        Name, Request, Route, ServerBlocks,
        json::{self, Document, Kind, Node},
        sanitize,
    },
};

const MAX_FINDINGS: usize = 20;
/// A request within both of these is analyzed on the runtime, in about a millisecond at most.
const ORDINARY_BYTES: usize = 2 << 20;
const ORDINARY_VALUES: usize = 50_000;
/// Far more than the API takes. A request's tools stay in memory until its response ends.
const MAX_TOOLS: usize = 50_000;
/// About as many programmatic calls and results as the limit on JSON values allows. More would fit only
/// as junk, and each costs memory.
const MAX_BLOCKS: usize = 110_000;
/// The most that the analysis takes for each byte of a request, and in all.
const INDEX_PER_BYTE: usize = 32;
const LARGEST_INDEX: usize = 48 << 20;

pub(super) struct Analyzer {
    pub ledger: Arc<Ledger>,
    pub calibrator: Arc<Calibrator>,
    pub limits: Arc<InspectionLimits>,
}

pub(super) enum AnalysisError {
    Malformed,
    TooManyValues,
    NoRoom,
    SchemaTooDeep(String),
}

type Analysis = Result<Box<Inspection>, AnalysisError>;

enum Step {
    Done(Box<Inspection>),
    /// These must be looked up in the shared store first.
    Fetch(LookupKeys),
    /// The messages that were skipped may matter after all. It has the look-up, if that has been made.
    ReadWhole(Option<Box<Lookup>>),
}

/// One request, in a form that can go to another thread.
#[derive(Clone)]
struct Job {
    analyzer: Arc<Analyzer>,
    exchange: Exchange,
    text: Arc<Buffer>,
    route: Route,
    credential: Credential,
    enforcement: Arc<Enforcement>,
    assignment: Option<Arc<Assignment>>,
    prefix_cache: CacheAccess,
}

impl Analyzer {
    pub async fn analyze(
        self: &Arc<Self>,
        exchange: &Exchange,
        text: &Arc<Buffer>,
        route: Route,
        credential: Credential,
        mut enforcement: Arc<Enforcement>,
        assignment: Option<Arc<Assignment>>,
    ) -> Analysis {
        // A client that was written for direct calls cannot do without the repairs.
        if rewrite(&assignment).is_some_and(|rewrite| rewrite.to == Arm::Programmatic) {
            let levels = enforcement.levels.clone().always_repairing();
            enforcement = Arc::new(Enforcement { mode: enforcement.mode, levels, trial: None });
        }
        let mut job = Job {
            analyzer: self.clone(),
            exchange: exchange.clone(),
            text: text.clone(),
            route,
            credential,
            enforcement,
            // A changed arm judges calls by other tools than the request's own.
            prefix_cache: if rewrite(&assignment).is_some() {
                CacheAccess::None
            } else {
                CacheAccess::ReadAndWrite
            },
            assignment,
        };
        let (mut max_values, mut fetched) = (ORDINARY_VALUES, None);
        while text.bytes.len() <= ORDINARY_BYTES && max_values == ORDINARY_VALUES {
            let step = match job.parse(max_values) {
                Ok((document, cached)) => job.judge_on_runtime(&document, &cached, fetched.take()).await,
                Err(error) => Err(error),
            };
            match step {
                Ok(Step::Done(inspection)) => return Ok(inspection),
                Ok(Step::ReadWhole(lookup)) => (job.prefix_cache, fetched) = (CacheAccess::WriteOnly, lookup),
                Ok(Step::Fetch(_)) => unreachable!("on the runtime it waits for the look-up"),
                Err(AnalysisError::TooManyValues) => max_values = json::MAX_VALUES,
                Err(error) => return Err(error),
            }
        }
        Box::pin(job.run_off_runtime(max_values, fetched)).await
    }

    /// Answers a question about a request as it came, within the same limits.
    pub async fn read<T: Send + 'static>(
        &self,
        text: &Arc<Buffer>,
        ask: impl Fn(&Request) -> T + Clone + Send + 'static,
    ) -> Result<T, AnalysisError> {
        let (limits, copy) = (self.limits.clone(), text.clone());
        let answer = move |max_values| {
            let _expected = expect_index(&limits, &copy, max_values)?;
            let document = Document::parse_within(&copy.bytes, max_values)?;
            Ok(ask(&Request::read(within_limits(object(&document)?)?)))
        };
        let ordinary = answer.clone();
        let answered = match text.bytes.len() <= ORDINARY_BYTES {
            true => ordinary(ORDINARY_VALUES),
            false => self.limits.pool.run(move || ordinary(ORDINARY_VALUES)).await,
        };
        match answered {
            Err(AnalysisError::TooManyValues) => {
                self.limits.many_values.run(move || answer(json::MAX_VALUES)).await
            }
            answered => answered,
        }
    }
}

fn rewrite(assignment: &Option<Arc<Assignment>>) -> Option<Rewrite<'_>> {
    assignment.as_ref()?.member.rewrite()
}

impl From<json::Error> for AnalysisError {
    fn from(error: json::Error) -> Self {
        match error {
            json::Error::TooManyValues => Self::TooManyValues,
            json::Error::Syntax { .. } => Self::Malformed,
        }
    }
}

fn object<'a>(document: &'a Document) -> Result<Node<'a>, AnalysisError> {
    Some(document.root()).filter(|root| root.kind() == Kind::Object).ok_or(AnalysisError::Malformed)
}

/// Holds the memory for the index of a request that may be large.
fn expect_index(
    limits: &InspectionLimits,
    text: &Buffer,
    max_values: usize,
) -> Result<Expected, AnalysisError> {
    let index = if max_values > ORDINARY_VALUES { text.bytes.len() * INDEX_PER_BYTE } else { 0 };
    limits.memory.expect(index.min(LARGEST_INDEX)).ok_or(AnalysisError::NoRoom)
}

impl Job {
    async fn judge_on_runtime(
        &self,
        document: &Document<'_>,
        cached: &CachedPrefix<'_>,
        fetched: Option<Box<Lookup>>,
    ) -> Result<Step, AnalysisError> {
        let Some(request) = self.read(object(document)?, cached) else { return Ok(Step::ReadWhole(fetched)) };
        let lookup = match fetched {
            Some(lookup) => *lookup,
            None => self.analyzer.ledger.look_up(&self.lookup_keys(&request), Timestamp::now()).await,
        };
        self.judge(request, cached, lookup)
    }

    /// If it must wait for the shared store, it lets go of its index and its thread meanwhile, and parses
    /// the request again afterwards.
    async fn run_off_runtime(mut self, mut max_values: usize, mut fetched: Option<Box<Lookup>>) -> Analysis {
        loop {
            let limits = &self.analyzer.limits;
            let pool = if max_values == ORDINARY_VALUES { &limits.pool } else { &limits.many_values };
            let (job, lookup) = (self.clone(), fetched.take());
            match pool.run(move || job.judge_unless_waiting(max_values, lookup)).await {
                Ok(Step::Done(inspection)) => return Ok(inspection),
                Ok(Step::Fetch(keys)) => {
                    fetched = Some(Box::new(self.analyzer.ledger.look_up(&keys, Timestamp::now()).await))
                }
                Ok(Step::ReadWhole(lookup)) => {
                    (self.prefix_cache, fetched) = (CacheAccess::WriteOnly, lookup)
                }
                Err(AnalysisError::TooManyValues) if max_values == ORDINARY_VALUES => {
                    max_values = json::MAX_VALUES
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn judge_unless_waiting(
        &self,
        max_values: usize,
        fetched: Option<Box<Lookup>>,
    ) -> Result<Step, AnalysisError> {
        let _expected = expect_index(&self.analyzer.limits, &self.text, max_values)?;
        let (document, cached) = self.parse(max_values)?;
        let Some(request) = self.read(within_limits(object(&document)?)?, &cached) else {
            return Ok(Step::ReadWhole(fetched));
        };
        if request.history.tool_changes.len() > MAX_TOOLS {
            return Err(AnalysisError::TooManyValues);
        }
        if let Some(lookup) = fetched {
            return self.judge(request, &cached, *lookup);
        }
        let keys = self.lookup_keys(&request);
        match self.analyzer.ledger.look_up_at_once(&keys, Timestamp::now()) {
            Some(lookup) => self.judge(request, &cached, lookup),
            None => Ok(Step::Fetch(keys)),
        }
    }

    fn parse(&self, max_values: usize) -> Result<(Document<'_>, CachedPrefix<'_>), AnalysisError> {
        let (prefixes, scope) = (&self.analyzer.ledger.prefixes, self.credential.scope);
        Ok(prefixes.parse(&self.text.bytes, max_values, scope, self.prefix_cache, Timestamp::now())?)
    }

    /// With the tools that the API will get. `None` if it must be read whole.
    fn read<'a>(&self, root: Node<'a>, cached: &CachedPrefix) -> Option<Request<'a>> {
        let mut request =
            rewrite(&self.assignment).map_or_else(|| Request::read(root), |rewrite| rewrite.read(root));
        cached.resume(&mut request).then_some(request)
    }

    fn lookup_keys(&self, request: &Request) -> LookupKeys {
        let may_be_repaired = self.route == Route::Messages
            && request.container_id().is_none()
            && self.enforcement.levels.restores_containers();
        lookup_keys(request, self.credential.scope, may_be_repaired)
    }

    fn judge(
        &self,
        mut request: Request,
        cached: &CachedPrefix,
        lookup: Lookup,
    ) -> Result<Step, AnalysisError> {
        if let Some(thread) = lookup.thread() {
            request.inherit_tools(&thread.toolbox);
        }
        let request = &request;
        let Self {
            ref analyzer,
            ref exchange,
            ref text,
            route,
            credential,
            ref enforcement,
            ref assignment,
            ..
        } = *self;
        let Credential { scope, signature } = credential;
        let (model, now) = (request.model.and_then(Node::name), Timestamp::now());
        let seen = (model.as_deref().map(sanitize), Habits::of(request));
        exchange.record(|record| (record.requested_model, record.habits) = seen);
        exchange.name_conversation(|| conversation(request, &lookup));
        if let Some(schema) = request.too_deep_schemas().next() {
            return Err(AnalysisError::SchemaTooDeep(schema.pointer()));
        }

        let server_blocks = analyzer.ledger.server_blocks(scope, &ServerBlocks::keys(request), now);
        let prior = PriorState { server_blocks: server_blocks.as_deref(), ..lookup.prior_state(now) };
        let context = RuleContext { signature, ..RuleContext::new(request, route, prior) };
        let mut verdict = evaluate(&context, &enforcement.levels, MAX_FINDINGS);
        // No refusal, repair or warning rests on the cache.
        if cached.skipped_bytes() > 0 && !verdict.by_rule.is_empty() {
            cached.forget();
            return Ok(Step::ReadWhole(Some(Box::new(lookup))));
        }
        debug_step!(
            exchange,
            bytes = text.bytes.len(),
            skipped_bytes = cached.skipped_bytes(),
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
        inspection.pause_id = context.answers.pending().map(|call| &call.id).min().map(Name::new);
        if route == Route::Messages && !verdict.denies() {
            let results = tool_results(&context, &lookup);
            let programmatic = results.iter().filter(|(result, _)| result.programmatic);
            inspection.sample = analyzer.calibrator.choose(programmatic.map(|&(_, block)| block));
            let results = results.into_iter().map(|(result, _)| result).collect();
            inspection.summary = summarize(&context, &lookup, cached, &verdict, results);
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
        Ok(Step::Done(inspection))
    }
}

fn within_limits(root: Node) -> Result<Node, AnalysisError> {
    let [mut tools, messages] =
        root.fields(["tools", "messages"]).map(|list| list.into_iter().flat_map(Node::items));
    let blocks =
        messages.filter_map(|message| message.get("content")).map(|content| content.items().count().max(1));
    let is_too_complex = tools.nth(MAX_TOOLS).is_some() || blocks.sum::<usize>() > MAX_BLOCKS;
    if is_too_complex { Err(AnalysisError::TooManyValues) } else { Ok(root) }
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
