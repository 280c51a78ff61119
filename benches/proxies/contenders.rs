//! Starts each proxy, and reads what it has spent.

use std::{
    fs,
    path::Path,
    process::{Child, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::net::TcpStream;

use crate::support::{
    client::Client,
    eventually,
    gateway::{self, Metrics, memory_kib},
    server::reserved_port,
};

const COUNTS_FILE: &str = "cachegrind.out";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    Nginx,
    Haproxy,
    Gateway(&'a Path),
    /// The gateway, with a trial that changes this share of its conversations.
    Trial(&'a Path, f64),
    /// Another build of the gateway.
    Baseline(&'a Path),
    Litellm(&'a Path),
}

/// How a proxy is run. The load and the stand-in are on the first core.
#[derive(Clone, Copy, PartialEq)]
pub enum Setup {
    SecondCore,
    /// A gateway gets its largest default number of threads, which share the cores with the load.
    AllCores,
    CountingInstructions,
}

/// The requests that were judged, and the results, calls and estimates that were counted.
pub type Work = [usize; 4];

pub struct Proxy {
    pub url: String,
    admin: Option<String>,
    process: Child,
    directory: TempDir,
}

impl Kind<'_> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nginx => "nginx",
            Self::Haproxy => "HAProxy",
            Self::Gateway(_) | Self::Trial(..) => "ptc-gateway",
            Self::Baseline(_) => "baseline",
            Self::Litellm(_) => "LiteLLM",
        }
    }

    /// `authority` is the PEM that an `https://` upstream is verified by.
    pub async fn start(self, upstream: &str, authority: &str, setup: Setup) -> Proxy {
        let (directory, port, admin) =
            (TempDir::new().unwrap(), reserved_port(), format!("127.0.0.1:{}", reserved_port()));
        let (listen, (scheme, host)) = (format!("127.0.0.1:{port}"), upstream.split_once("://").unwrap());
        let write = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
        write("ca.pem", authority);
        let mut command = gateway::command("taskset");
        command.current_dir(&directory).stdout(Stdio::null()).stderr(Stdio::null());
        command.args(["-c", if setup == Setup::AllCores { "0-3" } else { "1" }]);
        if setup == Setup::CountingInstructions {
            // Valgrind hides the CPU's SHA instructions, so hashing counts for more than it costs.
            command.args(["valgrind", "--tool=cachegrind", "--cache-sim=no"]);
            command.arg(format!("--cachegrind-out-file={COUNTS_FILE}"));
        }
        match self {
            Self::Nginx => {
                write(
                    "nginx.conf",
                    &include_str!("nginx.conf")
                        .replace("LISTEN", &listen)
                        .replace("SCHEME", scheme)
                        .replace("UPSTREAM", host),
                );
                command.args(["nginx", "-e", "stderr", "-c", "nginx.conf", "-p"]).arg(directory.path())
            }
            Self::Haproxy => {
                let tls = if scheme == "https" { " ssl ca-file ca.pem" } else { "" };
                write(
                    "haproxy.cfg",
                    &include_str!("haproxy.cfg")
                        .replace("LISTEN", &listen)
                        .replace("UPSTREAM", &format!("{host}{tls}")),
                );
                command.args(["haproxy", "-db", "-f", "haproxy.cfg"])
            }
            Self::Gateway(binary) | Self::Trial(binary, _) | Self::Baseline(binary) => {
                // The default history, in the run's own directory.
                command.env_remove("PTC_GATEWAY__HISTORY__URL").env("XDG_STATE_HOME", directory.path());
                command.envs((setup == Setup::AllCores).then_some(("PTC_GATEWAY__SERVER__THREADS", "4")));
                command.envs((scheme == "https").then_some(("PTC_GATEWAY__UPSTREAM__CA_FILE", "ca.pem")));
                command.arg(binary).args([
                    "serve",
                    "--listen",
                    &listen,
                    "--admin-listen",
                    &admin,
                    "--upstream",
                    upstream,
                ]);
                if let Self::Trial(_, share) = self {
                    write("trial.toml", &include_str!("trial.toml").replace("SHARE", &format!("{share:?}")));
                    command.args(["--config", "trial.toml"]);
                }
                &mut command
            }
            Self::Litellm(binary) => {
                write("litellm.yaml", &include_str!("litellm.yaml").replace("UPSTREAM", upstream));
                command
                    .env("LITELLM_LOCAL_MODEL_COST_MAP", "True")
                    .env("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
                    .env("SSL_CERT_FILE", "ca.pem");
                command.arg(binary).args([
                    "--config",
                    "litellm.yaml",
                    "--host",
                    "127.0.0.1",
                    "--port",
                    &port.to_string(),
                ])
            }
        };
        let admin = matches!(self, Self::Gateway(_) | Self::Trial(..) | Self::Baseline(_)).then_some(admin);
        let proxy =
            Proxy { url: format!("http://{listen}"), admin, process: command.spawn().unwrap(), directory };
        eventually(&format!("{} listening", self.name()), async || TcpStream::connect(&listen).await.is_ok())
            .await;
        proxy
    }
}

impl Proxy {
    /// In user and kernel mode, over all of its threads.
    pub fn cpu_seconds(&self) -> f64 {
        let nanoseconds =
            fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap().filter_map(|task| {
                fs::read_to_string(task.ok()?.path().join("schedstat"))
                    .ok()?
                    .split(' ')
                    .next()?
                    .parse::<f64>()
                    .ok()
            });
        nanoseconds.sum::<f64>() / 1e9
    }

    /// Stops it, and gives the instructions that it has run in user mode since its start.
    pub async fn instructions(mut self) -> f64 {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        eventually("the proxy's exit", async || self.process.try_wait().unwrap().is_some()).await;
        let counts = fs::read_to_string(self.directory.path().join(COUNTS_FILE)).unwrap();
        counts.lines().find_map(|line| line.strip_prefix("summary: ")).unwrap().trim().parse().unwrap()
    }

    pub fn memory_kib(&self, field: &str) -> f64 {
        memory_kib(self.process.id(), field) as f64
    }

    /// What a gateway has done so far, once its history has caught up. It must have found no fault, and read everything.
    pub async fn work(&self) -> Option<Work> {
        let url = format!("http://{}/metrics", self.admin.as_ref()?);
        let scrape = async || Metrics(Client::default().get(&url).await.text().to_owned());
        let has_caught_up = async || {
            let metrics = scrape().await;
            metrics.total("ptc_history_written_records_total") == metrics.total("ptc_own_time_seconds_count")
        };
        eventually("every record in the history", has_caught_up).await;
        let metrics = scrape().await;
        for name in [
            "ptc_uninspected_total",
            "ptc_findings_total",
            "ptc_history_dropped_records_total",
            "ptc_history_errors_total",
        ] {
            assert_eq!(metrics.total(name), 0.0, "{name}");
        }
        let counts = [
            "ptc_own_time_seconds_count",
            "ptc_tool_results_total",
            "ptc_tool_calls_total",
            "ptc_estimated_responses_total",
        ];
        Some(counts.map(|name| metrics.total(name) as usize))
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
