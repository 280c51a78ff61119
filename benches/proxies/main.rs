//! The gateway against nginx and HAProxy on loopback, in one run. Linux only, with two cores or more.

#[path = "../../tests/support/mod.rs"]
mod support;

mod api;
mod contenders;
mod load;

use std::{path::PathBuf, process, sync::Arc, time::Duration};

use clap::Parser;

use self::{
    api::Reply,
    contenders::Kind,
    load::{CONNECTIONS, Load},
    support::{
        history::{self, Template},
        server,
        tls::Identity,
    },
};

const OPEN_STREAMS: usize = 1000;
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
    /// By its absolute path. Give it more than once to compare builds
    #[arg(long, default_value = env!("CARGO_BIN_EXE_ptc-gateway"))]
    gateway: Vec<PathBuf>,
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

fn load(bytes: usize, is_cold: bool, reply: Reply) -> Load {
    Load { body: Arc::new(Template::new(&history::of_size(bytes), is_cold)), reply }
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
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
    kinds.extend(options.gateway.iter().map(|binary| Kind::Gateway(binary)));
    kinds.extend(options.litellm.as_deref().map(Kind::Litellm));
    let bench = Bench { options: &options, kinds, authority: identity.authority };

    bench.heading("CPU for each request or event");
    for (history, is_cold) in [("growing", false), ("cold", true)] {
        for (size, bytes) in SIZES {
            bench.cpu(&format!("{history}, {size}"), &plain, load(bytes, is_cold, Reply::Json)).await;
        }
    }
    bench.cpu("stream", &plain, load(2000, true, Reply::Stream)).await;
    for (size, bytes) in SIZES {
        bench.cpu(&format!("TLS upstream, {size}"), &tls, load(bytes, true, Reply::Json)).await;
    }
    bench.cpu("TLS upstream, stream", &tls, load(2000, true, Reply::Stream)).await;

    bench.heading("Added latency at one connection");
    for (size, bytes) in SIZES {
        bench.latency(&format!("latency, {size}"), &plain, load(bytes, true, Reply::Json)).await;
    }

    bench.heading("Memory: idle, and for each open stream");
    for (name, upstream, bytes) in
        [("2 KB", &plain, 2000), ("1 MB", &plain, 1_000_000), ("1 MB, TLS", &tls, 1_000_000)]
    {
        bench.memory(&format!("memory, {name}"), upstream, load(bytes, true, Reply::Held)).await;
    }
}

impl Bench<'_> {
    fn heading(&self, title: &str) {
        let names: Vec<_> = self.kinds.iter().map(|kind| kind.name()).collect();
        println!("\n| {title} | {} |\n|---|{}", names.join(" | "), "---|".repeat(names.len()));
    }

    fn wants(&self, name: &str) -> bool {
        name.contains(&self.options.filter)
    }

    /// Loads the proxies in turn, round after round. For each round and proxy, gives the CPU time of a
    /// request and its median duration.
    async fn rounds(&self, upstream: &str, load: &Load, connections: usize) -> Vec<Vec<(f64, f64)>> {
        let duration = Duration::from_millis(self.options.milliseconds);
        let mut proxies = Vec::new();
        for kind in &self.kinds {
            let proxy = kind.start(upstream, &self.authority).await;
            let warm_up = load.run(&proxy.url, connections, duration / 2).await.len();
            proxies.push((proxy, warm_up));
        }
        let mut rounds = Vec::new();
        for _ in 0..self.options.rounds {
            let mut round = Vec::new();
            for (proxy, requests) in &mut proxies {
                let before = proxy.cpu_seconds();
                let seconds = load.run(&proxy.url, connections, duration).await;
                *requests += seconds.len();
                round.push(((proxy.cpu_seconds() - before) / seconds.len() as f64, median(seconds)));
            }
            rounds.push(round);
        }
        for (proxy, requests) in &proxies {
            proxy.assert_inspected(*requests).await;
        }
        rounds
    }

    async fn cpu(&self, name: &str, upstream: &str, load: Load) {
        if !self.wants(name) {
            return;
        }
        let rounds = self.rounds(upstream, &load, CONNECTIONS).await;
        let units = if load.reply == Reply::Stream { api::EVENTS.len() } else { 1 };
        let nginx = median(rounds.iter().map(|round| round[0].0)) * 1e6 / units as f64;
        let ratios =
            (1..self.kinds.len()).map(|n| median(rounds.iter().map(|round| round[n].0 / round[0].0)));
        println!(
            "| {name} | {nginx:.1} µs |{}",
            String::from_iter(ratios.map(|ratio| format!(" {ratio:.2}× |")))
        );
    }

    async fn latency(&self, name: &str, upstream: &str, load: Load) {
        if !self.wants(name) {
            return;
        }
        let direct = median(load.run(upstream, 1, Duration::from_millis(self.options.milliseconds)).await);
        let rounds = self.rounds(upstream, &load, 1).await;
        let added =
            (0..self.kinds.len()).map(|n| (median(rounds.iter().map(|round| round[n].1)) - direct) * 1e6);
        println!("| {name} |{}", String::from_iter(added.map(|added| format!(" {added:.0} µs |"))));
    }

    async fn memory(&self, name: &str, upstream: &str, load: Load) {
        if !self.wants(name) {
            return;
        }
        let mut cells = String::new();
        for kind in &self.kinds {
            let proxy = kind.start(upstream, &self.authority).await;
            let idle = proxy.memory_kib("VmRSS");
            let _open = load.hold(&proxy.url, OPEN_STREAMS).await;
            let each = (proxy.memory_kib("VmRSS") - idle) / OPEN_STREAMS as f64;
            cells += &format!(" {:.1} MiB, {each:.0} KiB |", idle / 1024.0);
        }
        println!("| {name} |{cells}");
    }
}
