mod account;
mod observer;
mod probe;
mod reader;

use std::time::Instant;

use http::{HeaderValue, Request, Response, header};
use jiff::Timestamp;

use self::{account::Account, observer::Observer, reader::ResponseReader};
use super::{
    Body,
    facts::{CONTAINER_AGE_HEADER, Facts, REQUEST_ID_HEADER},
    observed_body::observe,
    stage::{Next, Stage, StageResult, layer},
};
use crate::{telemetry::metrics::Uninspected, upstream::CloseDelimited, wire::Route};

layer! {
    /// Reads the API's response from the side as it passes, into the ledger and the metrics. It needs
    /// [`Inspect`](super::Inspect) above it.
    Observe
}

impl Stage for Observe {
    async fn handle(self, mut request: Request<Body>, next: impl Next) -> StageResult {
        let Some(mut facts) = request.extensions_mut().remove::<Facts>() else {
            return next.run(request).await;
        };
        let gateway = self.gateway;
        request.headers_mut().insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let (started, now) = (Instant::now(), Timestamp::now());
        let content = &mut facts.content;
        let lookup = std::mem::take(&mut content.lookup);
        let delivers =
            content.results.iter().any(|result| result.programmatic) || !lookup.paused_calls().is_empty();
        let delivery = (delivers && facts.route == Route::Messages)
            .then(|| gateway.state.ledger.begin_delivery(&lookup, content.key_id.as_deref(), now))
            .flatten();
        let probe = content
            .sample
            .take()
            .and_then(|sample| probe::CalibrationRequest::new(sample, content.model.as_deref()?, &request));
        let probe = probe.map(|probe| Box::new((probe, next.clone())));

        let (mut head, body) = next.run(request).await?.into_parts();
        let accepted = head.status.is_success();
        if accepted && facts.route == Route::CountTokens {
            return Ok(Response::from_parts(head, body));
        }
        if !accepted && let Some(age) = lookup.prior_state(Timestamp::now()).container_age {
            head.headers.insert(CONTAINER_AGE_HEADER, age.as_secs().into());
        }
        let content_type =
            head.headers.get(header::CONTENT_TYPE).and_then(|value| value.as_bytes().first_chunk::<17>());
        let is_stream = content_type.is_some_and(|start| start.eq_ignore_ascii_case(b"text/event-stream"));
        if is_stream {
            // Keeps an nginx ingress in front of the gateway from holding the stream back.
            head.headers.entry("x-accel-buffering").or_insert(HeaderValue::from_static("no"));
        }

        let request_id = head.headers.get(REQUEST_ID_HEADER).and_then(|id| id.to_str().ok());
        let mut account = Account::new(gateway.clone(), facts, head.status, request_id, delivery, started);
        let took_anew = accepted && gateway.catch_panic(|| account.results_taken()) == Some(true);
        if let Some((probe, next)) = probe.filter(|_| took_anew).map(|boxed| *boxed) {
            tokio::spawn(probe.send(gateway.clone(), next));
        }
        let Some(copy) = ResponseReader::new(is_stream, head.headers.get(header::CONTENT_ENCODING)) else {
            gateway.pass_unread(Uninspected::ResponseEncoding);
            return Ok(Response::from_parts(head, body));
        };
        head.extensions.insert(account.digest.clone());
        let may_hide_a_cut = head.extensions.remove::<CloseDelimited>().is_some() && is_stream && accepted;
        Ok(Response::from_parts(head, observe(body, Observer::new(gateway, copy, account, may_hide_a_cut))))
    }
}
