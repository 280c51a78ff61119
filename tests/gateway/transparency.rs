//! What passes through comes out as it went in.

use http::{Request, Response};
use serde_json::json;

use crate::{
    raw,
    rig::{Script, assert_has, gateway_to, gzip, next_bytes, typed, with_script},
    support::{
        client::Reply,
        events,
        messages::{request, response, result, resuming},
        server::{self, full},
    },
};

#[tokio::test]
async fn every_method_route_and_query_passes() {
    let (api, gateway) = with_script(&[]);
    for (method, target) in [
        ("POST", "/v1/messages?beta=true"),
        ("POST", "/v1/messages/count_tokens?beta=true"),
        ("GET", "/v1/models?limit=2&after_id=a%2Fb+c"),
        ("DELETE", "/v1/files/file_01"),
        ("HEAD", "/api/hello"),
        ("PATCH", "/v9/not/invented/yet"),
        ("GET", "/metrics"),
    ] {
        let head = Request::builder().method(method).uri(format!("{}{target}", gateway.url));
        assert_eq!(gateway.client.send(head, "{}").await.status, 200);
        let seen = api.last();
        assert_eq!((seen.method().as_str(), seen.uri().to_string().as_str()), (method, target));
        assert_eq!(seen.body(), "{}");
    }
}

#[tokio::test]
async fn the_upstreams_path_prefix_goes_in_front() {
    let api = Script::start();
    let gateway = gateway_to(&format!("{}/anthropic/", api.url), &[]);
    gateway.client.send(gateway.post("/v1/messages?beta=true"), "{}").await;
    assert_eq!(api.last().uri(), "/anthropic/v1/messages?beta=true");
}

#[tokio::test]
async fn headers_pass_both_ways_but_for_those_of_one_hop() {
    let (api, gateway) = with_script(&[]);
    let passing = [
        ("retry-after", "7"),
        ("x-should-retry", "true"),
        ("request-id", "req_1"),
        ("anthropic-ratelimit-tokens-remaining", "0"),
    ];
    let answer = Response::builder().status(429).header("connection", "x-hop").header("x-hop", "1");
    api.then(
        passing
            .iter()
            .fold(answer, |answer, &(name, value)| answer.header(name, value))
            .body(full("{}"))
            .unwrap(),
    );
    let traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let head =
        (gateway.post("/v1/messages").header("anthropic-beta", "one,two").header("anthropic-beta", "three"))
            .header("traceparent", traceparent)
            .header("authorization", "Bearer token")
            .header("accept-encoding", "gzip, br")
            .header("ptc-gateway-app", "shop")
            .header("connection", "x-hop")
            .header("x-hop", "1");
    let reply = gateway.client.send(head, "{}").await;

    assert_eq!((reply.status, reply.header("x-hop")), (429, ""));
    passing.iter().for_each(|&(name, value)| assert_eq!(reply.header(name), value));
    let seen = api.last().headers().clone();
    assert_eq!(Vec::from_iter(seen.get_all("anthropic-beta")), ["one,two", "three"]);
    assert_eq!(
        [&seen["x-api-key"], &seen["authorization"], &seen["traceparent"]],
        ["key-one", "Bearer token", traceparent]
    );
    assert_eq!([&seen["host"], &seen["accept-encoding"]], [&api.url["http://".len()..], "identity"]);
    assert!(!seen.contains_key("x-hop") && !seen.contains_key("ptc-gateway-app"));
}

#[tokio::test]
async fn bodies_keep_their_spacing_order_escapes_and_numbers() {
    let (api, gateway) = with_script(&[]);
    let sent = "{ \"z\":1.50e+0,\r\n\t\"messages\" : [{\"role\":\"user\",\"content\":\"\\u00e9\\/é\"}], \"z\":18446744073709551616 }\n";
    let answered = "{\"usage\" : {\"output_tokens\":1},   \"id\":\"\\u006dsg\"}\n";
    api.then(typed("application/json", answered));
    let reply = gateway.client.send(gateway.post("/v1/messages"), sent).await;
    assert_eq!((api.last().body().as_ref(), reply.text()), (sent.as_bytes(), answered));
    assert_eq!(gateway.total("ptc_uninspected_total").await, 0.0);
}

#[tokio::test]
async fn half_an_emoji_and_latin_1_are_inspected_and_pass() {
    let (api, gateway) = with_script(&[]);
    let body = resuming(json!([result("toolu_1", "HERE")])).to_string();
    let (before, after) = body.split_once("HERE").unwrap();
    for odd in [&br"cut \ud83d"[..], b"caf\xe9"] {
        let sent = [before.as_bytes(), odd, after.as_bytes()].concat();
        assert_eq!(gateway.client.send(gateway.post("/v1/messages"), sent.clone()).await.status, 200);
        assert_eq!(api.last().body(), &sent);
    }
    assert_eq!(gateway.total("ptc_uninspected_total").await, 0.0);
}

#[tokio::test]
async fn what_it_cannot_read_is_forwarded_and_counted() {
    let (api, gateway) = with_script(&[]);
    for (encoding, body) in
        [("identity", "{\"tools\": ["), ("identity", "[]"), ("gzip", "not gzip"), ("zstd", "?")]
    {
        let reply = gateway
            .client
            .send(gateway.post("/v1/messages").header("content-encoding", encoding), body)
            .await;
        assert_eq!((reply.status, api.last().body().as_ref()), (200, body.as_bytes()));
    }
    assert_eq!(gateway.total("ptc_uninspected_total reason=request_malformed").await, 3.0);
    assert_eq!(gateway.total("ptc_uninspected_total reason=request_encoding").await, 1.0);
    assert_eq!(gateway.total("ptc_billed_tokens_total class=input").await, 40.0);
}

#[tokio::test]
async fn a_gzipped_request_is_judged_and_goes_on_gzipped() {
    let (api, gateway) = with_script(&[]);
    let send =
        |body| gateway.client.send(gateway.post("/v1/messages").header("content-encoding", "gzip"), body);
    let sound = gzip(request(json!({})).to_string());
    assert_eq!(send(sound.clone()).await.status, 200);
    assert_eq!(
        (api.last().body().as_ref(), api.last().headers()["content-encoding"].as_bytes()),
        (&*sound, &b"gzip"[..])
    );

    let forced = request(json!({"tool_choice": {"type": "tool", "name": "query"}}));
    assert_eq!(send(gzip(forced.to_string())).await.findings(), "forced-tool=deny");
}

#[tokio::test]
async fn a_batch_passes_unjudged() {
    let (api, gateway) = with_script(&[]);
    let broken = request(json!({"tool_choice": {"type": "tool", "name": "query"}}));
    let batch = json!({"requests": [{"custom_id": "a", "params": broken}]});
    let reply = gateway.client.send(gateway.post("/v1/messages/batches"), batch.to_string()).await;
    assert_eq!((reply.status, reply.findings(), api.last_json()), (200, "", batch));
}

/// The upstream sends each piece only once the client has the one before, so holding any would hang.
#[tokio::test]
async fn no_piece_of_a_stream_is_held_back_and_pings_pass() {
    let (api, gateway) = with_script(&[]);
    let mut feed = api.then_stream();
    let mut open = gateway.client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
    assert_eq!(open.headers()["x-accel-buffering"], "no");

    let stream = events::of(&response(json!({}))).concat();
    assert_has(&stream, "event: ping");
    for piece in stream.as_bytes().chunks(37) {
        feed.send_data(piece.to_vec().into()).await.unwrap();
        assert_eq!(next_bytes(&mut open, piece.len()).await.as_bytes(), piece);
    }
    drop(feed);
    let rest = Reply::read(open).await;
    assert!(rest.body.is_empty() && !rest.is_cut);
    gateway.reaches("ptc_billed_tokens_total class=output", 5.0).await;
}

#[tokio::test]
async fn the_apis_own_error_is_untouched_and_gets_the_findings() {
    let (api, gateway) = with_script(&[]);
    let error = json!({"type": "error", "error": {"type": "invalid_request_error", "message": "no PTC"}});
    api.then(server::json(400, &error));
    let reply = gateway.send(&request(json!({"model": "claude-haiku-4-5"}))).await;
    assert_eq!((reply.status, reply.text()), (400, error.to_string().as_str()));
    assert_eq!(reply.findings(), "model-unsupported=warn");
    gateway.reaches("ptc_requests_total outcome=api_error", 1.0).await;
}

#[tokio::test]
async fn a_chunked_request_is_judged_and_arrives_whole() {
    let (api, gateway) = with_script(&[]);
    let body = request(json!({"model": "claude-haiku-4-5"})).to_string();
    let chunks: String = body
        .as_bytes()
        .chunks(50)
        .map(|piece| format!("{:x}\r\n{}\r\n", piece.len(), str::from_utf8(piece).unwrap()))
        .collect();
    let answer =
        raw::exchange(&gateway.url, raw::post("transfer-encoding: chunked") + &chunks + "0\r\n\r\n").await;
    assert_has(answer, "ptc-gateway-findings: model-unsupported=warn");
    assert_eq!(api.last().body(), &body);
}
