//! The public layers, stacked by another program.

use std::{
    io,
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use ptc_gateway::{Body, Gateway, Sources, Upstream, layers::*};
use serde_json::json;
use tower::{BoxError, Layer, Service, ServiceBuilder, ServiceExt, service_fn};

use crate::{
    records::collect_records,
    rig::{Script, Settings, assert_has},
    support::{gateway::Metrics, messages::*, stand_in::error},
};

#[tokio::test]
async fn a_layer_of_ones_own_between_them_sees_only_what_the_rules_let_pass() {
    let api = Script::start();
    let gateway =
        Gateway::new(Sources::default().set("upstream.url", &api.url).load().unwrap()).await.unwrap();
    let service = ServiceBuilder::new()
        .layer(Record::new(&gateway))
        .layer(Rescue::new(&gateway))
        .layer(Inspect::new(&gateway))
        .layer(Enforce::new(&gateway))
        .map_request(|mut request: Request<Body>| {
            request.headers_mut().insert("x-team", "reports".parse().unwrap());
            request
        })
        .layer(Observe::new(&gateway))
        .service(Upstream::new(&gateway).unwrap());

    for (more, status) in [(json!({}), 200), (json!({"tool_choice": {"type": "tool", "name": "query"}}), 400)]
    {
        let sent = Request::post("/v1/messages").body(Body::new(request(more).to_string())).unwrap();
        let response = service.clone().oneshot(sent).await.unwrap();
        assert_eq!(response.status(), status);
        http_body_util::BodyExt::collect(response).await.unwrap();
    }
    assert_eq!((api.count(), api.last().headers()["x-team"].to_str().unwrap()), (1, "reports"));
    assert_eq!(Metrics(gateway.metrics()).total("ptc_billed_tokens_total"), 15.0);
}

pub async fn gateway_to(upstream: &str, settings: Settings<'_>) -> Gateway {
    let sources = Sources::default().set("upstream.url", upstream);
    let sources = settings.iter().fold(sources, |sources, (key, value)| sources.set(key, value));
    Gateway::new(sources.load().unwrap()).await.unwrap()
}

#[tokio::test]
async fn a_body_in_memory_that_passes_unread_reaches_the_api_whole() {
    let api = Script::start();
    let gateway = gateway_to(&api.url, &[("server.mode", "observe"), ("limits.body", "1KiB")]).await;
    let service = gateway.layer(Upstream::new(&gateway).unwrap());
    for (encoding, length) in [("br", 100), ("identity", 2000), ("gzip", 100)] {
        let sent = Bytes::from("x".repeat(length));
        let request = Request::post("/v1/messages").header("content-encoding", encoding);
        service.clone().oneshot(request.body(Body::from(sent.clone())).unwrap()).await.unwrap();
        assert_eq!(api.last().body(), &sent, "{encoding}");
    }
}

/// Sends one valid request, and gives the status and the body.
async fn send(
    service: impl Service<Request<Body>, Response = Response<Body>, Error = BoxError>,
) -> (u16, String) {
    let sent = Request::post("/v1/messages").body(Body::new(request(json!({})).to_string())).unwrap();
    let (head, body) = service.oneshot(sent).await.unwrap().into_parts();
    (head.status.as_u16(), String::from_utf8(body.collect().await.unwrap().to_bytes().into()).unwrap())
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().push_str(str::from_utf8(bytes).unwrap());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn enforce_above_inspect_fails_the_request_and_names_the_right_order() {
    let api = Script::start();
    let gateway = gateway_to(&api.url, &[]).await;
    let stack = ServiceBuilder::new()
        .layer(Rescue::new(&gateway))
        .layer(Enforce::new(&gateway))
        .layer(Inspect::new(&gateway));
    let (status, body) = send(stack.service(Upstream::new(&gateway).unwrap())).await;
    assert_eq!((status, api.count()), (500, 0));
    assert_has(&body, "Enforce has no Inspect above it");
    assert_has(&body, "Record, Rescue, Inspect, Enforce, Observe");
}

#[tokio::test]
async fn any_other_wrong_order_is_logged_and_the_request_goes_on_with_one_record() {
    let (api, log) = (Script::start(), Log::default());
    let writer = log.clone();
    // Global, because tracing caches for all threads whether a line is wanted.
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::ERROR)
        .with_writer(move || writer.clone())
        .init();
    let gateway = gateway_to(&api.url, &[]).await;
    let records = collect_records(&gateway);
    let stack = ServiceBuilder::new()
        .layer(Record::new(&gateway))
        .layer(Observe::new(&gateway))
        .layer(Inspect::new(&gateway))
        .layer(Enforce::new(&gateway));
    assert_eq!(send(stack.service(Upstream::new(&gateway).unwrap())).await.0, 200);

    let log = log.0.lock().unwrap();
    assert_has(&*log, "Observe has no Inspect above it");
    assert_has(&*log, "the layer Observe is above Inspect");
    assert_eq!(Metrics(gateway.metrics()).total("ptc_uninspected_total reason=layer_order"), 1.0);
    assert_eq!(records.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn a_stack_without_record_is_billed_under_the_app_that_a_layer_of_ones_own_sets() {
    let api = Script::start();
    let gateway = gateway_to(&api.url, &[]).await;
    let stack = ServiceBuilder::new()
        .layer(Rescue::new(&gateway))
        .map_request(|mut request: Request<Body>| {
            request.headers_mut().insert("ptc-gateway-app", "reports".parse().unwrap());
            request
        })
        .layer(Inspect::new(&gateway))
        .layer(Observe::new(&gateway));
    send(stack.service(Upstream::new(&gateway).unwrap())).await;
    assert_eq!(Metrics(gateway.metrics()).total("ptc_billed_tokens_total app=reports"), 15.0);
}

#[tokio::test]
async fn a_layer_of_ones_own_that_retries_gives_one_record_with_all_that_was_billed() {
    let api = Script::start();
    let gateway = gateway_to(&api.url, &[]).await;
    let records = collect_records(&gateway);
    let observed = Observe::new(&gateway).layer(Upstream::new(&gateway).unwrap());
    let three_tries = service_fn(move |request: Request<Body>| {
        let observed = observed.clone();
        async move {
            let (head, body) = request.into_parts();
            let body = body.collect().await?.to_bytes();
            let try_once =
                || observed.clone().oneshot(Request::from_parts(head.clone(), Body::from(body.clone())));
            for _ in 0..2 {
                try_once().await?.collect().await?;
            }
            try_once().await
        }
    });
    api.then(error(529, "overloaded_error", "Overloaded"));
    send(Inspect::new(&gateway).layer(three_tries)).await;
    assert_eq!(Vec::from_iter(records.lock().unwrap().iter().map(|record| record.outcome())), ["ok"]);
    assert_eq!(Metrics(gateway.metrics()).total("ptc_billed_tokens_total"), 30.0);
}
