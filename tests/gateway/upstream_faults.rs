//! The client gets the API's own bytes where there are any, and else an error that says what failed.

use std::{future::pending, io::ErrorKind, sync::atomic::Ordering::SeqCst};

use rustix::process::Signal;
use serde_json::json;
use tokio::io::AsyncReadExt;

use crate::{
    raw,
    rig::{Settings, assert_has, gateway_to, gzip, next_bytes, typed, with_script, with_stand_in},
    support::{
        app::App,
        client::Reply,
        events,
        messages::{pause, request, response, result, resuming, text, usage},
        server::{self, full},
    },
};

async fn assert_own_error(upstream: &str, settings: Settings<'_>, status: u16, kind: &str, words: &str) {
    let gateway = gateway_to(upstream, settings);
    let reply = gateway.send(&json!({})).await;
    assert_eq!(
        (reply.status, reply.json()["error"]["type"].as_str(), reply.header("x-should-retry")),
        (status, Some(kind), "true")
    );
    assert_has(reply.error_message(), words);
    gateway.reaches("ptc_requests_total outcome=upstream_failed", 1.0).await;
}

#[tokio::test]
async fn an_upstream_that_refuses_or_has_no_address_is_a_502() {
    let closed = format!("http://127.0.0.1:{}", server::reserved_port());
    assert_own_error(&closed, &[], 502, "api_error", "could not reach its upstream").await;
    // A label over 63 bytes fails in the resolver itself, so no query leaves this host.
    assert_own_error(&format!("http://{}.invalid", "x".repeat(70)), &[], 502, "api_error", "dns error").await;
}

#[tokio::test]
async fn a_silent_upstream_is_a_504() {
    let mute = server::listen();
    let handshake = format!("https://{}", mute.local_addr().unwrap());
    assert_own_error(
        &handshake,
        &[("upstream.connect_timeout", "200ms")],
        504,
        "timeout_error",
        "sent nothing",
    )
    .await;
    let thinking = server::serve(|_| pending());
    assert_own_error(
        &thinking,
        &[("upstream.silence_timeout", "200ms")],
        504,
        "timeout_error",
        "did not answer",
    )
    .await;
}

#[tokio::test]
async fn death_before_the_headers_is_a_502_and_the_post_is_not_sent_again() {
    for last_words in ["", "HTTP/1.1 200 OK\r\ncontent-", "SSH-2.0-OpenSSH\r\n"] {
        let (url, requests) = raw::upstream(&[last_words]);
        assert_own_error(&url, &[], 502, "api_error", "may have been processed").await;
        assert_eq!(requests.load(SeqCst), 1);
    }
}

#[tokio::test]
async fn a_pooled_connection_that_dies_never_makes_a_post_go_twice() {
    const OK: &str = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}";
    for answers in [&[OK][..], &[OK, ""]] {
        let (url, requests) = raw::upstream(answers);
        let gateway = gateway_to(&url, &[]);
        let mut statuses = Vec::new();
        for sent in 1..=20 {
            statuses.push(gateway.send(&json!({})).await.status);
            assert!(requests.load(SeqCst) <= sent);
            // Gives the gateway time to notice the close.
            gateway.metrics().await;
        }
        assert!(statuses.iter().all(|status| [200, 502].contains(status)));
        assert!(
            statuses.windows(2).all(|pair| pair.contains(&200)),
            "a retry gets a fresh connection: {statuses:?}"
        );
    }
}

#[tokio::test]
async fn a_cut_stream_never_looks_complete_and_its_usage_counts_as_partial() {
    let start = &events::of(&response(json!({"usage": usage(700, 90)})))[0];
    let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n";
    for answer in [
        format!("{head}transfer-encoding: chunked\r\n\r\n{:x}\r\n{start}\r\n", start.len()),
        format!("{head}content-length: 99999\r\n\r\n{start}"),
        format!("{head}connection: close\r\n\r\n{start}"),
    ] {
        let gateway = gateway_to(&raw::upstream(&[&answer]).0, &[]);
        let reply = gateway.send(&json!({})).await;
        assert_eq!((reply.text(), reply.is_cut), (start.as_str(), true), "{answer}");
        gateway.reaches("ptc_requests_total outcome=cut", 1.0).await;
        assert_eq!(gateway.total("ptc_billed_tokens_total class=input").await, 700.0);
        assert_eq!(gateway.total("ptc_partial_responses_total").await, 1.0);
    }
}

#[tokio::test]
async fn over_http_10_a_cut_or_the_gateways_death_is_a_reset_and_a_whole_stream_is_not() {
    let (api, gateway) = with_script(&[]);
    let request = "POST /v1/messages HTTP/1.0\r\ncontent-length: 2\r\n\r\n{}";
    let events = events::of(&response(json!({"content": [text(&"x".repeat(100_000))]})));
    let open = async |first: String| {
        let mut feed = api.then_stream();
        let mut client = raw::connect(&gateway.url, request).await;
        feed.send_data(first.into()).await.unwrap();
        raw::read_head(&mut client).await.unwrap();
        (feed, client, String::new())
    };

    let (feed, mut client, mut got) = open(events.concat()).await;
    drop(feed);
    client.read_to_string(&mut got).await.unwrap();
    assert!(got == events.concat());

    let (feed, mut client, mut got) = open(events[0].clone()).await;
    feed.abort(ErrorKind::BrokenPipe.into());
    assert_eq!(client.read_to_string(&mut got).await.unwrap_err().kind(), ErrorKind::ConnectionReset);

    let (_feed, mut client, mut got) = open(events[0].clone()).await;
    gateway.signal(Signal::KILL);
    assert_eq!(client.read_to_string(&mut got).await.unwrap_err().kind(), ErrorKind::ConnectionReset);
}

#[tokio::test]
async fn half_a_stream_that_a_relay_ends_cleanly_passes_and_counts_as_cut() {
    let (api, gateway) = with_script(&[]);
    let start = &events::of(&response(json!({})))[0];
    api.then(typed("text/event-stream", start.clone()));
    let reply = gateway.send(&json!({})).await;
    assert_eq!((reply.text(), reply.is_cut), (start.as_str(), false));
    gateway.reaches("ptc_requests_total outcome=cut", 1.0).await;
}

#[tokio::test]
async fn a_whole_stream_that_ends_by_closing_is_complete() {
    let stream = events::of(&response(json!({}))).concat();
    let (url, _) =
        raw::upstream(&[&format!("HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\n{stream}")]);
    let reply = gateway_to(&url, &[]).send(&json!({})).await;
    assert_eq!((reply.text(), reply.is_cut), (stream.as_str(), false));
}

#[tokio::test]
async fn a_slow_stream_outlives_the_silence_timeout_and_a_silent_one_is_cut() {
    let (api, gateway) = with_script(&[("upstream.silence_timeout", "2s"), ("limits.client_timeout", "1s")]);
    let mut feed = api.then_stream();
    let mut open = gateway.client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
    for _ in 0..25 {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        feed.send_data(":\n".into()).await.unwrap();
        next_bytes(&mut open, 2).await;
    }
    assert!(Reply::read(open).await.is_cut);
}

#[tokio::test]
async fn an_error_event_in_a_200_passes_and_is_no_success() {
    let (_api, gateway) = with_stand_in(&[]);
    let app = App { headers: vec![("stand-in-fault", "error-event".into())], ..App::new(&gateway.url, "Go") }
        .with(json!({"stream": true}));
    let reply = app.send(&app.next_request()).await;
    assert_eq!((reply.status, reply.is_cut, reply.error_message().as_str()), (200, false, "Overloaded"));
    gateway.reaches("ptc_requests_total outcome=stream_error", 1.0).await;
    assert_eq!(gateway.total("ptc_stream_errors_total type=overloaded_error").await, 1.0);
    assert_eq!(gateway.total("ptc_requests_total outcome=ok").await, 0.0);
}

#[tokio::test]
async fn html_from_a_middlebox_passes_as_it_is() {
    let (api, gateway) = with_script(&[]);
    for status in [200, 502] {
        let mut page = typed("text/html", "<h1>Blocked</h1>");
        *page.status_mut() = status.try_into().unwrap();
        api.then(page);
        let reply = gateway.send(&json!({})).await;
        assert_eq!((reply.status, reply.text()), (status, "<h1>Blocked</h1>"));
    }
    gateway.reaches("ptc_uninspected_total reason=response_malformed", 2.0).await;
}

#[tokio::test]
async fn a_stream_gzipped_though_identity_was_asked_passes_gzipped_and_is_still_read() {
    let (api, gateway) = with_script(&[]);
    let zipped = gzip(events::of(&pause()).concat());
    let (mut feed, mut answer) = server::stream();
    answer.headers_mut().insert("content-encoding", "gzip".parse().unwrap());
    api.then(answer);
    let pieces: Vec<_> = zipped.chunks(7).map(<[u8]>::to_vec).collect();
    tokio::spawn(async move {
        for piece in pieces {
            feed.send_data(piece.into()).await.unwrap();
        }
    });
    let reply = gateway.send(&request(json!({}))).await;
    assert_eq!((reply.header("content-encoding"), &*reply.body), ("gzip", &*zipped));
    assert_eq!(gateway.total("ptc_pending_calls").await, 1.0);
}

#[tokio::test]
async fn a_malformed_or_huge_event_passes_and_the_rest_is_still_read() {
    let (api, gateway) = with_script(&[("limits.response_budget", "1MiB")]);
    let huge = events::event(
        &json!({"type": "content_block_start", "index": 9, "content_block": text(&"x".repeat(3 << 20))}),
    );
    for (odd, reason) in [
        ("event: content_block_start\ndata: {\"ind\n\n", "response_malformed"),
        (&huge, "response_too_large"),
    ] {
        let mut stream = events::of(&response(json!({})));
        stream.insert(1, odd.to_owned());
        api.then(typed("text/event-stream", stream.concat()));
        assert!(gateway.send(&json!({})).await.text() == stream.concat());
        assert_eq!(gateway.total(&format!("ptc_uninspected_total reason={reason}")).await, 1.0);
    }
    assert_eq!(gateway.total("ptc_billed_tokens_total class=output").await, 10.0);
}

#[tokio::test]
async fn an_upstream_that_leads_back_is_caught_but_two_gateways_may_be_chained() {
    let address = format!("127.0.0.1:{}", server::reserved_port());
    let gateway = gateway_to(&format!("http://{address}"), &[("server.listen", &address)]);
    let reply = gateway.send(&json!({})).await;
    assert_eq!((reply.status, reply.header("x-should-retry")), (502, "false"));
    assert_has(reply.error_message(), "leads to the gateway itself");
    gateway.reaches("ptc_requests_total", 2.0).await;

    let (_api, shared) = with_stand_in(&[]);
    App::new(&gateway_to(&shared.url, &[]).url, "Go").finish().await;
}

#[tokio::test]
async fn a_cut_json_response_with_no_length_is_not_ok() {
    let (whole, head) =
        (response(json!({})).to_string(), "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n");
    for (length, outcome) in
        [(0, "cut"), (1, "cut"), (12, "cut"), (whole.len() - 1, "cut"), (whole.len(), "ok")]
    {
        let body = &whole[..length];
        let chunks = if body.is_empty() { String::new() } else { format!("{length:x}\r\n{body}\r\n") };
        // A relay may end cleanly what reached it cut. The client then gets the same.
        for (framing, is_cut) in [
            (format!("connection: close\r\n\r\n{body}"), outcome == "cut"),
            (format!("transfer-encoding: chunked\r\n\r\n{chunks}0\r\n\r\n"), false),
        ] {
            let gateway = gateway_to(&raw::upstream(&[&format!("{head}{framing}")]).0, &[]);
            let reply = gateway.send(&json!({})).await;
            assert_eq!((reply.text(), reply.is_cut), (body, is_cut));
            gateway.reaches(&format!("ptc_requests_total outcome={outcome}"), 1.0).await;
            let unmetered = gateway.total("ptc_unmetered_requests_total reason=response_unread").await;
            assert_eq!(unmetered, f64::from(outcome == "cut"));
        }
    }
}

#[tokio::test]
async fn a_200_with_only_an_error_is_not_the_api_accepting_the_request() {
    let error = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let as_stream = events::event(&json!({"type": "ping"})) + &events::event(&error);
    for (content_type, body) in [("text/event-stream", as_stream), ("application/json", error.to_string())] {
        let (api, gateway) = with_script(&[("server.mode", "observe")]);
        api.then_message(&pause(), false);
        gateway.send(&request(json!({}))).await;
        // A rule expects the API to refuse this.
        let chatty = resuming(json!([result("toolu_1", "[1]"), text("Hurry")]));
        let counts = async || {
            gateway.reaches("ptc_requests_in_flight", 0.0).await;
            let metrics = gateway.metrics().await;
            [
                "rule_disagreements_total",
                "hidden_result_bytes_total",
                "call_wait_seconds_count",
                "pending_calls",
            ]
            .map(|name| metrics.total(&format!("ptc_{name}")))
        };
        api.then(typed(content_type, body.clone()));
        assert_eq!(gateway.send(&chatty).await.text(), body);
        assert_eq!(counts().await, [0.0, 0.0, 0.0, 1.0], "{content_type}");
        assert_eq!(
            gateway.metrics().await.values("ptc_pending_deadline_seconds cause=not_accepted").len(),
            1
        );
        gateway.send(&chatty).await;
        assert_eq!(counts().await, [1.0, 3.0, 1.0, 0.0]);
    }
}
