//! The records that a library user receives.

use std::{
    io,
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use http::{Request, Response};
use http_body_util::BodyExt;
use ptc_gateway::{Body, ExchangeRecord, Gateway, MissedDeadline, RecordConsumer, Upstream};
use serde_json::{Value, json};
use tower::{BoxError, Layer, ServiceExt, service_fn, util::BoxCloneSyncService};

use crate::{
    library::gateway_to,
    raw,
    request_log::{REQUEST_LOG, lines_where},
    rig::{Script, next_bytes, typed, with_script},
    support::{
        app::with,
        client::{Client, Reply},
        events, eventually,
        gateway::Metrics,
        messages::*,
        server::{self, full},
        stand_in::error,
    },
};

pub fn collect_records(gateway: &Gateway) -> Arc<Mutex<Vec<ExchangeRecord>>> {
    let records = Arc::<Mutex<Vec<_>>>::default();
    let kept = records.clone();
    gateway.add_consumer(move |record: &ExchangeRecord| kept.lock().unwrap().push(record.clone()));
    records
}

/// Serves the gateway's stack on a socket. The request's `x-bug` header makes the service below it fail.
fn serve(gateway: &Gateway) -> String {
    let upstream = Upstream::new(gateway).unwrap();
    let buggy = service_fn(move |request: Request<Body>| {
        let upstream = upstream.clone();
        async move {
            match request.headers().get("x-bug").map(|bug| bug.to_str().unwrap()) {
                Some("panic") => panic!("a bug in the service"),
                Some("panic-in-body") => {
                    let body = full("x")
                        .map_frame(|_| -> http_body::Frame<bytes::Bytes> { panic!("a bug in the body") });
                    Ok::<_, BoxError>(Response::new(Body::new(body)))
                }
                _ => upstream.oneshot(request).await,
            }
        }
    });
    let stack = BoxCloneSyncService::new(gateway.layer(buggy));
    let listener = server::listen();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let stack = stack.clone();
            let service =
                hyper::service::service_fn(move |request: Request<_>| stack.clone().oneshot(request));
            let io = hyper_util::rt::TokioIo::new(stream);
            tokio::spawn(hyper::server::conn::http1::Builder::new().serve_connection(io, service));
        }
    });
    url
}

#[tokio::test]
async fn however_an_exchange_ends_it_gives_exactly_one_record_with_its_app() {
    let script = Script::default();
    let serving = script.clone();
    let upstream = server::serve(move |request: Request<_>| {
        let script = serving.clone();
        async move {
            let bug = request.headers().get("x-bug").cloned();
            let answer = script.answer(request).await;
            match bug.as_ref().map(|bug| bug.to_str().unwrap()) {
                Some("hang-up") => Err(io::Error::other("hanging up")),
                Some("silence") => std::future::pending().await,
                _ => answer,
            }
        }
    });
    let gateway = gateway_to(&upstream, &[("limits.body", "4KiB")]).await;
    let (records, url, client) = (collect_records(&gateway), serve(&gateway), Client::default());
    let head = |app: &str, bug: &str| {
        Request::post(format!("{url}/v1/messages")).header("ptc-gateway-app", app).header("x-bug", bug)
    };
    let valid = request(json!({})).to_string();
    let start = events::of(&response(json!({}))).remove(0);
    let open_stream = async |app| {
        let mut feed = script.then_stream();
        let mut open = client.open(head(app, ""), full(valid.clone())).await.unwrap();
        feed.send_data(start.clone().into()).await.unwrap();
        next_bytes(&mut open, start.len()).await;
        (feed, open)
    };

    client.send(head("served", ""), valid.clone()).await;
    script.then_message(&response(json!({})), true);
    client.send(head("streamed", ""), valid.clone()).await;
    client.send(Request::get(format!("{url}/v1/models")).header("ptc-gateway-app", "other route"), "").await;
    script.then(error(529, "overloaded_error", "Overloaded"));
    client.send(head("API error", ""), valid.clone()).await;
    script.then(typed(
        "text/event-stream",
        events::event(&json!({"type": "error", "error": {"type": "api_error"}})),
    ));
    client.send(head("error event", ""), valid.clone()).await;
    client
        .send(
            head("refused", ""),
            request(json!({"tool_choice": {"type": "tool", "name": "query"}})).to_string(),
        )
        .await;
    client.send(head("too large", ""), "x".repeat(5000)).await;
    client.send(head("no answer", "hang-up"), valid.clone()).await;
    client.send(head("panic", "panic"), valid.clone()).await;
    assert!(client.open(head("panic in the body", "panic-in-body"), full(valid.clone())).await.is_err());
    let (feed, open) = open_stream("cut").await;
    feed.abort(io::Error::other("cut"));
    assert!(Reply::read(open).await.is_cut);
    let (_feed, open) = open_stream("gone in the stream").await;
    drop(open);
    let sent = script.count();
    let waiting =
        raw::post("ptc-gateway-app: gone before the answer\r\nx-bug: silence\r\ncontent-length: 2") + "{}";
    let waiting = raw::connect(&url, waiting).await;
    eventually("the request reaching the API", async || script.count() > sent).await;
    drop(waiting);
    drop(
        raw::connect(&url, raw::post("ptc-gateway-app: gone in the upload\r\ncontent-length: 9") + "{").await,
    );

    let expected = [
        ("API error", "api_error", Some(529), false),
        ("cut", "cut", Some(200), true),
        ("error event", "stream_error", Some(200), false),
        ("gone before the answer", "cancelled", None, false),
        ("gone in the stream", "cancelled", Some(200), true),
        ("gone in the upload", "rejected", Some(400), false),
        ("no answer", "upstream_failed", Some(502), false),
        ("other route", "ok", Some(200), false),
        ("panic", "internal_error", Some(500), false),
        ("panic in the body", "internal_error", Some(200), false),
        ("refused", "refused", Some(400), false),
        ("served", "ok", Some(200), true),
        ("streamed", "ok", Some(200), true),
        ("too large", "rejected", Some(413), false),
    ];
    eventually("the end of every exchange", async || {
        records.lock().unwrap().len() >= expected.len()
            && Metrics(gateway.metrics()).total("ptc_requests_in_flight") == 0.0
    })
    .await;
    let records = records.lock().unwrap();
    let mut found: Vec<_> = records
        .iter()
        .map(|record| (record.app(), record.outcome(), record.status(), record.billed_usd().is_some()))
        .collect();
    found.sort();
    assert_eq!(found, expected);
    assert!(records.iter().all(|record| record.request_id().starts_with("req_")));
    assert_eq!(Metrics(gateway.metrics()).total("ptc_requests_total"), expected.len() as f64);
}

async fn send(gateway: &Gateway, request: &Value) -> u16 {
    let request = Request::post("/v1/messages")
        .header("x-api-key", "key-one")
        .body(Body::new(request.to_string()))
        .unwrap();
    let response = gateway.layer(Upstream::new(gateway).unwrap()).oneshot(request).await.unwrap();
    let status = response.status().as_u16();
    response.collect().await.unwrap();
    status
}

#[tokio::test]
async fn a_consumer_that_panics_is_counted_and_harms_neither_the_request_nor_the_next_consumer() {
    let api = Script::start();
    let gateway = gateway_to(&api.url, &[]).await;
    gateway.add_consumer(|_: &ExchangeRecord| panic!("a bug in a consumer"));
    let records = collect_records(&gateway);
    assert_eq!(send(&gateway, &request(json!({}))).await, 200);
    assert_eq!(records.lock().unwrap().len(), 1);
    assert_eq!(Metrics(gateway.metrics()).total("ptc_uninspected_total reason=panic"), 1.0);
}

#[tokio::test]
async fn a_consumer_gets_missed_deadlines_and_writes_its_queue_at_a_flush() {
    struct Batching(Arc<Mutex<Vec<String>>>, mpsc::Sender<Vec<String>>);
    impl RecordConsumer for Batching {
        fn exchange(&self, record: &ExchangeRecord) {
            self.0.lock().unwrap().push(format!("{} {:?}", record.outcome(), record.conversation()));
        }
        fn missed_deadline(&self, record: &MissedDeadline) {
            self.0.lock().unwrap().push(format!(
                "{} {} {:?}",
                record.app(),
                record.tool(),
                record.conversation()
            ));
        }
        fn flush(&self) {
            std::thread::sleep(Duration::from_millis(50));
            self.1.send(std::mem::take(&mut self.0.lock().unwrap())).unwrap();
        }
    }
    let api = Script::start();
    let gateway = gateway_to(&api.url, &[("containers.call_timeout", "1ms")]).await;
    let (queue, (sender, written)) = (Arc::<Mutex<_>>::default(), mpsc::channel());
    gateway.add_consumer(Batching(queue.clone(), sender));
    api.then_message(&pause(), false);
    send(&gateway, &request(json!({}))).await;
    eventually("the deadline", async || queue.lock().unwrap().len() == 2).await;

    gateway.flush().await;
    assert_eq!(written.try_recv().unwrap(), [r#"ok Some("toolu_1")"#, r#"default query Some("toolu_1")"#]);
}

#[tokio::test]
async fn the_request_log_has_every_field_of_the_record_and_the_manual_explains_each() {
    let warned = with(resuming(json!([result("toolu_1", "[]")])), json!({"model": "claude-haiku-4-5"}));
    let failed_run = with(script_output(""), json!({"content": {"error_code": "unavailable"}}));
    let opening =
        |id| events::of(&response(json!({"id": id, "content": [text(&"so ".repeat(50))]})))[..6].concat();
    let diagnostics = json!({"cache_miss_reason": {"type": "tools_changed"}});
    let missed = json!({"usage": {"cache_creation_input_tokens": 900}, "diagnostics": diagnostics});
    let exchanges = [
        (json!({}), server::json(200, &response(missed))),
        (request(json!({})), server::json(200, &pause())),
        (warned, server::json(200, &response(json!({"content": [failed_run]})))),
        (request(json!({})), error(400, "invalid_request_error", "container")),
        (json!([]), typed("text/event-stream", opening("msg_1"))),
        (request(json!({})), server::json(200, &with(pause(), json!({"usage": usage(0, 0)})))),
        (json!({}), server::json(200, &response(json!({"stop_reason": "refusal", "usage": usage(9, 0)})))),
        (json!({}), typed("text/event-stream", [opening("msg_1"), opening("msg_2")].concat())),
        (json!({}), typed("application/json", "{")),
        (json!("x".repeat(5000)), server::json(200, &json!({}))),
    ];
    let settings =
        [("limits.body", "4KiB"), ("apps.default.team", "core"), ("apps.shop.keys", "0123456789abcdef")];
    let (api, binary) = with_script(&[REQUEST_LOG, &settings].concat());
    api.then(server::json(200, &json!({"id": "msgbatch_1"})));
    binary.client.send(binary.post("/v1/messages/batches"), "{}").await;
    let count = exchanges.len();
    for (request, response) in exchanges {
        api.then(response);
        let head = binary
            .post("/v1/messages")
            .header("ptc-gateway-app", "shop")
            .header("traceparent", format!("00-{}-{}-01", "1".repeat(32), "2".repeat(16)));
        binary.client.send(head, request.to_string()).await;
    }
    let logged = lines_where(&binary, count + 1, |line| line["message"] == "request").await;

    let library = gateway_to(&api.url, &[]).await;
    let records = collect_records(&library);
    send(&library, &json!({})).await;
    let record = json!(records.lock().unwrap()[0]);
    for field in record.as_object().unwrap().keys() {
        // It needs TLS, whose tests read it from the log.
        let is_logged = field == "certificate" || logged.iter().any(|line| !line[field].is_null());
        assert!(is_logged, "{field} is never logged");
        assert!(
            include_str!("../../docs/reference/records.md").contains(&format!("`{field}`")),
            "{field} is not in the manual"
        );
    }
}
