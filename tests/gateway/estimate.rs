//! The estimate of what PTC saved.

use serde_json::{Value, json};

use crate::{
    rig::{Script, assert_close, with_script, with_stand_in},
    support::{
        app::{App, code_tool, direct_tool, rows, with},
        gateway::Gateway,
        messages::*,
    },
};

/// Avoided less overhead, in `tokens` or `usd`.
async fn net(gateway: &Gateway, unit: &str, app: &str) -> f64 {
    let metrics = gateway.metrics().await;
    let [avoided, overhead] = ["avoided", "overhead"]
        .map(|side| metrics.total(&format!("ptc_estimated_{side}_{unit}_total app={app}")));
    avoided - overhead
}

fn script_of(bytes: usize) -> Value {
    with(script(), json!({"input": {"code": "x".repeat(bytes)}}))
}

fn json_of(bytes: usize) -> Value {
    json!(rows(bytes)[..bytes])
}

/// The API gives `message`, and the app answers each of its calls with `result`.
async fn play(api: &Script, app: &mut App, message: Value, result: Value) {
    api.then_message(&message, false);
    app.result = result;
    assert_eq!(app.step().await.findings(), "");
}

/// Anthropic's cookbook ran one task both ways on Sonnet 4.5: 110,473 tokens direct, 15,919 with PTC.
/// The usage here is that run's, and the scripts and their output have the sizes that it implies.
#[tokio::test]
async fn the_cookbooks_run_comes_within_15_percent_of_its_real_saving() {
    let (api, gateway) = with_script(&[]);
    let second = |block: Value| {
        serde_json::from_str::<Value>(&block.to_string().replace("srvtoolu_1", "srvtoolu_2")).unwrap()
    };
    let call =
        |id: String| with(hidden_call(&id), json!({"input": {"employee_id": "ENG001", "quarter": "Q3"}}));
    let mut third = vec![script_output(&"1".repeat(200)), text("Now the budgets."), second(script_of(2200))];
    third.extend((0..3).map(|n| second(call(format!("toolu_c{n}")))));
    let mut app = App::new(&gateway.url, "Who exceeded their travel budget?");
    for (message, usage, result_bytes) in [
        (
            paused_on(json!([text("I'll check."), script_of(1800), call("toolu_a".into())])),
            usage(4134, 539),
            1500,
        ),
        (paused_on((0..8).map(|n| call(format!("toolu_b{n}"))).collect()), usage(0, 0), 151_000 / 8),
        (paused_on(third.into()), usage(4751, 679), 150),
        (
            response(json!({"content": [second(script_output(&"1".repeat(500))), text("Two did.")]})),
            usage(5611, 205),
            0,
        ),
    ] {
        play(
            &api,
            &mut app,
            with(message, json!({"model": "claude-sonnet-4-5", "usage": usage})),
            json_of(result_bytes),
        )
        .await;
    }
    assert_eq!(gateway.total("ptc_billed_tokens_total").await, 15_919.0);
    let estimated = net(&gateway, "tokens", "default").await;
    println!("estimated {estimated:.0} tokens");
    assert!((estimated / 94_554.0 - 1.0).abs() < 0.15, "{estimated}");
}

#[tokio::test]
async fn the_manuals_worked_example() {
    let (api, gateway) = with_script(&[]);
    let mut app = App::new(&gateway.url, "Go");
    let call = with(hidden_call("toolu_1"), json!({"input": {"region": "Scandinavia"}}));
    play(&api, &mut app, paused_on(json!([script_of(553), call])), json_of(22_000)).await;
    play(
        &api,
        &mut app,
        response(json!({"content": [script_output(&"1".repeat(88)), text("Done")]})),
        json!(""),
    )
    .await;
    for (name, expected) in [
        ("avoided_tokens", 10_052.0),
        ("overhead_tokens", 5452.0),
        ("avoided_usd", 0.040528),
        ("overhead_usd", 0.025008),
    ] {
        assert_close(gateway.total(&format!("ptc_estimated_{name}_total")).await, expected);
    }
}

#[tokio::test]
async fn a_result_that_its_script_gave_up_on_earns_nothing_on_any_turn() {
    let (api, gateway) = with_script(&[]);
    let mut timed_out = script_output("");
    timed_out["content"]["stderr"] = "TimeoutError: Calling tool ['query'] timed out".into();
    for (name, bytes) in [("small", 100), ("large", 160_000)] {
        let mut app = App::new(&gateway.url, "Go").named(name);
        play(&api, &mut app, paused_on(json!([script(), hidden_call(name)])), json_of(bytes)).await;
        play(&api, &mut app, response(json!({"content": [timed_out, text("It failed.")]})), json!("")).await;
        app.say("Why?");
        play(&api, &mut app, response(json!({})), json!("")).await;
    }
    assert!(net(&gateway, "tokens", "large").await < -7500.0);
    assert_close(net(&gateway, "tokens", "large").await, net(&gateway, "tokens", "small").await);
}

#[tokio::test]
async fn one_small_call_comes_out_negative() {
    let (_api, gateway) = with_stand_in(&[]);
    App::new(&gateway.url, "rounds=1").returning("shipped").finish().await;
    assert!(net(&gateway, "tokens", "default").await < -5000.0);
    assert!(net(&gateway, "usd", "default").await < 0.0);
}

#[tokio::test]
async fn a_long_cached_conversation_saves_the_same_tokens_and_far_fewer_dollars() {
    let (_api, gateway) = with_stand_in(&[]);
    for (name, options) in [("plain", json!({})), ("cached", json!({"cache_control": {"type": "ephemeral"}}))]
    {
        let mut app = App::new(&gateway.url, "rounds=1").named(name).with(options).returning(rows(100_000));
        for _ in 0..20 {
            app.finish().await;
            app.say("rounds=0");
        }
    }
    assert_close(net(&gateway, "tokens", "cached").await, net(&gateway, "tokens", "plain").await);
    // One write at 1.25 times the input price and 19 reads at 0.05, against 20 reads at full price.
    let share = net(&gateway, "usd", "cached").await / net(&gateway, "usd", "plain").await;
    assert!((0.10..0.13).contains(&share), "{share}");
}

#[tokio::test]
async fn a_resumption_that_billed_nothing_earns_nothing() {
    let (_api, gateway) = with_stand_in(&[]);
    let mut app = App::new(&gateway.url, "rounds=3").returning(rows(50_000));
    for _ in 0..3 {
        app.step().await;
    }
    assert_eq!(gateway.total("ptc_unsampled_responses_total").await, 2.0);
    assert_eq!(gateway.total("ptc_estimated_avoided_tokens_total").await, 0.0);
}

#[tokio::test]
async fn nothing_before_a_compaction_counts() {
    let (api, gateway) = with_script(&[]);
    for (style, mut app) in App::new(&gateway.url, "Go").returning(rows(50_000)).in_each_style() {
        let call = format!("toolu_{style}");
        let compaction = json!({"type": "compaction", "content": "So far..."});
        let mut avoided = Vec::new();
        for message in [
            paused_on(json!([script(), hidden_call(&call)])),
            response(json!({"content": [script_output("3"), text("Three")]})),
            response(json!({"content": [compaction, text("Yes")]})),
            response(json!({})),
        ] {
            api.then_message(
                &with(message, json!({"id": format!("msg_{style}{}", avoided.len())})),
                style.contains("stream"),
            );
            app.step().await;
            if !app.has_to_answer() {
                app.say("And?");
            }
            avoided.push(gateway.total(&format!("ptc_estimated_avoided_tokens_total app={style}")).await);
        }
        assert!(avoided[1] > 20_000.0, "{style}");
        assert_eq!(avoided[2..], [avoided[1]; 2], "{style}");
    }
}

#[tokio::test]
async fn no_more_is_avoided_than_the_context_window_could_hold() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&response(json!({"model": "claude-opus-4-5", "usage": usage(5000, 10)})), false);
    gateway.send(&resuming(json!([result("toolu_1", rows(1_000_000))]))).await;
    assert_eq!((gateway.total("ptc_estimated_avoided_tokens_total").await / 100.0).round(), 1950.0);
}

#[tokio::test]
async fn each_model_with_a_million_tokens_of_context_has_room_for_a_large_result() {
    let (api, gateway) = with_script(&[]);
    for model in ["claude-haiku-5-5", "claude-mythos-5", "claude-mythos-5-1", "claude-mythos-5-2"] {
        api.then_message(&response(json!({"model": model, "usage": usage(250_000, 10)})), false);
        let answer = json!([result(model, json_of(66_000))]);
        gateway.send(&answering(json!([script(), hidden_call(model)]), answer)).await;
        let avoided = gateway.total(&format!("ptc_estimated_avoided_tokens_total model={model}")).await;
        assert_eq!((avoided / 1000.0).round(), 30.0, "{model}");
    }
}

/// What is avoided by one response with this usage, after a hidden result of 100,000 tokens.
async fn avoided_by(unit: &str, usage: Value, edit: impl FnOnce(&mut Value)) -> f64 {
    let (api, gateway) = with_script(&[]);
    let mut request = resuming(json!([result("toolu_1", json_of(220_000))]));
    edit(&mut request);
    api.then_message(&response(json!({"usage": usage})), false);
    gateway.send(&request).await;
    gateway.total(&format!("ptc_estimated_avoided_{unit}_total")).await
}

#[tokio::test]
async fn a_cache_that_ends_before_the_messages_would_not_have_taken_the_results() {
    for (uncached, cached, usd) in [(100, 9000, 0.5), (9000, 2000, 0.4)] {
        let usage = with(usage(uncached, 10), json!({"cache_read_input_tokens": cached}));
        let avoided = avoided_by("usd", usage, |_| {}).await;
        assert!((avoided - usd).abs() < 0.001, "{avoided}");
    }
}

#[tokio::test]
async fn results_that_context_editing_would_have_cleared_are_not_read_again() {
    let clearing = |trigger| json!({"type": "clear_tool_uses_20250919", "trigger": trigger});
    for (edit, thousands) in [
        (json!({"type": "clear_thinking_20251015"}), 100.0),
        (clearing(json!({"type": "input_tokens", "value": 30_000})), 25.0),
        (clearing(json!({"type": "tool_uses", "value": 30_000})), 0.0),
        (json!({"type": "compact_20260112"}), 95.0),
    ] {
        let avoided = avoided_by("tokens", usage(5000, 10), |request| {
            let later = [assistant(json!([script_output("3"), text("Three")])), user(json!("And?"))];
            request["messages"].as_array_mut().unwrap().extend(later);
            request["context_management"] = json!({"edits": [edit]});
        });
        assert_eq!((avoided.await / 1000.0).round(), thousands);
    }
}

#[tokio::test]
async fn prose_weighs_less_than_data_and_an_older_model_less_than_a_newer() {
    let (api, gateway) = with_script(&[]);
    let words = "so it goes ".repeat(6000);
    let prose = json!(words);
    for (n, (model, content, tokens)) in [
        ("claude-opus-5-5", json_of(66_000), 30_000.0),
        ("claude-opus-5-5", prose.clone(), 22_000.0),
        ("claude-opus-5-5", json!(format!(r#"{{"text": "{}"}}"#, &words[12..])), 22_000.0),
        ("claude-opus-5-5", json!(format!("[2026-12-25 10:00] {}", &words[19..])), 22_000.0),
        ("claude-opus-5-5", json!(format!("{}{}", &words[..330], &rows(66_000)[..65_670])), 30_000.0),
        ("claude-opus-4-6", json_of(66_000), 23_571.0),
        ("claude-opus-4-6", prose, 15_349.0),
    ]
    .into_iter()
    .enumerate()
    {
        let (id, before) = (format!("toolu_{n}"), gateway.total("ptc_estimated_avoided_tokens_total").await);
        api.then_message(&response(json!({"model": model})), false);
        gateway.send(&answering(json!([script(), hidden_call(&id)]), json!([result(&id, content)]))).await;
        let framing = gateway.total("ptc_estimated_avoided_tokens_total").await - before - tokens;
        assert!((35.0..38.0).contains(&framing), "{model}: {framing}");
    }
}

#[tokio::test]
async fn web_filtering_and_plain_code_execution_count_on_neither_side() {
    let (api, gateway) = with_script(&[]);
    let found = json!({"type": "web_search_tool_result", "tool_use_id": "srvtoolu_2", "content": [], "caller": from_code()});
    api.then_message(
        &response(
            json!({"content": [script(), unfinished_search(), found, script_output("3"), text("Three")]}),
        ),
        false,
    );
    gateway.send(&request(json!({"tools": [code_tool(), web_tool(), direct_tool("query")]}))).await;
    assert_eq!(gateway.total("ptc_billed_responses_total").await, 1.0);
    for side in ["avoided", "overhead"] {
        assert_eq!(gateway.total(&format!("ptc_estimated_{side}_tokens_total")).await, 0.0);
    }
}
