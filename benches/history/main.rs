//! Fills a history through the gateway's own writer, then times the commands and the status page.
//! `docs/design/measurements.md` has the method and the results.

mod page;
#[path = "../../tests/support/mod.rs"]
mod support;
mod traffic;

use std::{
    fs,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use clap::{Parser, ValueEnum};
use jiff::{Timestamp, ToSpan};
use ptc_gateway::{RecordConsumer, Sources, internals::History};
use serde_json::Value;
use support::{database::Database, gateway};
use traffic::Traffic;

const RUNS: usize = 5;
/// As many as the default queue holds with room to spare.
const MAX_QUEUED: u64 = 10_000;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 10_000_000)]
    records: u64,
    #[arg(long, default_value = "sqlite")]
    database: Kind,
    /// Leave out `history reprice`, `copy` and `delete`, which take most of the time
    #[arg(long)]
    reads_only: bool,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Sqlite,
    Postgres,
}

fn binary() -> Command {
    gateway::command(env!("CARGO_BIN_EXE_ptc-gateway"))
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let options = Options::parse();
    let database = match options.database {
        Kind::Sqlite => Database::sqlite().await,
        Kind::Postgres => Database::postgres().await,
    };
    let (url, end) = (database.url(), Timestamp::now());
    let start = end - (30 * 24).hours();
    let mut traffic = Traffic::new(binary(), start..end, options.records).await;

    let began = Instant::now();
    std::thread::scope(|scope| scope.spawn(|| fill(&url, &mut traffic)).join()).unwrap();
    let (records, bytes) = (options.records as f64, database.bytes().await);
    println!("{records} records written at {:.0} a second", records / began.elapsed().as_secs_f64());
    println!("{:.0} bytes a record, with indexes and totals", bytes / records);
    let counted = database.number("SELECT SUM(bytes) FROM ptc_writers").await;
    println!("{:.0} bytes a record count towards history.max_size", counted / records);
    let daily = database.number("SELECT COUNT(*) FROM ptc_totals WHERE hours = 24").await;
    println!("{daily} daily rows of totals");

    let date = |time: Timestamp| time.strftime("%Y-%m-%d").to_string();
    let whole_days = format!("report --since {} --until {} --by app", date(start), date(end + 24.hours()));
    let total = &time(&url, "A month by app, from date to date", &whole_days)["total"];
    assert_eq!(total["requests"], options.records);
    assert!((total["billed_usd"].as_f64().unwrap() - traffic.billed_usd).abs() < 0.005);
    time(&url, "A month by app, with --since 30d", "report --since 30d --by app");
    time(&url, "A month by day, team and model", "report --since 30d --by day,team,model");
    let (request, conversation) = &traffic.ids_halfway;
    assert_eq!(time(&url, "explain a request", &format!("explain {request}"))["kind"], "request");
    assert_eq!(
        time(&url, "explain a conversation", &format!("explain {conversation}"))["kind"],
        "conversation"
    );

    // What the totals spare a report: without them, it would read every record of its period.
    time(&url, "A day by conversation, from single records", "report --since 1d --by conversation");

    page::measure(&url, conversation).await;
    if options.reads_only {
        return;
    }

    let before = total_of(&url);
    let mut reprice = binary();
    reprice
        .args(["history", "reprice", "--since", "31d", "--history", &url])
        .env("PTC_GATEWAY__PRICES__DISCOUNT", "0.15");
    measure("Show what reprice would change", &mut reprice);
    measure("reprice, which changes every record", reprice.arg("--yes"));
    let repriced = total_of(&url);
    assert_eq!(repriced["requests"], before["requests"]);
    assert!(repriced["billed_usd"].as_f64().unwrap() < 0.86 * before["billed_usd"].as_f64().unwrap());
    for (name, target) in [("SQLite", Database::sqlite().await), ("PostgreSQL", Database::postgres().await)] {
        measure(&format!("copy to {name}"), binary().args(["history", "copy", &url, &target.url()]));
        assert_eq!(total_of(&target.url())["input_tokens"], repriced["input_tokens"]);
        assert_eq!(
            target.number("SELECT COUNT(*) FROM ptc_records").await,
            before["requests"].as_f64().unwrap()
        );
    }
    measure(
        "delete a conversation",
        binary().args(["history", "delete", "--conversation", conversation, "--yes", "--history", &url]),
    );
}

fn total_of(url: &str) -> Value {
    let ran = binary().args(["report", "--by", "month", "--format", "json", "--history", url]).output();
    serde_json::from_slice::<Value>(&ran.unwrap().stdout).unwrap()["total"].take()
}

/// Prints the time of one run, and the most memory that its process had.
fn measure(title: &str, command: &mut Command) {
    let (began, mut child, mut peak) = (Instant::now(), command.stdout(Stdio::null()).spawn().unwrap(), 0);
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        peak = kib.unwrap_or(peak);
        sleep(Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    println!("{title}: {:.1} s, in {} MiB", began.elapsed().as_secs_f64(), peak / 1024);
}

fn fill(url: &str, traffic: &mut Traffic) {
    let settings = Sources::default().set("history.url", url).set("history.max_size", "1TiB");
    let history = History::from_settings(&settings.set("history.flush_timeout", "10m").load().unwrap());
    let history = history.unwrap().unwrap();
    for record in traffic {
        history.add(record);
        while history.stats().queued > MAX_QUEUED {
            sleep(Duration::from_millis(5));
        }
    }
    history.flush();
    assert_eq!([history.stats().queued, history.stats().dropped], [0, 0]);
}

/// Prints the times of the whole process, and gives its output.
fn time(url: &str, title: &str, words: &str) -> Value {
    let mut output = Vec::new();
    let seconds = [(); RUNS].map(|()| {
        let began = Instant::now();
        let ran =
            binary().args(words.split(' ')).args(["--history", url, "--format", "json"]).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        output = ran.stdout;
        began.elapsed().as_secs_f64()
    });
    let [median, worst] = page::median_and_worst(seconds.into());
    println!("{title}: {median:.3} s, at worst {worst:.3} s");
    serde_json::from_slice(&output).unwrap()
}
