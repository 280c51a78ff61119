//! Mixed traffic with faults and 2,000 open streams, through one gateway and then, after a SIGTERM
//! under load, through its successor. They share a slow store and a history.
//! It needs Linux and `valkey-server`, and fails on any flaw.

#[path = "../../tests/support/mod.rs"]
mod support;
mod traffic;

use std::{
    fs,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use clap::Parser;
use rustix::process::Signal;
use tokio::{io::AsyncWriteExt, net::TcpStream, task::JoinSet, time::sleep};

use self::{
    support::{
        delay_line::DelayLine,
        gateway::{self, Gateway, Metrics, memory_kib},
        stand_in::StandIn,
        valkey::Valkey,
    },
    traffic::Traffic,
};

const SLOW_STREAMS: u64 = 2000;
const CONVERSATIONS: u64 = 24;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(serde::Deserialize)]
struct Row {
    billed_usd: Option<f64>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let options = Options::parse();
    if !options.bench {
        return;
    }
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let (api, store) = (StandIn::start(), Valkey::start().await);
    // Longer than the default `containers.store_timeout`.
    let line = DelayLine::to(store.port, Duration::from_millis(60));
    let directory = tempfile::tempdir().unwrap();
    let history = format!("sqlite://{}/history.db", directory.path().display());
    let settings = [
        ("containers.store", &*line.redis_url()),
        ("history.url", &history),
        ("server.shutdown_delay", "3s"),
    ];
    let start = || {
        Gateway::spawn(gateway::serve(
            gateway::command(env!("CARGO_BIN_EXE_ptc-gateway")),
            &api.url,
            &settings,
        ))
    };

    let (first, traffic) = (start(), Arc::new(Traffic::default()));
    traffic.url.lock().unwrap().clone_from(&first.url);
    let end = Instant::now() + Duration::from_secs(options.seconds);
    let clients = (0..SLOW_STREAMS + CONVERSATIONS).map(|n| {
        let traffic = traffic.clone();
        async move {
            sleep(Duration::from_millis(n * 5)).await;
            while Instant::now() < end {
                if n < SLOW_STREAMS { traffic.slow_stream().await } else { traffic.conversation().await }
            }
        }
    });
    let clients = tokio::spawn(JoinSet::from_iter(clients).join_all());

    watch("first", &first, &api, options.seconds / 2).await;
    let second = start();
    let (first_metrics, ()) = tokio::join!(retire(first), async {
        sleep(Duration::from_secs(1)).await;
        traffic.url.lock().unwrap().clone_from(&second.url);
        watch("second", &second, &api, options.seconds / 2 - 1).await;
    });
    clients.await.unwrap();
    let metrics = Metrics(first_metrics.0 + &retire(second).await.0);

    let [checked, injected, refused] =
        [&traffic.checked, &traffic.injected, &traffic.refused].map(|count| count.load(Relaxed));
    println!(
        "{checked} exchanges were equal byte for byte both ways; {injected} faults were injected; {refused} requests were refused"
    );
    for (selector, expected) in [
        ("ptc_requests_total route=messages", api.tally("requests") + refused),
        ("ptc_requests_total route=messages outcome=ok", checked),
        ("ptc_billed_tokens_total class=input", api.tally("input_tokens")),
        ("ptc_billed_tokens_total class=output", api.tally("output_tokens")),
        ("ptc_billed_tokens_total class=cache_read", api.tally("cache_read_input_tokens")),
        ("ptc_billed_tokens_total class=cache_write_5m", api.tally("cache_creation_input_tokens")),
        ("ptc_hidden_result_bytes_total", api.tally("hidden_bytes")),
        ("ptc_uninspected_total", 0),
        ("ptc_store_errors_total", 0),
    ] {
        println!("{selector}: {}, expected {expected}", metrics.total(selector));
        assert_eq!(metrics.total(selector), expected as f64);
    }

    let mut report = gateway::command(env!("CARGO_BIN_EXE_ptc-gateway"));
    let report = report.args(["report", "--history", &history, "--by", "model", "--format", "csv"]).output();
    let rows =
        csv::Reader::from_reader(&report.unwrap().stdout[..]).deserialize().collect::<Result<Vec<Row>, _>>();
    let billed: f64 = rows.unwrap().iter().filter_map(|row| row.billed_usd).sum();
    println!("the history's bill: ${billed:.4}, expected ${:.4}", api.billed_usd());
    assert!((billed - api.billed_usd()).abs() < 1e-3);
}

/// Samples the gateway each second. The first half is its warm-up, and the other two quarters must be alike.
async fn watch(name: &str, gateway: &Gateway, api: &StandIn, seconds: u64) {
    let (mut samples, end) = (Vec::new(), Instant::now() + Duration::from_secs(seconds));
    while Instant::now() < end {
        sleep(Duration::from_secs(1)).await;
        let descriptors = fs::read_dir(format!("/proc/{}/fd", gateway.pid())).unwrap().count();
        let memory = memory_kib(gateway.pid(), "VmRSS") as f64 / 1024.0;
        samples.push([memory, descriptors as f64, gateway.total("ptc_requests_in_flight").await]);
        if samples.len().is_multiple_of(20) {
            api.forget_threads();
        }
    }
    let (third, fourth) = samples[samples.len() / 2..].split_at(samples.len() / 4);
    for (n, what) in ["MiB of memory", "descriptors", "open exchanges"].into_iter().enumerate() {
        let [earlier, later] =
            [third, fourth].map(|part| part.iter().map(|sample| sample[n]).sum::<f64>() / part.len() as f64);
        println!("{name} gateway: {earlier:.0}, then {later:.0} {what}");
        assert!(later < earlier * 1.05, "it grows");
    }
    assert!(fourth.iter().any(|[.., open]| *open >= SLOW_STREAMS as f64));
}

/// Sends SIGTERM, and returns the last metrics. An unfinished upload keeps it alive until they are read.
async fn retire(mut gateway: Gateway) -> Metrics {
    let mut upload = TcpStream::connect(&gateway.url["http://".len()..]).await.unwrap();
    upload
        .write_all(b"POST /v1/files HTTP/1.1\r\nhost: gateway\r\ncontent-length: 9999\r\n\r\n")
        .await
        .unwrap();
    gateway.signal(Signal::TERM);
    loop {
        sleep(Duration::from_secs(5)).await;
        upload.write_all(b".").await.unwrap();
        let metrics = gateway.metrics().await;
        if metrics.total("ptc_requests_in_flight") == 1.0 {
            drop(upload);
            assert!(gateway.exit_status().await.success());
            return metrics;
        }
    }
}
