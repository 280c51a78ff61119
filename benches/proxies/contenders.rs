//! Starts each proxy on the second core, and reads what it has spent.

use std::{
    fs,
    path::Path,
    process::{Child, Stdio},
};

use tempfile::TempDir;
use tokio::net::TcpStream;

use crate::support::{
    client::Client,
    eventually,
    gateway::{self, Metrics, memory_kib},
    server::free_port,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    Nginx,
    Haproxy,
    Gateway(&'a Path),
    Litellm(&'a Path),
}

pub struct Proxy {
    pub url: String,
    admin: Option<String>,
    process: Child,
    _directory: TempDir,
}

impl Kind<'_> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nginx => "nginx",
            Self::Haproxy => "HAProxy",
            Self::Gateway(_) => "ptc-gateway",
            Self::Litellm(_) => "LiteLLM",
        }
    }

    /// `authority` is the PEM that an `https://` upstream is verified by.
    pub async fn start(self, upstream: &str, authority: &str) -> Proxy {
        let (directory, port, admin) =
            (TempDir::new().unwrap(), free_port(), format!("127.0.0.1:{}", free_port()));
        let (listen, (scheme, host)) = (format!("127.0.0.1:{port}"), upstream.split_once("://").unwrap());
        let write = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
        write("ca.pem", authority);
        let mut command = gateway::command("taskset");
        command.current_dir(&directory).args(["-c", "1"]).stdout(Stdio::null()).stderr(Stdio::null());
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
            Self::Gateway(binary) => {
                // A file, as by default, in the run's own directory.
                command.env("PTC_GATEWAY__HISTORY__URL", "sqlite://history.db");
                command.envs((scheme == "https").then_some(("PTC_GATEWAY__UPSTREAM__CA_FILE", "ca.pem")));
                command.arg(binary).args([
                    "serve",
                    "--listen",
                    &listen,
                    "--admin-listen",
                    &admin,
                    "--upstream",
                    upstream,
                ])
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
        let admin = matches!(self, Self::Gateway(_)).then_some(admin);
        let proxy = Proxy {
            url: format!("http://{listen}"),
            admin,
            process: command.spawn().unwrap(),
            _directory: directory,
        };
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

    pub fn memory_kib(&self, field: &str) -> f64 {
        memory_kib(self.process.id(), field) as f64
    }

    /// The gateway must have judged, recorded and estimated every request.
    pub async fn assert_inspected(&self, requests: usize) {
        let Some(admin) = &self.admin else { return };
        let metrics =
            Metrics(Client::default().get(&format!("http://{admin}/metrics")).await.text().to_owned());
        for name in [
            "ptc_own_time_seconds_count",
            "ptc_tool_results_total",
            "ptc_tool_calls_total",
            "ptc_estimated_responses_total",
        ] {
            assert_eq!(metrics.total(name), requests as f64, "{name}");
        }
        for name in [
            "ptc_uninspected_total",
            "ptc_findings_total",
            "ptc_history_dropped_records_total",
            "ptc_history_errors_total",
        ] {
            assert_eq!(metrics.total(name), 0.0, "{name}");
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
