//! A Message Batch of the largest size.

#![cfg(target_os = "linux")]

use http::Request;
use http_body_util::BodyExt;
use serde_json::json;

use crate::{
    rig::with_stand_in,
    support::{batches::PATH, eventually, gateway::memory_kib, messages::request, server::full},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_hundred_thousand_results_take_no_more_memory_than_a_thousand() {
    let (api, gateway) = with_stand_in(&[]);
    let body = json!({"requests": [{"custom_id": "a", "params": request(json!({}))}]}).to_string();
    let mut peaks = Vec::new();
    for results in [1000, 100_000] {
        let created =
            gateway.client.send(gateway.post(PATH).header("stand-in-copies", results), body.clone()).await;
        let url = format!("{}{PATH}/{}/results", gateway.url, created.json()["id"].as_str().unwrap());
        let response = gateway.client.open(Request::get(url).header("x-api-key", "sk-test"), full("")).await;
        let (mut body, mut lines) = (response.unwrap().into_body(), 0);
        while let Some(frame) = body.frame().await {
            lines += memchr::memchr_iter(b'\n', frame.unwrap().data_ref().unwrap()).count();
        }
        assert_eq!(lines, results);
        eventually("the bill", async || {
            (gateway.total("ptc_billed_usd_total").await - api.billed_usd()).abs() < 1e-6
        })
        .await;
        peaks.push(memory_kib(gateway.pid(), "VmHWM"));
    }
    println!("peaks in KiB: {peaks:?}");
    assert!(peaks[1] < peaks[0] + 2048, "{peaks:?}");
}
