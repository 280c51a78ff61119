//! The history. A test in `on_both!` runs on SQLite, and with `--include-ignored` on PostgreSQL too.

/// Makes two tests of each of these functions, which take an empty [`Database`].
macro_rules! on_both {
    ($($(#[$for_sqlite:meta])? $test:ident,)*) => {
        mod sqlite {
            $(#[tokio::test]
            $(#[$for_sqlite])?
            async fn $test() {
                super::$test(super::Database::sqlite().await).await;
            })*
        }
        mod postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn $test() {
                super::$test(super::Database::postgres().await).await;
            })*
        }
    };
}

mod batches;
mod bills;
mod cache_misses;
mod clocks;
mod commands;
mod copy;
mod delete;
mod durability;
mod explain;
mod files;
mod lists;
mod month_end;
mod periods;
mod plan;
mod postgres;
mod postgres_failover;
mod postgres_tls;
mod rejected;
pub mod reports;
mod reprice;
mod schema;
mod steps;
mod trials;

use jiff::Timestamp;
use ptc_gateway::{
    RecordConsumer, Sources,
    internals::{History, StoredRecord},
};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{
    rig::{Ran, Settings, binary, gateway_to, run},
    support::{database::Database, eventually, gateway::Gateway, stand_in::StandIn},
};

const HOUR: i64 = 3_600_000_000;
const DAY: i64 = 24 * HOUR;

fn gateway_on(url: &str, api: &str, settings: Settings) -> Gateway {
    gateway_to(api, &[&[("history.url", url)], settings].concat())
}

async fn stop(mut gateway: Gateway) {
    gateway.signal(Signal::TERM);
    assert!(gateway.exit_status().await.success(), "{}", gateway.log());
}

/// Waits until every exchange has ended and has been written.
async fn written(gateway: &Gateway) {
    gateway.reaches("ptc_requests_in_flight", 0.0).await;
    gateway.reaches("ptc_history_queued_records", 0.0).await;
}

/// Waits until the gateway has set up its database.
async fn opened(gateway: &Gateway) {
    eventually("the schema", async || gateway.admin("/history/report.json").await.status == 200).await;
}

/// Runs a command, whose words are separated by spaces, on a database or on a gateway.
trait Source {
    fn flags(&self) -> [String; 2];

    fn run(&self, words: &str) -> Ran {
        run(binary().args(words.split_whitespace()).args(self.flags()), "")
    }

    #[track_caller]
    fn text(&self, words: &str) -> String {
        let ran = self.run(words);
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        ran.stdout
    }

    #[track_caller]
    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{words} --format json"))).unwrap()
    }

    /// The rows of a report, in the order of their names.
    #[track_caller]
    fn rows_by(&self, dimensions: &str) -> Value {
        sorted_by_name(self.json(&format!("report --by {dimensions}")))["rows"].take()
    }

    #[track_caller]
    fn totals(&self) -> Value {
        self.json("report --by month")["total"].take()
    }
}

impl Source for str {
    fn flags(&self) -> [String; 2] {
        ["--history".to_owned(), self.to_owned()]
    }
}

impl Source for Database {
    fn flags(&self) -> [String; 2] {
        self.url().flags()
    }
}

impl Source for Gateway {
    fn flags(&self) -> [String; 2] {
        ["--admin-listen".to_owned(), self.admin["http://".len()..].to_owned()]
    }
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Leaves anything but a report as it is.
fn sorted_by_name(mut report: Value) -> Value {
    let by = report["by"].as_array().cloned().unwrap_or_default();
    let names = |row: &Value| Vec::from_iter(by.iter().map(|by| row[by.as_str().unwrap()].to_string()));
    report.get_mut("rows").and_then(Value::as_array_mut).into_iter().for_each(|rows| rows.sort_by_key(names));
    report
}

/// One field of each item.
fn column(items: &Value, field: &str) -> Value {
    list(items).iter().map(|item| item[field].clone()).collect()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((number(found) - expected).abs() < 1e-6, "{found} is not {expected}");
}

#[track_caller]
fn assert_tally(total: &Value, api: &StandIn) {
    assert_eq!(total["requests"], api.tally("requests"));
    assert_eq!(total["output_tokens"], api.tally("output_tokens"));
    assert_near(&total["billed_usd"], api.billed_usd());
}

fn now() -> i64 {
    Timestamp::now().as_microsecond()
}

/// A request of any time, which traffic cannot make. It cost a dollar for each of its output tokens.
fn record(time: i64, app: &str, usd: u64) -> StoredRecord {
    let charge = json!({"tokens": [0, 0, 0, 0, usd], "usd": usd});
    let detail =
        json!({"app": app, "route": "messages", "outcome": "ok", "model": "model", "charges": [charge]});
    StoredRecord {
        time,
        id: fastrand::i64(..),
        request_id: format!("req_{time}").into(),
        conversation: format!("conversation_{}", time % 3).into(),
        detail: serde_json::from_value(detail).unwrap(),
        ..StoredRecord::default()
    }
}

/// Writes records as a gateway would, and applies these settings' expiry.
fn write(database: &Database, settings: Settings, records: impl IntoIterator<Item = StoredRecord>) {
    let url = database.url();
    let given = [("history.url", url.as_str()), ("history.flush_timeout", "2m"), ("history.queue", "1GiB")];
    let sources = given
        .iter()
        .chain(settings)
        .fold(Sources::default(), |sources, (key, value)| sources.set(key, value));
    let history = History::from_settings(&sources.load().unwrap()).unwrap().unwrap();
    records.into_iter().for_each(|record| history.add(record));
    std::thread::scope(|scope| scope.spawn(|| history.flush()).join()).unwrap();
    assert_eq!([history.stats().queued, history.stats().dropped], [0, 0]);
}

/// Has a gateway delete every single record.
async fn expire(database: &Database) {
    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", "1s")]);
    eventually("expiry", async || database.number("SELECT COUNT(*) FROM ptc_records").await == 0.0).await;
    stop(gateway).await;
}

/// Runs `history reprice` with the settings in this text.
fn reprice(database: &Database, settings: &str, flags: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings).unwrap();
    database.text(&format!("history reprice {flags} --config {}", file.path().display()))
}

/// Records, hourly totals, daily totals and the views all have this bill for each app.
async fn assert_bills(database: &Database, expected: &[(&str, f64)]) {
    let expected = json!(std::collections::BTreeMap::from_iter(expected.iter().copied()));
    let check = |found: Vec<(String, f64)>, source: &str| {
        let mut sums = std::collections::BTreeMap::<_, f64>::new();
        found.into_iter().for_each(|(app, usd)| *sums.entry(app).or_default() += usd);
        assert_eq!(sums.len(), expected.as_object().unwrap().len(), "{source}: {sums:?}");
        sums.iter().for_each(|(app, usd)| {
            assert!((number(&expected[app]) - usd).abs() < 1e-6, "{source}: {sums:?}")
        });
    };
    for by in ["app", "app,conversation"] {
        let report = database.json(&format!("report --by {by}"));
        let row = |row: &Value| {
            (row["app"].as_str().unwrap().to_owned(), row["billed_usd"].as_f64().unwrap_or(0.0))
        };
        check(list(&report["rows"]).iter().map(row).collect(), by);
    }
    let in_view = database.rows("SELECT app, billed_usd FROM ptc_daily_usage").await;
    check(in_view.into_iter().map(|row| (row[0].clone(), row[1].parse().unwrap())).collect(), "the view");
    let unequal = "SELECT COUNT(*) FROM (SELECT 1 FROM ptc_totals t JOIN ptc_days d ON t.start_us >= d.start_us AND
        t.start_us < d.end_us WHERE d.end_us > (SELECT horizon_us FROM ptc_expiry) GROUP BY d.start_us, app, team
        HAVING ABS(SUM(CASE hours WHEN 1 THEN billed_usd + requests ELSE -billed_usd - requests END)) > 1e-6) AS days";
    assert_eq!(database.number(unequal).await, 0.0);
}
