//! Billed tokens and dollars, against figures worked out from the price list.

use ptc_gateway::Sources;
use serde_json::{Value, json};

use crate::{
    rig::{assert_close, assert_has, typed, with_file, with_script},
    support::{
        app::{code_tool, direct_tool, programmatic_tool, rows, with},
        events::event,
        messages::*,
    },
};

/// 1,000 tokens of input, 2,000 of output, 3,000 read from the cache, 4,000 written for five minutes
/// and 5,000 for an hour.
fn every_class() -> Value {
    let split = json!({"ephemeral_5m_input_tokens": 4000, "ephemeral_1h_input_tokens": 5000});
    with(
        usage(1000, 2000),
        json!({"cache_read_input_tokens": 3000, "cache_creation_input_tokens": 9000, "cache_creation": split}),
    )
}

#[tokio::test]
async fn dollars_follow_each_class_and_multiplier() {
    let (api, gateway) = with_script(&[]);
    let only = |more| with(usage(0, 0), more);
    let hourly = json!({"cache_creation_input_tokens": 1_000_000, "cache_creation": {"ephemeral_1h_input_tokens": 1_000_000}});
    let cases = [
        ("claude-opus-5-5", usage(1_000_000, 0), 4.0),
        ("claude-opus-5-5", usage(0, 1_000_000), 20.0),
        ("claude-opus-5-5", only(json!({"cache_read_input_tokens": 1_000_000})), 0.2),
        ("claude-opus-5-5", only(json!({"cache_creation_input_tokens": 1_000_000})), 5.0),
        ("claude-opus-5-5", only(hourly), 8.0),
        // 0.004 + 0.04 + 0.0006 + 0.02 + 0.04
        ("claude-opus-5-5", every_class(), 0.1046),
        ("claude-opus-5-5", with(every_class(), json!({"speed": "fast"})), 0.2092),
        ("claude-opus-5-5", with(every_class(), json!({"inference_geo": "us"})), 0.11506),
        ("claude-opus-5-5", with(every_class(), json!({"speed": "fast", "inference_geo": "us"})), 0.23012),
        (
            "claude-opus-5-5",
            with(every_class(), json!({"speed": "standard", "inference_geo": "global"})),
            0.1046,
        ),
        ("claude-opus-5-5", with(every_class(), json!({"service_tier": "batch"})), 0.0523),
        (
            "claude-opus-5-5",
            with(every_class(), json!({"speed": "fast", "server_tool_use": {"web_search_requests": 3}})),
            0.2392,
        ),
        ("claude-opus-5-6", every_class(), 0.1046),
        // 0.002 + 0.02 + 0.0003 + 0.01 + 0.02
        ("claude-sonnet-5-6", every_class(), 0.0523),
        // 0.003 + 0.03 + 0.0009 + 0.015 + 0.03
        ("claude-sonnet-4-5-20250929", every_class(), 0.0789),
        // 0.008 + 0.08 + 0.0006 + 0.04 + 0.08
        ("claude-fable-5-2", every_class(), 0.2086),
        // 0.001 + 0.01 + 0.0003 + 0.005 + 0.01
        ("claude-haiku-4-5-20251001", every_class(), 0.0263),
        ("claude-haiku-5-5", usage(100_000, 1000), 0.0105),
        // One cached token takes it past 100,000: 0.05 + 0.0025 + 0.00000005
        ("claude-haiku-5-5", with(usage(100_000, 1000), json!({"cache_read_input_tokens": 1})), 0.05250005),
    ];
    for (n, (model, usage, usd)) in cases.into_iter().enumerate() {
        for as_stream in [false, true] {
            api.then_message(&response(json!({"model": model, "usage": usage})), as_stream);
            let app = format!("{n}-{as_stream}");
            gateway.client.send(gateway.post("/v1/messages").header("ptc-gateway-app", &app), "{}").await;
            assert_close(gateway.total(&format!("ptc_billed_usd_total app={app} model={model}")).await, usd);
        }
    }
}

#[tokio::test]
async fn a_streams_usage_overwrites_and_its_growth_in_writes_counts_as_five_minutes() {
    let (api, gateway) = with_script(&[]);
    let last = json!({"input_tokens": 1500, "output_tokens": 2500, "cache_read_input_tokens": null, "cache_creation_input_tokens": 9300});
    let events = [
        json!({"type": "message_start", "message": response(json!({"usage": every_class(), "stop_reason": null}))}),
        json!({"type": "message_delta", "delta": {}, "usage": {"output_tokens": 2200}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last}),
        json!({"type": "message_stop"}),
    ];
    api.then(typed("text/event-stream", events.map(|data| event(&data)).concat()));
    gateway.send(&json!({})).await;
    let metrics = gateway.metrics().await;
    let classes = ["input", "output", "cache_read", "cache_write_5m", "cache_write_1h"];
    let counted = classes.map(|class| metrics.total(&format!("ptc_billed_tokens_total class={class}")));
    assert_eq!(counted, [1500.0, 2500.0, 3000.0, 4300.0, 5000.0]);
}

#[tokio::test]
async fn compactions_and_advisors_are_billed_under_their_own_model() {
    let (api, gateway) = with_script(&[]);
    let iterations = json!([
        with(usage(100_000, 2000), json!({"type": "compaction"})),
        with(usage(1000, 100), json!({"type": "advisor_message", "model": "claude-fable-5-2"})),
        with(usage(3000, 50), json!({"type": "message"})),
    ]);
    let usage = with(usage(3000, 50), json!({"iterations": iterations, "speed": "fast"}));
    api.then_message(&response(json!({"usage": usage})), true);
    gateway.send(&json!({})).await;
    assert_close(gateway.total("ptc_billed_usd_total model=claude-opus-5-5").await, 2.0 * (0.412 + 0.041));
    assert_close(gateway.total("ptc_billed_usd_total model=claude-fable-5-2").await, 0.008 + 0.004);
}

#[tokio::test]
async fn an_unknown_model_is_unpriced_until_the_settings_price_it() {
    let row = ["input", "output", "cache_read", "cache_write_5m", "cache_write_1h"]
        .map(|class| format!("prices.models.in-house.{class}"));
    let mut settings: Vec<_> = row.iter().map(|key| (key.as_str(), "100")).collect();
    settings.push(("prices.models.claude-opus-5-5.input", "3.5"));
    let (api, gateway) = with_script(&settings);
    for (model, usd, unpriced) in [
        ("claude-opus-5-5-turbo", 0.0, 3000.0),
        ("claude-opus-9", 0.0, 3000.0),
        ("in-house", 0.3, 0.0),
        ("claude-opus-5-5", 0.0435, 0.0),
    ] {
        api.then_message(&response(json!({"model": model, "usage": usage(1000, 2000)})), false);
        gateway.send(&json!({})).await;
        assert_close(gateway.total(&format!("ptc_billed_usd_total model={model}")).await, usd);
        assert_eq!(gateway.total(&format!("ptc_unpriced_tokens_total model={model}")).await, unpriced);
    }
    assert_eq!(
        gateway.admin("/status.json").await.json()["unpriced_models"],
        json!(["claude-opus-5-5-turbo", "claude-opus-9"])
    );
}

#[tokio::test]
async fn an_alias_has_its_models_prices_window_and_bytes_per_token_under_its_own_name() {
    let (api, gateway, _file) = with_file("[prices.models.'acme/Large.v2']\nalias_of = 'claude-opus-5-5'");
    for as_stream in [false, true] {
        for model in ["claude-opus-5-5", "acme/Large.v2"] {
            let id = format!("{model}{as_stream}");
            api.then_message(&response(json!({"model": model, "usage": usage(250_000, 1000)})), as_stream);
            gateway
                .send(&answering(json!([script(), hidden_call(&id)]), json!([result(&id, rows(9000))])))
                .await;
        }
    }
    let metrics = gateway.metrics().await;
    for name in
        ["ptc_billed_usd_total", "ptc_estimated_avoided_tokens_total", "ptc_estimated_avoided_usd_total"]
    {
        let of_model = metrics.total(&format!("{name} model=claude-opus-5-5"));
        assert!(of_model > 0.0, "{name}");
        assert_close(metrics.total(&format!("{name} model=acme/Large.v2")), of_model);
    }
}

#[test]
fn an_alias_must_name_a_priced_model_and_have_no_figures_of_its_own() {
    for (name, target, expected) in [
        ("mine", "claude-opus-9", "expected alias_of to name a model with prices"),
        ("mine", "mine", "expected alias_of to name a model with prices"),
        ("claude-opus-5", "claude-opus-5-5", "expected either alias_of or a model's own figures"),
    ] {
        let loaded = Sources::default().set(&format!("prices.models.{name}.alias_of"), target).load();
        assert_has(
            loaded.unwrap_err().to_string(),
            &format!("prices.models.{name} (from the program): {expected}"),
        );
    }
}

#[tokio::test]
async fn cohorts_are_told_apart_by_app_and_calling() {
    let (_api, gateway) = with_script(&[("server.app", "shop")]);
    for (calling, tools) in [
        ("programmatic", json!([code_tool(), programmatic_tool("query")])),
        ("direct", json!([direct_tool("query")])),
        ("none", json!([])),
    ] {
        gateway.send(&request(json!({"tools": tools}))).await;
        assert_eq!(gateway.total(&format!("ptc_billed_tokens_total app=shop calling={calling}")).await, 15.0);
    }
    gateway.send(&json!({"thread": {"type": "continue", "previous_message_id": "msg_unseen"}})).await;
    assert_eq!(gateway.total("ptc_billed_tokens_total calling=unknown").await, 15.0);
}

#[tokio::test]
async fn container_time_is_five_minutes_at_least_and_free_beside_the_web_tools() {
    let (api, gateway) = with_script(&[]);
    let ran_in = |id| response(json!({"content": [script(), script_output("")], "container": {"id": id}}));
    let upload = json!([user(json!([{"type": "container_upload", "file_id": "file_1"}]))]);
    for (request, response, billed, free) in [
        (request(json!({})), response(json!({})), 0.0, 0.0),
        (request(json!({})), ran_in("container_1"), 300.0, 0.0),
        (request(json!({"container": "container_1"})), ran_in("container_1"), 300.0, 0.0),
        (request(json!({"tools": [code_tool(), web_tool()]})), ran_in("container_2"), 300.0, 300.0),
        (request(json!({"messages": upload})), response(json!({})), 600.0, 300.0),
    ] {
        api.then_message(&response, false);
        gateway.send(&request).await;
        let metrics = gateway.metrics().await;
        let seconds =
            |billing| metrics.total(&format!("ptc_estimated_container_seconds_total billing={billing}"));
        assert_eq!((seconds("billed"), seconds("free")), (billed, free));
        assert_close(metrics.total("ptc_estimated_container_usd_total"), billed / 3600.0 * 0.05);
    }
}
