//! The estimate of what PTC saved.

use serde_json::{Value, json};

use crate::{
    rig::{Script, assert_close, with_script, with_stand_in},
    saving::{json_of, net, script_of},
    support::{
        app::{App, code_tool, direct_tool, rows, with},
        messages::*,
    },
};

/// The API gives `message`, and the app answers each of its calls with `result`.
async fn play(api: &Script, app: &mut App, message: Value, result: Value) {
    api.then_message(&message, false);
    app.result = result;
    assert_eq!(app.step().await.findings(), "");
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
        ("avoided_tokens", 10_108.0),
        ("overhead_tokens", 5508.0),
        ("avoided_usd", 0.0412),
        ("overhead_usd", 0.02568),
    ] {
        assert_close(gateway.total(&format!("ptc_estimated_{name}_total")).await, expected);
    }
    let net = net(&gateway, "tokens", "default").await;
    assert_eq!([net.low, net.central, net.high].map(f64::round), [1342.0, 4600.0, 8658.0]);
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
    assert!(net(&gateway, "tokens", "large").await.central < -7500.0);
    assert_close(
        net(&gateway, "tokens", "large").await.central,
        net(&gateway, "tokens", "small").await.central,
    );
}

#[tokio::test]
async fn one_small_call_comes_out_negative() {
    let (_api, gateway) = with_stand_in(&[]);
    App::new(&gateway.url, "rounds=1").returning("shipped").finish().await;
    assert!(net(&gateway, "tokens", "default").await.central < -5000.0);
    assert!(net(&gateway, "usd", "default").await.central < 0.0);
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
    assert_close(
        net(&gateway, "tokens", "cached").await.central,
        net(&gateway, "tokens", "plain").await.central,
    );
    // One write at 1.25 times the input price and 19 reads at 0.05, against 20 reads at full price.
    let share = net(&gateway, "usd", "cached").await.central / net(&gateway, "usd", "plain").await.central;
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
        assert!((avoided - usd).abs() < 0.002, "{avoided}");
    }
}

#[tokio::test]
async fn avoided_tokens_are_priced_at_the_tier_that_the_direct_prompt_would_have_reached() {
    let (api, gateway) = with_script(&[]);
    // At $0.10 for a million tokens, and at $0.50, which then also applies to the rest of the turn.
    for (tokens, usd) in [(90_000, 0.009), (140_000, 0.07 + 0.001)] {
        for as_stream in [false, true] {
            let id = format!("{tokens}-{as_stream}");
            api.then_message(
                &response(json!({"model": "claude-haiku-5-5", "usage": usage(5000, 10)})),
                as_stream,
            );
            let request = answering(
                json!([script(), hidden_call(&id)]),
                json!([result(&id, json_of(tokens * 22 / 10))]),
            );
            App::new(&gateway.url, "").named(&id).send(&request).await;
            let avoided = gateway.total(&format!("ptc_estimated_avoided_usd_total app={id}")).await;
            assert!((avoided / usd - 1.0).abs() < 0.01, "{avoided}");
        }
    }
}

#[tokio::test]
async fn usage_that_is_summed_over_three_turns_is_not_taken_for_the_contexts_size() {
    let (api, gateway) = with_script(&[]);
    let searched = |kind: &str| {
        let call = json!({"type": kind, "id": "srvtoolu_9", "name": "search", "input": {}});
        let found = kind.replace("server_tool_use", "web_search_tool_result").replace("_use", "_result");
        let found = json!({"type": found, "tool_use_id": "srvtoolu_9", "content": []});
        json!({"content": [call, found, call, found, text("Found")], "usage": usage(120_000, 300)})
    };
    let iterations = vec![with(usage(40_000, 100), json!({"type": "message"})); 3];
    let listed = json!({"usage": with(usage(120_000, 300), json!({"iterations": iterations}))});
    let mut request = resuming(json!([result("toolu_1", json_of(66_000))]));
    let later = [assistant(json!([script_output("3"), text("Three")])), user(json!("And?"))];
    request["messages"].as_array_mut().unwrap().extend(later);
    request["context_management"] = json!({"edits": [{"type": "clear_tool_uses_20250919"}]});

    for (n, message) in
        [searched("server_tool_use"), searched("mcp_tool_use"), listed].into_iter().enumerate()
    {
        for as_stream in [false, true] {
            let app = format!("{n}-{as_stream}");
            api.then_message(&response(message.clone()), as_stream);
            App::new(&gateway.url, "").named(&app).send(&request).await;
            // Each turn would have read the 30,000 tokens of results, and did read PTC's prompt.
            let net = net(&gateway, "tokens", &app).await.central;
            assert_eq!((net / 3.0 / 500.0).round() * 500.0, 27_500.0, "{app}");
        }
    }
}

#[tokio::test]
async fn the_low_end_counts_the_turn_after_a_script_that_called_nothing_as_a_loss() {
    let (api, gateway) = with_script(&[]);
    let content = json!([script(), script_output("NameError"), text("Let me try again.")]);
    api.then_message(&response(json!({"content": content, "usage": usage(100_000, 200)})), false);
    gateway.send(&request(json!({}))).await;
    let net = net(&gateway, "tokens", "default").await;
    // One prompt, the script, and the whole second turn.
    assert_eq!(
        [net.low, net.central, net.high].map(f64::round),
        [-2750.0 - 74.0 - 50_000.0, -5000.0, -4500.0]
    );
}

#[tokio::test]
async fn results_that_a_failed_script_fetched_count_only_towards_the_high_end() {
    let (api, gateway) = with_script(&[]);
    let signs = [
        json!({"return_code": 1}),
        json!({"return_code": 0, "stderr": "Traceback (most recent call last):"}),
        json!({"error_code": "execution_time_exceeded"}),
        json!({"return_code": -9}),
    ];
    let styles = App::new(&gateway.url, "Go").returning(json_of(110_000)).in_each_style();
    for ((style, mut app), sign) in styles.into_iter().zip(signs) {
        let crash = with(script_output(""), json!({"content": sign}));
        let messages = [
            paused_on(json!([script(), hidden_call(&format!("{style}1"))])),
            paused_on(json!([crash, script(), hidden_call(&format!("{style}2"))])),
            response(json!({"content": [script_output("3"), text("Three")]})),
        ];
        for (n, message) in messages.into_iter().enumerate() {
            let message = with(message, json!({"id": format!("{style}{n}"), "usage": usage(9000, 100)}));
            api.then_message(&message, style.contains("stream"));
            app.step().await;
        }
        // Direct calling fetches 50,000 tokens once, and has neither three prompts nor the second turn.
        let net = net(&gateway, "tokens", style).await;
        assert_eq!((net.central / 1000.0).round(), 42.0, "{style}");
        assert!(net.holds(50_000.0 - 5000.0 - 9000.0) && net.high > 150_000.0, "{style}: {net:?}");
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
        assert!((91.0..94.0).contains(&framing), "{model}: {framing}");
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
