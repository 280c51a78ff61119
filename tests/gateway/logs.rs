//! What an on-call engineer can find out from the log and the metrics.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{
    request_log::{REQUEST_LOG, lines, lines_where, record_of},
    rig::{assert_close, assert_has, binary, run, with_script, with_stand_in},
    support::{
        app::{App, with},
        client::Reply,
        eventually,
        gateway::Gateway,
        messages::*,
        server::full,
        stand_in::error,
    },
};

const JSON: [(&str, &str); 1] = [("log.format", "json")];

async fn send_as(gateway: &Gateway, app: &str, request: &Value) -> Reply {
    gateway
        .client
        .send(gateway.post("/v1/messages").header("ptc-gateway-app", app), request.to_string())
        .await
}

/// Breaks `results-only`.
fn chatty() -> Value {
    resuming(json!([result("toolu_1", "[]"), text("Hurry")]))
}

#[tokio::test]
async fn the_default_log_traces_each_refusal_from_its_request_id() {
    let (_api, gateway) = with_script(&[]);
    for _ in 0..30 {
        let id = send_as(&gateway, "shop", &chatty()).await.json()["request_id"].as_str().unwrap().to_owned();
        assert!(id.starts_with("req_ptcgw_"));
        gateway.logs(&id).await;
        let log = gateway.log();
        let line = log.lines().find(|line| line.contains(&id)).unwrap();
        for field in [
            r#"app="shop""#,
            r#"conversation="toolu_1""#,
            r#"rule="results-only""#,
            r#"pointer="/messages/2/content/1""#,
        ] {
            assert_has(line, field);
        }
    }
    for selector in ["ptc_requests_total outcome=refused", "ptc_findings_total rule=results-only action=deny"]
    {
        assert_eq!(gateway.total(&format!("{selector} app=shop")).await, 30.0);
    }
    let status = gateway.admin("/status.json").await.json();
    assert_eq!(
        status["findings"][0]["apps"],
        json!([{"app": "shop", "denied": 30, "repaired": 0, "warned": 0}])
    );
    assert_has(
        run(binary().args(["report", "--admin-listen", &gateway.admin["http://".len()..]]), "").stdout,
        "shop (30)",
    );
}

#[tokio::test]
async fn a_noisy_app_hides_no_other_app_or_rule_and_its_ids_still_lead_to_its_lines() {
    let (_api, gateway) = with_script(&JSON);
    let mut last_id = String::new();
    for _ in 0..200 {
        last_id = send_as(&gateway, "noisy", &chatty()).await.header("request-id").to_owned();
    }
    send_as(&gateway, "quiet", &chatty()).await;
    send_as(&gateway, "noisy", &request(json!({"tool_choice": {"type": "tool", "name": "query"}}))).await;
    lines_where(&gateway, 1, |line| line["rule"] == "forced-tool").await;
    assert_eq!(lines(&gateway).iter().filter(|line| line["app"] == "quiet").count(), 1);

    assert!(!gateway.log().contains(&last_id));
    let prefix = &last_id[.."req_ptcgw_".len() + 8];
    let found =
        lines_where(&gateway, 1, |line| line["request_id"].as_str().is_some_and(|id| id.starts_with(prefix)))
            .await;
    assert_eq!(found.len(), 60);
    assert!(found.iter().all(|line| line["app"] == "noisy" && line["rule"] == "results-only"));
}

#[tokio::test]
async fn the_apis_400_after_a_warning_is_logged_even_if_the_warning_is_rate_limited() {
    let (api, gateway) = with_script(&[JSON[0], ("server.mode", "observe")]);
    send_as(&gateway, "shop", &chatty()).await;
    let mut refusal = error(400, "invalid_request_error", "only tool_result blocks are allowed");
    refusal.headers_mut().insert("request-id", "req_api".parse().unwrap());
    api.then(refusal);
    send_as(&gateway, "shop", &chatty()).await;

    let line = &lines_where(&gateway, 1, |line| line["request_id"] == "req_api").await[0];
    assert_has(line["message"].as_str().unwrap(), "the API answered 400");
    assert_eq!(
        ["app", "conversation", "rule", "pointer"].map(|field| &line[field]),
        ["shop", "toolu_1", "results-only", "/messages/2/content/1"]
    );
    assert_eq!(gateway.total("ptc_rule_disagreements_total app=shop rule=results-only").await, 1.0);
}

#[tokio::test]
async fn an_unforeseen_refusal_and_the_gateways_own_errors_name_their_app() {
    let (api, gateway) = with_script(&[JSON[0], ("limits.body", "1KiB")]);
    api.then(error(400, "invalid_request_error", "A new limit on programmatic tool calling"));
    send_as(&gateway, "lab", &request(json!({}))).await;
    assert_eq!(gateway.total("ptc_unforeseen_refusals_total app=lab").await, 1.0);
    let too_large = send_as(&gateway, "bulk", &json!("x".repeat(2000))).await;

    let found = lines_where(&gateway, 2, |line| line["app"].is_string()).await;
    assert_has(found[0]["message"].as_str().unwrap(), "no rule foresaw it");
    assert_eq!(
        [&found[0]["app"], &found[1]["app"], &found[1]["request_id"]],
        ["lab", "bulk", too_large.header("request-id")]
    );
}

#[tokio::test]
async fn the_request_line_has_token_classes_dollars_tools_and_the_trace_id() {
    const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
    let (_api, gateway) = with_stand_in(REQUEST_LOG);
    let mut app = App::new(&gateway.url, "rounds=1")
        .named("shop")
        .with(json!({"cache_control": {"type": "ephemeral"}}));
    app.headers.push(("traceparent", format!("00-{TRACE}-b7ad6b7169203331-01")));
    let replies = app.returning("12345").run().await;
    let (first, last) = (record_of(&gateway, &replies[0]).await, record_of(&gateway, &replies[1]).await);

    let usage = &replies[1].json()["usage"];
    let tokens = json!({
        "input": usage["input_tokens"], "output": usage["output_tokens"], "cache_read": usage["cache_read_input_tokens"],
        "cache_write_5m": usage["cache_creation_input_tokens"], "cache_write_1h": 0,
    });
    assert_eq!([&last["tokens"], &last["bill"]["charges"][0]["tokens"]], [&tokens; 2]);
    let sum = |pointer: &str| {
        [&first, &last].map(|record| record.pointer(pointer).unwrap().as_f64().unwrap()).iter().sum()
    };
    assert_close(sum("/billed_usd"), gateway.total("ptc_billed_usd_total").await);
    assert_close(sum("/estimated/overhead/usd"), gateway.total("ptc_estimated_overhead_usd_total").await);
    assert_eq!(last["tools"][0]["programmatic"], json!({"calls": 0, "results": 1, "result_bytes": 5}));
    assert_eq!(
        [&first["container"]["estimated_seconds"], &last["wait"]["allowed_ms"]],
        [&json!(300.0), &json!(240_000)]
    );
    assert_eq!([&last["trace_id"], &last["app"]], [TRACE, "shop"]);
}

#[tokio::test]
async fn a_credential_has_one_fingerprint_in_whichever_header() {
    let (_api, gateway) = with_script(REQUEST_LOG);
    for (name, value) in
        [("x-api-key", "abc"), ("api-key", "abc"), ("authorization", "bearer abc"), ("cookie", "abc")]
    {
        gateway
            .client
            .send(http::Request::get(format!("{}/v1/models", gateway.url)).header(name, value), "")
            .await;
    }
    let records = lines_where(&gateway, 4, |line| line["message"] == "request").await;
    // SHA-256's published test vector.
    let abc = json!("ba7816bf8f01cfea");
    assert_eq!(Vec::from_iter(records.iter().map(|record| &record["key"])), [&abc, &abc, &abc, &Value::Null]);
}

#[tokio::test]
async fn debug_shows_each_step_of_an_exchange_and_why_a_container_was_not_restored() {
    let (_api, gateway) = with_stand_in(&[JSON[0], ("log.level", "debug")]);
    let mut app = App { drops_container: true, ..App::new(&gateway.url, "Go") };
    let steps = async |reply: Reply| {
        let exchange = record_of(&gateway, &reply).await["exchange"].clone();
        lines(&gateway).into_iter().filter(|line| line["exchange"] == exchange).collect::<Vec<_>>()
    };
    let paused = steps(app.step().await).await;
    assert_eq!(
        Vec::from_iter(paused.iter().map(|line| &line["message"])),
        [
            "a request began",
            "inspected the request",
            "the API answered",
            "entered the response in the ledger",
            "request"
        ]
    );
    app.key = "key-two".into();
    let refused = steps(app.step().await).await;
    assert_eq!([&refused[1]["ledger_has_turn"], &refused[1]["ledger_has_pause"]], [false, true]);
    assert_eq!([&refused[2]["rule"], &refused[2]["action"]], ["container-missing", "deny"]);
}

#[tokio::test]
async fn a_log_that_nobody_reads_loses_lines_and_holds_up_nothing() {
    let (api, mut gateway) = with_script(&[("log.requests", "true")]);
    // A record names each tool, which makes its line long.
    let call = |n| with(direct_call(&format!("toolu_{n}")), json!({"name": format!("{n:060}")}));
    let long = response(json!({"content": (0..200).map(call).collect::<Vec<_>>()}));
    let fill = async |gateway: &Gateway| {
        gateway.read_log(false);
        let before = gateway.total("ptc_log_dropped_lines_total").await;
        while gateway.total("ptc_log_dropped_lines_total").await == before {
            for _ in 0..20 {
                api.then_message(&long, false);
                assert_eq!(gateway.send(&json!({})).await.status, 200);
            }
        }
        assert_eq!(gateway.admin("/healthz").await.status, 200);
    };
    let fill = async |gateway: &Gateway| {
        timeout(Duration::from_mins(1), fill(gateway)).await.expect("it has frozen")
    };
    fill(&gateway).await;
    gateway.read_log(true);
    let dropped = gateway.total("ptc_log_dropped_lines_total").await as usize;
    gateway.logs("dropped log lines").await;
    let written = || gateway.log().matches(" outcome=").count();
    eventually("every other line", async || written() + dropped == api.count()).await;

    // The second signal cuts this request, so that the exit has an error to write.
    fill(&gateway).await;
    let _feed = api.then_stream();
    let _open = gateway.client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap();
    gateway.signal(Signal::TERM);
    gateway.signal(Signal::INT);
    assert_eq!(gateway.exit_status().await.code(), Some(1));
}
