//! Each of these fails without one guard against overload that the load tests do not need.

#![cfg(target_os = "linux")]

use std::time::Duration;

use http_body_util::BodyExt;
use rustix::process::Signal;
use tokio::{io::AsyncWriteExt, net::TcpStream, time::sleep};

use crate::{
    large_bodies::{MB, body_of},
    raw,
    rig::{assert_has, gateway_to, with_script},
    support::{
        eventually,
        gateway::{Gateway, memory_kib},
        server,
    },
};

const INSPECTED: &str = "model-unsupported=warn";

/// Sends a request's head, and the first `sent` bytes of its body.
async fn begin(gateway: &Gateway, body: &[u8], sent: usize) -> TcpStream {
    let head = raw::post(&format!("content-length: {}", body.len()));
    raw::connect(&gateway.url, [head.as_bytes(), &body[..sent]].concat()).await
}

#[tokio::test]
async fn a_body_as_large_as_the_budget_leaves_room_for_ordinary_ones() {
    let api = server::listen();
    let settings = [("limits.body_budget", "32MiB"), ("limits.budget_wait", "100ms")];
    let gateway = gateway_to(&format!("http://{}", api.local_addr().unwrap()), &settings);
    let mut open = Vec::new();
    // The API reads none of them, so each keeps its room.
    for bytes in [32 << 20, 500_000] {
        open.extend([begin(&gateway, &body_of(bytes), bytes).await, api.accept().await.unwrap().0]);
    }
    assert_eq!(gateway.total("ptc_uninspected_total").await, 0.0);
}

#[tokio::test]
async fn a_gateway_that_was_too_busy_to_read_does_not_take_its_client_for_slow() {
    let (_api, gateway) = with_script(&[("limits.body_budget", "32MiB")]);
    let body = body_of(30 * MB);
    let mut clients = [begin(&gateway, &body, 100_000).await, begin(&gateway, &body, 100_000).await];
    // One of them now has the room, and the other waits for it.
    gateway.reaches("ptc_requests_in_flight", 2.0).await;
    gateway.signal(Signal::STOP);
    let finish = async |client: &mut TcpStream| {
        client.write_all(&body[100_000..]).await.unwrap();
        assert_has(raw::rest(client).await, INSPECTED);
    };
    let resume = async {
        sleep(Duration::from_millis(1500)).await;
        gateway.signal(Signal::CONT);
    };
    let [first, second] = &mut clients;
    tokio::join!(finish(first), finish(second), resume);
}

#[tokio::test]
async fn a_body_whose_index_would_pass_the_memory_limit_is_forwarded_uninspected() {
    let (_api, gateway) = with_script(&[("limits.memory", "56MiB")]);
    let call = |n| format!(r#"{{"type":"tool_use","id":"t{n}","a":0,"b":0,"c":0}}"#);
    let calls = Vec::from_iter((0..109_000).map(call)).join(",");
    let body = format!(r#"{{"messages":[{{"role":"assistant","content":[{calls}]}}]}}"#);
    assert_eq!(gateway.client.send(gateway.post("/v1/messages"), body).await.status, 200);
    let peak = memory_kib(gateway.pid(), "VmHWM") / 1024;
    assert!(peak < 56, "{peak} MiB");
    assert_eq!(gateway.total("ptc_uninspected_total reason=request_no_room").await, 1.0);
}

#[cfg(target_env = "gnu")]
#[tokio::test]
async fn memory_that_uploads_have_freed_does_not_keep_requests_out_while_streams_go_on() {
    let api = server::serve(|request| async {
        request.collect().await.map_err(std::io::Error::other)?;
        let (feed, stream) = server::stream();
        tokio::spawn(async move { (sleep(Duration::from_mins(5)).await, feed) });
        Ok(stream)
    });
    let settings = [("limits.memory", "80MiB"), ("limits.budget_wait", "5m")];
    let (gateway, small, large) = (gateway_to(&api, &settings), body_of(1000), body_of(MB));
    let is_admitted =
        async |client: &mut TcpStream| raw::read_head(client).await.unwrap().starts_with("HTTP/1.1 200");
    let mut streams = Vec::new();
    for _ in 0..150 {
        streams.push(begin(&gateway, &small, small.len()).await);
        assert!(is_admitted(streams.last_mut().unwrap()).await);
    }
    let mut uploads = Vec::new();
    for _ in 0..60 {
        uploads.push(begin(&gateway, &large, 0).await);
    }
    gateway.reaches("ptc_requests_in_flight", 210.0).await;
    for upload in &mut uploads {
        upload.write_all(&large[..MB - 1]).await.unwrap();
    }
    eventually("the memory to fill", async || memory_kib(gateway.pid(), "VmRSS") > 60 << 10).await;
    // The last first, so that their streams pin the top of the heap.
    for upload in uploads.iter_mut().rev() {
        upload.write_all(&large[MB - 1..]).await.unwrap();
        assert!(is_admitted(upload).await);
    }
    eventually("room", async || is_admitted(&mut begin(&gateway, &small, small.len()).await).await).await;
}
