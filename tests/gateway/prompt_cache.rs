//! The stand-in's prompt cache, and what a moved marker saves by it.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    findings::followed_by,
    rig::{with_script, with_stand_in},
    support::{
        app::{App, code_tool, direct_tool, programmatic_tool, with},
        messages::*,
        stand_in::StandIn,
    },
};

pub fn marker(ttl: &str) -> Value {
    json!({"cache_control": {"type": "ephemeral", "ttl": ttl}})
}

pub fn marked(block: Value, ttl: &str) -> Value {
    with(block, marker(ttl))
}

/// As caching middleware does: on the last block of what is sent, and not in the history.
async fn step_with_marker(app: &mut App, ttl: &str) -> (String, Value) {
    let mut request = app.next_request();
    let content = &mut request["messages"].as_array_mut().unwrap().last_mut().unwrap()["content"];
    let last = content.as_array_mut().unwrap().last_mut().unwrap();
    *last = marked(last.clone(), ttl);
    let reply = app.send(&request).await;
    assert_eq!(reply.status, 200, "{}", reply.text());
    app.take(&reply.json());
    (reply.findings().to_owned(), reply.json()["usage"].clone())
}

#[tokio::test]
async fn a_history_of_50_000_tokens_costs_half_a_cent_after_the_repair_and_not_ten_cents() {
    let (api, gateway) = with_stand_in(&[]);
    for (ttl, idle_minutes) in [("5m", 4), ("1h", 50)] {
        let mut app = App::new(&gateway.url, "").named(ttl).with(json!({"model": "claude-sonnet-5-5"}));
        app.messages = vec![user(json!([text(&format!("rounds=1 {}", format!("{ttl} ").repeat(47_500)))]))];
        step_with_marker(&mut app, ttl).await;
        let selector = format!("ptc_billed_usd_total app={ttl}");
        let before = gateway.total(&selector).await;

        api.skip_time(Duration::from_mins(idle_minutes));
        let (findings, usage) = step_with_marker(&mut app, ttl).await;
        assert_eq!(findings, "hidden-cache-control=repair");
        let output_usd = usage["output_tokens"].as_f64().unwrap() * 10e-6;
        let input_usd = gateway.total(&selector).await - before - output_usd;
        assert!((0.0049..0.006).contains(&input_usd), "{input_usd} for {usage}");
        assert!(
            usage["cache_creation"][format!("ephemeral_{ttl}_input_tokens")].as_u64() > Some(0),
            "{usage}"
        );
    }
}

/// Each case is a request, and the markers that the API then gets in place of its own, as `pointer ttl`.
async fn assert_moves(cases: impl IntoIterator<Item = (Value, &'static [&'static str])>) {
    fn take_markers(value: &mut Value, pointer: &str, found: &mut Vec<String>) {
        match value {
            Value::Array(items) => (items.iter_mut().enumerate())
                .for_each(|(index, item)| take_markers(item, &format!("{pointer}/{index}"), found)),
            Value::Object(members) => {
                if let Some(marker) = members.shift_remove("cache_control").filter(Value::is_object) {
                    found.push(format!("{pointer} {}", marker["ttl"].as_str().unwrap_or("5m")));
                }
                members
                    .iter_mut()
                    .for_each(|(key, member)| take_markers(member, &format!("{pointer}/{key}"), found));
            }
            _ => {}
        }
    }
    let (api, gateway) = with_script(&[]);
    for (request, expected) in cases {
        for path in ["/v1/messages", "/v1/messages/count_tokens"] {
            let reply = gateway.client.send(gateway.post(path), request.to_string()).await;
            assert!(
                reply.findings().contains("hidden-cache-control=repair"),
                "{} {request:#}",
                reply.findings()
            );
            let (mut sent, mut original, mut markers) = (api.last_json(), request.clone(), Vec::new());
            take_markers(&mut sent, "", &mut markers);
            take_markers(&mut original, "", &mut Vec::new());
            let markers =
                markers.iter().map(|marker| marker.replace("/messages", "").replace("/content", ""));
            assert_eq!(Vec::from_iter(markers), expected, "{request:#}");
            assert_eq!(sent.to_string(), original.to_string());
        }
    }
}

fn marked_result(id: &str, ttl: &str) -> Value {
    marked(result(id, "[]"), ttl)
}

/// A pause with `before` ahead of its call, whose result has a marker.
fn after(before: Value, ttl: &str) -> Value {
    let turn = [before.as_array().unwrap(), &[hidden_call("toolu_1")][..]].concat();
    answering(turn.into(), json!([marked_result("toolu_1", ttl)]))
}

#[tokio::test]
async fn a_marker_goes_to_the_last_block_before_it_that_the_model_reads() {
    let thinking = json!({"type": "thinking", "thinking": "Hm", "signature": "x"});
    let unmarkable =
        json!([script(), thinking, {"type": "redacted_thinking"}, text(""), text("\n"), {"type": "new"}]);
    let second_pause = [
        system(json!("Be brief")),
        assistant(json!([hidden_call("toolu_2")])),
        user(json!([marked_result("toolu_2", "5m")])),
    ];
    let beside =
        |answer| answering(json!([script(), hidden_call("toolu_1"), direct_call("toolu_2")]), answer);
    let compaction = json!({"type": "compaction", "content": "So far"});
    assert_moves([
        (after(json!([text("Well"), script()]), "1h"), &["/1/1 1h"][..]),
        (after(unmarkable, "5m"), &["/1/0 5m"]),
        (after(json!([script(), unfinished_search(), search_result()]), "5m"), &["/1/0 5m"]),
        (after(json!([with(script(), json!({"cache_control": null}))]), "5m"), &["/1/0 5m"]),
        (after(json!([text("Old"), compaction]), "5m"), &["/1/1 5m"]),
        // A plain string stays one.
        (after(json!([]), "5m"), &[]),
        (
            answering(
                json!([script(), marked(hidden_call("toolu_1"), "1h")]),
                json!([result("toolu_1", "")]),
            ),
            &["/1/0 1h"],
        ),
        (resuming(json!([result("toolu_1", json!([marked(text("[]"), "1h")]))])), &["/1/0 1h"]),
        (followed_by(resuming(json!([result("toolu_1", "")])), second_pause), &["/1/0 5m"]),
        (beside(json!([result("toolu_2", ""), marked_result("toolu_1", "5m")])), &["/1/0 5m"]),
        (
            answering(
                json!([
                    script(),
                    hidden_call("toolu_1"),
                    with(direct_call("toolu_2"), json!({"name": "notify"}))
                ]),
                json!([result("toolu_2", ""), marked_result("toolu_1", "5m")]),
            ),
            &["/2/0 5m"],
        ),
    ])
    .await;
}

#[tokio::test]
async fn a_moved_marker_never_breaks_the_apis_rules_for_markers() {
    let on_tools = |ttls: &[&str], request| {
        let marked = ttls.iter().enumerate().map(|(n, ttl)| marked(direct_tool(&format!("tool_{n}")), ttl));
        with(
            request,
            json!({"tools": Vec::from_iter(marked.chain([code_tool(), programmatic_tool("query")]))}),
        )
    };
    let plain = |ttl| after(json!([script()]), ttl);
    let both = json!([marked_result("toolu_1", "1h"), marked_result("toolu_2", "5m")]);
    let (old, compaction) = (marked(text("Old"), "5m"), json!({"type": "compaction", "content": "So far"}));
    let finished = |ttl, last| {
        followed_by(plain(ttl), [assistant(json!([script_output("3"), text("Three")])), user(last)])
    };
    assert_moves([
        (after(json!([marked(script(), "1h")]), "5m"), &["/1/0 1h"][..]),
        (answering(json!([script(), hidden_call("toolu_1"), hidden_call("toolu_2")]), both), &["/1/0 1h"]),
        (on_tools(&["1h"], plain("1h")), &["/tools/0 1h", "/1/0 1h"]),
        (on_tools(&["5m"], plain("1h")), &["/tools/0 5m", "/1/0 5m"]),
        (finished("5m", json!([marked(text("More"), "1h")])), &["/4/0 1h"]),
        (on_tools(&["5m"; 3], plain("5m")), &["/tools/0 5m", "/tools/1 5m", "/tools/2 5m", "/1/0 5m"]),
        (on_tools(&["5m"; 4], plain("5m")), &["/tools/0 5m", "/tools/1 5m", "/tools/2 5m", "/tools/3 5m"]),
        // The API reads nothing before a compaction.
        (
            after(json!([old, old, old, old, compaction]), "1h"),
            &["/1/0 5m", "/1/1 5m", "/1/2 5m", "/1/3 5m", "/1/4 1h"],
        ),
        (marked(plain("1h"), "5m"), &[" 5m"]),
        (marked(finished("1h", json!("More")), "5m"), &[" 5m", "/1/0 1h"]),
    ])
    .await;
}

#[tokio::test]
async fn on_a_thread_a_marker_goes_to_a_direct_result_or_is_removed() {
    let (api, gateway) = with_script(&[]);
    let (hidden, direct) = (result("toolu_1", "[]"), result("toolu_2", "[]"));
    for (calls, sent, repaired) in [
        (json!([hidden_call("toolu_1")]), json!([marked(hidden.clone(), "1h")]), json!([hidden])),
        (
            json!([hidden_call("toolu_1"), direct_call("toolu_2")]),
            json!([marked(hidden.clone(), "1h"), direct]),
            json!([hidden, marked(direct.clone(), "1h")]),
        ),
    ] {
        api.then_message(&paused_on(calls), false);
        gateway.send(&request(json!({"thread": {"type": "create"}}))).await;
        let next = |blocks| with(continuing("msg_1", [user(blocks)]), json!({"container": "container_1"}));
        assert_eq!(gateway.send(&next(sent)).await.findings(), "hidden-cache-control=repair");
        assert_eq!(api.last_json(), next(repaired));
    }
}

#[tokio::test]
async fn the_stand_in_reads_only_what_a_marker_finds_in_time_within_20_positions() {
    let api = StandIn::start();
    let send = async |key: &str, blocks: Vec<Value>| {
        let app = App { key: key.to_owned(), ..App::new(&api.url, "") };
        app.send(&request(json!({"tools": [], "messages": [user(blocks.into())]}))).await
    };
    let long = text(&"word ".repeat(400));
    // The first block and `more` others, of which the last has a marker.
    let reads = async |key: &str, first: &Value, more: usize, ttl: &str| {
        let mut blocks = [vec![first.clone()], vec![text("And"); more]].concat();
        blocks[more] = marked(blocks[more].clone(), ttl);
        send(key, blocks).await.json()["usage"]["cache_read_input_tokens"] != 0
    };
    for (key, ttl, minutes, more, is_read) in [
        ("near", "5m", 4, 19, true),
        ("far", "5m", 0, 20, false),
        ("expired", "5m", 6, 0, false),
        ("hour", "1h", 59, 0, true),
        ("hour-expired", "1h", 61, 0, false),
    ] {
        assert!(!reads(key, &long, 0, ttl).await, "{key}");
        api.skip_time(Duration::from_mins(minutes));
        assert_eq!(reads(key, &long, more, ttl).await, is_read, "{key}");
    }
    for round in 0..3 {
        assert_eq!(reads("renewed", &long, 0, "5m").await, round > 0);
        assert!(!reads("short", &text("Hi"), 0, "5m").await);
        api.skip_time(Duration::from_mins(4));
    }
    assert_eq!(send("renewed", vec![long]).await.json()["usage"]["cache_read_input_tokens"], 0);

    for ttls in [&["5m", "1h"][..], &["5m"; 5]] {
        assert_eq!(
            send("refused", ttls.iter().map(|ttl| marked(text("Hi"), ttl)).collect()).await.status,
            400
        );
    }
}
