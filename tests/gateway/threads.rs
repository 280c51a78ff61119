//! A thread's continuation holds no history and no tools, and is judged and counted all the same.

use serde_json::json;

use crate::{
    rig::{assert_close, with_script, with_stand_in},
    support::{
        app::{App, with},
        gateway::Metrics,
        messages::*,
    },
};

const SAME_IN_EVERY_STYLE: [&str; 8] = [
    "ptc_hidden_result_bytes_total",
    "ptc_unsampled_responses_total",
    "ptc_estimated_avoided_tokens_total",
    "ptc_estimated_overhead_tokens_total",
    "ptc_estimated_avoided_usd_total",
    "ptc_estimated_overhead_usd_total",
    "ptc_estimated_avoided_low_usd_total",
    "ptc_estimated_avoided_high_usd_total",
];

#[track_caller]
fn assert_counted_alike(metrics: &Metrics, app: &str, other: &str) {
    for name in SAME_IN_EVERY_STYLE {
        let [one, two] = [app, other].map(|app| metrics.total(&format!("{name} app={app}")));
        assert!(one > 0.0, "{name}");
        assert_close(two, one);
    }
}

#[tokio::test]
async fn json_streams_and_threads_count_alike() {
    let (api, gateway) = with_stand_in(&[]);
    for (style, mut app) in App::new(&gateway.url, "rounds=3 calls=2").in_each_style() {
        app.finish().await;
        app.say("Again, rounds=1");
        app.finish().await;
        assert_counted_alike(&gateway.metrics().await, "json", style);
    }
    assert_eq!(api.tally("continuations"), 10);
    assert_eq!(gateway.total("ptc_hidden_result_bytes_total").await, api.tally("hidden_bytes") as f64);
    assert_eq!(gateway.total("ptc_findings_total").await, 0.0);
}

#[tokio::test]
async fn a_thread_replayed_as_a_new_one_counts_the_same() {
    let (api, gateway) = with_stand_in(&[]);
    App::new(&gateway.url, "rounds=3").named("whole").finish().await;
    let mut app = App { uses_thread: true, drops_container: true, ..App::new(&gateway.url, "rounds=3") }
        .named("replayed");
    app.step().await;
    app.step().await;
    api.forget_threads();
    app.finish().await;
    assert_eq!(gateway.total("ptc_requests_total outcome=api_error").await, 1.0);
    assert_counted_alike(&gateway.metrics().await, "whole", "replayed");
}

#[tokio::test]
async fn a_continuation_gets_the_findings_of_a_full_history() {
    type Damage = fn(&mut App);
    let (_api, gateway) = with_stand_in(&[]);
    let damages: [(&str, Damage); 5] = [
        ("results-only=deny", |app| app.last_blocks().push(text("Hurry"))),
        ("result-missing=deny", |app| _ = app.last_blocks().pop()),
        ("result-not-text=deny", |app| app.last_blocks()[0]["content"] = json!([{"type": "image"}])),
        ("container-mismatch=warn", |app| app.container = Some("container_other".into())),
        ("forced-tool=deny", |app| app.options["tool_choice"] = json!({"type": "tool", "name": "query"})),
    ];
    for (expected, damage) in damages {
        for (style, mut app) in App::new(&gateway.url, "calls=2").in_each_style() {
            app.step().await;
            damage(&mut app);
            assert_eq!(app.step().await.findings(), expected, "{style}");
        }
    }
}

#[tokio::test]
async fn a_call_whose_script_has_ended_only_warns_as_in_a_full_history() {
    let (api, gateway) = with_script(&[]);
    for (style, mut app) in App::new(&gateway.url, "Go").in_each_style() {
        let ended = paused_on(json!([script(), hidden_call(&format!("toolu_{style}")), script_output("")]));
        api.then_message(&with(ended, json!({"id": style})), style.contains("stream"));
        app.step().await;
        app.last_blocks().push(text("Hurry"));
        let reply = app.send(&app.next_request()).await;
        // A full history looks the same as two responses that a framework has merged.
        let expected =
            if app.uses_thread { "results-only=warn" } else { "results-only=warn, call-order=warn" };
        assert_eq!((reply.status, reply.findings()), (200, expected), "{style}");
    }
}

#[tokio::test]
async fn an_unknown_thread_is_forwarded() {
    let (api, gateway) = with_stand_in(&[]);
    let mut app = App { uses_thread: true, ..App::new(&api.url, "Go") };
    app.step().await;
    app.url.clone_from(&gateway.url);
    app.finish().await;
    assert_eq!(gateway.total("ptc_findings_total").await, 0.0);
    assert_eq!(gateway.total("ptc_estimated_avoided_tokens_total").await, 0.0, "its start is unknown");
}
