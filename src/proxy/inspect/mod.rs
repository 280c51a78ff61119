mod analyze;
pub mod credential;
pub mod job;
mod lookup_keys;
mod summarize;

use std::{pin::pin, sync::Arc, time::Instant};

use http::{Request, Version};

use self::{
    credential::Credential,
    job::{AnalysisError, Analyzer},
};
use super::{
    Gateway,
    assign::{Assigner, Assignment, trials_of},
    blocking::BlockingPool,
    body_bytes::BodyBytes,
    buffer::reader::{BodyReader, ReadBody, give_up, outside_budget},
    calibrator::Sample,
    error::ProxyError,
    exchange::Exchange,
    headers,
    memory::{Admission, MemoryLimit},
    panic::catch_panic_async,
    policy::{Enforcement, SharedPolicy},
    recorder::Recorder,
    reservation::BodyLimits,
    stage::{Next, Position, RequestContext, Stage, StageResult, impl_layer},
};
use crate::{
    accounting::{RequestSummary, Uninspected},
    body::Body,
    config::{Mode, Settings},
    history::Trials,
    ledger::{Lookup, Scope},
    rules::{Edit, Verdict, evaluate_signature},
    wire::{Name, Route, schema::MAX_LEVELS},
};

/// Reads a Messages request once and runs the rules on it, for [`Enforce`](super::Enforce) and
/// [`Observe`](super::Observe). Its bytes go on as they came, but for the tools of a trial's changed arm.
/// Other routes stream through, unless the gateway signs: a signature needs the whole body.
///
/// Close to `limits.memory`, it turns requests of any route away with a 503.
#[derive(Clone)]
pub struct Inspect(Arc<Parts>);

struct Parts {
    settings: Arc<Settings>,
    recorder: Arc<Recorder>,
    policy: SharedPolicy,
    limits: Arc<InspectionLimits>,
    analyzer: Arc<Analyzer>,
    trials: Option<Arc<Trials>>,
}

/// What all of a gateway's inspections share.
pub(super) struct InspectionLimits {
    memory: Arc<MemoryLimit>,
    body: BodyLimits,
    /// For gunzipping and analyzing large bodies.
    pool: BlockingPool,
    /// The index takes memory for each JSON value, outside the body budget. So requests with very many are
    /// analyzed one at a time.
    many_values: BlockingPool,
}

impl InspectionLimits {
    pub fn new(settings: &Settings, memory: Arc<MemoryLimit>) -> Self {
        let body = BodyLimits::new(settings, memory.clone());
        Self { memory, body, pool: BlockingPool::new(4), many_values: BlockingPool::new(1) }
    }
}

impl_layer!(Inspect);

/// What `Inspect` leaves for the layers below. It is passed in a box, to keep their futures small.
#[derive(Clone)]
pub(super) struct Inspection {
    pub route: Route,
    pub scope: Scope,
    /// The body was parsed, and the rules ran.
    pub is_read: bool,
    /// `None` if no rule found anything.
    pub evaluation: Option<Evaluation>,
    pub lookup: Lookup,
    pub summary: RequestSummary,
    /// The least id among the request's pending calls.
    pub pause_id: Option<Name>,
    pub sample: Option<Sample>,
    pub assignment: Option<Arc<Assignment>>,
    trial_edits: Vec<Edit>,
}

#[derive(Clone)]
pub(super) struct Evaluation {
    pub verdict: Verdict,
    /// The JSON to which the verdict's edits apply.
    pub text: Arc<BodyBytes>,
    /// The API would refuse it for want of a container id, and the shared store could not say which.
    pub needs_store: bool,
    /// Every call in the last assistant turn has its result.
    pub has_all_results: bool,
}

impl Inspection {
    fn unread(route: Route, scope: Scope) -> Box<Self> {
        let (lookup, summary) = Default::default();
        Box::new(Self {
            route,
            scope,
            is_read: false,
            evaluation: None,
            lookup,
            summary,
            pause_id: None,
            sample: None,
            assignment: None,
            trial_edits: Vec::new(),
        })
    }
}

impl Inspect {
    /// The layer, with this gateway's rules, limits and ledger.
    pub fn new(gateway: &Gateway) -> Self {
        Self(Arc::new(Parts {
            settings: gateway.settings.clone(),
            recorder: gateway.recorder.clone(),
            policy: gateway.policy.clone(),
            limits: gateway.inspection_limits.clone(),
            trials: gateway.trials().cloned(),
            analyzer: Arc::new(Analyzer {
                ledger: gateway.ledger.clone(),
                calibrator: gateway.calibrator.clone(),
                limits: gateway.inspection_limits.clone(),
            }),
        }))
    }

    async fn admit(&self, request: &mut Request<Body>) -> Result<Admission, ProxyError> {
        let memory = &self.0.limits.memory;
        let unread = outside_budget(request);
        let admission = match memory.admit(unread) {
            // An HTTP/2 stream cannot wait, since its client would fill its window meanwhile.
            None if request.version() < Version::HTTP_2 => Box::pin(memory.admit_soon(unread)).await,
            admission => admission,
        };
        admission.ok_or_else(|| {
            self.0.recorder.metrics.count_shed();
            give_up(std::mem::take(request.body_mut()), &[], request.headers());
            ProxyError::out_of_memory(memory.limit().unwrap_or_default())
        })
    }

    fn enforcement(&self, exchange: &Exchange) -> Arc<Enforcement> {
        exchange.record(|record| self.0.policy.load().enforcement(&record.app))
    }

    /// `None` unless the request may be in a trial.
    fn assigner(&self, exchange: &Exchange, enforcement: &Enforcement) -> Option<Box<Assigner>> {
        let Parts { trials: Some(state), analyzer, recorder, .. } = &*self.0 else { return None };
        exchange.record(|record| {
            let trials =
                Some(trials_of(&record.app, enforcement, state)).filter(|trials| !trials.is_empty())?;
            let (state, analyzer, recorder) = (state.clone(), analyzer.clone(), recorder.clone());
            Some(Box::new(Assigner { app: record.app.clone(), trials, state, analyzer, recorder }))
        })
    }

    /// For a request whose body is not read. A signature matters all the same.
    fn judge_head(&self, exchange: &Exchange, request: &mut Request<Body>) {
        let Some(signature) = credential::signature(request, &self.0.settings) else { return };
        let verdict = evaluate_signature(signature, &self.enforcement(exchange).levels);
        RequestContext::of(request).head_evaluation = (!verdict.by_rule.is_empty()).then(|| {
            Box::new(Evaluation { verdict, text: Arc::default(), needs_store: false, has_all_results: false })
        });
    }

    async fn analyze(
        &self,
        exchange: &Exchange,
        text: &Arc<BodyBytes>,
        route: Route,
        credential: Credential,
        enforcement: Arc<Enforcement>,
        assigner: Option<&Assigner>,
    ) -> Result<Box<Inspection>, ProxyError> {
        let assignment = match assigner {
            Some(assigner) => {
                Box::pin(assigner.assign(exchange, text, route, credential, &enforcement)).await?
            }
            None => None,
        };
        let (mode, assigned_by) = (enforcement.mode, assigner.filter(|_| assignment.is_some()));
        let analysis = self.0.analyzer.analyze(exchange, text, route, credential, enforcement, assignment);
        let analysis = catch_panic_async(pin!(analysis)).await;
        let reason = match analysis {
            Some(Ok(inspection)) => return Ok(inspection),
            Some(Err(AnalysisError::SchemaTooDeep(pointer))) if mode == Mode::Enforce => {
                return Err(ProxyError::invalid(&format!(
                    "the schema at {pointer} nests deeper than {MAX_LEVELS} levels, the most that it judges \
                     in a programmatic tool. Flatten the schema, or let only the model call this tool."
                )));
            }
            Some(Err(AnalysisError::SchemaTooDeep(_) | AnalysisError::TooManyValues)) => {
                Uninspected::RequestTooComplex
            }
            Some(Err(AnalysisError::Malformed)) => Uninspected::RequestMalformed,
            Some(Err(AnalysisError::NoRoom)) => Uninspected::RequestNoRoom,
            None => Uninspected::Panic,
        };
        if let Some(assigner) = assigned_by {
            return Err(assigner.unread());
        }
        exchange.passed_unread(reason);
        Ok(Inspection::unread(route, credential.scope))
    }
}

impl Stage for Inspect {
    const POSITION: Position = Position::Inspect;

    fn recorder(&self) -> &Arc<Recorder> {
        &self.0.recorder
    }

    async fn handle(self, exchange: Exchange, mut request: Request<Body>, next: impl Next) -> StageResult {
        exchange.read_own_headers(&request);
        request.headers_mut().remove(headers::APP);
        request.headers_mut().remove(headers::CONVERSATION);
        let Admission { growth, unread } = self.admit(&mut request).await?;
        RequestContext::of(&mut request).expected_growth = growth;
        let reader = || BodyReader::new(&self.0.limits.body, &self.0.limits.pool);
        let Some(route) = headers::inspected_route(&request) else {
            if self.0.limits.body.holds_all {
                let body = std::mem::take(request.body_mut());
                *request.body_mut() = Box::pin(reader().hold(body, request.headers())).await?;
            }
            self.judge_head(&exchange, &mut request);
            return next.run(request).await;
        };

        let body = std::mem::take(request.body_mut());
        let enforcement = self.enforcement(&exchange);
        let credential = Credential::of(&request, &self.0.settings);
        let (read, own_time) = reader().read(body, request.headers(), enforcement.mode).await?;
        drop(unread);
        let assigner = self.assigner(&exchange, &enforcement);
        let inspection = match read {
            ReadBody::Whole { original, text } => {
                let started = Instant::now();
                let inspection =
                    self.analyze(&exchange, &text, route, credential, enforcement, assigner.as_deref()).await;
                exchange.record(|record| record.inspection = Some(own_time + started.elapsed()));
                let mut inspection = inspection?;
                match std::mem::take(&mut inspection.trial_edits) {
                    none if none.is_empty() => *request.body_mut() = original.followed_by(Body::default()),
                    edits => text.send_edited(edits, &mut request),
                }
                inspection
            }
            ReadBody::Unread { body, reason } => {
                exchange.record(|record| record.inspection = Some(own_time).filter(|time| !time.is_zero()));
                if let Some(assigner) = assigner.filter(|_| reason != Uninspected::RequestMalformed) {
                    body.discard();
                    return Err(assigner.unread().into());
                }
                exchange.passed_unread(reason);
                *request.body_mut() = body;
                Inspection::unread(route, credential.scope)
            }
        };
        if !inspection.is_read {
            self.judge_head(&exchange, &mut request);
        }
        RequestContext::of(&mut request).inspection = Some(inspection);
        next.run(request).await
    }
}
