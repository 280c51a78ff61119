//! Clients that leave, stall, or speak odd HTTP.

use std::{future::pending, time::Duration};

use bytes::Bytes;
use http_body_util::BodyExt;
use serde_json::json;
use tokio::{io::AsyncWriteExt, sync::mpsc, time::timeout};

use crate::{
    raw,
    rig::{Script, assert_has, gateway_to, next_bytes, with_script},
    support::{
        events, eventually,
        messages::response,
        server::{self, full},
    },
};

#[tokio::test]
async fn hanging_up_in_the_request_sends_nothing() {
    let (api, gateway) = with_script(&[]);
    drop(raw::connect(&gateway.url, "POST /v1/mess").await);
    let in_body = raw::connect(&gateway.url, raw::post("content-length: 100") + "{}").await;
    gateway.reaches("ptc_requests_in_flight", 1.0).await;
    drop(in_body);
    gateway.reaches("ptc_requests_in_flight", 0.0).await;
    assert_eq!(api.count(), 0);
}

#[tokio::test]
async fn hanging_up_while_the_api_thinks_cancels_its_request() {
    let (arrivals, mut arrived) = mpsc::unbounded_channel();
    let api = server::serve(move |_| {
        let (alive, ended) = tokio::sync::oneshot::channel::<()>();
        arrivals.send(ended).unwrap();
        async move {
            let _alive = alive;
            pending().await
        }
    });
    let gateway = gateway_to(&api, &[]);
    let client = raw::connect(&gateway.url, raw::post("content-length: 2") + "{}").await;
    let ended = arrived.recv().await.unwrap();
    drop(client);
    ended.await.unwrap_err();
    gateway.reaches("ptc_requests_total outcome=cancelled", 1.0).await;
}

#[tokio::test]
async fn hanging_up_in_mid_stream_cancels_it_and_counts_the_usage_so_far() {
    let (api, gateway) = with_script(&[]);
    let mut feed = api.then_stream();
    let mut open = gateway.client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
    let start = events::of(&response(json!({}))).swap_remove(0);
    feed.send_data(start.clone().into()).await.unwrap();
    next_bytes(&mut open, start.len()).await;
    drop(open);

    gateway.reaches("ptc_requests_total outcome=cancelled", 1.0).await;
    eventually("the upstream's connection closing", async || feed.send_data(":\n".into()).await.is_err())
        .await;
    assert_eq!(gateway.total("ptc_billed_tokens_total class=input").await, 10.0);
    assert_eq!(gateway.total("ptc_partial_responses_total").await, 1.0);
}

#[tokio::test]
async fn silence_in_the_headers_closes_and_in_the_body_is_a_408() {
    let (api, gateway) = with_script(&[("limits.client_timeout", "300ms")]);
    for start in ["", "P", "POST /v1/messages HTTP/1.1\r\nhost"] {
        assert_eq!(raw::exchange(&gateway.url, start).await, "");
    }
    let answer = raw::exchange(&gateway.url, raw::post("content-length: 100") + "{").await;
    assert_has(&answer, "HTTP/1.1 408");
    assert_has(&answer, "x-should-retry: true");
    assert_eq!(api.count(), 0);
}

#[tokio::test]
async fn a_reader_that_stalls_holds_the_upstream_back() {
    const PIECE: usize = 64 * 1024;
    let (api, gateway) = with_script(&[]);
    let mut feed = api.then_stream();
    let open = gateway.client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
    let comment = Bytes::from(format!(":{}\n", "x".repeat(PIECE - 2)));
    let mut sent = 0;
    while timeout(Duration::from_secs(1), feed.send_data(comment.clone())).await.is_ok() {
        sent += PIECE;
        assert!(sent < 100 << 20, "more than the sockets' own buffers can hold");
    }
    drop(feed);
    assert_eq!(open.collect().await.unwrap().to_bytes().len(), sent);
}

#[tokio::test]
async fn expect_100_continue_is_answered_and_an_oversized_body_is_never_asked_for() {
    let (api, gateway) = with_script(&[]);
    for path in ["/v1/messages", "/v1/files"] {
        let head = raw::post("expect: 100-continue\r\ncontent-length: 2").replace("/v1/messages", path);
        let mut client = raw::connect(&gateway.url, head).await;
        assert_has(raw::read_head(&mut client).await.unwrap(), "100 Continue");
        client.write_all(b"{}").await.unwrap();
        assert_has(raw::rest(&mut client).await, "200 OK");
        assert_eq!(api.last().body(), "{}");
    }
    let answer =
        raw::exchange(&gateway.url, raw::post("expect: 100-continue\r\ncontent-length: 40000000")).await;
    assert!(answer.starts_with("HTTP/1.1 413"), "{answer}");
}

#[tokio::test]
async fn conflicting_lengths_never_reach_the_api() {
    let (api, gateway) = with_script(&[]);
    assert_has(
        raw::exchange(&gateway.url, raw::post("content-length: 2\r\ncontent-length: 3") + "{} ").await,
        "HTTP/1.1 400",
    );
    assert_has(
        raw::exchange(&gateway.url, raw::post("transfer-encoding: chunked") + "zz\r\n").await,
        "HTTP/1.1 400",
    );
    assert_eq!(api.count(), 0);

    for path in ["/v1/messages", "/v1/files"] {
        let head = raw::post("content-length: 1\r\ntransfer-encoding: chunked").replace("/v1/messages", path);
        assert_has(raw::exchange(&gateway.url, head + "2\r\n{}\r\n0\r\n\r\n").await, "200 OK");
        assert_eq!(api.last().body(), "{}");
        assert!(api.last().headers().get("content-length").is_none_or(|length| length == "2"));
    }
}

#[tokio::test]
async fn no_target_changes_the_upstreams_host() {
    let ((api, gateway), decoy) = (with_script(&[]), Script::start());
    let elsewhere = &decoy.url["http://".len()..];
    let ask = |line: String| {
        raw::exchange(
            &gateway.url,
            format!("{line} HTTP/1.1\r\nhost: {elsewhere}\r\nconnection: close\r\n\r\n"),
        )
    };
    for (target, path) in [
        (format!("http://{elsewhere}/v1/models"), "/v1/models".to_owned()),
        (format!("//{elsewhere}/x"), format!("//{elsewhere}/x")),
        (format!("/@{elsewhere}/../x"), format!("/@{elsewhere}/../x")),
    ] {
        assert_has(ask(format!("GET {target}")).await, "200 OK");
        assert_eq!(api.last().uri().path(), path);
    }
    for line in [format!("CONNECT {elsewhere}"), "OPTIONS *".to_owned()] {
        assert_has(ask(line).await, "HTTP/1.1 400");
    }
    assert_eq!((api.count(), decoy.count()), (3, 0));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn running_out_of_descriptors_does_not_end_the_accept_loop() {
    let (_api, gateway) = with_script(&[]);
    gateway.limit(rustix::process::Resource::Nofile, 40);
    let mut crowd = Vec::new();
    for _ in 0..60 {
        crowd.push(raw::connect(&gateway.url, "").await);
    }
    gateway.logs("could not accept").await;
    drop(crowd);
    eventually("service again", async || gateway.send(&json!({})).await.status == 200).await;
}
