//! Requests that may cost money, and whose usage the gateway does not see.

use http::Request;
use serde_json::json;
use tokio::sync::mpsc;

use crate::{
    rig::{gateway_to, typed, with_script, with_stand_in},
    support::{app::with, events, messages::*, server, stand_in::error},
};

#[tokio::test]
async fn routes_that_run_a_model_are_counted_and_free_ones_are_not() {
    let (api, gateway) = with_script(&[]);
    let routes = [
        ("POST", "/v1/chat/completions", Some("chat_completions")),
        ("POST", "/v1/messages/batches?beta=true", Some("batch")),
        ("POST", "/v1/complete", Some("other_route")),
        ("POST", "/v1/sessions/sesn_1/events", Some("other_route")),
        ("POST", "/model/claude/invoke", Some("other_route")),
        ("GET", "/v1/messages/batches", None),
        ("POST", "/v1/messages/batches/msgbatch_1/cancel", None),
        ("POST", "/v1/messages/count_tokens", None),
        ("POST", "/v1/files", None),
        ("POST", "/v1/messages", None),
    ];
    for (n, (method, path, reason)) in routes.into_iter().enumerate() {
        let head = || {
            Request::builder()
                .method(method)
                .uri(format!("{}{path}", gateway.url))
                .header("ptc-gateway-app", n)
        };
        api.then(error(429, "rate_limit_error", "Slow down"));
        gateway.client.send(head(), "{}").await;
        for as_stream in [false, true] {
            api.then_message(&response(json!({})), as_stream);
            gateway.client.send(head(), "{}").await;
        }
        let selector = reason.map(|reason| format!(" reason={reason}")).unwrap_or_default();
        let counted = gateway.total(&format!("ptc_unmetered_requests_total app={n}{selector}")).await;
        assert_eq!(counted, if reason.is_some() { 2.0 } else { 0.0 }, "{method} {path}");
    }
}

#[tokio::test]
async fn a_response_without_readable_usage_is_counted() {
    let (api, gateway) = with_script(&[]);
    let (message, stream) = (response(json!({})).to_string(), events::of(&response(json!({}))));
    let encoded = |content_type| {
        let mut response = typed(content_type, "?");
        response.headers_mut().insert("content-encoding", "br".parse().unwrap());
        response
    };
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error"}});
    let without_counts = response(json!({"usage": usage(0, 0)}));
    let mut expected = 0.0;
    for (response, is_unread) in [
        (typed("application/json", message[..50].to_owned()), true),
        (typed("application/json", message.repeat(2)), true),
        (encoded("application/json"), true),
        (server::json(200, &without_counts), true),
        (typed("text/event-stream", events::of(&without_counts).concat()), true),
        (typed("text/event-stream", stream[0][..50].to_owned() + &stream.concat()), true),
        (typed("text/event-stream", stream[0][..50].to_owned()), true),
        (encoded("text/event-stream"), true),
        (typed("text/event-stream", stream[..3].concat() + &stream[3][..50] + &stream.concat()), true),
        (typed("text/event-stream", stream[0].clone()), false),
        (typed("text/event-stream", events::event(&overloaded)), false),
    ] {
        api.then(response);
        gateway.send(&json!({})).await;
        expected += f64::from(is_unread);
        assert_eq!(gateway.total("ptc_unmetered_requests_total reason=response_unread").await, expected);
    }
}

#[tokio::test]
async fn a_request_without_an_answer_is_counted_only_if_it_was_sent() {
    let (_api, gateway) = with_stand_in(&[]);
    let valid = request(json!({})).to_string();
    gateway.client.send(gateway.post("/v1/messages").header("stand-in-fault", "hang-up"), valid).await;
    gateway.send(&request(json!({"tool_choice": {"type": "tool", "name": "query"}}))).await;
    assert_eq!(gateway.total("ptc_unmetered_requests_total reason=no_response").await, 1.0);

    let unreachable = gateway_to(&format!("http://127.0.0.1:{}", server::reserved_port()), &[]);
    assert_eq!(unreachable.send(&json!({})).await.status, 502);
    assert_eq!(unreachable.total("ptc_unmetered_requests_total").await, 0.0);
}

#[tokio::test]
async fn a_client_that_gives_up_waiting_is_counted() {
    let (arrival, mut arrived) = mpsc::unbounded_channel();
    let silent = server::serve(move |_| {
        arrival.send(()).unwrap();
        std::future::pending()
    });
    let gateway = gateway_to(&silent, &[]);
    let request = json!({});
    tokio::select! {
        reply = gateway.send(&request) => panic!("{reply:?}"),
        _ = arrived.recv() => {}
    }
    gateway.reaches("ptc_unmetered_requests_total reason=no_response", 1.0).await;
}

#[tokio::test]
async fn a_stream_that_ends_with_done_is_whole_only_if_its_final_usage_came() {
    let (api, gateway) = with_script(&[]);
    let sampled = events::of(&response(json!({})));
    let unsampled = paused_on(json!([hidden_call("toolu_1")]));
    let unsampled = events::of(&with(unsampled, json!({"usage": usage(0, 0)})));
    let [content, ending] = [2, 1].map(|left_out| sampled[..sampled.len() - left_out].concat());
    let stop = events::event(&json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}));
    let counts = events::event(&json!({"type": "message_delta", "usage": {"output_tokens": 5}}));
    for (app, stream, is_whole, output) in [
        ("whole", ending.clone(), true, 5.0),
        ("named", format!("{ending}event: message_stop\n"), true, 5.0),
        ("usage-apart", format!("{content}{stop}{counts}"), true, 5.0),
        ("unsampled", unsampled[0].clone(), true, 0.0),
        ("only-begun", sampled[0].clone(), false, 1.0),
        ("no-ending", content.clone(), false, 1.0),
        ("no-usage", format!("{content}{stop}"), false, 1.0),
        ("no-stop-reason", format!("{content}{counts}"), false, 5.0),
    ] {
        let stream = stream + "data: [DONE]\n\n";
        api.then(typed("text/event-stream", stream.clone()));
        let reply =
            gateway.client.send(gateway.post("/v1/messages").header("ptc-gateway-app", app), "{}").await;
        assert_eq!(reply.text(), stream);
        let metrics = gateway.metrics().await;
        let counted = ["ptc_unmetered_requests_total", "ptc_billed_tokens_total class=output"]
            .map(|selector| metrics.total(&format!("{selector} app={app}")));
        assert_eq!(counted, [f64::from(!is_whole), output], "{app}");
    }
    assert_eq!(gateway.total("ptc_partial_responses_total").await, 4.0);
}

#[tokio::test]
async fn a_chat_completion_is_billed_if_it_reports_its_usage() {
    let (api, gateway) = with_script(&[]);
    let usage = json!({"prompt_tokens": 1_000_000, "completion_tokens": 100_000, "total_tokens": 1_100_000});
    let completion =
        |usage| json!({"id": "msg_1", "model": "claude-opus-5-5", "choices": [], "usage": usage});
    let chunk = |usage| format!("data: {}\n\n", completion(usage));
    let (text, done) = (chunk(json!(null)), "data: [DONE]\n\n");
    for (app, content_type, body, usd, outcome) in [
        ("whole", "application/json", completion(usage.clone()).to_string(), 6.0, "ok"),
        ("streamed", "text/event-stream", format!("{text}{}{done}", chunk(usage)), 6.0, "ok"),
        ("not-asked-for", "text/event-stream", format!("{text}{done}"), 0.0, "ok"),
        ("cut", "text/event-stream", text.clone(), 0.0, "cut"),
    ] {
        api.then(typed(content_type, body.clone()));
        let reply = gateway
            .client
            .send(gateway.post("/v1/chat/completions").header("ptc-gateway-app", app), "{}")
            .await;
        assert_eq!(reply.text(), body);
        let metrics = gateway.metrics().await;
        let counted = [
            "ptc_billed_usd_total",
            "ptc_unmetered_requests_total",
            &format!("ptc_requests_total outcome={outcome}"),
        ]
        .map(|selector| metrics.total(&format!("{selector} app={app}")));
        assert_eq!(counted, [usd, f64::from(usd == 0.0), 1.0], "{app}");
    }
}
