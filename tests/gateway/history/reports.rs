//! A report has the figures of the running totals, whatever it is grouped by.

use super::*;
use crate::{
    privacy::{MARKER, after_marked_traffic},
    rig::{assert_has, with_file},
    support::{
        app::{App, code_tool, direct_tool, programmatic_tool, rows, with},
        messages::{request, response, usage},
    },
};

on_both! {
    every_grouping_adds_up_to_the_running_totals,
    a_name_narrows_a_report_and_the_csv_route_gives_what_the_command_prints,
    a_period_has_the_status_that_the_process_had,
    advice_follows_a_tools_latest_definition_in_every_view,
    the_views_give_the_figures_of_the_report,
    the_metrics_limit_on_names_does_not_apply,
    no_credential_and_no_content_is_stored,
}

const TEAMS: Settings = &[("apps.shop.team", "commerce"), ("apps.chat.team", "commerce")];

async fn mixed_traffic(gateway: &Gateway) {
    let app = |name, tools| App::new(&gateway.url, "rounds=3").named(name).with(json!({"tools": tools}));
    let by_code = |name, tool| app(name, json!([code_tool(), programmatic_tool(tool)]));
    by_code("shop", "orders").returning(rows(30_000)).finish().await;
    App { key: "key-two".into(), ..by_code("shop", "stock") }.finish().await;
    by_code("chat", "orders").with(json!({"model": "claude-haiku-4-5", "stream": true})).finish().await;
    app("batch", json!([direct_tool("export")])).finish().await;
    let refused =
        by_code("broken", "orders").with(json!({"tool_choice": {"type": "tool", "name": "orders"}}));
    assert_eq!(refused.clone().step().await.status, 400);
    written(gateway).await;
}

async fn every_grouping_adds_up_to_the_running_totals(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, TEAMS);
    mixed_traffic(&gateway).await;
    let status = gateway.admin("/status.json").await.json();
    let expected = [
        ("billed_usd", &status["measured"]["billed_usd"]),
        ("input_tokens", &status["measured"]["input_tokens"]),
        ("estimated_net_usd", &status["estimated"]["net_usd"]),
        ("estimated_net_usd_low", &status["estimated"]["net_usd_low"]),
        ("estimated_net_usd_high", &status["estimated"]["net_usd_high"]),
    ];
    for by in ["day", "month", "app", "team", "model", "tool", "key", "conversation", "team,day,tool,model"] {
        let report = gateway.json(&format!("report --since 1h --by {by}"));
        assert_eq!(report["total"]["requests"], 17);
        for (field, expected) in expected {
            assert_near(&report["total"][field], number(expected));
            let sum: f64 = list(&report["rows"]).iter().filter_map(|row| row[field].as_f64()).sum();
            assert_near(expected, sum);
        }
    }

    let rows_by = |by: &str| database.rows_by(by);
    let (apps, teams, tools) = (rows_by("app"), rows_by("team"), rows_by("tool"));
    assert_eq!(column(&apps, "app"), json!(["batch", "broken", "chat", "shop"]));
    assert_eq!(column(&apps, "refused_requests"), json!([0, 1, 0, 0]));
    assert_eq!(
        [column(&teams, "team"), column(&teams, "requests")],
        [json!(["", "commerce"]), json!([5, 12])]
    );
    assert_eq!(column(&tools, "tool"), json!(["", "export", "orders", "stock"]));
    assert_eq!(column(&tools, "programmatic_results"), json!([0, 0, 6, 3]));
    assert!(list(&tools)[1..].iter().all(|tool| tool["billed_usd"].is_null()));
    assert_eq!(column(&rows_by("model"), "model"), json!(["claude-haiku-4-5", "claude-opus-5-5"]));
    assert_eq!([list(&rows_by("key")).len(), list(&rows_by("conversation")).len()], [2, 5]);
}

async fn a_name_narrows_a_report_and_the_csv_route_gives_what_the_command_prints(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, TEAMS);
    mixed_traffic(&gateway).await;
    let names = [
        ("app", "shop"),
        ("team", "commerce"),
        ("team", ""),
        ("model", "claude-haiku-4-5"),
        ("tool", "stock"),
    ];
    for (kind, name) in names {
        let mut row = list(&database.rows_by(kind)).iter().find(|row| row[kind] == name).unwrap().clone();
        row.as_object_mut().unwrap().remove(kind);
        let name = if name.is_empty() { "(none)" } else { name };
        // From single records, and from totals.
        for since in ["1m", "2020-01"] {
            assert_alike(
                &gateway.json(&format!("report --since {since} --{kind} {name}"))["total"],
                &row,
                kind,
            );
        }
        let csv = gateway.admin(&format!("/history/report.csv?by=day,app&{kind}={name}")).await;
        assert_eq!(csv.header("content-type"), "text/csv; charset=utf-8");
        assert_eq!(csv.text(), database.text(&format!("report --by day,app --{kind} {name} --format csv")));
    }
    assert_eq!(gateway.json("report --app shop --model claude-haiku-4-5")["total"]["requests"], 0);
    assert!(
        gateway.admin("/history/status.json?tool=stock").await.json()["measured"]["billed_usd"].is_null()
    );
    assert_has(gateway.text("report --app shop"), "of the app \"shop\"");
}

#[track_caller]
pub fn assert_alike(found: &Value, expected: &Value, path: &str) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected
                .iter()
                .for_each(|(key, value)| assert_alike(&found[key], value, &format!("{path}/{key}")));
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).for_each(|(found, expected)| assert_alike(found, expected, path));
        }
        (Value::Number(_), Value::Number(_)) => {
            let tolerance = if path.contains("tokens") { 0.5 } else { 1e-4 * number(expected).abs() };
            assert!(
                (number(found) - number(expected)).abs() <= tolerance,
                "{path}: {found} is not {expected}"
            );
        }
        _ => assert_eq!(found, expected, "{path}"),
    }
}

async fn a_period_has_the_status_that_the_process_had(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    mixed_traffic(&gateway).await;
    for _ in 0..4 {
        App::new(&gateway.url, "rounds=1 calls=5").named("tiny").returning("ok").finish().await;
    }
    App::new(&gateway.url, "rounds=2").named("new").with(json!({"model": "unheard-of"})).finish().await;
    written(&gateway).await;
    let live = gateway.admin("/status.json").await.json();
    assert_has(column(&live["advice"], "kind").to_string(), "tool-loses");
    stop(gateway).await;

    let gateway = gateway_on(&database.url(), &api.url, &[]);
    for period in ["", "?since=1h", "?since=30d"] {
        let past = gateway.admin(&format!("/history/status.json{period}")).await.json();
        for part in ["requests", "measured", "estimated", "apps", "tools", "findings", "advice", "price_hint"]
        {
            assert_alike(&past[part], &live[part], part);
        }
        let timeline = list(&past["timeline"]);
        assert_eq!(timeline[0]["billed_usd"], 0.0);
        assert_near(&timeline.last().unwrap()["billed_usd"], number(&live["measured"]["billed_usd"]));
    }
}

async fn advice_follows_a_tools_latest_definition_in_every_view(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    let obstacles = async |gateway: &Gateway, path: &str| {
        let advice = gateway.admin(path).await.json()["advice"].take();
        list(&advice).iter().find(|piece| piece["kind"] == "give-code-caller").unwrap()["obstacles"].clone()
    };
    for (strict, conversations, expected) in
        [(true, 20, json!(["strict-tool"])), (false, 1, json!([])), (true, 1, json!(["strict-tool"]))]
    {
        let tools = json!({"tools": [with(direct_tool("query"), json!({"strict": strict}))]});
        for _ in 0..conversations {
            App::new(&gateway.url, "rounds=1").with(tools.clone()).returning(rows(40_000)).finish().await;
        }
        written(&gateway).await;
        for path in ["/status.json", "/history/status.json", "/history/status.json?since=1h"] {
            assert_eq!(obstacles(&gateway, path).await, expected, "{path}");
        }
        let replica = gateway_on(&database.url(), &api.url, &[]);
        assert_eq!(obstacles(&replica, "/history/status.json").await, expected);
    }
}

async fn the_views_give_the_figures_of_the_report(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, TEAMS);
    mixed_traffic(&gateway).await;
    for (view, by) in [("ptc_daily_usage", "day,team,app,key,model"), ("ptc_daily_tools", "day,app,tool")] {
        let report = database.json(&format!("report --by {by}"));
        for row in list(&report["rows"]).iter().filter(|row| row["tool"] != "") {
            let conditions: Vec<_> =
                by.split(',').map(|name| format!("{name} = '{}'", row[name].as_str().unwrap())).collect();
            for field in ["requests", "estimated_net_usd", "estimated_net_usd_low", "estimated_net_usd_high"]
            {
                let query = format!("SELECT SUM({field}) FROM {view} WHERE {}", conditions.join(" AND "));
                assert_near(&row[field], database.number(&query).await);
            }
        }
    }
    let billed = database.number("SELECT SUM(billed_usd) FROM ptc_daily_usage").await;
    assert_near(&database.totals()["billed_usd"], billed);
    assert_eq!(
        database.rows("SELECT app, rule, denied FROM ptc_daily_findings WHERE denied > 0").await,
        [["broken", "forced-tool", "1"]]
    );
}

async fn the_metrics_limit_on_names_does_not_apply(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[("metrics.label_values", "2")]);
    let names = ["a", "b", "c", "d'); DROP TABLE ptc_totals; --", "e $1 ? \\"];
    for name in names {
        App::new(&gateway.url, "rounds=0").named(name).finish().await;
    }
    written(&gateway).await;
    assert!(gateway.total("ptc_billed_usd_total app=other").await > 0.0);
    assert_eq!(column(&gateway.json("report --by app")["rows"], "app"), json!(names));
}

async fn no_credential_and_no_content_is_stored(database: Database) {
    let gateway = after_marked_traffic(&[("history.url", &database.url())]).await;
    written(&gateway).await;
    for table in ["ptc_records", "ptc_totals"] {
        let stored = format!("{:?}", database.rows(&format!("SELECT * FROM {table}")).await);
        assert_has(&stored, "results-only");
        assert!(!stored.contains(MARKER) && !stored.contains("container_1"), "{stored}");
    }
}

#[tokio::test]
async fn a_request_stays_with_the_team_that_its_app_had_then() {
    let (_api, gateway, file) = with_file("[apps.default]\nteam = \"first\"");
    gateway.send(&request(json!({}))).await;
    written(&gateway).await;
    std::fs::write(&file, "[apps.default]\nteam = \"second\"").unwrap();
    gateway.signal(Signal::HUP);
    gateway.logs("reloaded").await;
    gateway.send(&request(json!({}))).await;
    written(&gateway).await;
    assert_eq!(column(&gateway.json("report --by team")["rows"], "team"), json!(["first", "second"]));
    assert!(!gateway.log().contains("only after a restart"));
}

#[tokio::test]
async fn an_advisors_charge_goes_to_its_own_model_and_the_request_counts_once() {
    let (api, gateway) = crate::rig::with_script(&[]);
    let advisor = json!({"type": "advisor_message", "model": "claude-haiku-4-5", "input_tokens": 1_000_000, "output_tokens": 0});
    let mut used = usage(1_000_000, 0);
    used["iterations"] = json!([advisor]);
    api.then_message(&response(json!({"usage": used})), false);
    gateway.send(&request(json!({}))).await;
    written(&gateway).await;
    let rows = &gateway.json("report --by model")["rows"];
    assert_eq!([column(rows, "requests"), column(rows, "billed_usd")], [json!([1, 0]), json!([4.0, 1.0])]);
}
