//! The warning for a change under signed thinking, against the stand-in's own check of signatures.

use serde_json::{Value, json};

use crate::{
    rig::{gateway_to, with_stand_in},
    support::{
        app::{App, direct_tool, with},
        messages::text,
    },
};

async fn after_thinking(url: &str, options: Value) -> App {
    let tools = [direct_tool("query"), direct_tool("notify")];
    let usual = json!({"thinking": {"type": "adaptive"}, "tools": tools, "system": [text("Be brief."), text("It is 9:00.")]});
    let mut app = App::new(url, "rounds=1").with(usual).with(options).returning("ok");
    app.step().await;
    app
}

#[tokio::test]
async fn a_change_is_named_with_its_place_on_every_retry() {
    let (_api, gateway) = with_stand_in(&[]);
    let tools =
        |names: &[&str]| json!({"tools": Value::from_iter(names.iter().map(|name| direct_tool(name)))});
    let deferred = with(direct_tool("notify"), json!({"defer_loading": true}));
    for (stream, change, pointer) in [
        (false, tools(&["query", "notify", "refund"]), "/tools/2"),
        (true, tools(&["notify", "query"]), "/tools/0"),
        (false, tools(&["query"]), "/tools"),
        (false, json!({"tools": [direct_tool("query"), deferred]}), "/tools/1"),
        (true, json!({"system": [text("Be brief."), text("It is 9:01.")]}), "/system/1"),
    ] {
        let mut app = after_thinking(&gateway.url, json!({"stream": stream})).await.with(change);
        for _ in 0..2 {
            let reply = app.step().await;
            assert_eq!((reply.status, reply.findings()), (400, "thinking-unbound=warn"), "{pointer}");
            gateway.reaches("ptc_requests_in_flight", 0.0).await;
            let explained =
                gateway.admin(&format!("/history/explain.json?id={}", reply.header("request-id"))).await;
            assert_eq!(explained.json()["turns"][0]["findings"][0]["pointer"], pointer);
        }
    }
    assert_eq!(gateway.total("ptc_unforeseen_refusals_total").await, 0.0);
}

#[tokio::test]
async fn what_the_api_does_not_compare_is_no_finding() {
    let (_api, gateway) = with_stand_in(&[]);
    let mut sorted = json!([direct_tool("query"), direct_tool("notify")]);
    sorted[0]["input_schema"].sort_all_objects();
    sorted[1]["cache_control"] = json!({"type": "ephemeral"});
    let deferred = with(direct_tool("refund"), json!({"defer_loading": true}));
    for change in [
        json!({"tools": sorted}),
        json!({"tools": [direct_tool("query"), deferred, direct_tool("notify")]}),
        json!({"tool_choice": {"type": "auto"}, "max_tokens": 99}),
    ] {
        let app = after_thinking(&gateway.url, json!({})).await.with(change);
        let respelled = format!("{:#}", app.next_request()).replace("brief", "\\u0062rief");
        let reply = app.client.send(app.head(), respelled).await;
        assert_eq!((reply.status, reply.findings()), (200, ""));
    }

    // Two agents that began with the same question.
    let mut agents = [
        after_thinking(&gateway.url, json!({})).await,
        after_thinking(&gateway.url, json!({"system": "Be kind."})).await,
    ];
    for agent in &mut agents {
        let reply = agent.step().await;
        assert_eq!((reply.status, reply.findings()), (200, ""));
    }

    let dropping = json!({"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}});
    for options in
        [json!({"thinking": null}), json!({"model": "claude-opus-4-8"}), json!({"thinking": dropping})]
    {
        let reply =
            after_thinking(&gateway.url, options).await.with(json!({"system": "Be kind."})).step().await;
        assert_eq!(reply.findings(), "");
    }
}

#[tokio::test]
async fn the_apis_refusal_counts_as_one_about_tools_where_no_rule_saw_it_coming() {
    let (api, gateway) = with_stand_in(&[]);
    let (mut app, other) = (after_thinking(&gateway.url, json!({})).await, gateway_to(&api.url, &[]));
    app.url.clone_from(&other.url);
    assert_eq!(app.with(json!({"system": "Be kind."})).step().await.status, 400);
    other.reaches("ptc_unforeseen_refusals_total", 1.0).await;
}
