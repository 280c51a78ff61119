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
    let json = |bytes| Load::new(bytes, Reply::Json);
    let stream = Load::new(2000, Reply::Stream);
    let mut loads = Vec::from(SIZES.map(|(size, bytes)| (size.to_owned(), json(bytes))));
    loads.push(("stream".to_owned(), stream.clone()));

    bench.heading("CPU for each request or event: nginx's in µs, and ratios to it", true);
    for (name, load) in &loads {
        bench.cpu(&format!("CPU, {name}"), &plain, load, Setup::SecondCore).await;
    }
    for (size, bytes) in SIZES {
        let load = json(bytes);
        bench.cpu(&format!("CPU, TLS upstream, {size}"), &tls, &load, Setup::SecondCore).await;
    }
    bench.cpu("CPU, TLS upstream, stream", &tls, &stream, Setup::SecondCore).await;
    for (size, bytes) in &SIZES[..2] {
        let load = json(*bytes);
        bench.cpu(&format!("CPU, four threads, {size}"), &plain, &load, Setup::AllCores).await;
    }

    bench.heading("Thousands of instructions for each request or event", true);
    for (name, load) in &loads {
        bench.instructions(&format!("instructions, {name}"), &plain, load).await;
    }

    bench.heading("Added latency at one connection, in µs", false);
    for (size, bytes) in SIZES {
        bench.latency(&format!("latency, {size}"), &plain, &json(bytes)).await;
    }

    bench.heading("Memory: idle, and for each open stream", false);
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

impl Bench<'_> {
    fn heading(&self, title: &str, compares_builds: bool) {
        let mut columns: Vec<_> = self.kinds.iter().map(|kind| kind.name()).collect();
        columns.extend(self.baseline().filter(|_| compares_builds).map(|_| "ptc-gateway ÷ baseline"));
        table::heading(title, &columns);
    }

    /// Its place among the kinds. The gateway follows it.
    fn baseline(&self) -> Option<usize> {
        self.kinds.iter().position(|kind| matches!(kind, Kind::Baseline(_)))
    }

    fn wants(&self, name: &str) -> bool {
        name.contains(&self.options.filter)
    }

    /// In a round the proxies take short turns, so that a busy spell of the machine hits them all alike.
    async fn rounds(
        &self,
        upstream: &str,
        load: &Load,
        connections: usize,
        setup: Setup,
    ) -> Vec<Vec<Measured>> {
        let mut proxies = Vec::new();
        for kind in &self.kinds {
            proxies.push(kind.start(upstream, &self.authority, setup).await);
        }
        let mut callers: Vec<_> = proxies.iter().map(|proxy| load.callers(&proxy.url, connections)).collect();
        let (mut rounds, mut requests) = (Vec::new(), vec![0; proxies.len()]);
        for _ in 0..=self.options.rounds {
            let before: Vec<_> = proxies.iter().map(Proxy::cpu_seconds).collect();
            let mut seconds = vec![Vec::new(); proxies.len()];
            for _ in 0..self.options.milliseconds.div_ceil(SLICE.as_millis() as u64) {
                for (callers, seconds) in callers.iter_mut().zip(&mut seconds) {
                    seconds.extend(callers.run(SLICE).await);
                }
            }
            sleep(LAST_BATCH).await;
            let measure = |(n, seconds): (usize, Vec<f64>)| {
                requests[n] += seconds.len();
                let cpu_per_request = (proxies[n].cpu_seconds() - before[n]) / seconds.len() as f64;
                Measured { cpu_per_request, median_duration: Spread::of(seconds).median }
            };
            rounds.push(seconds.into_iter().enumerate().map(measure).collect());
        }
        for (proxy, requests) in proxies.iter().zip(requests) {
            proxy.assert_inspected(requests).await;
        }
        // The first was to warm up.
        rounds.split_off(1)
    }

    async fn cpu(&self, name: &str, upstream: &str, load: &Load, setup: Setup) {
        if !self.wants(name) {
            return;
        }
        let rounds = self.rounds(upstream, load, self.options.connections, setup).await;
        let nginx = Spread::of(rounds.iter().map(|round| round[0].cpu_per_request * 1e6 / units(load)));
        let ratio = |(of, to): (usize, usize)| {
            Spread::of(rounds.iter().map(|round| round[of].cpu_per_request / round[to].cpu_per_request))
        };
        let pairs = (1..self.kinds.len()).map(|n| (n, 0)).chain(self.baseline().map(|n| (n + 1, n)));
        table::row(
            name,
            [format!("{nginx:.1}")].into_iter().chain(pairs.map(|pair| ratio(pair).to_string())),
        );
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
        let rounds = self.rounds(upstream, load, 1, Setup::SecondCore).await;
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
