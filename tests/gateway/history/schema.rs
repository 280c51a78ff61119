//! The schema's version: made once, never touched if newer, and each released one for ever readable.

use std::fs;

use super::*;
use crate::{rig::assert_has, support::app::App};

on_both! {
    many_replicas_can_start_at_once_on_an_empty_database,
    a_newer_schema_is_left_untouched,
    a_reader_changes_nothing_in_a_database_without_a_history,
    a_reader_takes_a_measure_that_the_history_lacks_as_zero,
    version_1_opens_whole_and_takes_new_records,
    version_2_opens_whole_and_takes_new_records,
    what_version_1_left_without_a_price_can_get_one_after_its_records_have_expired,
}

async fn many_replicas_can_start_at_once_on_an_empty_database(database: Database) {
    let barrier = std::sync::Barrier::new(12);
    std::thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| {
                barrier.wait();
                write(&database, &[], [record(now(), "app", 1)]);
            });
        }
    });
    assert_eq!(database.totals()["billed_usd"], 12.0);
    assert_eq!(database.rows("SELECT version FROM ptc_schema").await, [["3"]]);
}

async fn a_newer_schema_is_left_untouched(database: Database) {
    let api = StandIn::start();
    let running = gateway_on(&database.url(), &api.url, &[]);
    opened(&running).await;
    database.execute("UPDATE ptc_schema SET version = 99").await;
    let message = "its schema has version 99, and this release knows up to version 3";
    for gateway in [running, gateway_on(&database.url(), &api.url, &[])] {
        App::new(&gateway.url, "rounds=1").finish().await;
        gateway.logs(message).await;
        gateway.reaches("ptc_history_up", 0.0).await;
        assert_has(gateway.run("report --by app").stderr, message);
    }
    assert_has(database.run("report").stderr, message);
    assert_eq!(
        database.number("SELECT (SELECT COUNT(*) FROM ptc_writers) + version FROM ptc_schema").await,
        99.0
    );
}

async fn a_reader_changes_nothing_in_a_database_without_a_history(database: Database) {
    database.execute("CREATE TABLE other (id INTEGER)").await;
    for _ in 0..2 {
        let ran = database.run("report");
        assert_eq!(ran.code, 1);
        assert_has(ran.stderr, "no gateway has written a history to it");
    }
}

async fn a_reader_takes_a_measure_that_the_history_lacks_as_zero(database: Database) {
    write(&database, &[], [record(now(), "app", 3)]);
    database.execute("ALTER TABLE ptc_totals DROP COLUMN estimated_direct_input_tokens").await;
    assert_eq!(database.totals()["billed_usd"], 3.0);
}

/// Loads the dump that a release with this version of the schema wrote. Those files must never change.
pub async fn restore(database: &Database, version: u8) -> String {
    let kind = if matches!(database, Database::Sqlite(_)) { "sqlite" } else { "postgres" };
    let stem = format!("{}/tests/gateway/history/version-{version}/{kind}", env!("CARGO_MANIFEST_DIR"));
    database.execute(&fs::read_to_string(format!("{stem}.sql")).unwrap()).await;
    stem
}

/// `expected` has what that release answered to each command, or at each path.
async fn assert_opens_whole_and_takes_new_records(database: &Database, expected: &str) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[("history.keep", "100y")]);
    opened(&gateway).await;
    let mut expected: Value = serde_json::from_str(expected).unwrap();
    // Advice and gains are estimated anew. A plan's bill has come to include a trial's changed conversations, and
    // late prices.
    expected
        .pointer_mut("/~1history~1status.json")
        .and_then(Value::as_object_mut)
        .map(|status| status.remove("advice"));
    for app in expected.pointer_mut("/plan/apps").and_then(Value::as_array_mut).into_iter().flatten() {
        let has_more = app["app"] == "tried" || app["app"] == "lab";
        let is_new =
            |key: &str| key.starts_with("estimated") || has_more && key.starts_with("monthly_billed");
        app.as_object_mut().unwrap().retain(|key, _| !is_new(key));
    }
    // A cut response has come to be a finding.
    for explained in expected.as_object_mut().unwrap().values_mut() {
        for turn in explained.get_mut("turns").and_then(Value::as_array_mut).into_iter().flatten() {
            if turn["outcome"] == "cut" {
                turn["findings"] = json!([{"problem": "response-cut"}]);
            }
        }
    }
    for (question, expected) in expected.as_object().unwrap() {
        let found = if question.starts_with('/') {
            gateway.admin(question).await.json()
        } else {
            gateway.json(question)
        };
        // Rows have come to be sorted by cost.
        super::reports::assert_alike(&sorted_by_name(found), &sorted_by_name(expected.clone()), question);
    }

    let before = number(&gateway.totals()["billed_usd"]);
    App::new(&gateway.url, "rounds=1").named("shop").finish().await;
    written(&gateway).await;
    assert_near(&gateway.totals()["billed_usd"], before + api.billed_usd());
}

async fn version_1_opens_whole_and_takes_new_records(database: Database) {
    restore(&database, 1).await;
    // A reader does not migrate it.
    assert_eq!((database.json("report")["trials"].is_null(), database.run("plan").code), (true, 0));
    assert_opens_whole_and_takes_new_records(&database, include_str!("version-1/expected.json")).await;
}

async fn version_2_opens_whole_and_takes_new_records(database: Database) {
    let stem = restore(&database, 2).await;
    assert_has(database.run("history delete --app shop --yes").stderr, "from an earlier release");
    // A reader does not migrate it.
    assert!(database.json("report")["trials"][0]["programmatic"]["conversations"].as_u64() > Some(0));
    for row in database.rows("SELECT detail FROM ptc_records").await {
        let record =
            StoredRecord { detail: serde_json::from_str(&row[0]).unwrap(), ..StoredRecord::default() };
        assert_eq!(serde_json::to_string(&record.detail).unwrap(), row[0], "the stored form has changed");
    }
    assert_opens_whole_and_takes_new_records(&database, &fs::read_to_string(format!("{stem}.json")).unwrap())
        .await;
}

async fn what_version_1_left_without_a_price_can_get_one_after_its_records_have_expired(database: Database) {
    restore(&database, 1).await;
    let before = database.json("report --by model");
    let row = list(&before["rows"]).iter().find(|row| row["model"] == "in-house-a").unwrap();
    let at_opus_prices = (4.0 * number(&row["input_tokens"]) + 20.0 * number(&row["output_tokens"])) / 1e6;
    expire(&database).await;

    let shown = reprice(
        &database,
        "[prices.models.in-house-a]\nalias_of = 'claude-opus-5-5'",
        "--since 2020-01 --yes",
    );
    assert_has(shown, "Only their sums are kept");
    let after = database.totals();
    assert_near(&after["billed_usd"], number(&before["total"]["billed_usd"]) + at_opus_prices);
    assert_eq!(
        [&after["unpriced_tokens"], &after["input_tokens"]],
        [&json!(0), &before["total"]["input_tokens"]]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_migration_waits_for_a_transaction_of_the_earlier_release_and_does_not_deadlock_with_it() {
    let database = Database::postgres().await;
    restore(&database, 2).await;
    let old = database.session().await;
    old.execute("BEGIN; SELECT version FROM ptc_schema").await;
    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", "100y")]);
    eventually("the wait", async || {
        database.number("SELECT COUNT(*) FROM pg_locks WHERE NOT granted").await > 0.0
    })
    .await;
    old.execute("UPDATE ptc_writers SET batch = batch + 1; UPDATE ptc_totals SET requests = 7; COMMIT").await;
    opened(&gateway).await;
    assert_eq!(gateway.total("ptc_history_errors_total").await, 0.0);
    assert_eq!(database.number("SELECT MIN(requests) FROM ptc_totals WHERE terms = 'unknown'").await, 7.0);
}
