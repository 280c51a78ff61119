//! The gateway against nginx and HAProxy on loopback, in one run. Linux only, with two cores or more.

#[path = "../../tests/support/mod.rs"]
mod support;

mod api;
mod contenders;
mod load;
mod table;

use std::{path::PathBuf, process, time::Duration};

use clap::Parser;
use tokio::time::sleep;

use self::{
    api::Reply,
    contenders::{Kind, Proxy, Setup},
    load::Load,
    support::{server, tls::Identity},
    table::Spread,
};

const SLICE: Duration = Duration::from_millis(100);
/// The history's writer gathers records for 250 ms. Their cost belongs to their round.
const LAST_BATCH: Duration = Duration::from_millis(400);
const OPEN_STREAMS: usize = 1000;
/// The requests whose instructions are not counted.
const WARM_UP: usize = 3;
const SIZES: [(&str, usize); 3] = [("2 KB", 2000), ("100 KB", 100_000), ("1 MB", 1_000_000)];

#[derive(Parser)]
struct Options {
    /// Only the rows whose name holds this
    #[arg(default_value = "")]
    filter: String,
    #[arg(long, default_value_t = 7)]
    rounds: usize,
    /// How long each proxy is loaded in each round
    #[arg(long, default_value_t = 1000)]
    milliseconds: u64,
    #[arg(long, default_value_t = 16)]
    connections: usize,
    /// The build to measure, by its absolute path
    #[arg(long, default_value = env!("CARGO_BIN_EXE_ptc-gateway"))]
    gateway: PathBuf,
    /// Another build to compare it with, by its absolute path
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// Also measure LiteLLM, by the absolute path of its `litellm` command
    #[arg(long)]
    litellm: Option<PathBuf>,
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench<'a> {
    options: &'a Options,
    /// nginx comes first, as the others are measured by it.
    kinds: Vec<Kind<'a>>,
    authority: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let options = Options::parse();
    if !options.bench {
        return;
    }
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let pinning = process::Command::new("taskset").args(["-pc", "0", &process::id().to_string()]).output();
    assert!(pinning.unwrap().status.success());
    let identity = Identity::for_loopback();
    let (plain, tls) = (server::serve(api::answer), identity.serve(api::answer));
    let mut kinds = vec![Kind::Nginx, Kind::Haproxy];
    kinds.extend(options.litellm.as_deref().map(Kind::Litellm));
    kinds.extend(options.baseline.as_deref().map(Kind::Baseline));
    kinds.push(Kind::Gateway(&options.gateway));
    let bench = Bench { options: &options, kinds, authority: identity.authority };
    let json = |bytes| Load::new(bytes, Reply::Pause);
    let mut loads = Vec::from(SIZES.map(|(size, bytes)| (size.to_owned(), json(bytes))));
    loads.push(("stream".to_owned(), Load::new(2000, Reply::Stream)));

    let mut columns = bench.names(&["growing"]);
    columns.extend(bench.baseline().iter().flat_map(|_| ["ptc-gateway ÷ baseline", "growing ÷ baseline"]));
    table::heading("CPU for each request or event: nginx's in µs, and ratios to it", &columns);
    for (name, load) in &loads {
        bench.cpu(&format!("CPU, plain, {name}"), &plain, load, Setup::SecondCore).await;
    }
    for (name, load) in &loads {
        bench.cpu(&format!("CPU, TLS upstream, {name}"), &tls, load, Setup::SecondCore).await;
    }
    for (size, bytes) in &SIZES[..2] {
        let load = Load::new(*bytes, Reply::DirectCall);
        bench.cpu(&format!("CPU, no PTC, {size}"), &plain, &load, Setup::SecondCore).await;
    }
    for (name, load) in &loads[..2] {
        bench.cpu(&format!("CPU, four threads, {name}"), &plain, load, Setup::AllCores).await;
    }

    let columns = ["no trial", "unchanged arm", "changed arm", "changed ÷ unchanged"];
    table::heading("CPU for each turn of a request's history, in µs", &columns);
    for turns in [100, 1000] {
        bench.trial(&format!("trial, {turns} turns"), &plain, turns).await;
    }

    let ratio = bench.baseline().map(|_| "ptc-gateway ÷ baseline");
    table::heading("Thousands of instructions for each request or event", &bench.names(ratio.as_slice()));
    for (name, load) in &loads {
        bench.instructions(&format!("instructions, {name}"), &plain, load).await;
    }

    table::heading("Added latency at one connection, in µs", &bench.names(&[]));
    for (size, bytes) in SIZES {
        bench.latency(&format!("latency, {size}"), &plain, &json(bytes)).await;
    }

    table::heading("Memory: idle, and for each open stream", &bench.names(&[]));
    for (name, upstream, bytes) in
        [("2 KB", &plain, 2000), ("1 MB", &plain, 1_000_000), ("1 MB, TLS", &tls, 1_000_000)]
    {
        bench.memory(&format!("memory, {name}"), upstream, &Load::new(bytes, Reply::Held)).await;
    }
}

/// What one proxy gave in one round.
struct Measured {
    cpu_per_request: f64,
    median_duration: f64,
}

/// A figure is for each event of a stream, and for each request otherwise.
fn units(load: &Load) -> f64 {
    if load.reply == Reply::Stream { api::EVENTS.len() as f64 } else { 1.0 }
}

fn microseconds(rounds: &[Vec<Measured>], of: usize, units: f64) -> Spread {
    Spread::of(rounds.iter().map(|round| round[of].cpu_per_request * 1e6 / units))
}

fn ratio(rounds: &[Vec<Measured>], of: usize, to: usize) -> String {
    Spread::of(rounds.iter().map(|round| round[of].cpu_per_request / round[to].cpu_per_request)).to_string()
}

impl Bench<'_> {
    fn names(&self, more: &[&'static str]) -> Vec<&'static str> {
        self.kinds.iter().map(|kind| kind.name()).chain(more.iter().copied()).collect()
    }

    /// Its place among the kinds. The gateway follows it.
    fn baseline(&self) -> Option<usize> {
        self.kinds.iter().position(|kind| matches!(kind, Kind::Baseline(_)))
    }

    fn wants(&self, name: &str) -> bool {
        name.contains(&self.options.filter)
    }

    async fn start_each(&self, upstream: &str, load: &Load, setup: Setup) -> Vec<(Proxy, Load)> {
        let mut contenders = Vec::new();
        for kind in &self.kinds {
            contenders.push((kind.start(upstream, &self.authority, setup).await, load.clone()));
        }
        contenders
    }

    /// In a round the proxies take short turns, so that a busy spell of the machine hits them all alike.
    async fn rounds(&self, contenders: &[(Proxy, Load)], connections: usize) -> Vec<Vec<Measured>> {
        let (mut callers, mut expected) = (Vec::new(), Vec::new());
        for (proxy, load) in contenders {
            callers.push(load.callers(&proxy.url, connections));
            expected.push(proxy.work().await);
        }
        let mut rounds = Vec::new();
        for _ in 0..=self.options.rounds {
            let before: Vec<_> = contenders.iter().map(|(proxy, _)| proxy.cpu_seconds()).collect();
            let mut seconds = vec![Vec::new(); contenders.len()];
            for _ in 0..self.options.milliseconds.div_ceil(SLICE.as_millis() as u64) {
                for (callers, seconds) in callers.iter_mut().zip(&mut seconds) {
                    seconds.extend(callers.run(SLICE).await);
                }
            }
            sleep(LAST_BATCH).await;
            let measure = |(n, seconds): (usize, Vec<f64>)| {
                let ((proxy, load), requests) = (&contenders[n], seconds.len());
                let estimates = if load.reply == Reply::DirectCall { 0 } else { requests };
                let work = expected[n].iter_mut().flatten().zip([requests, requests, requests, estimates]);
                work.for_each(|(count, more)| *count += more);
                let cpu_per_request = (proxy.cpu_seconds() - before[n]) / requests as f64;
                Measured { cpu_per_request, median_duration: Spread::of(seconds).median }
            };
            rounds.push(seconds.into_iter().enumerate().map(measure).collect());
        }
        for ((proxy, _), expected) in contenders.iter().zip(expected) {
            assert_eq!(proxy.work().await, expected);
        }
        // The first was to warm up.
        rounds.split_off(1)
    }

    /// A second gateway gets the growing form of the load.
    async fn cpu(&self, name: &str, upstream: &str, load: &Load, setup: Setup) {
        if !self.wants(name) {
            return;
        }
        let mut contenders = self.start_each(upstream, load, setup).await;
        let second = Kind::Gateway(&self.options.gateway).start(upstream, &self.authority, setup).await;
        contenders.push((second, load.growing()));
        let rounds = self.rounds(&contenders, self.options.connections).await;
        let to_baseline = self.baseline().into_iter().flat_map(|n| [(n + 1, n), (n + 2, n)]);
        let pairs = (1..contenders.len()).map(|n| (n, 0)).chain(to_baseline);
        let nginx = format!("{:.1}", microseconds(&rounds, 0, units(load)));
        table::row(name, [nginx].into_iter().chain(pairs.map(|(of, to)| ratio(&rounds, of, to))));
    }

    /// One conversation with no trial, and in each arm of one.
    async fn trial(&self, name: &str, upstream: &str, turns: usize) {
        if !self.wants(name) {
            return;
        }
        let (binary, mut contenders) = (&self.options.gateway, Vec::new());
        for (kind, reply, expected_arm) in [
            (Kind::Gateway(binary), Reply::DirectCall, ""),
            (Kind::Trial(binary, 1e-9), Reply::DirectCall, "bench=direct"),
            (Kind::Trial(binary, 1.0), Reply::NextPause, "bench=programmatic"),
        ] {
            let proxy = kind.start(upstream, &self.authority, Setup::SecondCore).await;
            let (load, arm) = Load::of_conversation(&proxy.url, turns, reply).await;
            assert_eq!(arm, expected_arm);
            contenders.push((proxy, load));
        }
        let rounds = self.rounds(&contenders, self.options.connections).await;
        let costs = (0..contenders.len()).map(|n| microseconds(&rounds, n, turns as f64).to_string());
        table::row(name, costs.chain([ratio(&rounds, 2, 1)]));
    }

    /// Runs each proxy twice. The difference leaves out its start and its end.
    async fn instructions(&self, name: &str, upstream: &str, load: &Load) {
        if !self.wants(name) {
            return;
        }
        let requests = (self.options.milliseconds as f64 / units(load).min(50.0) / 2.0).ceil();
        let mut counts = Vec::new();
        for kind in &self.kinds {
            let mut totals = Vec::new();
            for count in [WARM_UP, WARM_UP + requests as usize] {
                let proxy = kind.start(upstream, &self.authority, Setup::CountingInstructions).await;
                load.send(&proxy.url, count).await;
                totals.push(proxy.instructions().await);
            }
            counts.push((totals[1] - totals[0]) / requests / units(load));
        }
        let ratio = self.baseline().map(|n| format!("{:.2}", counts[n + 1] / counts[n]));
        table::row(name, counts.iter().map(|count| format!("{:.1}", count / 1e3)).chain(ratio));
    }

    async fn latency(&self, name: &str, upstream: &str, load: &Load) {
        if !self.wants(name) {
            return;
        }
        let direct =
            Spread::of(load.callers(upstream, 1).run(Duration::from_millis(self.options.milliseconds)).await);
        let rounds = self.rounds(&self.start_each(upstream, load, Setup::SecondCore).await, 1).await;
        let added = |n: usize| {
            Spread::of(rounds.iter().map(|round| (round[n].median_duration - direct.median) * 1e6))
        };
        table::row(name, (0..self.kinds.len()).map(|n| format!("{:.0}", added(n))));
    }

    async fn memory(&self, name: &str, upstream: &str, load: &Load) {
        if !self.wants(name) {
            return;
        }
        let mut cells = Vec::new();
        for kind in &self.kinds {
            let proxy = kind.start(upstream, &self.authority, Setup::SecondCore).await;
            let idle = proxy.memory_kib("VmRSS");
            let _open = load.hold(&proxy.url, OPEN_STREAMS).await;
            let each = (proxy.memory_kib("VmRSS") - idle) / OPEN_STREAMS as f64;
            cells.push(format!("{:.1} MiB, {each:.0} KiB", idle / 1024.0));
        }
        table::row(name, cells);
    }
}
