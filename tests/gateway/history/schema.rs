//! The schema's version: made once, never touched if newer, and version 1 for ever readable.

use super::*;
use crate::{rig::assert_has, support::app::App};

on_both! {
    many_replicas_can_start_at_once_on_an_empty_database,
    a_newer_schema_is_left_untouched,
    a_reader_changes_nothing_in_a_database_without_a_history,
    version_1_opens_whole_and_takes_new_records,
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
    assert_eq!(database.rows("SELECT * FROM ptc_schema").await, [["2"]]);
}

async fn a_newer_schema_is_left_untouched(database: Database) {
    let api = StandIn::start();
    let running = gateway_on(&database.url(), &api.url, &[]);
    opened(&running).await;
    database.execute("UPDATE ptc_schema SET version = 99").await;
    let message = "its schema has version 99, and this release knows up to version 2";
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

/// The files in `version-1` are dumps that the first release with a history wrote. They must never change.
async fn version_1_opens_whole_and_takes_new_records(database: Database) {
    let dump = match database {
        Database::Sqlite(_) => include_str!("version-1/sqlite.sql"),
        Database::Postgres(_) => include_str!("version-1/postgres.sql"),
    };
    database.execute(dump).await;
    // A reader does not migrate it.
    assert_eq!((database.json("report")["trials"].is_null(), database.run("plan").code), (true, 0));
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[("history.keep", "100y")]);
    opened(&gateway).await;
    let expected: Value = serde_json::from_str(include_str!("version-1/expected.json")).unwrap();
    for (command, expected) in expected.as_object().unwrap() {
        super::reports::assert_alike(&gateway.json(command), expected, command);
    }

    let before = number(&gateway.totals()["billed_usd"]);
    App::new(&gateway.url, "rounds=1").named("shop").finish().await;
    written(&gateway).await;
    assert_near(&gateway.totals()["billed_usd"], before + api.billed_usd());
}
