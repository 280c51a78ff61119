//! SIGTERM: readiness fails, connections are accepted for the delay, and live streams end in peace.

use http::Response;
use hyper::body::Incoming;
use hyper_util::{client::legacy, rt::TokioExecutor};
use rustix::process::Signal;
use serde_json::json;
use tokio::net::TcpStream;

use crate::{
    raw,
    request_log::{REQUEST_LOG, lines_where},
    rig::{Settings, next_bytes, with_script},
    support::{
        client::{Client, Reply},
        events, eventually,
        gateway::Gateway,
        messages::response,
        server::{Feed, full},
    },
};

async fn stopped_in_mid_stream(settings: Settings<'_>) -> (Gateway, Feed, Response<Incoming>) {
    let (api, gateway) = with_script(settings);
    let feed = api.then_stream();
    let open = gateway.client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
    gateway.signal(Signal::TERM);
    gateway.logs("stopping").await;
    (gateway, feed, open)
}

#[tokio::test]
async fn a_live_stream_is_drained_and_then_it_exits_0() {
    let (mut gateway, mut feed, open) = stopped_in_mid_stream(&[]).await;
    eventually("the port's closing", async || {
        TcpStream::connect(&gateway.url["http://".len()..]).await.is_err()
    })
    .await;
    assert_eq!([gateway.admin("/readyz").await.status, gateway.admin("/healthz").await.status], [503, 200]);

    feed.send_data(": the end\n\n".into()).await.unwrap();
    drop(feed);
    let reply = Reply::read(open).await;
    assert_eq!((reply.text(), reply.is_cut), (": the end\n\n", false));
    assert!(gateway.exit_status().await.success());
}

#[tokio::test]
async fn through_the_delay_it_still_accepts_and_asks_clients_not_to_come_back() {
    let (gateway, _feed, _open) = stopped_in_mid_stream(&[("server.shutdown_delay", "1h")]).await;
    eventually("unreadiness", async || gateway.admin("/readyz").await.status == 503).await;
    let reply = gateway.send(&json!({})).await;
    assert_eq!((reply.status, reply.header("connection")), (200, "close"));
}

#[tokio::test]
async fn idle_connections_do_not_hold_up_the_exit() {
    let (_api, mut gateway) = with_script(&[]);
    let _silent = raw::connect(&gateway.url, "").await;
    gateway.send(&json!({})).await;
    gateway.signal(Signal::TERM);
    assert!(gateway.exit_status().await.success());
}

#[tokio::test]
async fn an_exchange_that_the_shutdown_cuts_leaves_its_record_and_its_bill() {
    for is_http2 in [false, true] {
        let (api, mut gateway) = with_script(&[REQUEST_LOG, &[("server.drain_timeout", "100ms")]].concat());
        let client = Client(legacy::Client::builder(TokioExecutor::new()).http2_only(is_http2).build_http());
        let mut feed = api.then_stream();
        let mut open = client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
        let start = events::of(&response(json!({}))).remove(0);
        feed.send_data(start.clone().into()).await.unwrap();
        next_bytes(&mut open, start.len()).await;

        gateway.signal(Signal::TERM);
        assert_eq!(gateway.exit_status().await.code(), Some(1));
        let records = lines_where(&gateway, 1, |line| line["message"] == "request").await;
        assert_eq!([&records[0]["outcome"], &records[0]["input_tokens"]], [&json!("cut"), &json!(10)]);
    }
}

#[tokio::test]
async fn the_drain_timeout_or_a_second_signal_cuts_the_stream_visibly() {
    for timeout in ["100ms", "1h"] {
        let (mut gateway, _feed, open) = stopped_in_mid_stream(&[("server.drain_timeout", timeout)]).await;
        if timeout == "1h" {
            gateway.signal(Signal::INT);
        }
        assert_eq!(gateway.exit_status().await.code(), Some(1));
        assert!(Reply::read(open).await.is_cut);
    }
}

const FINAL_SCRAPE: Settings = &[("server.final_scrape_wait", "1h")];

#[tokio::test]
async fn after_the_drain_it_waits_for_a_scrape_of_the_last_counts() {
    let (_api, mut gateway) = with_script(FINAL_SCRAPE);
    gateway.send(&json!({})).await;
    gateway.signal(Signal::TERM);
    gateway.logs("waiting for a last scrape").await;
    assert_eq!(gateway.admin("/healthz").await.status, 200);
    assert_eq!(gateway.total("ptc_requests_total outcome=ok").await, 1.0);
    assert!(gateway.exit_status().await.success());
}

#[tokio::test]
async fn it_waits_for_no_scrape_when_the_last_one_saw_everything() {
    let (_api, mut gateway) = with_script(FINAL_SCRAPE);
    gateway.send(&json!({})).await;
    gateway.reaches("ptc_requests_in_flight", 0.0).await;
    gateway.metrics().await;
    gateway.signal(Signal::TERM);
    assert!(gateway.exit_status().await.success());
}

#[tokio::test]
async fn the_wait_for_a_scrape_ends_at_its_limit_or_at_a_second_signal() {
    for (wait, message) in [("50ms", "no scrape came"), ("1h", "waiting for a last scrape")] {
        let (_api, mut gateway) = with_script(&[("server.final_scrape_wait", wait)]);
        gateway.send(&json!({})).await;
        gateway.signal(Signal::TERM);
        gateway.logs(message).await;
        if wait == "1h" {
            gateway.signal(Signal::TERM);
        }
        assert!(gateway.exit_status().await.success());
    }
}
