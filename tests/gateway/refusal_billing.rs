//! What a model's refusal costs, alone or with a server-side fallback. Each case runs as JSON and as a stream.

use serde_json::{Value, json};

use crate::{
    rig::{assert_close, typed, with_file, with_script},
    support::{app::with, events, gateway::Metrics, messages::*},
};

/// $10 in and $50 out, $5 and $25, and $2 and $10, for a million tokens.
const FABLE: &str = "claude-fable-5";
const OPUS: &str = "claude-opus-4-8";
const SONNET: &str = "claude-sonnet-5-5";

/// The metrics after `message` has answered `request`: as JSON, and in another gateway as a stream.
async fn both_ways(request: &Value, message: &Value) -> Vec<Metrics> {
    let mut all = Vec::new();
    for as_stream in [false, true] {
        let (api, gateway) = with_script(&[]);
        api.then_message(message, as_stream);
        gateway.send(request).await;
        all.push(gateway.metrics().await);
    }
    all
}

async fn assert_billed(message: Value, expected: &[(&str, f64)]) {
    for metrics in both_ways(&json!({"model": FABLE}), &message).await {
        for (model, usd) in expected {
            assert_close(metrics.total(&format!("ptc_billed_usd_total model={model}")), *usd);
        }
        assert_eq!(metrics.values("ptc_billed_usd_total").len(), expected.len(), "{message}");
        assert_eq!(metrics.total("ptc_billed_responses_total"), f64::from(!expected.is_empty()));
    }
}

fn attempt(kind: &str, model: &str, output: u64) -> Value {
    with(usage(100_000, output), json!({"type": kind, "model": model}))
}

fn handover(from: &str, to: &str, category: &str) -> Value {
    let trigger = json!({"type": "refusal", "category": category});
    json!({"type": "fallback", "from": {"model": from}, "to": {"model": to}, "trigger": trigger})
}

fn served_by_opus(mut content: Vec<Value>, mut iterations: Vec<Value>) -> Value {
    content.push(text("Go on."));
    iterations.push(attempt("fallback_message", OPUS, 1000));
    let usage = with(usage(100_000, 1000), json!({"iterations": iterations}));
    response(json!({"model": OPUS, "content": content, "usage": usage}))
}

fn refusal(category: Value, output: u64) -> Value {
    response(json!({
        "model": FABLE, "content": [], "usage": usage(100_000, output),
        "stop_reason": "refusal", "stop_details": {"type": "refusal", "category": category},
    }))
}

#[tokio::test]
async fn an_attempt_that_declined_partway_is_billed_at_its_own_model() {
    let message = served_by_opus(vec![handover(FABLE, OPUS, "cyber")], vec![attempt("message", FABLE, 300)]);
    assert_billed(message, &[(FABLE, 1.015), (OPUS, 0.525)]).await;
}

#[tokio::test]
async fn each_attempt_that_declined_before_any_output_goes_by_its_own_category() {
    for (first, second, billed) in [("cyber", "bio", (SONNET, 0.2)), ("bio", "cyber", (FABLE, 1.0))] {
        let message = served_by_opus(
            vec![handover(FABLE, SONNET, first), handover(SONNET, OPUS, second)],
            vec![attempt("message", FABLE, 0), attempt("message", SONNET, 0)],
        );
        assert_billed(message, &[billed, (OPUS, 0.525)]).await;
    }
}

#[tokio::test]
async fn attempts_of_several_iterations_are_billed_whole_and_once() {
    let iterations =
        vec![attempt("message", FABLE, 300), attempt("message", FABLE, 0), attempt("message", OPUS, 200)];
    let mut message = served_by_opus(vec![handover(FABLE, OPUS, "cyber")], iterations);
    message["usage"] = with(message["usage"].take(), usage(200_000, 1200));
    assert_billed(message, &[(FABLE, 2.015), (OPUS, 1.03)]).await;
}

#[tokio::test]
async fn the_first_attempts_cache_reads_are_not_billed_to_the_second_too() {
    let cached = with(attempt("message", FABLE, 300), json!({"cache_read_input_tokens": 500_000}));
    let message = served_by_opus(vec![handover(FABLE, OPUS, "cyber")], vec![cached]);
    assert_billed(message, &[(FABLE, 1.515), (OPUS, 0.525)]).await;
}

#[tokio::test]
async fn a_request_that_went_straight_to_its_fallback_model_is_billed_once() {
    assert_billed(served_by_opus(vec![], vec![]), &[(OPUS, 0.525)]).await;
}

#[tokio::test]
async fn a_fallback_model_that_refuses_for_free_leaves_the_first_attempts_charge() {
    let iterations = [attempt("message", FABLE, 300), attempt("fallback_message", OPUS, 0)];
    let mut message =
        with(refusal(json!("cyber"), 0), json!({"model": OPUS, "content": [handover(FABLE, OPUS, "cyber")]}));
    message["usage"]["iterations"] = json!(iterations);
    assert_billed(message, &[(FABLE, 1.015)]).await;
}

#[tokio::test]
async fn a_refusal_is_free_only_before_any_output_and_outside_the_billed_categories() {
    for category in [json!("cyber"), json!("cryptanalysis"), json!("general_harms"), json!(null)] {
        assert_billed(refusal(category, 0), &[]).await;
    }
    for category in ["bio", "frontier_llm", "reasoning_extraction"] {
        assert_billed(refusal(json!(category), 0), &[(FABLE, 1.0)]).await;
    }
    assert_billed(refusal(json!("cyber"), 300), &[(FABLE, 1.015)]).await;
}

#[tokio::test]
async fn the_settings_can_change_the_billed_categories() {
    let (api, gateway, _file) = with_file("[prices]\nbilled_refusals = ['cyber']");
    for (category, usd) in [("bio", 0.0), ("cyber", 1.0)] {
        api.then_message(&refusal(json!(category), 0), false);
        gateway.send(&json!({})).await;
        assert_close(gateway.total("ptc_billed_usd_total").await, usd);
    }
}

#[tokio::test]
async fn a_free_refusal_has_no_estimate() {
    for metrics in both_ways(&resuming(json!([result("toolu_1", "1")])), &refusal(json!("cyber"), 0)).await {
        assert_eq!(metrics.total("ptc_stop_reasons_total reason=refusal"), 1.0);
        assert_eq!(metrics.total("ptc_estimated_responses_total"), 0.0);
    }
}

#[tokio::test]
async fn a_stream_cut_after_a_fallback_bills_only_the_first_attempt_and_says_so() {
    let (api, gateway) = with_script(&[]);
    for (category, usd) in [("cyber", 0.0), ("bio", 1.00005)] {
        let content = vec![handover(FABLE, OPUS, category), text(&"so it goes, ".repeat(1000))];
        let events = events::of(&served_by_opus(content, vec![attempt("message", FABLE, 0)]));
        api.then(typed("text/event-stream", events[..events.len() - 6].concat()));
        gateway.client.send(gateway.post("/v1/messages").header("ptc-gateway-app", category), "{}").await;

        let metrics = gateway.metrics().await;
        let total = |name| metrics.total(&format!("{name} app={category}"));
        assert_close(total("ptc_billed_usd_total"), usd);
        assert_close(total("ptc_estimated_unreported_output_usd_total"), 0.1);
        assert_eq!(total("ptc_unmetered_requests_total"), 1.0);
    }
}
