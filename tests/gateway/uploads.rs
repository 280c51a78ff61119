//! Large uploads to an API that is slow, stops reading, or answers early.

use bytes::Bytes;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::{
    large_bodies::{MB, body_of},
    raw,
    rig::{Settings, assert_has, gateway_to},
    support::{eventually, gateway::Gateway, server},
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
