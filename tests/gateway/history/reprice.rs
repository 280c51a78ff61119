//! `history reprice`.

use std::process::Stdio;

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
    only_the_period_changes_whatever_has_expired,
    a_team_is_filled_in_and_moved_only_on_request,
    a_kill_leaves_it_whole_and_a_gateway_can_write_meanwhile,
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
    let (gateway, _file) = with_settings(&database, &api.url, &format!("[prices.models.same]\n{PRICES}"));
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

    let priced = format!("[prices.models.soon]\n{PRICES}");
    let shown = reprice(&database, &priced, "--since 1d");
    for words in
        ["no price", &format!("${:.4}", number(&known["billed_usd"])), "no price for same", "add --yes"]
    {
        assert_has(&shown, words);
    }
    assert_eq!(database.json("report --by model"), report);

    // A wrong guess leaves no trace.
    reprice(&database, "[prices.models.soon]\nalias_of = 'claude-haiku-4-5'", "--since 1d --yes");
    assert_has(reprice(&database, &priced, "--since 1d --yes"), "Changed ");
    assert_has(reprice(&database, &priced, "--since 1d --yes"), "nothing to change");
    for by in ["--by model", "--by model --since 2h", "--by conversation"] {
        assert_twins(&database.json(&format!("report {by}")));
    }
    assert_near(&database.json("explain soon")["total"]["billed_usd"], number(&known["billed_usd"]));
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

    let alias = |model| format!("[prices.models.deployment]\nalias_of = '{model}'");
    reprice(&database, &alias("claude-haiku-5-5"), "--since 2020-01 --yes");
    assert_twins(&database.json("report --by model"));

    // The totals alone are enough.
    expire(&database).await;
    assert_has(reprice(&database, &alias("claude-haiku-5-5"), "--since 2020-01"), "nothing to change");
    for model in ["claude-opus-5", "claude-haiku-5-5"] {
        assert_has(reprice(&database, &alias(model), "--since 2020-01 --yes"), "Changed ");
    }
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

    reprice(&database, &prices("soon"), "--since 1d --yes");
    let report = sorted_by_name(database.json("report --by app,model"));
    let [crossing, late_crossing, small, late_small, turns, late_turns] = list(&report["rows"]) else {
        panic!("{report}")
    };
    DOLLARS.iter().for_each(|field| assert_near(&late_small[field], number(&small[field])));
    assert_near(&late_crossing["billed_usd"], number(&crossing["billed_usd"]));
    assert!(number(&small["estimated_net_usd"]) > 0.0 && late_crossing["estimated_net_usd"].is_null());
    // The bill goes by the response's whole input, and the estimate by each turn's.
    assert_near(&late_turns["billed_usd"], number(&turns["billed_usd"]));
    assert_near(&late_turns["estimated_net_usd"], number(&turns["estimated_net_usd"]));

    expire(&database).await;
    let shown = reprice(&database, &(prices("soon") + "\n[prices]\ndiscount = 0.5"), "--since 2020-01 --yes");
    assert_has(shown, "135300 tokens stay as they are");
    let after = database.json("report --by app,model");
    let row = |app: &str| {
        list(&after["rows"]).iter().find(|row| row["app"] == app && row["model"] == "soon").unwrap()
    };
    DOLLARS.iter().for_each(|field| assert_near(&row("small")[field], number(&small[field]) / 2.0));
    assert_near(&row("turns")["billed_usd"], number(&turns["billed_usd"]));
}

/// A dollar for each output token.
const DOUBLED: &str = "[prices.models.model]\ninput = 0\ncache_read = 0\ncache_write_5m = 0\ncache_write_1h = 0\noutput = 1e6\n";

fn timestamp(time: i64) -> Timestamp {
    Timestamp::from_microsecond(time).unwrap()
}

/// It was billed a dollar, and costs two at the prices of `DOUBLED`.
fn underpriced(time: i64, app: &str) -> StoredRecord {
    let mut record = record(time, app, 2);
    record.detail.charges[0].usd = Some(1.0);
    record
}

async fn only_the_period_changes_whatever_has_expired(database: Database) {
    // With these settings, the horizon falls within an hour of the third day.
    let (start, minute) = ((now() / DAY - 6) * DAY, HOUR / 60);
    let horizon = start + 2 * DAY + 5 * HOUR + 30 * minute;
    let times = (0..5 * 24 * 3).map(|third| start + third * 20 * minute);
    write(&database, &[], times.map(|time| underpriced(time, "app")));
    let keep = format!("{}s", (now() - horizon) / 1_000_000);
    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", &keep)]);
    eventually("expiry", async || database.number("SELECT horizon_us FROM ptc_expiry").await > 0.0).await;
    stop(gateway).await;

    let cut = database.run(&format!("history reprice --since {} --yes", timestamp(start + HOUR)));
    assert_eq!(cut.code, 2);
    assert_has(cut.stderr, &format!("The nearest period is --since {}", timestamp(start)));

    let flags = format!(
        "--since {} --until {} --yes",
        timestamp(start + DAY),
        timestamp(start + 4 * DAY + 30 * minute)
    );
    assert_has(reprice(&database, DOUBLED, &format!("{flags} --model another")), "nothing to change");
    assert_has(reprice(&database, DOUBLED, &flags), "$218.0000");
    let report = database.json("report --by day");
    assert_eq!(column(&report["rows"], "billed_usd"), json!([72.0, 144.0, 144.0, 144.0, 74.0]));
    assert_eq!(report["prices"], "the prices of the time and the settings' own prices");
    assert_bills(&database, &[("app", 578.0)]).await;
}

async fn a_team_is_filled_in_and_moved_only_on_request(database: Database) {
    let with_team = |app, team: &str| {
        let mut record = record(now() - 3 * DAY, app, 1);
        record.detail.team = team.into();
        record
    };
    let teams = |flags| {
        reprice(
            &database,
            "apps.late.team = 'new'\napps.moved.team = 'new'",
            &format!("--since 2020-01 --yes {flags}"),
        );
        column(&database.rows_by("app,team"), "team")
    };
    for has_expired in [false, true] {
        write(
            &database,
            &[],
            [with_team("late", ""), with_team("moved", "old"), with_team("unnamed", "old")],
        );
        if has_expired {
            expire(&database).await;
        }
        assert_eq!(
            teams(""),
            if has_expired { json!(["new", "new", "old", "old"]) } else { json!(["new", "old", "old"]) }
        );
        assert_eq!(teams("--move-teams"), json!(["new", "new", "old"]));
    }
    assert_bills(&database, &[("late", 2.0), ("moved", 2.0), ("unnamed", 2.0)]).await;
}

async fn a_kill_leaves_it_whole_and_a_gateway_can_write_meanwhile(database: Database) {
    let (start, count, api) = (now() - 20 * DAY, 20_000, StandIn::start());
    write(&database, &[], (0..count).map(|number| underpriced(start + number * (DAY / 1000), "old")));
    let (gateway, file) = with_settings(&database, &api.url, DOUBLED);
    let repricing = || {
        let mut command = binary();
        command.args(["history", "reprice", "--since", "30d", "--yes", "--config"]).arg(file.path());
        command.args(database.flags()).stdout(Stdio::null()).spawn().unwrap()
    };
    let of_old =
        async || database.number("SELECT SUM(billed_usd) FROM ptc_daily_usage WHERE app = 'old'").await;

    let mut killed = repricing();
    eventually("a first change", async || of_old().await > count as f64).await;
    killed.kill().unwrap();
    killed.wait().unwrap();
    let partly = of_old().await;
    assert!(partly < 2.0 * count as f64);
    assert_bills(&database, &[("old", partly)]).await;

    let mut again = repricing();
    while again.try_wait().unwrap().is_none() {
        App::new(&gateway.url, "rounds=1").named("live").finish().await;
    }
    assert!(again.wait().unwrap().success());
    written(&gateway).await;
    assert_bills(&database, &[("old", 2.0 * count as f64), ("live", api.billed_usd())]).await;
}

#[tokio::test]
async fn only_a_charge_that_was_priced_again_is_said_to_be_at_the_new_prices() {
    let (database, mut advised) = (Database::sqlite().await, underpriced(now(), "app"));
    let mut advisor = advised.detail.charges[0].clone();
    (advisor.model, advised.detail.prices) = ("advisor".into(), "2020-01".into());
    advised.detail.charges.push(advisor);
    write(&database, &[], [advised]);
    let settings = format!("{DOUBLED}[prices.models.advisor]\nalias_of = 'model'");
    for (model, usd, prices) in [
        ("advisor", 3.0, "list prices of 2020-01 and the settings' own prices"),
        ("model", 4.0, "the settings' own prices"),
    ] {
        reprice(&database, &settings, &format!("--since 1d --yes --model {model}"));
        let report = database.json("report");
        assert_eq!([&report["total"]["billed_usd"], &report["prices"]], [&json!(usd), &json!(prices)]);
    }
}

#[tokio::test]
async fn a_price_of_zero_neither_wipes_an_estimate_nor_leaves_one_of_zero() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let free = DOUBLED.replace("1e6", "0");
    let priced = format!("[prices.models.model]\n{PRICES}");
    for (app, settings) in [("free", &free), ("priced", &priced)] {
        let (gateway, _file) = with_settings(&database, &api.url, settings);
        App::new(&gateway.url, "rounds=4")
            .named(app)
            .returning(rows(20_000))
            .with(json!({"model": "model"}))
            .finish()
            .await;
        stop(gateway).await;
    }
    let (before, expired) = (database.rows_by("app"), Database::sqlite().await);
    super::copy::copy(&database, &expired);
    expire(&expired).await;
    for database in [database, expired] {
        assert_has(reprice(&database, &free, "--since 2020-01 --yes"), "nothing to change");
        reprice(&database, &priced, "--since 2020-01 --yes");
        let after = database.rows_by("app");
        assert_near(&after[0]["billed_usd"], number(&before[1]["billed_usd"]));
        assert_near(&after[1]["estimated_net_usd"], number(&before[1]["estimated_net_usd"]));
        assert_eq!(after[0]["estimated_net_usd"], Value::Null);
    }
}
