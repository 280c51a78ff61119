//! Handshakes that are slow, that fail, or that are none.

use rustix::process::Signal;
use tokio::io::AsyncReadExt;

use super::{send, with_tls};
use crate::{
    certificates::Certificates,
    raw,
    rig::{assert_has, next_bytes},
    support::{
        client::{Client, Reply},
        server::full,
        tls::{Authority, loopback},
    },
};

const FAILURES: &str = "ptc_tls_handshake_failures_total";
/// The header of a handshake record, whose 512 bytes never follow.
const STALLED: [u8; 5] = [0x16, 3, 1, 2, 0];

#[tokio::test]
async fn stalled_and_broken_handshakes_hold_up_no_other_client_and_no_shutdown() {
    let authority = Authority::root();
    let files = Certificates::of(authority.issue(loopback()));
    let (api, mut gateway) = with_tls(&files, &[("server.threads", "1")]);
    let mut stalled = Vec::new();
    for _ in 0..100 {
        stalled.push(raw::connect(&gateway.url, STALLED).await);
        stalled.push(raw::connect(&gateway.url, "").await);
    }
    raw::exchange(&gateway.url, [&STALLED[..], &[0xff; 512]].concat()).await;
    assert_has(send(&Authority::root().client(None, "h2"), &gateway).await.unwrap_err(), "UnknownIssuer");
    let client = authority.client(None, "h2");
    assert_eq!(send(&client, &gateway).await.unwrap().status, 200);
    // None of the stalled ones had to end for that.
    assert_eq!(gateway.total(&format!("{FAILURES} reason=timeout")).await, 0.0);
    gateway.reaches(&format!("{FAILURES} reason=other"), 1.0).await;
    gateway.reaches(&format!("{FAILURES} reason=alert"), 1.0).await;

    let mut feed = api.then_stream();
    let mut response = client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
    gateway.signal(Signal::TERM);
    for socket in &mut stalled {
        assert_eq!(raw::rest(socket).await, "");
    }
    assert_eq!(gateway.total(&format!("{FAILURES} reason=timeout")).await, 0.0);
    feed.send_data(": late\n\n".into()).await.unwrap();
    assert_eq!(next_bytes(&mut response, 8).await, ": late\n\n");
    drop(feed);
    assert!(!Reply::read(response).await.is_cut);
    assert!(gateway.exit_status().await.success());
}

#[tokio::test]
async fn a_stalled_handshake_times_out_and_a_tcp_probe_is_no_failure() {
    let (_api, gateway) = with_tls(&Certificates::new(), &[("limits.client_timeout", "300ms")]);
    drop(raw::connect(&gateway.url, "").await);
    assert_eq!(raw::exchange(&gateway.url, "").await, "");
    assert_eq!(gateway.total(FAILURES).await, 0.0);

    assert!(raw::connect(&gateway.url, STALLED).await.read_u8().await.is_err());
    gateway.reaches(&format!("{FAILURES} reason=timeout"), 1.0).await;
    gateway.logs("a TLS handshake failed").await;
}

#[tokio::test]
async fn plain_http_is_told_to_use_https_and_reaches_no_api() {
    let (api, gateway) = with_tls(&Certificates::new(), &[]);
    let head = http::Request::post(format!("{}/v1/messages", gateway.url.replace("https", "http")));
    let reply = Client::default().send(head, "x".repeat(3 << 20)).await;
    assert_eq!(reply.status, 400);
    assert_has(reply.error_message(), "Change the base URL to https://");
    assert_eq!(api.count(), 0);
    assert_eq!(gateway.total(&format!("{FAILURES} reason=plain_http")).await, 1.0);
}
