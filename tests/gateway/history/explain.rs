//! `explain`, and the recent findings.

use super::*;
use crate::{
    rig::{assert_has, with_script, with_stand_in},
    support::{
        app::App,
        messages::{request, response, text},
        stand_in::error,
    },
};

on_both! {
    a_conversation_has_its_pauses_waits_findings_and_dollars,
    recent_findings_are_the_latest_first_and_warnings_cannot_hide_a_refusal,
}

async fn a_conversation_has_its_pauses_waits_findings_and_dollars(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[("apps.shop.team", "commerce")]);
    let mut app = App::new(&gateway.url, "rounds=2 calls=3").named("shop");
    app.headers.push(("ptc-gateway-conversation", "order/7?a=%41&b".to_owned()));
    app.step().await;
    let mut chatty = app.clone();
    chatty.last_blocks().push(text("Hurry"));
    let refused = chatty.step().await.header("request-id").to_owned();
    app.finish().await;
    written(&gateway).await;

    let explained = gateway.json("explain order/7?a=%41&b");
    assert_eq!(explained, database.json("explain order/7?a=%41&b"));
    let turns = &explained["turns"];
    assert_eq!(column(turns, "outcome"), json!(["ok", "refused", "ok", "ok"]));
    assert_eq!(column(turns, "paused_calls"), json!([3, 0, 3, 0]));
    assert_eq!(column(turns, "unsampled"), json!([false, false, true, false]));
    assert_eq!([&turns[0]["wait"], &turns[3]["wait"]["allowed_ms"]], [&json!(null), &json!(240_000)]);
    assert_near(&explained["total"]["billed_usd"], api.billed_usd());
    assert_near(&json!(number(&turns[0]["billed_usd"]) + number(&turns[3]["billed_usd"])), api.billed_usd());

    let shown = database.text("explain order/7?a=%41&b");
    for part in [
        &format!("4 requests\nBilled: ${:.4},", api.billed_usd()),
        "app shop, team commerce",
        "Code paused on 3 calls to query",
        "of 240s for its results",
    ] {
        assert_has(&shown, part);
    }
    let shown = database.text(&format!("explain {refused}"));
    assert_has(&shown, "in conversation order/7?a=%41&b");
    assert_has(&shown, "Refused by results-only at /messages/2/content/3");
    assert_has(&shown, &format!("Remedy: {}", turns[1]["findings"][0]["remedy"].as_str().unwrap()));
    assert!(!shown.contains("\n2. "));
    assert_eq!([gateway.run("explain nothing").code, database.run("explain nothing").code], [1, 1]);
}

async fn recent_findings_are_the_latest_first_and_warnings_cannot_hide_a_refusal(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    let forced = request(json!({"tool_choice": {"type": "tool", "name": "query"}}));
    let refused = gateway.send(&forced).await.header("request-id").to_owned();
    App { drops_container: true, ..App::new(&gateway.url, "rounds=55").returning("ok") }.finish().await;
    written(&gateway).await;

    let all = gateway.admin("/history/findings.json").await.json();
    assert_eq!(
        [column(&all["findings"], "rule"), all["is_cut"].clone()],
        [json!(["container-missing"; 50].to_vec()), json!(true)]
    );
    let times = list(&all["findings"])
        .iter()
        .map(|finding| finding["time"].as_str().unwrap().parse::<Timestamp>().unwrap());
    assert!(times.rev().is_sorted());
    let failures = gateway.admin("/history/findings.json?only=failures").await.json();
    assert_eq!(
        [column(&failures["findings"], "request_id"), failures["is_cut"].clone()],
        [json!([refused]), json!(false)]
    );
    assert_eq!(gateway.admin("/history/findings.json?until=1h").await.json()["findings"], json!([]));
}

#[tokio::test]
async fn failures_that_no_rule_found_are_explained_too() {
    let (api, gateway) = with_script(&[("limits.body", "4KiB")]);
    api.then(error(400, "invalid_request_error", "The container has no pending tool uses"));
    api.then(error(400, "invalid_request_error", "max_tokens is too large"));
    api.then(error(413, "request_too_large", "Too large"));
    api.then(error(429, "rate_limit_error", "Slow down"));
    for _ in 0..4 {
        gateway.send(&request(json!({}))).await;
    }
    gateway.send(&request(json!({"system": "x".repeat(5000)}))).await;
    written(&gateway).await;
    let findings = &gateway.admin("/history/findings.json?only=failures").await.json()["findings"];
    let problems =
        json!(["request-too-large", "api-429", "request-too-large", "api-refusal", "unforeseen-refusal"]);
    assert_eq!(column(findings, "problem"), problems);
    assert_has(
        gateway.text(&format!("explain {}", findings[0]["request_id"].as_str().unwrap())),
        "is over 4.0 KiB",
    );
}

#[tokio::test]
async fn a_missed_deadline_stands_in_its_conversation_with_its_tool() {
    let (_api, gateway) = with_stand_in(&[("containers.call_timeout", "50ms")]);
    let mut app = App::new(&gateway.url, "rounds=1 calls=2").named("shop");
    app.headers.push(("ptc-gateway-conversation", "slow".to_owned()));
    app.step().await;
    gateway.reaches("ptc_history_written_records_total", 2.0).await;
    assert_has(gateway.text("explain slow"), "Problem missed-deadline, 2 calls to query");
    assert_has(gateway.text("explain slow"), "had waited 50ms of 50ms");
    assert_eq!(gateway.totals()["requests"], 1);
    for status in ["/status.json", "/history/status.json"] {
        let overdue = &gateway.admin(status).await.json()["containers"]["overdue"];
        assert_eq!(*overdue, json!([{"app": "shop", "tool": "query", "calls": 2}]));
    }
}

#[tokio::test]
async fn a_failed_script_and_a_timed_out_call_are_findings_with_their_tool() {
    let (_api, gateway) = with_stand_in(&[]);
    for ending in ["traceback", "timeout", "success"] {
        App::new(&gateway.url, &format!("rounds=1 {ending}")).finish().await;
    }
    written(&gateway).await;
    let findings = &gateway.admin("/history/findings.json?only=failures").await.json()["findings"];
    assert_eq!(column(findings, "problem"), json!(["tool-timed-out", "script-failed"]));
    assert_eq!(column(findings, "tool"), json!(["query", "query"]));
}

#[tokio::test]
async fn a_command_that_exits_with_1_is_no_failed_script() {
    let (api, gateway) = with_script(&[]);
    for kind in ["bash_code_execution_tool_result", "code_execution_tool_result"] {
        let run = json!({"type": kind, "tool_use_id": "srvtoolu_1", "content": {"return_code": 1}});
        api.then_message(&response(json!({"content": [run]})), false);
        gateway.send(&request(json!({}))).await;
    }
    written(&gateway).await;
    let findings = &gateway.admin("/history/findings.json").await.json()["findings"];
    assert_eq!(column(findings, "problem"), json!(["script-failed"]));
}
