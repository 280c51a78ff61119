use std::time::Instant;

use http::{HeaderValue, Method, Request, StatusCode};

use super::{
    Body, Gateway,
    facts::{DigestSlot, FINDINGS_HEADER, REQUEST_ID_HEADER, inspected_route},
    observed_body::{BodyObserver, Ending, Release, observe},
    stage::{Next, Stage, StageResult, layer},
};
use crate::{
    telemetry::metrics::{Outcome, RouteLabel},
    wire::Route,
};

layer! {
    /// Counts, times and logs each exchange when it ends, however it ends.
    Record
}

impl Stage for Record {
    async fn handle(self, request: Request<Body>, next: impl Next) -> StageResult {
        let mut exchange = Exchange::begin(self.gateway, &request);
        let response =
            next.run(request).await.inspect_err(|_| exchange.own_outcome = Some(Outcome::UpstreamFailed));
        let (mut head, body) = response?.into_parts();
        let state = &exchange.gateway.state;
        state.metrics.traffic.first_byte(exchange.route, exchange.started.elapsed());
        exchange.status = Some(head.status);
        exchange.own_outcome = head.extensions.remove();
        exchange.digest = head.extensions.remove();
        if exchange.is_told {
            // A header's value would keep the connection's whole read buffer alive.
            let copy = |name| HeaderValue::from_bytes(head.headers.get(name)?.as_bytes()).ok();
            (exchange.request_id, exchange.findings) = (copy(REQUEST_ID_HEADER), copy(FINDINGS_HEADER));
        }
        Ok(http::Response::from_parts(head, observe(body, exchange)))
    }
}

/// Reports itself when dropped, because after a disconnect no code past an `await` runs.
struct Exchange {
    gateway: Gateway,
    route: RouteLabel,
    method: Method,
    started: Instant,
    status: Option<StatusCode>,
    /// Set where the gateway answered by itself.
    own_outcome: Option<Outcome>,
    ending: Ending,
    digest: Option<DigestSlot>,
    /// It gets a log line or a span.
    is_told: bool,
    request_id: Option<HeaderValue>,
    findings: Option<HeaderValue>,
    #[cfg(feature = "otlp")]
    span: Option<Box<crate::telemetry::otlp::Span>>,
}

impl Exchange {
    fn begin(gateway: Gateway, request: &Request<Body>) -> Self {
        gateway.state.metrics.traffic.in_flight.inc();
        let route = route_label(request);
        let is_told = gateway.state.settings.log.requests;
        #[cfg(feature = "otlp")]
        let span = gateway.state.spans.as_ref().map(|spans| Box::new(spans.start(route, request)));
        #[cfg(feature = "otlp")]
        let is_told = is_told || span.is_some();
        Self {
            gateway,
            route,
            method: request.method().clone(),
            started: Instant::now(),
            status: None,
            own_outcome: None,
            ending: Ending::Dropped,
            digest: None,
            is_told,
            request_id: None,
            findings: None,
            #[cfg(feature = "otlp")]
            span,
        }
    }

    fn outcome(&self) -> Outcome {
        let digest = self.digest.as_ref().and_then(|slot| slot.get());
        match (self.own_outcome, self.status, self.ending) {
            (Some(outcome), ..) => outcome,
            (_, Some(status), _) if status.as_u16() >= 400 => Outcome::ApiError,
            _ if digest.is_some_and(|digest| digest.error.is_some()) => Outcome::StreamError,
            // SDKs hang up at `message_stop`, without waiting for the stream's end.
            _ if digest.is_some_and(|digest| digest.complete) => Outcome::Ok,
            // A relay may end cleanly what reached it cut.
            (.., Ending::Clean) if digest.is_some_and(|digest| digest.is_partial) => Outcome::Cut,
            (.., Ending::Clean) => Outcome::Ok,
            (.., Ending::Failed) => Outcome::Cut,
            (.., Ending::Dropped) => Outcome::Cancelled,
        }
    }
}

impl BodyObserver for Exchange {
    fn end(mut self, ending: Ending) -> Release {
        self.ending = ending;
        Release::Now
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        let (outcome, duration) = (self.outcome(), self.started.elapsed());
        let state = &self.gateway.state;
        state.metrics.traffic.ended(self.route, outcome, duration);
        state.metrics.traffic.in_flight.dec();

        let digest = self.digest.as_ref().and_then(|slot| slot.get());
        let request_id = self.request_id.as_ref().and_then(|id| id.to_str().ok());
        let findings = self.findings.as_ref().and_then(|findings| findings.to_str().ok());
        if state.settings.log.requests {
            let tokens = digest.and_then(|digest| digest.tokens);
            // No path and no query: either may hold ids or secrets.
            tracing::info!(
                method = self.method.as_str(),
                route = self.route.as_str(),
                status = self.status.map(|status| status.as_u16()),
                outcome = outcome.as_str(),
                ms = duration.as_millis() as u64,
                request_id,
                app = digest.map(|digest| digest.app.as_str()),
                model = digest.and_then(|digest| digest.model.as_deref()),
                stop_reason = digest.and_then(|digest| digest.stop_reason.as_deref()),
                input_tokens = tokens.map(|tokens| tokens.all_input()),
                output_tokens = tokens.map(|tokens| tokens.output),
                findings,
                "request"
            );
        }
        #[cfg(feature = "otlp")]
        if let Some(span) = self.span.take() {
            span.end(outcome, self.status, digest, request_id, findings);
        }
    }
}

fn route_label(request: &Request<Body>) -> RouteLabel {
    match inspected_route(request) {
        Some(Route::Messages) => RouteLabel::Messages,
        Some(Route::CountTokens) => RouteLabel::CountTokens,
        None if request.uri().path().contains("/v1/messages/batches") => RouteLabel::Batches,
        None if request.uri().path().contains("/v1/files") => RouteLabel::Files,
        None => RouteLabel::Other,
    }
}
