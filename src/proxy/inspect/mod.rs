//! The stage that judges a request, and leaves its [`Inspection`] and any [`Evaluation`] in the request's context.

mod credential;
mod job;
mod lookup_keys;
mod summarize;

use std::{pin::pin, sync::Arc, time::Instant};

use http::Request;

use self::job::{Job, JobError, Judged};
use super::{
    admit::Admitted,
    buffer::Buffered,
    calibrator::Calibrator,
    error::ProxyError,
    exchange::Exchange,
    gateway::Gateway,
    inspection::{Evaluation, Inspection},
    panic::catch_panic_async,
    parser::{RequestParser, RequestText},
    stage::RequestContext,
    trial::MarkRecorder,
};
use crate::{
    accounting::Uninspected,
    body::Body,
    config::{Mode, Settings},
    ledger::Ledger,
    rules::{Levels, Signature, evaluate_signature},
    wire::schema::MAX_LEVELS,
};

pub(super) struct Inspect {
    settings: Arc<Settings>,
    parser: Arc<RequestParser>,
    ledger: Arc<Ledger>,
    calibrator: Arc<Calibrator>,
}

impl Inspect {
    pub fn new(gateway: &Gateway) -> Self {
        let Gateway { settings, parser, ledger, calibrator, .. } = gateway.clone();
        Self { settings, parser, ledger, calibrator }
    }

    /// Says whether the request may continue a thread that began with a cache marker, which it now lacks.
    pub async fn run(
        &self,
        exchange: &Exchange,
        request: &mut Request<Body>,
        Admitted { enforcement, .. }: &Admitted,
        buffered: Buffered,
        marks: Option<Box<MarkRecorder>>,
    ) -> Result<bool, ProxyError> {
        let signature = credential::signature(request, &self.settings);
        let unread = match buffered {
            Buffered::OtherRoute => None,
            Buffered::Unread(route, reason) => Some((route, reason)),
            Buffered::Json(route, text) => {
                let job = Job {
                    ledger: self.ledger.clone(),
                    calibrator: self.calibrator.clone(),
                    exchange: exchange.clone(),
                    text: text.body.clone(),
                    route,
                    scope: credential::scope(request, &self.settings),
                    signature,
                    enforcement: enforcement.clone(),
                };
                match self.judge(&job, &text).await {
                    Ok(Judged { mut inspection, evaluation, is_unknown_thread }) => {
                        inspection.marks = marks;
                        RequestContext::of(request).set(Some(inspection), evaluation);
                        return Ok(is_unknown_thread && enforcement.cache.is_some());
                    }
                    Err(error) => Some((route, reason_to_forward(&job, error)?)),
                }
            }
        };
        let inspection = unread.map(|(route, reason)| {
            exchange.passed_unread(reason);
            Inspection::unread(route, credential::scope(request, &self.settings))
        });
        let evaluation = signature.and_then(|signature| judge_signature(signature, &enforcement.levels));
        RequestContext::of(request).set(inspection, evaluation);
        Ok(unread.is_some() && enforcement.cache.is_some())
    }

    async fn judge(&self, job: &Job, text: &RequestText) -> Result<Judged, JobError> {
        let started = Instant::now();
        let judged = catch_panic_async(pin!(job.run(text, &self.parser))).await;
        job.exchange.add_own_time(started.elapsed());
        judged.unwrap_or(Err(Uninspected::Panic.into()))
    }
}

/// Why a request that could not be judged goes on uninspected, unless it must be refused.
fn reason_to_forward(job: &Job, error: JobError) -> Result<Uninspected, ProxyError> {
    match error {
        JobError::SchemaTooDeep(pointer) if job.enforcement.mode == Mode::Enforce => {
            Err(ProxyError::invalid(&format!(
                "the schema at {pointer} nests deeper than {MAX_LEVELS} levels, the most that it judges \
                 in a programmatic tool. Flatten the schema, or let only the model call this tool."
            )))
        }
        JobError::SchemaTooDeep(_) => Ok(Uninspected::RequestTooComplex),
        JobError::Unread(reason) => Ok(reason),
    }
}

/// A signature matters even where the body is not read.
fn judge_signature(signature: Signature, levels: &Levels) -> Option<Box<Evaluation>> {
    let verdict =
        Some(evaluate_signature(signature, levels)).filter(|verdict| !verdict.by_rule.is_empty())?;
    Some(Box::new(Evaluation {
        verdict,
        text: Arc::default(),
        needs_store: false,
        has_all_results: false,
        cache_marker: None,
    }))
}
