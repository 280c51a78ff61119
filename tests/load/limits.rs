//! Each limit with default settings, under a cap on memory and on time.

#![cfg(target_os = "linux")]

use std::{io, time::Duration};

use bytes::Bytes;
use http::Response;
use http_body_util::{BodyExt, Channel};
use hyper_util::{client::legacy, rt::TokioExecutor};
use rustix::process::Resource;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    task::JoinSet,
};

use crate::{
    large_bodies::{MB, body_of, noise_of, padded},
    raw,
    rig::{Settings, assert_has, gateway_to, gzip, with_script},
    support::{
        app::{direct_tool, programmatic_tool, with},
        client::{Client, Reply},
        gateway::{Gateway, memory_kib},
        messages::*,
        server::{self, Body, full},
    },
};

/// Runs `case` on a gateway whose upstream keeps nothing, and tells how many bytes it got.
async fn capped(settings: Settings<'_>, case: impl AsyncFnOnce(&Gateway)) {
    let api = server::serve(|mut request| async move {
        let mut length = 0;
        while let Some(frame) = request.frame().await {
            length += frame.map_err(io::Error::other)?.data_ref().map_or(0, Bytes::len);
        }
        Ok(Response::builder()
            .header("received", length)
            .body(full(response(json!({})).to_string()))
            .unwrap())
    });
    // The most threads that it takes by default, whatever this machine has.
    let gateway = gateway_to(&api, &[settings, &[("server.threads", "4")]].concat());
    gateway.limit(Resource::Data, 256 << 20);
    tokio::time::timeout(Duration::from_mins(5), case(&gateway)).await.expect("it has hung");
    // Less the program's code, which is several times larger in a debug build.
    let peak = (memory_kib(gateway.pid(), "VmHWM") - memory_kib(gateway.pid(), "RssFile")) / 1024;
    println!("peak memory: {peak} MiB");
    assert!(peak < 112, "{peak} MiB");
}

/// A body whose length is not declared.
pub fn chunked(pieces: impl Iterator<Item = Bytes> + Send + 'static) -> Body {
    let (mut feed, body) = Channel::new(1);
    tokio::spawn(async move {
        for piece in pieces {
            feed.send_data(piece).await.ok()?;
        }
        Some(())
    });
    body.boxed()
}

async fn post(gateway: &Gateway, body: Body) -> Reply {
    Reply::read(gateway.client.open(gateway.post("/v1/messages"), body).await.unwrap()).await
}

async fn post_gzipped(gateway: &Gateway, zipped: Vec<u8>) -> Reply {
    gateway.client.send(gateway.post("/v1/messages").header("content-encoding", "gzip"), zipped).await
}

#[track_caller]
fn assert_inspected(reply: &Reply, bytes: usize) {
    assert_eq!(
        (reply.status, reply.findings(), reply.header("received")),
        (200, "model-unsupported=warn", &*bytes.to_string())
    );
}

#[tokio::test]
async fn up_to_32_mib_passes_and_is_inspected() {
    capped(&[], async |gateway| {
        assert_inspected(&post(gateway, full(body_of(32 << 20))).await, 32 << 20);
        assert_inspected(&post(gateway, chunked([body_of(30 * MB)].into_iter())).await, 30 * MB);
        let zipped = gzip(body_of(30 * MB));
        assert_inspected(&post_gzipped(gateway, zipped.clone()).await, zipped.len());
    })
    .await;
}

#[tokio::test]
async fn more_or_a_gzip_bomb_gets_a_413_that_the_client_can_read() {
    capped(&[], async |gateway| {
        for reply in [
            post(gateway, full(body_of((32 << 20) + 1))).await,
            post(gateway, chunked([body_of(40 * MB)].into_iter())).await,
            post_gzipped(gateway, gzip(vec![b' '; MB]).repeat(4000)).await,
        ] {
            assert_eq!((reply.status, &reply.json()["error"]["type"]), (413, &json!("request_too_large")));
        }
        // Python's clients write all of a request before they read.
        let whole = [raw::post("content-length: 40000000").as_bytes(), &body_of(40 * MB)].concat();
        assert_has(raw::exchange(&gateway.url, whole).await, "over 32.0 MiB");
    })
    .await;
}

fn with_schema_of(levels: usize, tool: serde_json::Value) -> String {
    let schema = format!("{}{{}}{}", r#"{"items":"#.repeat(levels - 1), "}".repeat(levels - 1));
    request(json!({"tools": [with(tool, json!({"input_schema": "HERE"}))]}))
        .to_string()
        .replace("\"HERE\"", &schema)
}

#[tokio::test]
async fn only_a_programmatic_schema_past_128_levels_gets_a_400() {
    capped(&[], async |gateway| {
        for (levels, tool, status) in [
            (128, programmatic_tool("deep"), 200),
            (129, programmatic_tool("deep"), 400),
            (100_000, programmatic_tool("deep"), 400),
            (100_000, direct_tool("deep"), 200),
        ] {
            let reply = post(gateway, full(with_schema_of(levels, tool))).await;
            assert_eq!(reply.status, status, "{levels}");
            assert_eq!(reply.text().contains("deeper than 128 levels"), status == 400);
        }
    })
    .await;
}

#[tokio::test]
async fn a_chain_of_100_000_definitions_is_followed_to_its_cycle() {
    capped(&[], async |gateway| {
        let link =
            |n: usize| json!({"anyOf": vec![json!({"$ref": format!("#/$defs/{}", (n + 1) % 100_000)}); 2]});
        let definitions: serde_json::Value = (0..100_000).map(|n| (n.to_string(), link(n))).collect();
        let tool = with(
            programmatic_tool("chain"),
            json!({"input_schema": {"$ref": "#/$defs/0", "$defs": definitions}}),
        );
        assert_has(
            gateway.send(&request(json!({"tools": [tool]}))).await.error_message(),
            "100000 references in all",
        );
    })
    .await;
}

#[tokio::test]
async fn observe_mode_forwards_what_is_past_a_limit() {
    capped(&[("server.mode", "observe")], async |gateway| {
        for body in [full(body_of(40 * MB)), chunked([body_of(40 * MB)].into_iter())] {
            assert_eq!(post(gateway, body).await.header("received"), "40000000");
        }
        assert_eq!(post(gateway, full(with_schema_of(200, programmatic_tool("deep")))).await.status, 200);
        assert_eq!(gateway.total("ptc_uninspected_total").await, 3.0);
    })
    .await;
}

#[tokio::test]
async fn a_500_mb_upload_streams_through() {
    capped(&[], async |gateway| {
        let before = memory_kib(gateway.pid(), "VmHWM");
        let upload = chunked(std::iter::repeat_n(Bytes::from(vec![7; MB]), 500));
        let reply = gateway.client.open(gateway.post("/v1/files"), upload).await.unwrap();
        assert_eq!(reply.headers()["received"], "500000000");
        assert!(memory_kib(gateway.pid(), "VmHWM") - before < 8 * 1024);
    })
    .await;
}

/// Sends `count` copies at once. The wait for room is long, so that a busy machine changes nothing.
async fn at_once(body: Bytes, count: usize, check: impl Fn(&Reply)) {
    capped(&[("limits.budget_wait", "5m")], async |gateway| {
        let mut sending = JoinSet::new();
        for _ in 0..count {
            let (client, head, body) = (gateway.client.clone(), gateway.post("/v1/messages"), body.clone());
            sending.spawn(async move { client.send(head, body).await });
        }
        sending.join_all().await.iter().for_each(check);
    })
    .await;
}

#[tokio::test]
#[ignore = "a long burst"]
async fn many_large_bodies_at_once_stay_within_the_budget() {
    for (bytes, count) in [(30 * MB, 8), (8 * MB, 30), (MB, 200)] {
        at_once(body_of(bytes), count, |reply| assert_inspected(reply, bytes)).await;
    }
}

#[tokio::test]
async fn large_bodies_of_undeclared_length_stay_within_it_too() {
    capped(&[("limits.budget_wait", "5m")], async |gateway| {
        let (mut sending, body) = (JoinSet::new(), body_of(20 * MB));
        for _ in 0..12 {
            let (client, head) = (gateway.client.clone(), gateway.post("/v1/messages"));
            let body = chunked([body.clone()].into_iter());
            sending.spawn(async move { client.open(head, body).await.unwrap() });
        }
        for reply in sending.join_all().await {
            assert_inspected(&Reply::read(reply).await, 20 * MB);
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "a long burst"]
async fn large_gzipped_bodies_stay_within_it_too() {
    capped(&[("limits.budget_wait", "5m")], async |gateway| {
        let (mut sending, zipped) = (JoinSet::new(), Bytes::from(gzip(body_of(20 * MB))));
        for _ in 0..12 {
            let (client, zipped) = (gateway.client.clone(), zipped.clone());
            let head = gateway.post("/v1/messages").header("content-encoding", "gzip");
            sending.spawn(async move { client.send(head, zipped).await });
        }
        sending.join_all().await.iter().for_each(|reply| assert_inspected(reply, zipped.len()));
    })
    .await;
}

#[tokio::test]
#[ignore = "a long burst"]
async fn streams_that_wait_for_room_do_not_hold_up_the_others_on_their_h2c_connection() {
    capped(&[("limits.budget_wait", "5m")], async |gateway| {
        let client = Client(legacy::Client::builder(TokioExecutor::new()).http2_only(true).build_http());
        let body = body_of(4 * MB);
        for is_declared in [true, false] {
            let mut sending = JoinSet::new();
            for _ in 0..60 {
                let (client, head) = (client.clone(), gateway.post("/v1/messages"));
                let body = if is_declared { full(body.clone()) } else { chunked([body.clone()].into_iter()) };
                sending.spawn(async move { Reply::read(client.open(head, body).await.unwrap()).await });
            }
            sending.join_all().await.iter().for_each(|reply| assert_inspected(reply, 4 * MB));
        }
    })
    .await;
}

#[tokio::test]
async fn small_uploads_under_way_take_only_the_room_that_they_use() {
    capped(&[("limits.budget_wait", "10ms")], async |gateway| {
        let (body, zipped) = (body_of(200_000), gzip(noise_of(200_000)));
        let in_chunks = [format!("{:x}\r\n", body.len()).as_bytes(), &body, b"\r\n0\r\n\r\n"].concat();
        let mut uploads = Vec::new();
        for (headers, bytes) in [
            ("transfer-encoding: chunked".to_owned(), &in_chunks),
            (format!("content-encoding: gzip\r\ncontent-length: {}", zipped.len()), &zipped),
        ] {
            let (most, rest) = bytes.split_at(bytes.len() - 100);
            for _ in 0..4 {
                let begun = [raw::post(&headers).as_bytes(), most].concat();
                uploads.push((raw::connect(&gateway.url, begun).await, rest));
            }
        }
        assert_inspected(&post(gateway, full(body_of(8 * MB))).await, 8 * MB);
        for (mut client, rest) in uploads {
            client.write_all(rest).await.unwrap();
            assert_has(raw::rest(&mut client).await, "model-unsupported=warn");
        }
    })
    .await;
}

#[tokio::test]
async fn large_bodies_that_all_need_a_repair_stay_within_it_too() {
    let dumped = answering(
        json!([with(direct_call("toolu_1"), json!({"caller": null}))]),
        json!([result("toolu_1", "PAD")]),
    );
    at_once(padded(&dumped, 32 * MB), 6, |reply| assert_eq!(reply.status, 200)).await;
}

#[tokio::test]
#[ignore = "a long burst"]
async fn bodies_of_nothing_but_tiny_values_stay_within_it_too() {
    for (wrapper, item, count) in [
        (r#"{"pad": "PAD", "messages": [{"role": "user", "content": [ITEMS]}]}"#, "0", 690_000),
        (r#"{"pad": "PAD", "messages": [{"role": "user", "content": [ITEMS]}]}"#, "0", 10_000_000),
        (r#"{"pad": "PAD", "tools": [ITEMS]}"#, r#"{"a":0}"#, 345_000),
        (r#"{"pad": "PAD", "tools": [ITEMS]}"#, r#"{"a":[0,0,0,0,0,0,0,0,0,0,0]}"#, 50_000),
        (
            r##"{"pad": "PAD", "tools": [{"input_schema": {"$ref": "#/anyOf/0", "anyOf": [ITEMS]}}]}"##,
            r#"{"a":0}"#,
            345_000,
        ),
    ] {
        let text = wrapper.replace("ITEMS", &vec![item; count].join(","));
        let body = text.replace("PAD", &"x".repeat(30 * MB - text.len()));
        at_once(body.into(), 4, |reply| assert_eq!(reply.status, 200)).await;
    }
}

#[tokio::test]
#[ignore = "a long burst"]
async fn a_history_of_nothing_but_damage_stays_within_it_too() {
    for (block, count, findings) in [
        (r#""type":"tool_use","id""#, 109_999, "call-unanswered=warn"),
        (r#""type":"tool_result","tool_use_id""#, 109_999, "result-without-call=warn"),
        (r#""type":"tool_use","id""#, 110_000, ""),
    ] {
        let blocks =
            Vec::from_iter((0..count).map(|n| format!(r#"{{{block}:"t{n}","a":0,"b":0,"c":0}}"#))).join(",");
        let messages =
            format!(r#"[{{"role":"assistant","content":[{blocks}]}},{{"role":"user","content":"Hi"}}]"#);
        let body = format!(r#"{{"pad":"{}","messages":{messages}}}"#, "x".repeat(30 * MB - messages.len()));
        at_once(body.into(), 4, |reply| assert_eq!(reply.findings(), findings)).await;
    }
}

#[tokio::test]
async fn slow_senders_cannot_hold_the_budget() {
    capped(&[], async |gateway| {
        let mut slow = Vec::new();
        for _ in 0..2 {
            let head = raw::post(&format!("content-length: {}", 32 << 20));
            slow.push(
                raw::connect(&gateway.url, [head.as_bytes(), &body_of(32 << 20)[..8 * MB]].concat()).await,
            );
        }
        assert_eq!(post(gateway, full(body_of(20 * MB))).await.status, 200);
        assert!(gateway.total("ptc_uninspected_total reason=request_slow").await >= 1.0);
        for mut client in slow {
            client.write_all(&body_of(32 << 20)[8 * MB..]).await.unwrap();
            assert_has(raw::rest(&mut client).await, "received: 33554432");
        }
    })
    .await;
}

#[tokio::test]
async fn a_flood_of_names_and_paths_leaves_the_series_bounded() {
    let (api, gateway) = with_script(&[]);
    let mut series = Vec::new();
    for n in 1..=1200 {
        let name = format!("{n}{}", "x".repeat(200));
        let call = with(hidden_call(&format!("toolu_{n}")), json!({"name": name}));
        api.then_message(&response(json!({"model": name, "stop_reason": name, "content": [call]})), false);
        let body = answering(json!([script(), call]), json!([result(&format!("toolu_{n}"), "[]")]));
        gateway
            .client
            .send(
                gateway.post(&format!("/{n}/v1/messages")).header("ptc-gateway-app", &name),
                body.to_string(),
            )
            .await;
        if n % 600 == 0 {
            let metrics = gateway.metrics().await;
            assert_eq!(metrics.total("ptc_billed_tokens_total class=input"), n as f64 * 10.0);
            assert_eq!(
                metrics.total("ptc_billed_tokens_total class=input model=other"),
                (n - 200) as f64 * 10.0
            );
            assert!(!metrics.0.contains(&"x".repeat(64)));
            series.push(metrics.0.lines().count());
        }
    }
    assert_eq!(series[0], series[1]);
    assert!(memory_kib(gateway.pid(), "VmHWM") < 128 * 1024);
}

#[tokio::test]
async fn headers_pass_up_to_64_kib_and_100_lines() {
    capped(&[], async |gateway| {
        for (lines, bytes, status) in [(1, 60_000, 200), (1, 70_000, 431), (90, 1, 200), (110, 1, 431)] {
            let padding = format!("x-pad: {}\r\n", "x".repeat(bytes)).repeat(lines);
            let head = raw::post(&format!("{padding}content-length: 2"));
            let mut client = raw::connect(&gateway.url, head + "{}").await;
            let mut status_line = [0; 12];
            client.read_exact(&mut status_line).await.unwrap();
            assert_eq!(status_line, format!("HTTP/1.1 {status}").as_bytes());
        }
    })
    .await;
}
