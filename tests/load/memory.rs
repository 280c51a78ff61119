//! `limits.memory`: new exchanges are turned away before the open ones would be cut.

#![cfg(target_os = "linux")]

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use http_body_util::BodyExt;
use hyper_util::{client::legacy, rt::TokioExecutor};
use serde_json::json;
use tokio::{io::AsyncReadExt, net::TcpStream, task::JoinSet};

use crate::{
    large_bodies::{MB, body_of},
    raw,
    rig::{assert_has, binary, gateway_to, run, with_script},
    support::{
        client::Client,
        events, eventually,
        gateway::{Gateway, memory_kib, serve},
        messages::{request, response},
        server::{self, Feed, full},
    },
};

/// An upstream that begins a stream for each request, and leaves it open. Returns its URL and the streams.
fn streaming_api() -> (String, Arc<Mutex<Vec<Feed>>>) {
    assert!(rlimit::increase_nofile_limit(u64::MAX).unwrap() > 16_000, "it needs more descriptors");
    let feeds = Arc::new(Mutex::new(Vec::new()));
    let (kept, start) = (feeds.clone(), events::of(&response(json!({}))).remove(0));
    let url = server::serve(move |request| {
        let (kept, start) = (kept.clone(), start.clone());
        async move {
            request.collect().await.map_err(std::io::Error::other)?;
            let (mut feed, response) = server::stream();
            feed.send_data(start.into()).await.unwrap();
            kept.lock().unwrap().push(feed);
            Ok(response)
        }
    });
    (url, feeds)
}

/// Sends requests all at once. Returns each connection with the head of its response.
async fn burst(gateway: &Gateway, count: usize, bytes: usize) -> Vec<(TcpStream, String)> {
    let body = request(json!({"stream": true, "system": "x".repeat(bytes)})).to_string();
    // Without `connection: close`, so that it is up to the gateway to free a connection.
    let whole =
        raw::post(&format!("content-length: {}", body.len())).replace("connection: close\r\n", "") + &body;
    let clients = (0..count).map(|_| (gateway.url.clone(), whole.clone())).map(async |(url, whole)| {
        let mut client = raw::connect(&url, whole).await;
        let head = raw::read_head(&mut client).await.unwrap();
        (client, head)
    });
    JoinSet::from_iter(clients).join_all().await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs 16,000 file descriptors"]
async fn at_256_mib_3000_streams_fit_the_rest_get_a_503_and_the_memory_comes_back() {
    let ((api, feeds), events) = (streaming_api(), events::of(&response(json!({}))));
    let gateway = gateway_to(&api, &[("limits.memory", "256MiB")]);
    let memory = |field| memory_kib(gateway.pid(), field) / 1024;
    let idle = memory("VmRSS");

    let mut clients = Vec::new();
    for _ in 0..3 {
        clients.extend(burst(&gateway, 3000, 0).await);
        assert!(clients[..3000].iter().all(|(_, head)| head.starts_with("HTTP/1.1 200")));
        clients.retain(|(_, head)| {
            let is_open = head.starts_with("HTTP/1.1 200");
            let is_retryable = head.contains("retry-after: 1") && head.contains("x-should-retry: true");
            assert!(is_open || head.starts_with("HTTP/1.1 503") && is_retryable, "{head}");
            is_open
        });
    }
    println!("{} streams, peak memory: {} MiB", clients.len(), memory("VmHWM"));
    assert!(memory("VmHWM") < 256 && clients.len() < 9000);
    assert_eq!(gateway.total("ptc_shed_requests_total").await, (9000 - clients.len()) as f64);
    assert_eq!(gateway.total("ptc_memory_limit_bytes").await, f64::from(256 << 20));
    assert_eq!(gateway.admin("/readyz").await.status, 200);

    let (open, feeds) = (clients.len(), std::mem::take(&mut *feeds.lock().unwrap()));
    for mut feed in feeds {
        feed.send_data(events[1..].concat().into()).await.unwrap();
    }
    for (mut client, _) in clients {
        let mut seen = Vec::new();
        while !seen.ends_with(b"\r\n0\r\n\r\n") {
            assert!(client.read_buf(&mut seen).await.unwrap() > 0, "it was cut");
        }
    }
    gateway.reaches("ptc_requests_total outcome=ok", open as f64).await;
    // The pool keeps its idle connections for 20 s.
    tokio::time::sleep(std::time::Duration::from_secs(10)).await;
    eventually("the memory's return", async || memory("VmRSS") < idle + 64).await;
    println!("idle: {idle} MiB, afterwards: {} MiB", memory("VmRSS"));
    assert!(burst(&gateway, 100, 0).await.iter().all(|(_, head)| head.starts_with("HTTP/1.1 200")));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs 16,000 file descriptors"]
async fn a_burst_of_uploads_stays_under_the_limit_also_while_some_are_turned_away() {
    for bytes in [60_000, 100_000] {
        let gateway = gateway_to(&streaming_api().0, &[("limits.memory", "128MiB")]);
        for (_, head) in burst(&gateway, 1800, bytes).await {
            assert!(head.starts_with("HTTP/1.1 200") || head.contains("x-should-retry: true"), "{head}");
        }
        let peak = memory_kib(gateway.pid(), "VmHWM") / 1024;
        println!("{bytes} bytes each, peak memory: {peak} MiB");
        assert!(peak < 128, "{peak} MiB");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs 16,000 file descriptors"]
async fn at_256_mib_3000_requests_fit_that_still_wait_for_their_response() {
    assert!(rlimit::increase_nofile_limit(u64::MAX).unwrap() > 16_000, "it needs more descriptors");
    let arrived = Arc::new(AtomicUsize::new(0));
    let count = arrived.clone();
    let api = server::serve(move |_| {
        count.fetch_add(1, Relaxed);
        std::future::pending()
    });
    let gateway = gateway_to(&api, &[("limits.memory", "256MiB")]);
    let body = request(json!({})).to_string();
    let (whole, mut clients) = (raw::post(&format!("content-length: {}", body.len())) + &body, Vec::new());
    for _ in 0..3000 {
        clients.push(raw::connect(&gateway.url, whole.clone()).await);
    }
    eventually("all of them to reach the API", async || arrived.load(Relaxed) == clients.len()).await;
    assert_eq!(gateway.total("ptc_shed_requests_total").await, 0.0);
}

#[tokio::test]
async fn a_body_that_would_pass_the_limit_is_forwarded_uninspected() {
    let (api, gateway) = with_script(&[("limits.memory", "64MiB"), ("limits.body", "64MiB")]);
    for (bytes, findings) in [(60 * MB, ""), (MB, "model-unsupported=warn")] {
        let reply = gateway.client.send(gateway.post("/v1/messages"), body_of(bytes)).await;
        assert_eq!((reply.status, reply.findings(), api.last().body().len()), (200, findings, bytes));
    }
    assert_eq!(gateway.total("ptc_uninspected_total reason=request_no_room").await, 1.0);
    assert!(memory_kib(gateway.pid(), "VmHWM") < 64 * 1024);
}

#[tokio::test]
async fn the_limit_is_a_size_or_none() {
    let (_api, gateway) = with_script(&[("limits.memory", "none")]);
    assert!(gateway.metrics().await.values("ptc_memory_limit_bytes").is_empty());
    for mistake in ["256", "1MiB", "lots"] {
        let ran = run(&mut serve(binary(), "http://127.0.0.1:9", &[("limits.memory", mistake)]), "");
        assert_has(ran.stderr, "a size from 32MiB to 1TiB");
    }
}

#[tokio::test]
async fn what_h2c_streams_send_while_they_wait_for_room_counts_towards_the_limit() {
    let never_reading = server::listen();
    let settings =
        [("limits.memory", "128MiB"), ("limits.body_budget", "16MiB"), ("limits.budget_wait", "5m")];
    let gateway = gateway_to(&format!("http://{}", never_reading.local_addr().unwrap()), &settings);
    let client = Client(legacy::Client::builder(TokioExecutor::new()).http2_only(true).build_http());
    let (body, mut sending) = (body_of(15 * MB), JoinSet::new());
    for _ in 0..1000 {
        let (client, head, body) = (client.clone(), gateway.post("/v1/messages"), body.clone());
        sending.spawn(async move { client.open(head, full(body)).await });
    }
    let (mut memory, mut steady) = (0, 0);
    eventually("the memory to settle", async || {
        let metrics = gateway.metrics().await;
        let arrived = metrics.total("ptc_shed_requests_total") + metrics.total("ptc_requests_in_flight");
        let peak = memory_kib(gateway.pid(), "VmHWM") / 1024;
        steady =
            if arrived >= 1000.0 && std::mem::replace(&mut memory, peak) == peak { steady + 1 } else { 0 };
        steady == 50
    })
    .await;
    assert!(memory < 128, "{memory} MiB");
}
