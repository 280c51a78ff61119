//! Cache misses, against the stand-in's prompt cache.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    report::report,
    rig::{WithClock, assert_has, gateway_to, with_script, with_stand_in},
    support::{
        agent::{Agent, Flaw, Markers, PAUSE, words},
        app::{App, direct_tool, with},
        gateway::Gateway,
        messages::*,
        stand_in::StandIn,
    },
};

const LOGGED: [(&str, &str); 2] = [("log.requests", "true"), ("log.format", "json")];

/// The app's records that have a miss.
async fn records(gateway: &Gateway, app: &str) -> Vec<Value> {
    gateway.reaches("ptc_requests_in_flight", 0.0).await;
    let count = gateway.total(&format!("ptc_cache_misses_total app={app}")).await as usize;
    let logged = || {
        let lines =
            Vec::from_iter(gateway.log().lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()));
        Vec::from_iter(lines.into_iter().filter(|line| line["app"] == app && line["cache_miss"].is_object()))
    };
    crate::support::eventually("the log", async || logged().len() >= count).await;
    logged()
}

/// Each cause with its place.
async fn causes(gateway: &Gateway, app: &str) -> BTreeSet<String> {
    let cause = |record: &Value| {
        ["cause", "place"]
            .map(|key| record["cache_miss"][key].as_str().unwrap_or_default())
            .join(" ")
            .trim()
            .to_owned()
    };
    records(gateway, app).await.iter().map(cause).collect()
}

fn shapes() -> [Agent; 3] {
    let usual = Agent::default();
    [
        Agent { seed: 2, system_words: 300, rounds: 3, result_bytes: 12_000, streams: true, ..usual.clone() },
        Agent { seed: 3, system_words: 8000, tools: 20, questions: 4, rounds: 1, ttl: "1h", ..usual.clone() },
        usual,
    ]
}

/// Plays both, and holds the cost of the flawed one's misses against the difference of the bills.
async fn assert_cost(rig: &WithClock, name: &str, flawed: &Agent, healthy: &Agent) {
    let twin = format!("{name}-twin");
    let difference = rig.bill(flawed, name, 4).await - rig.bill(healthy, &twin, 4).await;
    assert_eq!(records(&rig.gateway, &twin).await, [(); 0].map(|()| json!(null)));
    let cost = rig.gateway.total(&format!("ptc_estimated_cache_miss_usd_total app={name}")).await;
    eprintln!("{name}: {cost:.4} for {difference:.4}, {:+.1}%", (cost / difference - 1.0) * 100.0);
    assert!((cost / difference - 1.0).abs() <= 0.15, "{name}: {cost} for {difference}");
}

#[tokio::test]
async fn each_change_is_named_with_its_place_and_costs_what_the_bills_differ_by() {
    let rig = WithClock::start(false, &LOGGED);
    for (flaw, expected) in [
        (Flaw::Timestamp, "system_changed /system/1"),
        (Flaw::ChangingTool, "tools_changed tool_1"),
        (Flaw::ShuffledTools, "tools_reordered tool_"),
        (Flaw::EditedMessage, "messages_changed /messages/0/content"),
        (Flaw::ChangingModel, "model_changed model"),
        (Flaw::ChangingToolChoice, "parameters_changed tool_choice"),
    ] {
        for healthy in shapes() {
            let name = format!("{flaw:?}-{}", healthy.seed);
            assert_cost(&rig, &name, &Agent { flaw, ..healthy.clone() }, &healthy).await;
            let found = causes(&rig.gateway, &name).await;
            assert!(found.iter().all(|cause| cause.starts_with(expected)), "{name}: {found:?}");
        }
    }
}

#[tokio::test]
async fn a_prefix_without_a_marker_costs_what_the_bills_differ_by() {
    let rig = WithClock::start(false, &LOGGED);
    let usual = Agent::default();
    let single = Agent { seed: 4, questions: 1, rounds: 0, markers: Markers::System, ..usual.clone() };
    let large_results =
        Agent { seed: 5, questions: 1, system_words: 100, result_bytes: 40_000, rounds: 3, ..usual };
    for healthy in shapes().into_iter().chain([single, large_results]) {
        let (name, healthy) = (format!("unmarked-{}", healthy.seed), Agent { ttl: "5m", ..healthy });
        assert_cost(&rig, &name, &Agent { markers: Markers::None, ..healthy.clone() }, &healthy).await;
        assert_eq!(causes(&rig.gateway, &name).await, ["no_breakpoint".to_owned()].into());
    }
}

#[tokio::test]
#[ignore = "needs libfaketime"]
async fn a_pause_is_named_with_its_gap_and_the_lifetime() {
    let rig = WithClock::start(true, &LOGGED);
    for healthy in shapes().into_iter().chain([Agent { seed: 4, uses_thread: true, ..Agent::default() }]) {
        let (name, healthy) = (format!("paused-{}", healthy.seed), Agent { ttl: "5m", ..healthy });
        assert_cost(&rig, &name, &Agent { pauses: true, ..healthy.clone() }, &healthy).await;
        for record in records(&rig.gateway, &name).await {
            let miss = &record["cache_miss"];
            assert_eq!((&miss["cause"], &miss["lifetime_seconds"]), (&json!("expired"), &json!(300)));
            assert!(miss["gap_seconds"].as_u64() >= Some(PAUSE.as_secs()), "{miss}");
        }
    }
    rig.bill(&Agent { pauses: true, ttl: "1h", ..Agent::default() }, "patient", 2).await;
    assert_eq!(causes(&rig.gateway, "patient").await, [].into());
}

#[tokio::test]
async fn changes_are_found_in_single_requests_and_in_a_sliding_window() {
    let rig = WithClock::start(false, &LOGGED);
    let single = Agent { questions: 1, rounds: 0, markers: Markers::System, ..Agent::default() };
    assert_cost(&rig, "single", &Agent { flaw: Flaw::Timestamp, ..single.clone() }, &single).await;
    assert_eq!(causes(&rig.gateway, "single").await, ["system_changed /system/1".to_owned()].into());

    rig.bill(
        &Agent { flaw: Flaw::SlidingWindow, questions: 4, system_words: 300, ..Agent::default() },
        "window",
        2,
    )
    .await;
    assert_eq!(
        causes(&rig.gateway, "window").await,
        ["messages_changed /messages/0/content".to_owned()].into()
    );
}

#[tokio::test]
async fn a_block_that_the_next_request_drops_is_a_change() {
    let ((api, gateway), random) = (with_stand_in(&LOGGED), &mut Rng::with_seed(1));
    let mut app = marked_app(&gateway.url, random, "").with(json!({"system": words(random, 2000)}));
    while app.has_to_answer() {
        let mut request = app.next_request();
        let last = request["messages"].as_array_mut().unwrap().last_mut().unwrap();
        last["content"].as_array_mut().into_iter().for_each(|blocks| blocks.push(text("It is 9:00.")));
        app.take(&app.send(&request).await.json());
    }
    assert_eq!(api.tally("requests"), 4);
    let places = ["3/content/0", "5/content/0"].map(|place| format!("messages_changed /messages/{place}"));
    assert_eq!(causes(&gateway, "default").await, places.into());
}

#[tokio::test]
async fn a_side_request_does_not_hide_a_later_change() {
    let ((_api, gateway), random) = (with_stand_in(&LOGGED), &mut Rng::with_seed(1));
    let system = words(random, 2000);
    let mut app = marked_app(&gateway.url, random, &system);
    app.finish().await;
    let mut side = app.clone();
    side.say("rounds=0 Suggest a next question.");
    side.finish().await;
    app.say("rounds=0");
    app.with(json!({"system": format!("{system}!")})).finish().await;
    let [record] = &records(&gateway, "default").await[..] else { panic!() };
    assert!(record["cache_miss"]["estimated_tokens"].as_u64() > Some(10_000), "{record}");
}

/// A single request, with a marker on its system prompt.
async fn ask(gateway: &Gateway, app: &str, system: String, more: Value) {
    let system = with(text(&system), json!({"cache_control": {"type": "ephemeral"}}));
    let app = App { key: app.to_owned(), ..App::new(&gateway.url, "rounds=0").named(app) };
    app.with(json!({"tools": [], "system": [system]})).with(more).finish().await;
}

#[tokio::test]
async fn a_near_copy_of_any_of_an_apps_prompts_is_a_miss_and_a_new_prompt_is_not() {
    let ((_api, gateway), random) = (with_stand_in(&LOGGED), &mut Rng::with_seed(1));
    let (opening, prompts) = (words(random, 100), [(); 2].map(|()| words(random, 2000)));
    let tool = |number| with(direct_tool(&format!("tool_{number}")), json!({"description": prompts[0]}));
    let tools = Value::from_iter((0..5).map(tool));
    for number in 0..6 {
        let (start, end) = prompts[number % 2].split_at(5000);
        let stamp = "9".repeat(number + 1);
        ask(&gateway, "first", format!("{stamp} {start}{end}"), json!({})).await;
        ask(&gateway, "middle", format!("{start} {stamp} {end}"), json!({})).await;
        ask(&gateway, "last", format!("{start}{end} {stamp}"), json!({})).await;
        ask(&gateway, "documents", format!("{opening} {} {opening}", words(random, 2000)), json!({})).await;
        ask(&gateway, "agents", words(random, 250), json!({"tools": tools})).await;

        let turn = |random: &mut Rng| [user(json!(words(random, 800))), assistant(json!("OK"))];
        let messages =
            [&turn(random)[..], &turn(random), &[user(json!(format!("rounds=0 {number}")))]].concat();
        App { messages, ..marked_app(&gateway.url, random, "").named("examples") }.finish().await;
    }
    for (app, misses) in
        [("first", 4), ("middle", 4), ("last", 4), ("documents", 0), ("agents", 0), ("examples", 0)]
    {
        assert_eq!(records(&gateway, app).await.len(), misses, "{app}");
    }
}

#[tokio::test]
async fn healthy_conversations_resumptions_and_threads_have_no_miss() {
    let rig = WithClock::start(false, &LOGGED);
    for markers in [Markers::Both, Markers::TopLevel] {
        for (calls_from_code, uses_thread, streams) in
            (0..8).map(|bits| (bits & 1 > 0, bits & 2 > 0, bits & 4 > 0))
        {
            let agent = Agent { markers, calls_from_code, uses_thread, streams, ..Agent::default() };
            rig.bill(&agent, &format!("{markers:?}-{calls_from_code}-{uses_thread}-{streams}"), 2).await;
        }
    }
    // Both at once, so that neither's first request can read what the other writes.
    let [one, other] = [1, 1].map(|seed| Agent { seed, ..Agent::default() });
    tokio::join!(
        one.play(&rig.gateway.url, "twice", 2, || {}),
        other.play(&rig.gateway.url, "twice", 2, || {})
    );
    assert!(rig.api.tally("cache_read_input_tokens") > 4 * rig.api.tally("cache_creation_input_tokens"));
    assert_eq!(rig.gateway.total("ptc_cache_misses_total").await, 0.0);
}

fn marked_app(url: &str, random: &mut Rng, system: &str) -> App {
    let options =
        json!({"tools": [direct_tool("query")], "system": system, "cache_control": {"type": "ephemeral"}});
    App::new(url, &format!("rounds=3 {}", words(random, 20))).with(options).returning(words(random, 1500))
}

#[tokio::test]
async fn agents_that_share_a_session_and_a_compaction_have_no_miss() {
    let ((api, gateway), random) = (with_stand_in(&LOGGED), &mut Rng::with_seed(1));
    let instructions = words(random, 2000);
    let mut agents = ["You lead.", "You search.", "You test.", "You test."].map(|role| {
        let mut agent = marked_app(&gateway.url, random, "");
        let system =
            with(text(&format!("{role} {instructions}")), json!({"cache_control": {"type": "ephemeral"}}));
        agent.headers.push(("x-claude-code-session-id", "session".to_owned()));
        agent.with(json!({"system": [text("x-anthropic-billing-header: cch=1"), system]}))
    });
    while agents[0].has_to_answer() {
        for agent in &mut agents {
            agent.step().await;
        }
    }

    for style in 0..12 {
        let mut app = App { uses_thread: style & 1 > 0, ..marked_app(&gateway.url, random, &instructions) };
        app.headers.extend((style & 2 > 0).then(|| ("ptc-gateway-conversation", style.to_string())));
        app.finish().await;
        let summary = words(random, 900);
        let by_api = [user(json!("Go on.")), assistant(json!([{"type": "compaction", "content": summary}]))];
        app.messages = match style / 4 {
            0 => vec![user(json!(summary)), assistant(json!("Understood."))],
            1 => [&[user(json!(summary))], &app.messages[5..]].concat(),
            _ => [&app.messages[..], &by_api].concat(),
        };
        app.thread = None;
        app.say("rounds=1");
        app.finish().await;
    }
    assert!(api.tally("cache_creation_input_tokens") > 30_000);
    assert_eq!(causes(&gateway, "default").await, [].into());
}

#[tokio::test]
async fn a_marker_that_is_past_the_lookback_is_no_breakpoint() {
    let ((_api, gateway), random) = (with_stand_in(&LOGGED), &mut Rng::with_seed(1));
    let system = words(random, 2000);
    let mut app = marked_app(&gateway.url, random, &system);
    app.finish().await;
    app.messages.push(user(Value::from_iter((0..25).map(|_| text("rounds=0")))));
    app.finish().await;
    assert_eq!(causes(&gateway, "default").await, ["no_breakpoint".to_owned()].into());
}

#[tokio::test]
async fn another_replica_knows_no_cause_and_raises_no_false_miss() {
    let (api, random) = (StandIn::start(), &mut Rng::with_seed(1));
    let [first, second, third] = [(); 3].map(|()| gateway_to(&api.url, &LOGGED));
    let system = words(random, 2000);
    let mut app = marked_app(&first.url, random, &system);
    for url in [&first.url, &second.url, &first.url] {
        app.url.clone_from(url);
        app.step().await;
    }
    marked_app(&third.url, random, "Another prompt. ".repeat(500).as_str()).step().await;
    app.url.clone_from(&third.url);
    app.with(json!({"system": format!("{system}!")})).step().await;
    assert_eq!(
        first.total("ptc_cache_misses_total").await + second.total("ptc_cache_misses_total").await,
        0.0
    );
    assert_eq!(causes(&third, "default").await, ["unknown".to_owned()].into());
}

#[tokio::test]
async fn the_apis_own_reason_is_kept_and_names_a_miss_only_where_the_usage_shows_one() {
    let (api, gateway) = with_script(&LOGGED);
    let diagnostics =
        json!({"cache_miss_reason": {"type": "tools_changed", "cache_missed_input_tokens": 9000}});
    for (as_stream, read) in [(false, 0), (true, 0), (true, 50_000)] {
        let usage = json!({"input_tokens": 5, "cache_read_input_tokens": read, "cache_creation_input_tokens": 10_000});
        api.then_message(&response(json!({"usage": usage, "diagnostics": diagnostics})), as_stream);
        let head =
            gateway.post("/v1/messages").header("anthropic-workspace-id", format!("{as_stream}{read}"));
        gateway.client.send(head, request(json!({})).to_string()).await;
    }
    let records = records(&gateway, "default").await;
    let miss = json!({"cause": "tools_changed", "estimated_tokens": 9000, "estimated_usd": 0.0432});
    assert_eq!(records.len(), 2);
    for record in records {
        crate::history::reports::assert_alike(
            &record,
            &json!({"cache_miss": miss, "cache_miss_reason": "tools_changed"}),
            "",
        );
    }
    assert_has(report(&gateway, "text"), "tools_changed");
}

#[tokio::test]
async fn the_results_of_a_server_tool_are_not_taken_for_a_prompt_that_came_again() {
    let (api, gateway) = with_script(&LOGGED);
    for (more, class) in
        [(json!({}), "input_tokens"), (json!({"cache_control": {}}), "cache_creation_input_tokens")]
    {
        for _ in 0..2 {
            let content = json!([search(), search_result(), text("Sunny.")]);
            api.then_message(&response(json!({"content": content, "usage": {class: 17_000}})), false);
            gateway.send(&request(more.clone())).await;
        }
    }
    assert_eq!(causes(&gateway, "default").await, [].into());
}

#[tokio::test]
async fn short_requests_leave_nothing_in_the_ledger_and_long_ones_stay_within_its_size() {
    let ((_api, gateway), random) =
        (with_stand_in(&[("containers.memory", "200KiB")]), &mut Rng::with_seed(1));
    let mut single = |count| {
        let system = words(random, count);
        App::new(&gateway.url, &words(random, 20)).with(json!({"tools": [], "system": system}))
    };
    for _ in 0..20 {
        single(50).finish().await;
    }
    assert_eq!(gateway.total("ptc_ledger_bytes").await, 0.0);
    for _ in 0..200 {
        single(500).finish().await;
    }
    let bytes = gateway.total("ptc_ledger_bytes").await;
    assert!((30.0 * 1024.0..=40.0 * 1024.0).contains(&bytes), "{bytes}");
}
