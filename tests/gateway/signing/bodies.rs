//! A signature covers the whole body, so a gateway that signs holds every body, within its limits.

use std::time::Duration;

use http_body_util::{BodyExt, Channel};
use ring::digest::{SHA256, digest};
use serde_json::json;

use super::{KEYS, signing};
use crate::{
    rig::{Script, assert_has, gzip},
    support::{
        client::Reply,
        gateway::{Gateway, memory_kib},
        messages::request,
    },
};

async fn send_in_chunks(gateway: &Gateway, head: http::request::Builder, body: Vec<u8>) -> Reply {
    let (mut feed, chunks) = Channel::new(1);
    tokio::spawn(async move {
        for chunk in body.chunks(100_000) {
            _ = feed.send_data(chunk.to_vec().into()).await;
        }
    });
    Reply::read(gateway.client.open(head, chunks.boxed()).await.unwrap()).await
}

#[track_caller]
fn assert_signed(api: &Script, body: &[u8]) {
    let hash: String = digest(&SHA256, body).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(api.last().body() == body);
    assert_eq!(api.last().headers()["x-amz-content-sha256"], hash);
}

#[tokio::test]
async fn every_kind_of_body_arrives_unchanged_under_its_own_hash() {
    let (api, gateway) = signing(KEYS, &[]);
    let large = request(json!({"system": "Zürich ".repeat(500_000)})).to_string().into_bytes();
    for (path, encoding, body) in [
        ("/v1/messages", "identity", large.clone()),
        ("/v1/messages", "gzip", gzip(&large)),
        ("/v1/messages", "gzip", b"not gzip".to_vec()),
        ("/v1/messages", "br", large.clone()),
        ("/v1/messages", "identity", b"{".to_vec()),
        ("/v1/files", "identity", large.clone()),
        ("/v1/files", "identity", Vec::new()),
    ] {
        let head = || gateway.post(path).header("content-encoding", encoding);
        assert_eq!(gateway.client.send(head(), body.clone()).await.status, 200);
        assert_signed(&api, &body);
        assert_eq!(send_in_chunks(&gateway, head(), body.clone()).await.status, 200);
        assert_signed(&api, &body);
    }
}

#[tokio::test]
async fn a_body_over_the_limit_is_refused_in_either_mode() {
    for mode in ["enforce", "observe"] {
        let (api, gateway) = signing(KEYS, &[("limits.body", "1MiB"), ("server.mode", mode)]);
        for path in ["/v1/messages", "/v1/files"] {
            let body = vec![b' '; 2 << 20];
            let declared = gateway.client.send(gateway.post(path), body.clone()).await;
            for reply in [declared, send_in_chunks(&gateway, gateway.post(path), body).await] {
                assert_eq!(reply.status, 413);
                assert_has(reply.error_message(), "1.0 MiB");
            }
        }
        assert_eq!(api.count(), 0);
    }
}

#[tokio::test]
async fn a_body_that_finds_no_room_is_turned_away_for_a_retry() {
    let (api, gateway) = signing(KEYS, &[("limits.body_budget", "1MiB"), ("limits.budget_wait", "100ms")]);
    let (mut feed, stalled) = Channel::new(1);
    let head = gateway.post("/v1/files").header("content-length", 2 << 20);
    let client = gateway.client.clone();
    tokio::spawn(async move { client.open(head, stalled.boxed()).await });
    // It keeps its room for as long as it makes progress.
    feed.send_data(vec![b' '; 1 << 20].into()).await.unwrap();
    let reply = loop {
        tokio::time::sleep(Duration::from_millis(20)).await;
        let sent = api.count();
        let reply = gateway.client.send(gateway.post("/v1/messages"), vec![b' '; 1 << 20]).await;
        if reply.status != 200 {
            assert_eq!(api.count(), sent);
            break reply;
        }
        assert!(sent < 100, "no body was turned away");
    };
    assert_eq!((reply.status, reply.header("x-should-retry")), (503, "true"));
    assert_has(reply.error_message(), "limits.body_budget");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn uploads_stay_within_the_body_budget() {
    let (_api, gateway) = signing(KEYS, &[("limits.body_budget", "16MiB"), ("limits.budget_wait", "60s")]);
    let (before, body) = (memory_kib(gateway.pid(), "VmHWM"), bytes::Bytes::from(vec![b' '; 6 << 20]));
    let mut uploads = tokio::task::JoinSet::new();
    for _ in 0..20 {
        let (client, head, body) = (gateway.client.clone(), gateway.post("/v1/files"), body.clone());
        uploads.spawn(async move { client.send(head, body).await.status });
    }
    assert_eq!(uploads.join_all().await, [200; 20]);
    let grown = memory_kib(gateway.pid(), "VmHWM") - before;
    assert!(grown < 40 << 10, "120 MiB of uploads took {grown} KiB");
}
