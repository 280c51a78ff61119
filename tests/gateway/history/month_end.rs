//! A whole month through a gateway whose clock libfaketime moves, against the stand-in's own tally.

use std::fs;

use jiff::{ToSpan, civil::date};
use tempfile::NamedTempFile;

use super::{
    batches::{create, fetch},
    copy::copy,
    *,
};
use crate::support::{
    app::{App, rows},
    clock,
    gateway::serve,
};

const ZONE: &str = "America/Los_Angeles";
const SETTINGS: &str = "prices.discount = 0.15\napps.shop.team = 'commerce'\n";
const WRONG: &str = "prices.discount = 0.15\nprices.models.claude-opus-5-5.output = 200.0\n";

#[tokio::test]
#[ignore = "needs PostgreSQL and libfaketime"]
async fn november_equals_the_tally_after_expiry_a_correction_and_a_copy_there_and_back() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let [offset, file] = [(); 2].map(|()| NamedTempFile::new().unwrap());
    let set_clock = |day: jiff::civil::Date, hour, minute| {
        let time = day.at(hour, minute, 0, 0).in_tz(ZONE).unwrap().timestamp();
        let next = NamedTempFile::new().unwrap();
        fs::write(&next, format!("{:+}", time.as_second() - Timestamp::now().as_second())).unwrap();
        next.persist(offset.path()).unwrap();
    };

    // From the 10th to the 20th, the gateway has a wrong price and no team. Daylight saving ends on the 2nd.
    let mut tallies = Vec::new();
    for day in date(2025, 10, 31).series(1.day()).take(32) {
        tallies.push(0.85 * api.billed_usd());
        fs::write(&file, if (10..20).contains(&day.day()) { WRONG } else { SETTINGS }).unwrap();
        set_clock(day, 0, 1);
        let mut command =
            serve(binary(), &api.url, &[("history.url", &database.url()), ("history.time_zone", ZONE)]);
        command.envs(clock::variables(offset.path())).arg("--config").arg(file.path());
        let gateway = Gateway::spawn(command);
        let results = create(&gateway, "nightly", 50).await;
        for (hour, minute, fault) in [(0, 2, "cut"), (16, 30, ""), (23, 58, "")] {
            set_clock(day, hour, minute);
            App::new(&gateway.url, "rounds=2").named("shop").returning(rows(5000)).finish().await;
            fetch(&gateway, "nightly", &results, fault).await;
        }
        stop(gateway).await;
    }
    let tally = tallies[31] - tallies[1];
    let november = |database: &Database| database.json("report --since 2025-11 --until 2025-12 --by team");
    let assert_right = |report: &Value| {
        assert_near(&report["total"]["billed_usd"], tally);
        assert_eq!(report["total"]["unmetered_requests"], 0);
        assert_eq!(json!([column(&report["rows"], "team"), report["notes"]]), json!([["", "commerce"], []]));
    };
    println!(
        "November: ${tally:.6}, and with the wrong price {}",
        november(&database)["total"]["billed_usd"]
    );
    assert!(number(&november(&database)["total"]["billed_usd"]) > tally + 1.0);

    // One copy is corrected from its records, and the other from its totals.
    let expired = Database::sqlite().await;
    copy(&database, &expired);
    let uncorrected = november(&expired);
    expire_as_of_now(&expired).await;
    assert_eq!(november(&expired), uncorrected);
    for database in [&database, &expired] {
        reprice(database, SETTINGS, "--since 2025-11 --until 2025-12 --yes");
        assert_right(&november(database));
    }
    assert_eq!(november(&database)["prices"], november(&expired)["prices"]);

    let (server, back) = (Database::postgres().await, Database::sqlite().await);
    copy(&database, &server);
    assert_right(&november(&server));
    expire_as_of_now(&server).await;
    copy(&server, &back);
    for database in [&server, &back] {
        assert_right(&november(database));
        let in_view =
            "SELECT SUM(billed_usd) FROM ptc_daily_usage WHERE day BETWEEN '2025-11-01' AND '2025-11-30'";
        assert_near(&json!(database.number(in_view).await), tally);
    }
}

/// A history takes a long leap in time only slowly, so it is told that it has been in use since.
async fn expire_as_of_now(database: &Database) {
    database.execute(&format!("UPDATE ptc_writers SET written_us = {}", now())).await;
    expire(database).await;
}
