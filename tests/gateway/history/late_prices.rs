//! Usage of a model without a price costs, once it has one, what it would have cost with it all along.

use tempfile::NamedTempFile;

use super::*;
use crate::{
    rig::{Script, assert_has},
    support::{
        app::{App, rows, with},
        gateway::serve,
        messages::{answering, hidden_call, request, response, result, script, script_output, text, usage},
    },
};

on_both! {
    a_late_price_gives_the_figures_of_a_known_one,
    a_late_price_follows_the_terms_and_the_prompts_size,
    what_may_lie_in_either_tier_stays_without_a_price,
}

/// Its rates have the ratios of no real model.
pub const PRICES: &str =
    "input = 3.0\noutput = 14.0\ncache_read = 0.4\ncache_write_5m = 3.5\ncache_write_1h = 7.0";
const DOLLARS: [&str; 4] =
    ["billed_usd", "estimated_net_usd", "estimated_net_usd_low", "estimated_net_usd_high"];

pub fn with_settings(database: &Database, api: &str, text: &str) -> (Gateway, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut command = serve(binary(), api, &[("history.url", &database.url())]);
    command.arg("--config").arg(file.path());
    (Gateway::spawn(command), file)
}

#[track_caller]
fn assert_twins(report: &Value) {
    let [known, late] = list(&report["rows"]) else { panic!("{report}") };
    DOLLARS.iter().for_each(|field| assert_near(&late[field], number(&known[field])));
    assert_eq!([&late["unpriced_tokens"], &late["estimated_unpriced_responses"]], [0, 0]);
    assert_eq!(report["unpriced_models"], json!([]));
}

async fn a_late_price_gives_the_figures_of_a_known_one(database: Database) {
    let api = StandIn::start();
    let (gateway, file) = with_settings(&database, &api.url, &format!("[prices.models.same]\n{PRICES}"));
    for model in ["same", "soon"] {
        let mut app = App::new(&gateway.url, "rounds=4").returning(rows(20_000));
        app.headers.push(("ptc-gateway-conversation", model.to_owned()));
        app.with(json!({"model": model})).finish().await;
    }
    written(&gateway).await;
    let report = database.json("report --by model");
    let (known, late) = (&report["rows"][0], &report["rows"][1]);
    assert!(number(&known["estimated_net_usd"]) > 0.01 && DOLLARS.iter().all(|field| late[field].is_null()));
    assert_eq!(
        number(&late["unpriced_tokens"]),
        number(&late["input_tokens"]) + number(&late["output_tokens"])
    );
    assert_has(database.text("report"), "tokens of soon");

    // A reader's own settings price it, and change nothing.
    let (priced, other) = (format!("[prices.models.soon]\n{PRICES}"), NamedTempFile::new().unwrap());
    std::fs::write(&other, &priced).unwrap();
    let with_other = |words: &str| database.json(&format!("{words} --config {}", other.path().display()));
    assert_twins(&with_other("report --by model"));
    assert_twins(&with_other("report --by conversation"));
    assert_eq!(database.json("report --by model"), report);

    // A gateway's settings price it for good.
    std::fs::write(&file, &priced).unwrap();
    gateway.signal(Signal::HUP);
    eventually("pricing", async || database.number("SELECT COUNT(*) FROM ptc_unpriced").await == 0.0).await;
    stop(gateway).await;
    std::fs::write(&other, "[prices.models.soon]\nalias_of = \"claude-haiku-4-5\"").unwrap();
    for by in ["--by model", "--by model --since 2h", "--by conversation"] {
        assert_twins(&with_other(&format!("report {by}")));
    }
    assert_near(&with_other("explain soon")["total"]["billed_usd"], number(&known["billed_usd"]));
    let in_view = database.number("SELECT SUM(billed_usd) FROM ptc_daily_usage WHERE model = 'soon'").await;
    assert_near(&known["billed_usd"], in_view);
}

async fn a_late_price_follows_the_terms_and_the_prompts_size(database: Database) {
    let api = Script::start();
    let (gateway, _) = with_settings(&database, &api.url, "");
    let cached = json!({
        "cache_read_input_tokens": 700, "cache_creation_input_tokens": 500,
        "cache_creation": {"ephemeral_5m_input_tokens": 200, "ephemeral_1h_input_tokens": 300},
    });
    let kinds = [
        json!({"input_tokens": 100_000}),
        json!({"input_tokens": 100_001}),
        json!({"speed": "fast", "inference_geo": "us"}),
        json!({"service_tier": "batch", "server_tool_use": {"web_search_requests": 3}}),
        cached,
    ];
    for (model, kind) in ["claude-haiku-5-5", "deployment"]
        .iter()
        .flat_map(|model| kinds.iter().map(move |kind| (model, kind)))
    {
        let usage = with(json!({"input_tokens": 9000, "output_tokens": 800}), kind.clone());
        api.then_message(&response(json!({"model": model, "usage": usage})), false);
        gateway.send(&request(json!({"model": model, "tools": []}))).await;
    }
    stop(gateway).await;

    let _gateway =
        with_settings(&database, &api.url, "[prices.models.deployment]\nalias_of = \"claude-haiku-5-5\"");
    eventually("pricing", async || database.number("SELECT COUNT(*) FROM ptc_unpriced").await == 0.0).await;
    assert_twins(&database.json("report --by model"));
}

async fn what_may_lie_in_either_tier_stays_without_a_price(database: Database) {
    let prices = |model: &str| {
        let higher = PRICES.replace(".0", "0.0");
        format!(
            "[prices.models.{model}]\n{PRICES}\n[prices.models.{model}.long_input]\nabove = 128000\n{higher}"
        )
    };
    let api = Script::start();
    let (gateway, _) = with_settings(&database, &api.url, &prices("same"));
    let turn = with(usage(45_000, 100), json!({"type": "message"}));
    let cases = [
        ("turns", 20_000, with(usage(135_000, 300), json!({"iterations": [turn, turn, turn]}))),
        ("small", 20_000, usage(30_000, 100)),
        ("direct-would-cross", 400_000, usage(30_000, 100)),
    ];
    for (model, (name, bytes, usage)) in
        ["same", "soon"].iter().flat_map(|model| cases.iter().map(move |case| (model, case)))
    {
        let content = [script_output("Done"), text("Hi")];
        api.then_message(&response(json!({"model": model, "usage": usage, "content": content})), false);
        let id = format!("toolu_{model}_{name}");
        let request = answering(json!([script(), hidden_call(&id)]), json!([result(&id, rows(*bytes))]));
        let request = with(request, json!({"model": model}));
        App::new(&gateway.url, "").named(name).send(&request).await;
    }
    stop(gateway).await;

    let _gateway = with_settings(&database, &api.url, &prices("soon"));
    eventually("pricing", async || database.number("SELECT COUNT(*) FROM ptc_unpriced").await == 0.0).await;
    let report = database.json("report --by app,model");
    let [crossing, late_crossing, small, late_small, turns, late_turns] = list(&report["rows"]) else {
        panic!("{report}")
    };
    DOLLARS.iter().for_each(|field| assert_near(&late_small[field], number(&small[field])));
    assert_near(&late_crossing["billed_usd"], number(&crossing["billed_usd"]));
    assert!(number(&small["estimated_net_usd"]) > 0.0 && late_crossing["estimated_net_usd"].is_null());
    // The bill goes by the response's whole input, and the estimate by each turn's.
    assert!(late_turns["billed_usd"].is_null());
    assert_near(&late_turns["estimated_net_usd"], number(&turns["estimated_net_usd"]));
    assert_has(database.text("report"), "135300 tokens, whose price tier is not known");
}

#[tokio::test]
async fn usage_whose_app_counts_as_other_still_gets_its_price() {
    let (api, file) = (StandIn::start(), NamedTempFile::new().unwrap());
    let mut command = serve(binary(), &api.url, &[]);
    command.arg("--config").arg(file.path());
    let gateway = Gateway::spawn(command);
    let hello = request(json!({"model": "soon", "tools": []}));
    for number in 0..250 {
        App::new(&gateway.url, "").named(&format!("app-{number}")).send(&hello).await;
    }
    std::fs::write(&file, format!("[prices.models.soon]\n{PRICES}")).unwrap();
    gateway.signal(Signal::HUP);
    eventually("pricing", async || gateway.totals()["unpriced_tokens"] == 0).await;
    assert!(list(&gateway.json("report --by app")["rows"]).iter().any(|row| row["app"] == "other"));
    assert_eq!(gateway.totals()["requests"], 250);
}
