//! No single clock can make records expire. libfaketime moves the clock of one gateway.

use std::{fs, path::Path};

use tempfile::NamedTempFile;

use super::*;
use crate::support::{app::App, clock, gateway::serve};

on_both! {
    #[ignore = "needs libfaketime"]
    a_clock_that_is_a_year_ahead_deletes_nothing_whether_or_not_it_serves,
    #[ignore = "needs libfaketime"]
    a_clock_that_jumps_while_its_gateway_runs_deletes_nothing,
    a_week_with_no_gateway_delays_no_expiry,
    records_expire_as_time_passes_also_across_a_restart,
}

fn gateway_with_clock(offset: &Path, database: &Database, api: &StandIn) -> Gateway {
    let mut command = serve(binary(), &api.url, &[("history.url", &database.url())]);
    command.envs(clock::variables(offset));
    Gateway::spawn(command)
}

/// Records of the last 80 days, and a mark of a trial's conversation.
async fn fill(database: &Database) {
    write(database, &[], (0..80).map(|age| record(now() - age * DAY, "earlier", 1)));
    database.execute(&format!("INSERT INTO ptc_trial_marks VALUES ('mark', 1, {})", now())).await;
}

/// Has the gateway look for expired records, as a reload does. An old mark goes last, and so shows that it has.
async fn expire(gateway: &Gateway, database: &Database) {
    let reloads = gateway.total("ptc_settings_reloads_total").await;
    let probe = "SELECT COUNT(*) FROM ptc_trial_marks WHERE mark = 'expired'";
    database.execute("INSERT INTO ptc_trial_marks VALUES ('expired', 1, 0)").await;
    gateway.signal(Signal::HUP);
    gateway.reaches("ptc_settings_reloads_total", reloads + 1.0).await;
    eventually("expiry", async || database.number(probe).await == 0.0).await;
}

async fn assert_kept(database: &Database) {
    let count = async |rows| database.number(&format!("SELECT COUNT(*) FROM {rows}")).await;
    assert_eq!(count("ptc_records WHERE detail LIKE '%earlier%'").await, 80.0);
    assert_eq!(count("ptc_totals WHERE hours = 1 AND app = 'earlier'").await, 80.0);
    assert_eq!(count("ptc_trial_marks").await, 1.0);
}

async fn serve_next_year(gateway: &Gateway, database: &Database) {
    App::new(&gateway.url, "rounds=1").finish().await;
    written(gateway).await;
    assert!(database.number("SELECT MAX(time_us) FROM ptc_records").await > (now() + 364 * DAY) as f64);
}

async fn a_clock_that_is_a_year_ahead_deletes_nothing_whether_or_not_it_serves(database: Database) {
    let (api, offset) = (StandIn::start(), NamedTempFile::new().unwrap());
    fs::write(&offset, "+365d").unwrap();
    fill(&database).await;
    // The last finds records from its own time.
    for serves in [false, true, false] {
        let gateway = gateway_with_clock(offset.path(), &database, &api);
        if serves {
            serve_next_year(&gateway, &database).await;
        }
        expire(&gateway, &database).await;
        stop(gateway).await;
        assert_kept(&database).await;
    }
}

async fn a_clock_that_jumps_while_its_gateway_runs_deletes_nothing(database: Database) {
    let (api, [offset, later]) = (StandIn::start(), [(); 2].map(|()| NamedTempFile::new().unwrap()));
    fs::write(&offset, "+0d").unwrap();
    fill(&database).await;
    let gateway = gateway_with_clock(offset.path(), &database, &api);
    expire(&gateway, &database).await;

    fs::write(&later, "+365d").unwrap();
    later.persist(offset.path()).unwrap();
    serve_next_year(&gateway, &database).await;
    expire(&gateway, &database).await;
    assert_kept(&database).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and libfaketime"]
async fn a_wrong_clock_that_the_gateway_shares_with_its_server_deletes_nothing() {
    let (api, mut database) = (StandIn::start(), Database::postgres().await);
    fill(&database).await;
    let Database::Postgres(server) = &mut database else { unreachable!() };
    let offset = server.file("offset", "+365d");
    server.crash();
    server.environment = clock::variables(&offset);
    server.resume().await;
    assert!(database.number("SELECT EXTRACT(EPOCH FROM now()) * 1000000").await > (now() + 364 * DAY) as f64);

    let gateway = gateway_with_clock(&offset, &database, &api);
    serve_next_year(&gateway, &database).await;
    expire(&gateway, &database).await;
    assert_kept(&database).await;
}

async fn a_week_with_no_gateway_delays_no_expiry(database: Database) {
    write(&database, &[("history.keep", "1y")], [89, 91].map(|age| record(now() - age * DAY, "earlier", 1)));
    database.execute(&format!("UPDATE ptc_writers SET written_us = {}", now() - 7 * DAY)).await;
    let _gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[]);
    eventually("expiry", async || database.number("SELECT COUNT(*) FROM ptc_records").await == 1.0).await;
}

async fn records_expire_as_time_passes_also_across_a_restart(database: Database) {
    let api = StandIn::start();
    write(&database, &[], [record(now(), "earlier", 1)]);
    let gateway = gateway_on(&database.url(), &api.url, &[("history.keep", "1s")]);
    App::new(&gateway.url, "rounds=1").finish().await;
    written(&gateway).await;
    eventually("expiry", async || database.number("SELECT COUNT(*) FROM ptc_records").await == 0.0).await;
    assert_eq!(database.totals()["requests"], 3);
}
