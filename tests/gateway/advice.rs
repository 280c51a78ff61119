//! The advice of `ptc-gateway report`, which is a view of the plan.

use serde_json::{Value, json};

use crate::{
    report::report,
    rig::{assert_has, with_stand_in},
    saving::net,
    support::{
        app::{App, direct_tool, rows, with},
        gateway::Gateway,
    },
};

/// Each piece that is not about the cache, as its kind, app, samples and obstacles.
fn advice(gateway: &Gateway) -> Vec<String> {
    let status: Value = serde_json::from_str(&report(gateway, "json")).unwrap();
    let line = |piece: &Value| {
        ["kind", "app", "samples", "obstacles"].map(|key| piece[key].to_string().replace('"', "")).join(" ")
    };
    let pieces = status["advice"].as_array().unwrap().iter().filter(|piece| piece["kind"] != "cache");
    let mut lines: Vec<_> = pieces.map(line).collect();
    lines.sort();
    lines
}

#[tokio::test]
async fn advice_waits_for_twenty_samples_and_then_names_gains_losses_and_obstacles() {
    let (_api, gateway) = with_stand_in(&[]);
    let app = |name, bytes| App::new(&gateway.url, "rounds=1").named(name).returning(rows(bytes));
    let direct =
        |name, bytes, more| app(name, bytes).with(json!({"tools": [with(direct_tool("query"), more)]}));
    let awkward = json!({"strict": true, "input_schema": {"items": {"$ref": "#"}}});
    let pictures = json!([{"type": "text", "text": rows(40_000)}, {"type": "image"}]);
    let apps = [
        app("pays", 40_000),
        app("loses", 10),
        App::new(&gateway.url, "rounds=0").named("unused"),
        direct("large", 40_000, json!({})),
        direct("small", 500, json!({})),
        direct("blocked", 0, awkward).returning(pictures),
    ];
    for round in 1..=20 {
        for app in &apps {
            app.clone().finish().await;
        }
        if round == 9 {
            assert_eq!(advice(&gateway), [""; 0]);
        }
    }
    assert_eq!(
        advice(&gateway),
        [
            "app-loses unused 20 []",
            "give-code-caller blocked 20 [strict-tool,recursive-ref,result-not-text]",
            "give-code-caller large 20 []",
            "tool-loses loses 20 []",
        ]
    );
    assert_has(report(&gateway, "text"), "- large: The model read 20 results of 40.0 kB on average.");

    let (status, plan) =
        (gateway.admin("/status.json").await.json(), gateway.admin("/history/plan.json").await.json());
    let steps = plan["apps"].as_array().unwrap().iter().flat_map(|app| app["steps"].as_array().unwrap());
    let advised = status["advice"].as_array().unwrap().iter().map(|piece| &piece["estimated_usd"]);
    assert!(advised.eq(steps.map(|step| &step["estimated_monthly_gain_usd"]["central"])));
    assert_eq!(gateway.admin("/status.json?advice=none").await.json()["advice"], json!([]));
}

#[tokio::test]
async fn a_tool_is_not_said_to_lose_while_its_range_reaches_above_zero() {
    let (_api, gateway) = with_stand_in(&[]);
    // As a loop these calls lose. With a model turn for each, they would have cost far more.
    for _ in 0..2 {
        App::new(&gateway.url, "rounds=10").returning("shipped").finish().await;
    }
    let net = net(&gateway, "usd", "default").await;
    assert!(net.central < 0.0 && net.high > 0.0, "{net:?}");
    assert_eq!(advice(&gateway), [""; 0]);
}

#[tokio::test]
async fn a_tool_whose_results_come_near_their_deadline_is_named() {
    let (_api, gateway) = with_stand_in(&[("containers.call_timeout", "100ms")]);
    let mut app = App::new(&gateway.url, "rounds=1 calls=20").named("slow");
    app.step().await;
    gateway.reaches("ptc_pending_calls", 0.0).await;
    app.finish().await;
    assert_eq!(advice(&gateway), ["near-deadline slow 20 []"]);
}
