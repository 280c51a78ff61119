mod batch_results;
mod count_tokens;
mod observer;
mod other_routes;
mod reader;

use std::{sync::Arc, time::Instant};

use http::{HeaderValue, Request, Response, StatusCode, header};
use jiff::Timestamp;

use self::{
    count_tokens::CalibrationRequest,
    observer::{ObserverContext, ResponseObserver, SentRequest},
    reader::ResponseReader,
};
use super::{
    error::LAYER_ORDER,
    exchange::{Exchange, debug_step},
    gateway::Gateway,
    headers,
    observed_body::observe,
    recorder::Recorder,
    stage::{Next, Position, RequestContext, Stage, StageResult, impl_layer},
};
use crate::{
    accounting::Uninspected,
    body::Body,
    upstream::{CloseDelimited, UpstreamError},
    wire::Route,
};

/// Reads a copy of the API's response as it passes, for the ledger, the bill and the estimate.
///
/// Without [`Inspect`](crate::layers::Inspect) above it, it reads nothing. It then logs an error, and counts each
/// Messages request in `ptc_uninspected_total{reason="layer_order"}`.
#[derive(Clone)]
pub struct Observe(Arc<ObserverContext>);

impl_layer!(Observe);

impl Observe {
    /// The layer, with this gateway's ledger and prices.
    pub fn new(gateway: &Gateway) -> Self {
        Self(Arc::new(ObserverContext {
            recorder: gateway.recorder.clone(),
            ledger: gateway.ledger.clone(),
            calibrator: gateway.calibrator.clone(),
            budget: gateway.response_budget.clone(),
            prompt_tokens: gateway.settings.savings.prompt_tokens.into(),
        }))
    }

    fn report_missing_inspect(&self, exchange: &Exchange) {
        exchange.passed_unread(Uninspected::LayerOrder);
        if let Some(left_out) = self.0.recorder.errors.admit("observe_without_inspect") {
            tracing::error!(
                left_out,
                "the layer Observe has no Inspect above it, and reads nothing: {LAYER_ORDER}"
            );
        }
    }
}

impl Stage for Observe {
    const POSITION: Position = Position::Observe;

    fn recorder(&self) -> &Arc<Recorder> {
        &self.0.recorder
    }

    async fn handle(self, exchange: Exchange, mut request: Request<Body>, next: impl Next) -> StageResult {
        let Some(inspection) = &mut RequestContext::of(&mut request).inspection else {
            if headers::inspected_route(&request).is_some() {
                self.report_missing_inspect(&exchange);
            }
            let route = headers::metered_route(&request);
            if route.is_some() {
                headers::ask_for_identity(&mut request);
            }
            let response = forward(&exchange, request, next).await?;
            return Ok(match route.filter(|_| response.status().is_success()) {
                Some(route) => other_routes::follow(self.0, exchange, route, response),
                None => response,
            });
        };
        let (route, scope, sample) = (inspection.route, inspection.scope, inspection.sample.take());
        let (summary, lookup) =
            (std::mem::take(&mut inspection.summary), std::mem::take(&mut inspection.lookup));
        let resumes_code =
            summary.results.iter().any(|result| result.programmatic) || !lookup.paused_calls().is_empty();
        let delivery = (resumes_code && route == Route::Messages)
            .then(|| self.0.ledger.begin_delivery(&lookup, inspection.pause_id.as_deref(), Timestamp::now()))
            .flatten();
        let is_read = inspection.is_read;
        let unread = (!is_read && route == Route::Messages)
            .then(|| self.0.ledger.begin_unread(scope, Timestamp::now()));
        let (marks, prompt) = (inspection.marks.take(), inspection.prompt.take());
        let calibration =
            sample.and_then(|sample| CalibrationRequest::new(sample, summary.model.as_deref()?, &request));
        let calibration = calibration.map(|request| Box::new((request, next.clone())));
        let sent =
            SentRequest { scope, is_read, summary, delivery, unread, marks, prompt, at: Instant::now() };
        headers::ask_for_identity(&mut request);

        let (mut head, body) = forward(&exchange, request, next).await?.into_parts();
        debug_step!(
            exchange,
            status = head.status.as_u16(),
            request_id = headers::name(&head.headers, headers::REQUEST_ID).as_deref(),
            ms = sent.at.elapsed().as_millis() as u64,
            "the API answered"
        );
        let is_accepted = head.status.is_success();
        if is_accepted && route == Route::CountTokens {
            return Ok(Response::from_parts(head, body));
        }
        if !is_accepted && let Some(age) = lookup.prior_state(Timestamp::now()).container_age {
            head.headers.insert(headers::CONTAINER_AGE, age.as_secs().into());
        }
        if head.status == StatusCode::BAD_REQUEST && lookup.is_inconclusive {
            // It may lack only the container id that the shared store can give next time.
            head.headers.insert(headers::SHOULD_RETRY, HeaderValue::from_static("true"));
        }
        let is_stream = headers::is_stream(&head.headers);
        if is_stream {
            // Keeps an nginx ingress in front of the gateway from holding the stream back.
            head.headers.entry("x-accel-buffering").or_insert(HeaderValue::from_static("no"));
        }

        let reader = ResponseReader::new(
            is_stream,
            head.headers.get(header::CONTENT_ENCODING),
            sent.marks.is_some(),
            sent.summary.bills_customer,
        );
        let is_close_delimited = head.extensions.remove::<CloseDelimited>().is_some() && is_accepted;
        let mut observer =
            ResponseObserver::new(self.0.clone(), exchange, sent, head.status, reader, is_close_delimited);
        if let Some((request, next)) = calibration.filter(|_| is_accepted).map(|boxed| *boxed) {
            tokio::spawn(request.send(self.0.calibrator.clone(), next, observer.generation()));
        }
        Ok(Response::from_parts(head, observe(body, observer)))
    }
}

/// A request that gets no answer may be billed all the same, so the exchange must know that it was sent.
async fn forward(exchange: &Exchange, request: Request<Body>, next: impl Next) -> StageResult {
    exchange.set_awaits_api(true);
    let result = next.run(request).await;
    let error = result.as_ref().err();
    exchange.set_awaits_api(
        error.is_some_and(|error| error.downcast_ref().is_some_and(UpstreamError::may_have_arrived)),
    );
    result
}
