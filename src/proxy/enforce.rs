use std::{fmt::Write, sync::Arc};

use http::{HeaderValue, Request};
use jiff::Timestamp;

use super::{
    cache_marker,
    error::ProxyError,
    exchange::{Exchange, debug_step},
    gateway::Gateway,
    headers,
    inspection::Evaluation,
    recorder::Recorder,
    results_url,
    stage::{Next, Position, RequestContext, Stage, StageResult, impl_layer},
};
use crate::{
    accounting::RuleFinding,
    body::Body,
    ledger::Ledger,
    rules::{Action, Finding},
    wire::Route,
};

/// Acts on the verdict of [`Inspect`](crate::layers::Inspect): refuses or repairs the request, and names the
/// findings in the response's `ptc-gateway-findings` header. It also adds the `cache_control` that an app's
/// settings ask for, and points a Message Batch's `results_url` at the gateway.
///
/// Without `Inspect` above it there is no verdict, so it fails every Messages request with a 500.
#[derive(Clone)]
pub struct Enforce {
    recorder: Arc<Recorder>,
    ledger: Arc<Ledger>,
    has_tls: bool,
}

impl_layer!(Enforce);

impl Enforce {
    /// The layer, with this gateway's ledger.
    pub fn new(gateway: &Gateway) -> Self {
        Self {
            recorder: gateway.recorder.clone(),
            ledger: gateway.ledger.clone(),
            has_tls: gateway.settings.server.has_tls(),
        }
    }
}

impl Stage for Enforce {
    const POSITION: Position = Position::Enforce;

    fn recorder(&self) -> &Arc<Recorder> {
        &self.recorder
    }

    async fn handle(self, exchange: Exchange, mut request: Request<Body>, next: impl Next) -> StageResult {
        let results_base = results_url::base(&request, self.has_tls);
        if results_base.is_some() {
            headers::ask_for_identity(&mut request);
        }
        let response = self.act(&exchange, request, next).await?;
        let Some(base) = results_base else { return Ok(response) };
        let enforcement =
            self.recorder.policy.load().enforcement(&exchange.record(|record| record.app.clone()));
        Box::pin(results_url::repair(&exchange, response, &base, &enforcement.levels)).await
    }
}

impl Enforce {
    async fn act(&self, exchange: &Exchange, mut request: Request<Body>, next: impl Next) -> StageResult {
        let is_inspected_route = headers::inspected_route(&request).is_some();
        let RequestContext { inspection, evaluation, .. } = RequestContext::of(&mut request);
        if inspection.is_none() && is_inspected_route {
            return Err(ProxyError::enforce_without_inspect().into());
        }
        let Some(evaluation) = evaluation.take() else { return next.run(request).await };
        let Evaluation { mut verdict, text, needs_store, has_all_results, cache_marker } = *evaluation;
        let denies = verdict.denies();
        let (added_cache, edit) = cache_marker.unzip();
        verdict.edits.extend(edit);
        if denies || needs_store {
            verdict.forgo_repairs();
            if let Some(inspection) = inspection
                && has_all_results
                && inspection.route == Route::Messages
            {
                self.ledger.results_refused(
                    &inspection.lookup,
                    inspection.pause_id.as_deref(),
                    Timestamp::now(),
                );
            }
        }
        let findings: Vec<_> = verdict.by_rule.iter().map(RuleFinding::new).collect();
        let header = RuleFinding::list(&findings).map(HeaderValue::try_from).transpose()?;
        for RuleFinding { rule, action, pointer, count, .. } in &findings {
            debug_step!(
                exchange,
                rule,
                action = action.as_str(),
                pointer = pointer.as_str(),
                count,
                "a finding"
            );
        }
        exchange.record(|record| record.findings = findings);

        if !verdict.edits.is_empty() {
            text.clone().send_edited(verdict.edits, &mut request);
        }
        // The request's bytes must be freed once they are sent.
        drop(text);
        let answer = match denies {
            true => Err(ProxyError::refused(refusal(&verdict.findings), verdict.findings)),
            false if needs_store => Err(ProxyError::store_unavailable()),
            false => next.run(request).await.map_err(|error| ProxyError::from_error(&*error)),
        };
        let mut response = answer.map_err(|error| ProxyError { findings_header: header.clone(), ..error })?;

        let own = [(headers::FINDINGS, header), (headers::CACHE, added_cache.map(cache_marker::header))];
        for (name, value) in own.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            response.headers_mut().append(name, value);
        }
        if response.status().is_success() {
            exchange.record(|record| {
                for (finding, result) in record.findings.iter_mut().zip(&verdict.by_rule) {
                    finding.api_disagrees = result.expects_refusal();
                }
            });
        }
        Ok(response)
    }
}

/// Opens with the API's own words, because clients recover by matching them.
fn refusal(findings: &[Finding]) -> String {
    let denials = || findings.iter().filter(|finding| finding.action == Action::Deny);
    let mut message = match denials().find_map(|finding| finding.api_says.as_deref()) {
        Some(words) => format!("{}. ", words.trim_end_matches('.')),
        None => String::new(),
    };
    message += "ptc-gateway refused this request and did not send it to the API.";
    for finding in denials() {
        let place = if finding.pointer.is_empty() { "the top level" } else { &finding.pointer };
        _ = write!(message, " [{}] At {place}: {}", finding.rule.name, finding.message());
    }
    message
}
