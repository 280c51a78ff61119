//! Containers, pauses and deadlines, as `/metrics` shows them.

use serde_json::{Value, json};

use crate::{
    rig::{next_bytes, with_script, with_stand_in},
    support::{
        app::{App, code_tool, programmatic_tool, with},
        events,
        gateway::Gateway,
        messages::*,
        server::full,
    },
};

/// Paused, warm and idle containers, and pending calls.
pub async fn gauges(gateway: &Gateway) -> [f64; 4] {
    let metrics = gateway.metrics().await;
    [
        "ptc_containers state=paused",
        "ptc_containers state=warm",
        "ptc_containers state=idle",
        "ptc_pending_calls",
    ]
    .map(|selector| metrics.total(selector))
}

#[tokio::test]
async fn a_pause_is_followed_to_its_end() {
    for style in 0..4 {
        let (api, gateway) = with_stand_in(&[]);
        let (_, mut app) =
            App::new(&gateway.url, "rounds=2 calls=3").returning("né").in_each_style()[style].clone();
        for _ in 0..2 {
            app.step().await;
            assert_eq!(gauges(&gateway).await, [1.0, 0.0, 0.0, 3.0]);
            assert!((120.0..=240.0).contains(&gateway.total("ptc_pending_deadline_seconds").await));
        }
        app.finish().await;

        assert_eq!(gauges(&gateway).await, [0.0, 1.0, 0.0, 0.0]);
        let metrics = gateway.metrics().await;
        assert!(metrics.values("ptc_pending_deadline_seconds").is_empty());
        for (selector, expected) in [
            ("ptc_tool_calls_total tool=query caller=programmatic", 6),
            ("ptc_hidden_result_bytes_total tool=query", 18),
            ("ptc_call_wait_seconds_count tool=query", 6),
            ("ptc_unsampled_responses_total", 1),
            ("ptc_code_execution_runs_total", 1),
            ("ptc_stop_reasons_total reason=tool_use", 2),
            ("ptc_billed_tokens_total class=input calling=programmatic", api.tally("input_tokens")),
            ("ptc_billed_tokens_total class=output", api.tally("output_tokens")),
            ("ptc_calls_overdue_total", 0),
        ] {
            assert_eq!(metrics.total(selector), expected as f64, "{selector}");
        }
    }
}

#[tokio::test]
async fn a_pause_is_counted_overdue_once_and_its_late_results_are_still_repaired() {
    let (_api, gateway) = with_stand_in(&[("containers.call_timeout", "300ms")]);
    let mut apps =
        App { drops_container: true, ..App::new(&gateway.url, "rounds=1 calls=2 timeout") }.in_each_style();
    for (_, app) in &mut apps {
        app.step().await;
    }
    gateway.reaches("ptc_calls_overdue_total", 8.0).await;
    assert_eq!(gauges(&gateway).await, [0.0, 4.0, 0.0, 0.0]);

    for (style, app) in &mut apps {
        let reply = app.step().await;
        assert_eq!(
            (reply.status, reply.findings()),
            (200, "container-missing=repair, result-late=warn"),
            "{style}"
        );
    }
    assert_eq!(gateway.total("ptc_call_timeouts_total").await, 4.0);
    assert_eq!(gateway.total("ptc_calls_overdue_total").await, 8.0);
}

#[tokio::test]
async fn a_passed_expires_at_refuses_nothing() {
    let (api, gateway) = with_script(&[]);
    let container = json!({"id": "container_1", "expires_at": "2020-01-01T00:00:00.123456Z"});
    api.then_message(&response(json!({"container": container})), true);
    gateway.send(&request(json!({}))).await;
    assert_eq!(gauges(&gateway).await, [0.0, 0.0, 1.0, 0.0]);
    let reply = gateway.send(&request(json!({"container": "container_1"}))).await;
    assert_eq!((reply.status, reply.findings()), (200, ""));
}

#[tokio::test]
async fn an_overloaded_api_leaves_the_pause_for_the_retry_and_a_repeat_counts_nothing_twice() {
    let (_api, gateway) = with_stand_in(&[]);
    let mut app = App::new(&gateway.url, "rounds=1").returning("12345");
    app.step().await;
    let overloaded = App { headers: vec![("stand-in-fault", "overloaded".into())], ..app.clone() };
    assert_eq!(overloaded.send(&app.next_request()).await.status, 529);
    assert_eq!(gauges(&gateway).await, [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(gateway.total("ptc_hidden_result_bytes_total").await, 0.0);

    let counted = async || {
        assert_eq!(app.send(&app.next_request()).await.status, 200);
        let metrics = gateway.metrics().await;
        ["ptc_hidden_result_bytes_total", "ptc_estimated_avoided_tokens_total", "ptc_call_wait_seconds_count"]
            .map(|name| metrics.total(name))
    };
    let first = counted().await;
    assert!(first[0] == 5.0 && first[1] > 0.0);
    assert_eq!(counted().await, first);
}

#[tokio::test]
async fn a_rotated_token_still_ends_its_pause() {
    let (_api, gateway) = with_stand_in(&[]);
    for (style, mut app) in App::new(&gateway.url, "rounds=1").returning("12345").in_each_style() {
        app.step().await;
        app.key = "key-two".into();
        app.finish().await;
        assert_eq!(gateway.total("ptc_pending_calls").await, 0.0, "{style}");
        assert_eq!(gateway.total(&format!("ptc_hidden_result_bytes_total app={style}")).await, 5.0);
        assert_eq!(gateway.total(&format!("ptc_estimated_container_seconds_total app={style}")).await, 300.0);
    }
    assert_eq!(gauges(&gateway).await, [0.0, 4.0, 0.0, 0.0]);
}

#[tokio::test]
async fn results_count_also_where_their_pause_was_never_seen() {
    let (_api, gateway) = with_script(&[]);
    gateway.send(&resuming(json!([result("toolu_1", json!([text("one"), text("😀")]))]))).await;
    assert_eq!(gateway.total("ptc_hidden_result_bytes_total tool=query").await, 7.0);
}

#[tokio::test]
async fn a_client_that_acts_on_the_stop_reason_cannot_outrun_the_record() {
    let (api, gateway) = with_script(&[]);
    let mut feed = api.then_stream();
    let mut open = gateway
        .client
        .open(gateway.post("/v1/messages"), full(request(json!({})).to_string()))
        .await
        .unwrap();
    let before_stop = events::of(&pause()).split_last().unwrap().1.concat();
    feed.send_data(before_stop.clone().into()).await.unwrap();
    next_bytes(&mut open, before_stop.len()).await;
    let reply = gateway.send(&without(resuming(json!([result("toolu_1", "")])), "container")).await;
    assert_eq!(reply.findings(), "container-missing=repair");
}

#[tokio::test]
async fn stop_reasons_code_errors_and_ignored_callers_are_counted() {
    let (api, gateway) = with_script(&[]);
    let failed = with(
        script_output(""),
        json!({"content": {"type": "code_execution_tool_result_error", "error_code": "unavailable"}}),
    );
    api.then_message(&response(json!({"stop_reason": "pause_turn", "content": [script(), failed]})), true);
    api.then_message(
        &response(json!({"stop_reason": "tool_use", "content": [direct_call("toolu_1")]})),
        true,
    );
    for _ in 0..2 {
        gateway.send(&request(json!({}))).await;
    }
    for selector in [
        "ptc_stop_reasons_total reason=pause_turn",
        "ptc_code_execution_errors_total code=unavailable",
        "ptc_caller_ignored_total tool=query",
        "ptc_tool_calls_total caller=direct",
    ] {
        assert_eq!(gateway.total(selector).await, 1.0, "{selector}");
    }
}

#[tokio::test]
async fn a_pause_of_2000_calls_is_repaired_wherever_its_least_id_stands() {
    let (api, gateway) = with_script(&[]);
    for least_at in [0, 1500, 1999] {
        let ids: Vec<_> =
            (0..2000).map(|n| format!("toolu_{least_at}_{:04}", (n + 2000 - least_at) % 2000)).collect();
        let turn: Value = [script()].into_iter().chain(ids.iter().map(|id| hidden_call(id))).collect();
        api.then_message(&paused_on(turn.clone()), false);
        gateway.send(&request(json!({}))).await;
        let results = answering(turn, ids.iter().map(|id| result(id, "[]")).collect());
        assert_eq!(gateway.send(&without(results, "container")).await.findings(), "container-missing=repair");
    }
}

#[tokio::test]
async fn threads_with_the_same_500_tools_hold_them_once() {
    let (api, gateway) = with_script(&[]);
    let tools: Value =
        [code_tool()].into_iter().chain((0..500).map(|n| programmatic_tool(&format!("query_{n}")))).collect();
    let first = request(json!({"tools": tools, "thread": {"type": "create"}})).to_string();
    for n in 0..400 {
        let call = with(hidden_call(&format!("toolu_{n}")), json!({"name": "query_0"}));
        api.then_message(
            &with(paused_on(json!([script(), call])), json!({"id": format!("msg_{n}_")})),
            false,
        );
        gateway.client.send(gateway.post("/v1/messages"), first.clone()).await;
    }
    for n in 0..400 {
        let thread = json!({"type": "continue", "previous_message_id": format!("msg_{n}_")});
        let results = user(json!([result(&format!("toolu_{n}"), "[]")]));
        let next = without(request(json!({"thread": thread, "messages": [results]})), "tools");
        assert_eq!(gateway.send(&next).await.findings(), "container-missing=repair", "{n}");
    }
    assert!(gateway.total("ptc_ledger_bytes").await < 2e6);
}
