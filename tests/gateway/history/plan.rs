//! `ptc-gateway plan`.

use std::time::Duration;

use tempfile::NamedTempFile;

use super::{
    reprice::{PRICES, with_settings},
    *,
};
use crate::{
    rig::assert_has,
    support::{
        app::{App, direct_tool, rows, with},
        gateway,
        messages::{assistant, system, user},
    },
};

on_both! {
    each_app_gets_a_verdict_and_the_settings_start_a_trial_whose_result_is_in_the_range,
}

fn direct(gateway: &Gateway, name: &str) -> App {
    App::new(&gateway.url, "rounds=2")
        .named(name)
        .with(json!({"tools": [direct_tool("query")]}))
        .returning(rows(30_000))
}

async fn play(conversations: usize, app: App) {
    for _ in 0..conversations {
        app.clone().finish().await;
    }
}

pub fn of_app<'a>(plan: &'a Value, name: &str) -> &'a Value {
    list(&plan["apps"]).iter().find(|app| app["app"] == name).unwrap()
}

async fn each_app_gets_a_verdict_and_the_settings_start_a_trial_whose_result_is_in_the_range(
    database: Database,
) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    assert_has(gateway.text("plan"), "nothing to plan");
    let large = r#"large "one""#;
    play(10, direct(&gateway, large)).await;
    let billed = api.billed_usd();
    play(10, direct(&gateway, "small").returning("shipped")).await;
    play(9, direct(&gateway, "rare")).await;
    play(10, App::new(&gateway.url, "rounds=2").named("gains").returning(rows(30_000))).await;
    play(10, App::new(&gateway.url, "rounds=2").named("loses").returning("shipped")).await;

    let plan = gateway.json("plan");
    assert_eq!(plan, database.json("plan"));
    for (app, verdict, to, is_gain, has_settings) in [
        (large, "move", "programmatic", true, true),
        ("small", "stay", "programmatic", false, false),
        ("gains", "stay", "direct", false, true),
        ("loses", "move", "direct", true, true),
    ] {
        let found = of_app(&plan, app);
        assert_eq!(
            json!([found["verdict"], found["to"], found["tools"]]),
            json!([verdict, to, ["query"]]),
            "{found}"
        );
        assert_eq!(found["settings"].is_string(), has_settings, "{found}");
        let [low, central, high] =
            ["low", "central", "high"].map(|end| number(&found["estimated_monthly_gain_usd"][end]));
        assert!(low <= central && central <= high && (low > 0.0) == is_gain, "{found}");
        assert!(high <= number(&found["monthly_billed_usd"]), "{found}");
    }
    assert_eq!(column(&of_app(&plan, "loses")["steps"], "lever"), json!(["direct"]));
    let loss = number(&of_app(&plan, "small")["estimated_monthly_gain_usd"]["high"]);
    assert!(loss < -2.0 * number(&of_app(&plan, "small")["monthly_billed_usd"]), "a loss has no cap");
    for words in
        ["PTC: switch to it.", "PTC: go back to direct calls.", "PTC: keep it.", "in less than a day"]
    {
        assert_has(gateway.text("plan"), words);
    }
    assert!(!gateway.text("plan").contains("monthly") && !gateway.text("plan").contains("a month ("));
    assert_eq!(of_app(&plan, "rare")["verdict"], "too_little_data");
    assert_near(&of_app(&plan, large)["monthly_billed_usd"], billed);

    let (text, file) = (gateway.text("plan"), NamedTempFile::new().unwrap());
    std::fs::write(&file, text[text.find("# To measure").unwrap()..].replace("share = 0.1", "share = 1"))
        .unwrap();
    let mut command = gateway::serve(binary(), &api.url, &[("history.url", &database.url())]);
    command.arg("--config").arg(file.path());
    let (moved, before) = (Gateway::spawn(command), api.billed_usd());
    play(10, direct(&moved, large)).await;
    let (gain, range) =
        (billed - (api.billed_usd() - before), &of_app(&plan, large)["estimated_monthly_gain_usd"]);
    assert!(number(&range["low"]) < gain && gain < number(&range["high"]), "{gain} {range}");
    assert_has(moved.text("plan"), "leave out the conversations that the trial ptc-1 changed");
}

#[tokio::test]
async fn every_blocker_is_named() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let gateway = gateway_on(&database.url(), &api.url, &[("containers.call_timeout", "2s")]);
    let query = |more| json!({"tools": [with(direct_tool("query"), more)]});
    let forcing = |choice| json!({"model": "claude-opus-5", "tool_choice": choice});
    let by_options = [
        ("model-unsupported", json!({"model": "claude-haiku-4-5"})),
        ("parallel-disabled", json!({"tool_choice": {"type": "auto", "disable_parallel_tool_use": true}})),
        ("forced-tool", forcing(json!({"type": "tool", "name": "query"}))),
        ("forced-tool any", forcing(json!({"type": "any"}))),
        ("code-tool-outdated", json!({"tools": [direct_tool("query"), direct_tool("code_execution")]})),
        ("strict-tool", query(json!({"strict": true}))),
        ("recursive-ref", query(json!({"input_schema": {"properties": {"or": {"$ref": "#"}}}}))),
    ];
    for (name, options) in by_options {
        play(10, direct(&gateway, name).with(options)).await;
    }
    let with_image = json!([{"type": "text", "text": rows(30_000)}, {"type": "image"}]);
    play(10, direct(&gateway, "result-not-text").returning(with_image)).await;
    let mut with_examples = direct(&gateway, "no-first-request");
    with_examples.messages.splice(..0, [user(json!("Hi")), assistant(json!("Hello"))]);
    play(10, with_examples).await;
    let mut by_system = direct(&gateway, "results-only system");
    play(10, by_system.clone()).await;
    by_system.step().await;
    by_system.messages.push(system(json!("Be brief.")));
    by_system.step().await;
    let (mut reminding, mut slow) = (direct(&gateway, "results-only"), direct(&gateway, "result-late"));
    slow.uses_thread = true;
    for app in [&mut reminding, &mut slow] {
        play(9, app.clone()).await;
        app.step().await;
    }
    tokio::time::sleep(Duration::from_millis(1600)).await;
    slow.finish().await;
    reminding.last_blocks().push(json!({"type": "text", "text": "Be brief."}));
    reminding.finish().await;

    let plan = gateway.json("plan");
    assert_eq!(list(&plan["apps"]).len(), 12);
    for app in list(&plan["apps"]) {
        let rule = app["app"].as_str().unwrap().split(' ').next().unwrap();
        // A busy machine can make any tool slow.
        let others = list(&app["blockers"])
            .iter()
            .filter(|found| found["rule"] != "result-late" || rule == "result-late");
        assert_eq!(others.map(|found| &found["rule"]).collect::<Vec<_>>(), [rule], "{app}");
        assert_eq!(json!([app["verdict"], app["settings"]]), json!(["stay", null]), "{app}");
        assert_has(app["reason"].as_str().unwrap(), "blockers must be fixed first");
    }
    assert_has(
        gateway.text("plan"),
        "Blocker results-only, in 1 of 10 conversations: Text, such as a reminder",
    );
}

#[tokio::test]
async fn each_app_is_scaled_to_a_month_by_its_own_days() {
    let database = Database::sqlite().await;
    let (last, minute) = (now() - 5 * DAY, HOUR / 60);
    let every = |app: &'static str, step: i64, hours_ago: std::ops::Range<i64>| {
        hours_ago.step_by(step as usize).map(move |hours| record(last - hours * HOUR, app, 1))
    };
    let nights = [0, 1, 2, 1430, 1431, 1432].map(|minutes| record(last - minutes * minute, "nightly", 1));
    let apps = [
        every("steady", 1, 0..1200),
        every("new", 1, 0..48),
        every("weekly", 168, 0..400),
        every("today", 1, 0..12),
        every("gone", 1, 192..241),
    ];
    let launched = every("launched", 1, 0..120).chain(every("launched", 1, 719..720));
    let office = every("office", 1, 0..5).chain(every("office", 1, 24..29));
    write(&database, &[], apps.into_iter().flatten().chain(nights).chain(launched).chain(office));
    let plan = database.json("plan");
    for (app, usd) in [
        ("steady", 720.0),
        ("new", 720.0),
        ("nightly", 90.0),
        ("weekly", 30.0 / 7.0),
        ("today", 12.0),
        ("launched", 121.0),
        ("office", 150.0),
        ("gone", 147.0),
    ] {
        let found = of_app(&plan, app);
        assert!((number(&found["monthly_billed_usd"]) / usd - 1.0).abs() < 0.01, "{found}");
        assert_eq!(found["days"].is_null(), app == "today");
    }
    assert_has(database.text("plan --since 60d"), "steady: billed $720.00 a month, going by 50.0 days");
}

#[tokio::test]
async fn a_late_price_gives_the_plan_of_a_known_one() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let prices = |model| format!("[prices.models.{model}]\n{PRICES}\n");
    let (gateway, _file) = with_settings(&database, &api.url, &prices("known"));
    for model in ["known", "later"] {
        play(10, direct(&gateway, model).with(json!({"model": model, "system": rows(9000)}))).await;
    }
    assert_eq!(of_app(&gateway.json("plan"), "later")["monthly_billed_usd"], Value::Null);
    stop(gateway).await;

    let both = ["known", "later"].map(prices).concat();
    reprice(&database, &both, "--since 1d --yes");
    let (gateway, _file) = with_settings(&database, &api.url, &both);
    opened(&gateway).await;
    let plan = gateway.json("plan");
    let [known, later] =
        ["known", "later"].map(|app| column(&of_app(&plan, app)["steps"], "estimated_monthly_gain_usd"));
    assert_eq!(list(&known).len(), 2);
    super::reports::assert_alike(&later, &known, "steps");

    // A reader whose settings lack the price goes by the recorded dollars.
    assert_eq!(list(&of_app(&database.json("plan"), "known")["steps"]).len(), 2);
}
