//! Large uploads to an API that is slow, stops reading, or answers early.

use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    time::timeout,
};

use crate::{
    large_bodies::{MB, body_of, noise_of},
    raw,
    rig::{Script, Settings, assert_has, gateway_to, gzip, with_script},
    support::{app::with, client::Client, eventually, gateway::Gateway, messages::*, server},
};

const RATE_LIMITED: &str = "HTTP/1.1 429 Too Many Requests\r\nretry-after: 7\r\ncontent-length: 2\r\n\r\n{}";

/// A gateway whose upstream does only what the test does with its connections.
fn with_listener(settings: Settings) -> (TcpListener, Gateway) {
    let api = server::listen();
    let gateway = gateway_to(&format!("http://{}", api.local_addr().unwrap()), settings);
    (api, gateway)
}

/// Writes all of a request before it reads, as Python's clients do.
async fn upload(gateway: &Gateway, path: &str, body: &Bytes) -> TcpStream {
    let head = raw::post(&format!("content-length: {}", body.len())).replace("/v1/messages", path);
    raw::connect(&gateway.url, [head.as_bytes(), body].concat()).await
}

#[tokio::test]
async fn an_upload_that_is_not_read_ends_with_its_exchange() {
    for ending in ["cancelled", "upstream_failed", "api_error"] {
        let timeout = if ending == "upstream_failed" { "1s" } else { "5m" };
        let (api, gateway) = with_listener(&[("upstream.silence_timeout", timeout)]);
        // The third needs the room of the first.
        for _ in 0..3 {
            let mut client = upload(&gateway, "/v1/messages", &body_of(31 * MB)).await;
            let (mut stuck, _) = api.accept().await.unwrap();
            raw::read_head(&mut stuck).await.unwrap();
            if ending == "api_error" {
                stuck.write_all(RATE_LIMITED.as_bytes()).await.unwrap();
            }
            if ending != "cancelled" {
                assert_has(raw::rest(&mut client).await, "model-unsupported=warn");
            }
            drop(client);
            eventually("a reset", async || stuck.try_write(b"").is_err()).await;
        }
        gateway.reaches(&format!("ptc_requests_total outcome={ending}"), 3.0).await;
        assert_eq!(gateway.total("ptc_uninspected_total reason=request_no_room").await, 0.0);
    }
}

#[tokio::test]
async fn an_answer_that_comes_early_and_is_followed_by_a_close_reaches_the_client() {
    let ((api, gateway), body) = (with_listener(&[]), body_of(12 * MB));
    for (round, path) in ["/v1/messages", "/v1/files"].repeat(15).into_iter().enumerate() {
        let answer_early = async {
            let (mut connection, _) = api.accept().await.unwrap();
            connection.read_exact(&mut vec![0; 1000 + round * 100_000]).await.unwrap();
            connection.write_all(RATE_LIMITED.as_bytes()).await.unwrap();
        };
        let (mut client, ()) = tokio::join!(upload(&gateway, path, &body), answer_early);
        let reply = raw::rest(&mut client).await;
        assert!(reply.starts_with("HTTP/1.1 429") && reply.contains("retry-after: 7"), "{path}: {reply}");
    }
}

#[tokio::test]
async fn a_close_within_the_upload_with_no_answer_is_a_502() {
    let ((api, gateway), body) = (with_listener(&[]), body_of(12 * MB));
    for path in ["/v1/messages", "/v1/files"] {
        let hang_up = async { raw::read_head(&mut api.accept().await.unwrap().0).await };
        let (mut client, _) = tokio::join!(upload(&gateway, path, &body), hang_up);
        assert_has(raw::rest(&mut client).await, "HTTP/1.1 502");
    }
}

#[tokio::test]
async fn an_upload_goes_on_beside_a_response_that_has_begun() {
    let ((api, gateway), body) = (with_listener(&[]), body_of(12 * MB));
    let answer_first = async {
        let (mut connection, _) = api.accept().await.unwrap();
        raw::read_head(&mut connection).await.unwrap();
        connection.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\n").await.unwrap();
        let mut received = vec![0; body.len()];
        connection.read_exact(&mut received).await.unwrap();
        assert!(received == body);
        connection.write_all(b"done").await.unwrap();
    };
    let (mut client, ()) = tokio::join!(upload(&gateway, "/v1/files", &body), answer_first);
    assert!(raw::rest(&mut client).await.ends_with("done"));
}

/// Begins a request, and returns the upstream's end of it once the gateway has begun to forward it.
async fn forwarded(api: &TcpListener, gateway: &Gateway, body: &Bytes) -> [TcpStream; 2] {
    let accept = async {
        let (mut connection, _) = api.accept().await.unwrap();
        raw::read_head(&mut connection).await.unwrap();
        connection
    };
    let client = tokio::spawn({
        let whole = [raw::post(&format!("content-length: {}", body.len())).as_bytes(), body].concat();
        let url = gateway.url.clone();
        async move { raw::connect(&url, whole).await }
    });
    let connection = timeout(Duration::from_mins(1), accept).await.expect("it was not forwarded");
    [connection, client.await.unwrap()]
}

/// Takes in `length` bytes and answers. Returns them, and what the client got.
async fn answer([mut connection, mut client]: [TcpStream; 2], length: usize) -> (Vec<u8>, String) {
    let mut received = vec![0; length];
    connection.read_exact(&mut received).await.unwrap();
    connection
        .write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{}")
        .await
        .unwrap();
    (received, raw::rest(&mut client).await)
}

#[tokio::test]
async fn ordinary_requests_pass_a_large_one_that_waits_and_it_goes_once_others_have_sent_enough() {
    for mode in ["enforce", "observe"] {
        let (api, gateway) = with_listener(&[("limits.budget_wait", "5m"), ("server.mode", mode)]);
        let large = body_of(31 * MB);
        let mut slow = [forwarded(&api, &gateway, &large).await, forwarded(&api, &gateway, &large).await];
        let (client, head, third) = (gateway.client.clone(), gateway.post("/v1/messages"), body_of(25 * MB));
        let waiting = tokio::spawn(async move { client.send(head, third).await });
        gateway.reaches("ptc_requests_in_flight", 3.0).await;

        for bytes in [100_000, 2 * MB, 100_000] {
            let (_, reply) = answer(forwarded(&api, &gateway, &body_of(bytes)).await, bytes).await;
            assert_has(reply, "model-unsupported=warn");
        }
        // Neither upload ends, and neither alone makes room.
        for [connection, _] in &mut slow {
            connection.read_exact(&mut vec![0; 16 * MB]).await.unwrap();
        }
        server::serve_on(api, |request| Script::default().answer(request));
        let reply = timeout(Duration::from_mins(1), waiting).await.expect("no room came").unwrap();
        assert_eq!(reply.findings(), "model-unsupported=warn");
        for upload in slow {
            assert!(answer(upload, 15 * MB).await.0 == large[16 * MB..]);
        }
    }
}

#[tokio::test]
async fn a_request_that_finds_no_room_in_time_is_forwarded_uninspected() {
    let (api, gateway) = with_listener(&[("limits.budget_wait", "100ms")]);
    let (large, body) = (body_of(31 * MB), body_of(25 * MB));
    let _stuck = [forwarded(&api, &gateway, &large).await, forwarded(&api, &gateway, &large).await];
    let script = Script::default();
    let serving = script.clone();
    server::serve_on(api, move |request| serving.clone().answer(request));
    for (encoding, sent) in [("identity", body.clone()), ("gzip", gzip(&body).into())] {
        let head = gateway.post("/v1/messages").header("content-encoding", encoding);
        let reply = gateway.client.send(head, sent.clone()).await;
        assert_eq!((reply.status, reply.findings()), (200, ""));
        assert!(*script.last().body() == sent);
    }
    assert_eq!(gateway.total("ptc_uninspected_total reason=request_no_room").await, 2.0);
    gateway.reaches("ptc_own_time_seconds_count", 2.0).await;
    assert!(gateway.total("ptc_own_time_seconds_sum").await >= 0.2);
}

#[tokio::test]
async fn a_large_body_that_is_repaired_throughout_arrives_with_only_those_bytes_changed() {
    let (api, gateway) = with_script(&[]);
    let padding: String = noise_of(700_000).replace(['"', '\\'], "");
    let history = |caller: Value| {
        let turns = (0..12).flat_map(|n| {
            let id = format!("toolu_{n}");
            let call = with(direct_call(&id), caller.clone());
            [assistant(json!([call])), user(json!([result(&id, &padding[n * 1000..])]))]
        });
        request(json!({"messages": turns.collect::<Vec<_>>()})).to_string()
    };
    let (broken, repaired) = (history(json!({"caller": null})), history(json!({})));
    for (encoding, sent) in [("identity", broken.clone().into_bytes()), ("gzip", gzip(&broken))] {
        let reply = gateway
            .client
            .send(gateway.post("/v1/messages").header("content-encoding", encoding), sent)
            .await;
        assert_eq!(reply.findings(), "caller-null=repair");
        assert!(*api.last().body() == repaired, "{encoding}");
    }
}

/// The CPU time of the process's first thread, and of all of them, in clock ticks.
#[cfg(target_os = "linux")]
fn cpu_ticks(pid: u32) -> [f64; 2] {
    [format!("/proc/{pid}/task/{pid}/stat"), format!("/proc/{pid}/stat")].map(|path| {
        let stat = std::fs::read_to_string(path).unwrap();
        let fields = stat.rsplit(')').next().unwrap().split_whitespace();
        fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum()
    })
}

/// Nothing here depends on the machine's speed: it compares where the work ran, and what was recorded of it.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_large_body_is_gunzipped_and_parsed_off_the_runtime_and_that_time_is_recorded() {
    let (_api, gateway) = with_script(&[("server.threads", "1")]);
    let (zipped, before) = (gzip(body_of(28 * MB)), cpu_ticks(gateway.pid()));
    for _ in 0..3 {
        let head = gateway.post("/v1/messages").header("content-encoding", "gzip");
        assert_eq!(gateway.client.send(head, zipped.clone()).await.findings(), "model-unsupported=warn");
    }
    let after = cpu_ticks(gateway.pid());
    let [on_runtime, in_all] = [0, 1].map(|n| after[n] - before[n]);
    assert!(on_runtime < in_all / 2.0, "{on_runtime} of {in_all} ticks");
    gateway.reaches("ptc_own_time_seconds_count", 3.0).await;
    let recorded = gateway.total("ptc_own_time_seconds_sum").await;
    assert!(recorded > 0.8 * (in_all - on_runtime) / 100.0, "{recorded} s of {in_all} ticks");
}

#[tokio::test]
async fn a_large_body_arrives_unchanged_on_more_connections_than_may_read_uncapped() {
    let (api, gateway) = with_script(&[]);
    // Each client keeps its connection open.
    let clients: Vec<_> = (0..24).map(|_| Client::default()).collect();
    for (number, client) in clients.iter().enumerate() {
        let body = noise_of(300_000 + number);
        assert_eq!(client.send(gateway.post("/v1/messages"), body.clone()).await.status, 200);
        assert!(api.last().body() == &body, "connection {number}");
    }
    assert_eq!(gateway.total("ptc_uninspected_total").await, 0.0);
}
