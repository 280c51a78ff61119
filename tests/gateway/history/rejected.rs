//! A record that the database will never take holds up no others.

use super::*;
use crate::{rig::assert_has, support::app::App};

on_both! {
    it_is_set_aside_counted_and_noted_and_the_rest_of_its_batch_is_written,
    a_database_that_rejects_every_record_counts_as_down_and_loses_none,
    one_that_is_rejected_for_its_time_is_noted_at_the_present,
    a_cost_that_is_not_finite_spoils_no_total,
}

/// Returns the statement that ends it.
async fn reject(database: &Database, condition: &str) -> &'static str {
    let (start, end) = match database {
        Database::Sqlite(_) => (
            format!(
                "CREATE TRIGGER picky BEFORE INSERT ON ptc_records WHEN NEW.{condition}
                 BEGIN SELECT RAISE(ABORT, 'picky'); END"
            ),
            "DROP TRIGGER picky",
        ),
        Database::Postgres(_) => (
            format!("ALTER TABLE ptc_records ADD CONSTRAINT picky CHECK (NOT {condition})"),
            "ALTER TABLE ptc_records DROP CONSTRAINT picky",
        ),
    };
    database.execute(&start).await;
    end
}

async fn it_is_set_aside_counted_and_noted_and_the_rest_of_its_batch_is_written(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    opened(&gateway).await;
    reject(&database, "detail LIKE '%unwanted%'").await;
    let mut unwanted = Vec::new();
    for number in 0..20 {
        let app = if number % 7 == 3 { "unwanted" } else { "shop" };
        let reply = App::new(&gateway.url, "rounds=0").named(app).step().await;
        unwanted.extend((app == "unwanted").then(|| reply.header("request-id").to_owned()));
    }
    written(&gateway).await;

    let report = gateway.json("report --by app");
    assert_eq!(column(&report["rows"], "requests"), json!([17]));
    assert_has(report["notes"].to_string(), "3 records of this period were dropped");
    assert_eq!(gateway.total("ptc_history_dropped_records_total").await, 3.0);
    assert_eq!(gateway.total("ptc_history_up").await, 1.0);
    for request_id in unwanted {
        gateway.logs(&request_id).await;
    }
    let log = gateway.log();
    assert_eq!(log.lines().filter(|line| line.contains("set aside") && line.contains("picky")).count(), 3);
    assert!(!log.contains("queue is full"), "{log}");
}

async fn a_database_that_rejects_every_record_counts_as_down_and_loses_none(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    opened(&gateway).await;
    let end = reject(&database, "bytes > 0").await;
    App::new(&gateway.url, "rounds=3").finish().await;
    gateway.reaches("ptc_history_up", 0.0).await;

    database.execute(end).await;
    written(&gateway).await;
    assert_tally(&gateway.totals(), &api);
    assert_eq!(gateway.total("ptc_history_dropped_records_total").await, 0.0);
}

/// Gives the numbers of records that were written, dropped, and left in the queue.
fn try_to_write(database: &Database, records: impl IntoIterator<Item = StoredRecord>) -> [u64; 3] {
    let sources = Sources::default().set("history.url", &database.url()).set("history.flush_timeout", "30s");
    let history = History::from_settings(&sources.load().unwrap()).unwrap().unwrap();
    records.into_iter().for_each(|record| history.add(record));
    std::thread::scope(|scope| scope.spawn(|| history.flush()).join()).unwrap();
    [history.stats().written, history.stats().dropped, history.stats().queued]
}

async fn one_that_is_rejected_for_its_time_is_noted_at_the_present(database: Database) {
    write(&database, &[], [record(now(), "shop", 1)]);
    reject(&database, &format!("time_us > {}", now() + DAY)).await;
    let records = [record(now() + 2 * DAY, "shop", 10), record(now(), "shop", 100)];
    assert_eq!(try_to_write(&database, records), [1, 1, 0]);
    assert_eq!(database.number("SELECT SUM(dropped_records) FROM ptc_daily_dropped").await, 1.0);
}

async fn a_cost_that_is_not_finite_spoils_no_total(database: Database) {
    let records = [1.0, f64::INFINITY, 10.0, f64::NAN, 100.0].map(|usd| {
        let mut record = record(now(), "shop", 1);
        record.detail.charges[0].usd = Some(usd);
        record
    });
    assert_eq!(try_to_write(&database, records), [3, 2, 0]);
    assert_eq!(database.totals()["billed_usd"], 111.0);
}
