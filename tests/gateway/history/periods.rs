//! Periods, expiry and the bounds on disk use, with records from other days.

use super::*;
use crate::rig::assert_has;

on_both! {
    any_period_sums_exactly_the_records_within_it,
    totals_of_many_pages_are_each_summed_once,
    days_and_months_are_in_utc_and_until_is_exclusive,
    a_month_in_any_zone_is_the_same_once_its_records_have_expired,
    another_zone_leaves_earlier_days_as_they_are,
    records_expire_and_their_totals_stay,
    the_oldest_records_go_when_the_size_is_reached,
}

fn text(time: i64) -> String {
    Timestamp::from_microsecond(time).unwrap().to_string()
}

async fn any_period_sums_exactly_the_records_within_it(database: Database) {
    let (mut random, start) = (fastrand::Rng::with_seed(13), (now() / DAY - 6) * DAY);
    let mut time =
        || start + random.i64(0..5 * 24) * HOUR + [0, 1, HOUR - 1, random.i64(0..HOUR)][random.usize(0..4)];
    // More than a page of them share one time.
    let crowded = time();
    let times: Vec<_> = std::iter::repeat_with(&mut time).take(1500).chain([crowded; 1200]).collect();
    write(&database, &[], times.iter().map(|&time| record(time, "app", 1)));

    let ends = times.chunks(2).take(12).map(|ends| (ends[0].min(ends[1]), ends[0].max(ends[1])));
    for (since, until) in ends.chain([(crowded, crowded + 1)]) {
        let expected = times.iter().filter(|time| (since..until).contains(time)).count() as f64;
        for by in ["day", "conversation"] {
            let report =
                database.json(&format!("report --since {} --until {} --by {by}", text(since), text(until)));
            assert_eq!(report["total"]["billed_usd"], expected, "{since} to {until}");
            assert_eq!(report["notes"], json!([]));
        }
    }
}

async fn totals_of_many_pages_are_each_summed_once(database: Database) {
    let start = (now() / DAY - 6) * DAY;
    write(&database, &[], (0..4).map(|day| record(start + day * DAY, "app", 1)));
    let columns = database.rows("SELECT * FROM ptc_totals").await[0].len();
    // 4,000 more apps on each day, so that a page ends within the second and the fourth.
    let copies = format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 4000)
         INSERT INTO ptc_totals SELECT hours, start_us, app || n, team, fingerprint, model, outcome, tool, rule,
         terms, prices, requests{} FROM numbers, ptc_totals WHERE hours = 24",
        ", 0".repeat(columns - 12)
    );
    database.execute(&copies).await;
    assert_eq!(column(&database.json("report --by day")["rows"], "requests"), json!([4001; 4].to_vec()));
}

async fn days_and_months_are_in_utc_and_until_is_exclusive(database: Database) {
    let midnight = "2025-03-01T00:00:00Z".parse::<Timestamp>().unwrap().as_microsecond();
    let records = [(midnight - 1, 1), (midnight, 10), (midnight + DAY, 100)];
    write(&database, &[("history.keep", "100y")], records.map(|(time, usd)| record(time, "app", usd)));
    let billed = |flags: &str, by: &str| {
        let rows = &database.json(&format!("report {flags} --by {by}"))["rows"];
        json!([column(rows, by), column(rows, "billed_usd")])
    };
    assert_eq!(billed("", "month"), json!([["2025-02", "2025-03"], [1.0, 110.0]]));
    assert_eq!(billed("--until 2025-03-02", "day"), json!([["2025-02-28", "2025-03-01"], [1.0, 10.0]]));
    assert_eq!(
        billed("--since 2025-03-01T09:00:00+09:00 --until 7d", "month"),
        json!([["2025-03"], [110.0]])
    );
    assert_eq!(billed("--since 7d", "day"), json!([[], []]));
}

async fn a_month_in_any_zone_is_the_same_once_its_records_have_expired(database: Database) {
    // Each month has a change of daylight saving, or begins off the hour, or both.
    for (zone, month, next, hours) in [
        ("America/Los_Angeles", "2021-11", "2021-12", 721.0),
        ("Asia/Kathmandu", "2022-02", "2022-03", 672.0),
        ("Australia/Lord_Howe", "2022-10", "2022-11", 743.5),
    ] {
        let zoned = |month| format!("{month}-01T00:00[{zone}]");
        let [start, end] =
            [month, next].map(|month| zoned(month).parse::<jiff::ZonedDateTime>().unwrap().timestamp());
        let times = (start.as_microsecond() - HOUR..end.as_microsecond() + HOUR).step_by(HOUR as usize / 4);
        let settings = [("history.time_zone", zone), ("history.keep", "100y")];
        write(&database, &settings, times.map(|time| record(time, zone, 1)));

        let periods = [
            [month.to_owned(), next.to_owned()],
            [zoned(month), format!("{next}[{zone}]")],
            [start, end].map(|end| end.to_string()),
        ];
        let reports = || {
            periods.each_ref().map(|[since, until]| {
                database.json(&format!("report --since {since} --until {until} --by day"))
            })
        };
        let before = reports();
        assert!(before.iter().all(|report| *report == before[0]));
        assert_eq!(
            [&before[0]["total"]["billed_usd"], &before[0]["time_zone"]],
            [&json!(4.0 * hours), &json!(zone)]
        );
        assert_eq!(
            [&before[0]["rows"][0]["day"], &before[0]["rows"][0]["billed_usd"]],
            [&json!(format!("{month}-01")), &json!(96.0)]
        );
        let by_conversation =
            database.json(&format!("report --since {month} --until {next} --by month,conversation"));
        assert_eq!(by_conversation["total"], before[0]["total"]);
        let in_view = format!(
            "SELECT SUM(billed_usd) FROM ptc_daily_usage WHERE day >= '{month}-01' AND day < '{next}-01'"
        );
        assert_eq!(database.number(&in_view).await, 4.0 * hours);

        expire(&database).await;
        assert_eq!(reports(), before);
        let heading = format!("from {month}-01 until {next}-01 ({zone})");
        assert_has(database.text(&format!("report --since {month} --until {next}")), &heading);
    }
    assert_has(database.run("report --since 2021-11-01T00:00[America/Nowhere]").stderr, "America/Nowhere");
}

async fn another_zone_leaves_earlier_days_as_they_are(database: Database) {
    let midnight = "2025-12-01T00:00:00Z".parse::<Timestamp>().unwrap().as_microsecond();
    let from_a_wrong_clock = record(now() + 900 * DAY, "app", 1);
    write(&database, &[("history.keep", "100y")], [record(midnight - HOUR, "app", 1), from_a_wrong_clock]);
    let november = database.json("report --since 2025-11 --until 2025-12 --by day");

    // There, the first of these is still in November.
    let settings = [("history.time_zone", "America/Los_Angeles"), ("history.keep", "100y")];
    let records =
        [(1, 10), (31, 100), (32, 1000)].map(|(hours, usd)| record(midnight + hours * HOUR, "app", usd));
    write(&database, &settings, records);
    assert_eq!(database.json("report --since 2025-11 --until 2025-12 --by day"), november);
    let report = database.json("report --until 2026-01 --by day");
    assert_eq!(column(&report["rows"], "day"), json!(["2025-11-30", "2025-12-01", "2025-12-02"]));
    assert_eq!(column(&report["rows"], "billed_usd"), json!([1.0, 110.0, 1000.0]));
    assert_eq!(
        report["notes"],
        json!(["Days up to 2025-11-30 are in UTC, and later ones in America/Los_Angeles."])
    );
}

async fn records_expire_and_their_totals_stay(database: Database) {
    let day = (now() / DAY - 30) * DAY;
    let (oldest, old, recent) = (day + 5 * HOUR + 7, day + 10 * DAY + 5 * HOUR + 7, now() - HOUR);
    write(&database, &[], [record(oldest, "app", 1), record(old, "app", 10), record(recent, "app", 100)]);
    assert_eq!(database.run(&format!("explain req_{old}")).code, 0);
    let before = database.json("report --by day");

    let _gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", "7d")]);
    eventually("expiry", async || database.number("SELECT COUNT(*) FROM ptc_records").await == 1.0).await;
    assert_eq!(database.json("report --by day"), before);
    assert_has(database.run(&format!("explain req_{old}")).stderr, "may have expired");
    assert_eq!(database.number("SELECT COUNT(*) FROM ptc_totals WHERE hours = 1").await, 2.0);

    let by_conversation = database.json("report --by conversation");
    assert_eq!(column(&by_conversation["rows"], "billed_usd"), json!([100.0, 11.0]));
    assert_has(by_conversation["notes"].to_string(), "have no conversation");

    let widened = database.json(&format!("report --since {} --until {}", text(oldest + HOUR), text(old)));
    assert_eq!([&widened["since"], &widened["until"]], [&json!(text(day)), &json!(text(old - 7 + HOUR))]);
    assert_eq!(widened["total"]["billed_usd"], 11.0);
    assert_has(widened["notes"].to_string(), "the period is widened");
}

async fn the_oldest_records_go_when_the_size_is_reached(database: Database) {
    let (start, count) = (now() - DAY, 20_000);
    let settings = [("history.max_size", "1MiB")];
    write(&database, &settings, (0..count).map(|number| record(start + number, "app", 1)));
    let _gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &settings);
    let used = async || database.number("SELECT SUM(bytes) FROM ptc_records").await;
    eventually("expiry", async || used().await <= 1024.0 * 1024.0).await;
    assert!(used().await > 1023.0 * 1024.0);
    assert_eq!(database.number("SELECT MAX(time_us) FROM ptc_records").await, (start + count - 1) as f64);
    assert_eq!(database.totals()["billed_usd"], count as f64);
    if let Database::Sqlite(_) = database {
        assert!(database.bytes().await < 3.0 * 1024.0 * 1024.0);
    }
}

#[tokio::test]
async fn a_flood_of_names_adds_a_bounded_number_of_rows_and_keeps_every_dollar() {
    let (database, time) = (Database::sqlite().await, now());
    let unbilled = |number| {
        let mut record = record(time, &format!("junk-{number}"), 0);
        record.detail.charges.clear();
        record
    };
    let billed = |number| record(time, &format!("app-{number}"), 1);
    write(&database, &[], (0..8000).map(unbilled).chain((0..26_000).chain([0]).map(billed)));

    let report = database.json("report --by app");
    let row = |app: &str| list(&report["rows"]).iter().find(|row| row["app"] == app).unwrap();
    assert_eq!(list(&report["rows"]).len(), 6250 + 25_000 + 1);
    assert_eq!([&row("app-0")["billed_usd"], &row("other")["billed_usd"]], [2.0, 1000.0]);
    assert_eq!(report["total"]["requests"], 34_001);

    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[]);
    assert_has(gateway.run("report --by app").stderr, "the report has over 10000 rows");
    let status = gateway.admin("/history/status.json").await.json();
    assert_eq!(status["measured"]["billed_usd"], 26_001.0);
    assert_has(status["notes"].to_string(), "too many apps");
}
