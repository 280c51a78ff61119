//! `history copy`.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use super::{reprice::with_settings, schema::restore, trials::trial, *};
use crate::{
    rig::assert_has,
    support::app::{App, direct_tool},
};

on_both! {
    every_table_goes_there_and_back_and_a_gateway_goes_on_with_it,
    an_earlier_copy_is_replaced_and_no_other_history_is,
    a_kill_leaves_the_earlier_copy_and_a_gateway_can_write_meanwhile,
    a_released_version_is_copied_as_it_is,
    a_backup_does_not_undo_a_correction_even_a_month_later,
}

fn try_copy(from: &Database, to: &Database) -> Ran {
    run(binary().args(["history", "copy", &from.url(), &to.url()]), "")
}

#[track_caller]
pub fn copy(from: &Database, to: &Database) {
    let ran = try_copy(from, to);
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
}

async fn contents(database: &Database) -> std::collections::BTreeMap<String, Vec<Vec<String>>> {
    let mut tables = std::collections::BTreeMap::new();
    for table in database.tables().await {
        let mut rows = database.rows(&format!("SELECT * FROM {table}")).await;
        rows.sort();
        tables.insert(table, rows);
    }
    tables
}

async fn every_table_goes_there_and_back_and_a_gateway_goes_on_with_it(database: Database) {
    let (api, original, back) = (StandIn::start(), Database::sqlite().await, Database::sqlite().await);
    let app = |gateway: &Gateway| {
        App::new(&gateway.url, "rounds=2").named("shop").with(json!({"tools": [direct_tool("query")]}))
    };
    let (gateway, _file) = with_settings(&original, &api.url, &trial("programmatic", 1.0));
    app(&gateway).finish().await;
    stop(gateway).await;

    let path = &back.url()["sqlite://".len()..];
    fs::write(path, "").unwrap();
    copy(&original, &database);
    copy(&database, &back);
    assert_eq!(contents(&back).await, contents(&original).await);
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);

    let gateway = gateway_on(&database.url(), &api.url, &[]);
    app(&gateway).finish().await;
    stop(gateway).await;
    copy(&database, &original);
    assert_tally(&original.totals(), &api);
}

async fn age(database: &Database) {
    database.execute(&format!("UPDATE ptc_writers SET written_us = written_us - {}", 31 * DAY)).await;
}

async fn forget_writers(database: &Database) {
    age(database).await;
    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", "100y")]);
    eventually("expiry", async || database.number("SELECT COUNT(*) FROM ptc_writers").await == 0.0).await;
    stop(gateway).await;
}

async fn a_backup_does_not_undo_a_correction_even_a_month_later(database: Database) {
    let backup = Database::sqlite().await;
    write(&database, &[], [record(now(), "kept", 1), record(now(), "erased", 1)]);
    copy(&database, &backup);
    database.text("history delete --app erased --yes");
    assert_eq!(try_copy(&backup, &database).code, 2);
    forget_writers(&database).await;
    age(&backup).await;
    assert_eq!(try_copy(&backup, &database).code, 2);
    copy(&database, &backup);
    assert_bills(&backup, &[("kept", 1.0)]).await;
}

async fn an_earlier_copy_is_replaced_and_no_other_history_is(database: Database) {
    let (original, unrelated) = (Database::sqlite().await, Database::sqlite().await);
    for expected in [1.0, 2.0] {
        write(&original, &[], [record(now(), "app", 1)]);
        copy(&original, &database);
        assert_eq!(database.totals()["billed_usd"], expected);
    }
    // A month later, the original has forgotten the gateways that wrote it.
    age(&database).await;
    forget_writers(&original).await;
    copy(&original, &database);

    write(&unrelated, &[], [record(now(), "app", 100)]);
    let assert_refused = |source, usd: f64| {
        let ran = try_copy(source, &database);
        assert_eq!((ran.code, database.totals()["billed_usd"].as_f64()), (2, Some(usd)));
        assert_has(ran.stderr, "it has records or corrections that the source lacks");
    };
    assert_refused(&unrelated, 2.0);
    write(&database, &[], [record(now(), "app", 10)]);
    assert_refused(&original, 12.0);
}

async fn a_kill_leaves_the_earlier_copy_and_a_gateway_can_write_meanwhile(database: Database) {
    let (api, original, count) = (StandIn::start(), Database::sqlite().await, 30_000);
    write(&original, &[], [record(now(), "old", 1)]);
    copy(&original, &database);
    write(&original, &[], (1..count).map(|number| record(now() - number, "old", 1)));
    let copying = |from: &Database, to: &Database| {
        binary().args(["history", "copy", &from.url(), &to.url()]).stdout(Stdio::null()).spawn().unwrap()
    };

    // Either database grows before the commit.
    let size = async || match &database {
        Database::Sqlite(_) => fs::metadata(&database.url()["sqlite://".len()..]).unwrap().len() as f64,
        Database::Postgres(_) => database.bytes().await,
    };
    let (before, mut killed) = (size().await, copying(&original, &database));
    while size().await < before + 1e6 {
        assert_eq!(killed.try_wait().unwrap(), None);
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
    }
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert_bills(&database, &[("old", 1.0)]).await;
    copy(&original, &database);
    assert_bills(&database, &[("old", count as f64)]).await;

    let (gateway, backup) = (gateway_on(&database.url(), &api.url, &[]), Database::sqlite().await);
    App::new(&gateway.url, "rounds=1").named("live").finish().await;
    written(&gateway).await;
    let mut running = copying(&database, &backup);
    while running.try_wait().unwrap().is_none() {
        App::new(&gateway.url, "rounds=1").named("live").finish().await;
    }
    written(&gateway).await;
    assert_eq!(gateway.total("ptc_history_errors_total").await, 0.0);
    assert_bills(&database, &[("old", count as f64), ("live", api.billed_usd())]).await;
    let copied = number(&backup.rows_by("app")[0]["billed_usd"]);
    assert_bills(&backup, &[("old", count as f64), ("live", copied)]).await;
}

async fn a_released_version_is_copied_as_it_is(database: Database) {
    let (original, back) = (Database::sqlite().await, Database::sqlite().await);
    restore(&original, 2).await;
    let before = contents(&original).await;
    for (from, to) in [(&original, &database), (&original, &database), (&database, &back)] {
        copy(from, to);
    }
    assert_eq!([&contents(&back).await, &contents(&original).await], [&before, &before]);
}

#[tokio::test]
async fn a_bad_url_is_named_without_its_password_and_a_missing_source_creates_nothing() {
    let (missing, target) = (Database::sqlite().await, Database::sqlite().await);
    for (from, code, message) in [
        ("mysql://user:s3cr3t@127.0.0.1/db", 2, "FROM_URL: expected sqlite://PATH"),
        ("memory", 2, "FROM_URL: expected sqlite://PATH"),
        (&target.url(), 2, "the same database"),
        (&missing.url(), 1, "cannot read sqlite://"),
    ] {
        let ran = run(binary().args(["history", "copy", from, &target.url()]), "");
        assert!(
            ran.code == code && ran.stderr.contains(message) && !ran.stderr.contains("s3cr3t"),
            "{}",
            ran.stderr
        );
    }
    assert!(!fs::exists(&target.url()["sqlite://".len()..]).unwrap());
}
