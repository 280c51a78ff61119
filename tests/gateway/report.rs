//! The figures of `ptc-gateway report`, which are also the status page's.

use serde_json::{Value, json};

use crate::{
    rig::{assert_close, assert_has, binary, run, typed, with_file, with_script, with_stand_in},
    saving::net,
    support::{
        app::{App, MODEL, code_tool, programmatic_tool, rows, with},
        events,
        gateway::Gateway,
        messages::*,
        server,
    },
};

pub fn report(gateway: &Gateway, format: &str) -> String {
    let ran = run(
        binary().args(["report", "--admin-listen", &gateway.admin["http://".len()..], "--format", format]),
        "",
    );
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    ran.stdout
}

fn status(gateway: &Gateway) -> Value {
    serde_json::from_str(&report(gateway, "json")).unwrap()
}

/// The lines of the text that have this name in a column.
fn rows_of(gateway: &Gateway, name: &str) -> Vec<String> {
    let text = report(gateway, "text");
    text.lines().filter(|line| line.split("  ").any(|cell| cell.trim() == name)).map(str::to_owned).collect()
}

#[tokio::test]
async fn tools_add_up_to_their_app_with_unanswered_calls_and_unused_prompts() {
    let (_api, gateway) = with_stand_in(&[]);
    let using = |tool| {
        App::new(&gateway.url, "rounds=3").with(json!({"tools": [code_tool(), programmatic_tool(tool)]}))
    };
    using("answered").finish().await;
    using("abandoned").step().await;
    App::new(&gateway.url, "rounds=0").finish().await;

    let (status, metrics) = (status(&gateway), gateway.metrics().await);
    let tools = status["tools"].as_array().unwrap();
    assert_eq!(
        tools.iter().map(|tool| &tool["tool"]).collect::<Vec<_>>(),
        ["answered", "(no call)", "abandoned"].map(Value::from).each_ref()
    );
    assert_close(status["measured"]["billed_usd"].as_f64().unwrap(), metrics.total("ptc_billed_usd_total"));
    for unit in ["tokens", "usd"] {
        let net = net(&gateway, unit, "default").await;
        for (end, expected) in [("_low", net.low), ("", net.central), ("_high", net.high)] {
            let of_tools =
                tools.iter().map(|tool| tool[format!("estimated_net_{unit}{end}")].as_f64().unwrap());
            assert_close(of_tools.sum(), expected);
            assert_close(
                status["apps"][0]["estimated"][format!("net_{unit}{end}")].as_f64().unwrap(),
                expected,
            );
        }
        for part in ["avoided", "avoided_low", "avoided_high", "overhead", "overhead_high"] {
            let [of_tools, of_app] =
                ["_tool", ""].map(|by| metrics.total(&format!("ptc_estimated{by}_{part}_{unit}_total")));
            assert_close(of_tools, of_app);
        }
    }
    let net = net(&gateway, "tokens", "default").await;
    assert_has(&rows_of(&gateway, "(all)")[1], &format!("{:.0} to {:.0}", net.low, net.high));
}

#[tokio::test]
async fn an_unknown_cost_is_never_zero_and_such_rows_go_by_their_tokens() {
    let (_api, gateway) = with_stand_in(&[]);
    for (name, model, bytes) in [
        ("a-few", "in-house", 20_000),
        ("b-many", "in-house", 90_000),
        ("c-loses", "claude-opus-5-5", 10),
        ("d-mixed", "claude-opus-5-5", 90_000),
        ("d-mixed", "in-house", 90_000),
    ] {
        App::new(&gateway.url, "rounds=1")
            .named(name)
            .with(json!({"model": model}))
            .returning(rows(bytes))
            .finish()
            .await;
    }
    for list in ["apps", "tools"] {
        let order: Vec<_> =
            status(&gateway)[list].as_array().unwrap().iter().map(|row| row["app"].clone()).collect();
        assert_eq!(order, ["d-mixed", "c-loses", "b-many", "a-few"], "{list}");
    }
    for (app, expected) in [("b-many", "  no price"), ("d-mixed", " + no price")] {
        let [bill, misses, saving, tool] = rows_of(&gateway, app).try_into().unwrap();
        for row in [bill, misses, saving, tool] {
            assert!(row.contains(expected) && !row.contains("$0.00 "), "{row}");
        }
    }
    let metrics = gateway.metrics().await;
    let has_dollars =
        |line: &&str| line.contains("_usd_total") && line.contains("b-many") && !line.contains("container");
    assert_eq!(metrics.0.lines().find(has_dollars), None);
}

#[tokio::test]
async fn the_hint_prices_every_model_when_it_is_pasted_into_the_settings() {
    let settings = "[prices.models.claude-opus-5-5]\ninput = 3.6\n[log]\nrequests = false\n";
    let models = ["anthropic/claude-haiku-4.5", r#"My "big" \ one"#];
    let bill = async |settings: &str| {
        let (api, gateway, _file) = with_file(settings);
        for (model, as_stream) in models.into_iter().zip([false, true]) {
            api.then_message(&response(json!({"model": model, "usage": usage(1_000_000, 0)})), as_stream);
            gateway.send(&json!({})).await;
        }
        (gateway.total("ptc_billed_usd_total").await, report(&gateway, "text"))
    };
    let (usd, text) = bill(settings).await;
    assert_eq!(usd, 0.0);
    let hint = text.split_once("settings file:\n").unwrap().1.split("\n\n").next().unwrap();

    let (usd, text) = bill(&format!("{settings}{hint}")).await;
    assert_close(usd, 1.0 + 4.0);
    assert!(!text.contains("no price"), "{text}");
}

#[tokio::test]
async fn what_the_bill_lacks_stands_beside_it() {
    let (api, gateway) = with_script(&[]);
    gateway.client.send(gateway.post("/v1/chat/completions").header("ptc-gateway-app", "chat"), "{}").await;
    let events = events::of(&response(json!({"content": [text(&"so it goes, ".repeat(1000))]})));
    api.then(typed("text/event-stream", events[..events.len() - 3].concat()));
    gateway.send(&json!({})).await;

    let words = |row: &str| row.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&rows_of(&gateway, "chat")[0]).ends_with(" 1 not metered"));
    assert_eq!(words(&rows_of(&gateway, "default")[1]), "default $0.08 $0.06 to $0.11 4000 3000 to 5333");

    let unpriced = events[..events.len() - 3].concat().replace(MODEL, "in-house");
    api.then(typed("text/event-stream", unpriced));
    gateway.send(&json!({})).await;
    assert_has(&rows_of(&gateway, "default")[1], "$0.08 + no price");
}

#[tokio::test]
async fn the_report_says_when_no_gateway_answers() {
    let address = format!("127.0.0.1:{}", server::reserved_port());
    let ran = run(binary().args(["report", "--admin-listen", &address]), "");
    assert_eq!(ran.code, 1);
    assert_has(ran.stderr, &address);
}

#[tokio::test]
async fn observe_mode_tells_what_enforce_would_have_done() {
    let (_api, gateway) = with_stand_in(&[("server.mode", "observe")]);
    for is_chatty in [false, true] {
        let mut app = App { drops_container: true, ..App::new(&gateway.url, "rounds=1") };
        app.step().await;
        app.last_blocks().extend(is_chatty.then(|| json!({"type": "text", "text": "Hurry"})));
        app.step().await;
    }
    let counts =
        |rule: &Value| json!([rule["rule"], rule["warned"], rule["would_deny"], rule["would_repair"]]);
    // The request that would have been refused would not have been repaired.
    assert_eq!(
        status(&gateway)["findings"].as_array().unwrap().iter().map(counts).collect::<Value>(),
        json!([["results-only", 1, 1, null], ["container-missing", 2, null, 1]])
    );
    assert_has(report(&gateway, "text"), "1 (enforce would refuse 1)");
}

#[tokio::test]
async fn an_app_that_was_only_refused_is_listed_and_a_stray_request_keeps_the_help() {
    let (_api, gateway) = with_stand_in(&[]);
    gateway.client.get(&gateway.url).await;
    assert_has(report(&gateway, "text"), &format!("ANTHROPIC_BASE_URL={}", gateway.url));

    let forced = json!({"tool_choice": {"type": "tool", "name": "query"}});
    App::new(&gateway.url, "").named("stubborn").with(forced).step().await;
    let [app] = &status(&gateway)["apps"].as_array().unwrap().clone()[..] else { panic!() };
    assert_eq!((&app["app"], &app["refused_requests"]), (&json!("stubborn"), &json!(1)));
    assert!(!report(&gateway, "text").contains("ANTHROPIC_BASE_URL"));
}

#[tokio::test]
async fn the_cache_share_is_rounded() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&response(json!({"usage": {"input_tokens": 1, "cache_read_input_tokens": 2}})), false);
    gateway.send(&json!({})).await;
    assert_has(&rows_of(&gateway, "(all)")[0], " 67% ");
}

#[tokio::test]
async fn a_request_that_the_api_accepted_against_a_rule_is_counted_with_that_rule() {
    let (_api, gateway) = with_script(&[("server.mode", "observe")]);
    let strict = with(programmatic_tool("query"), json!({"strict": true}));
    gateway.send(&request(json!({"tools": [code_tool(), strict]}))).await;
    assert_has(report(&gateway, "text"), "1 (enforce would refuse 1, the API accepted 1)");
    assert_eq!(gateway.admin("/history/status.json?since=1d").await.json()["findings"][0]["api_accepted"], 1);
}
