//! The gateway as a child process, on ports of its own choosing.

use std::{
    ffi::OsStr,
    fs,
    io::{BufRead, BufReader},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use http::{Request, request::Builder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{
    client::{Client, Reply},
    eventually,
};

pub struct Gateway {
    pub url: String,
    pub admin: String,
    pub client: Client,
    process: Child,
    log: Arc<Mutex<String>>,
    is_log_read: Arc<AtomicBool>,
}

/// `program` with no settings, credentials or proxy from the caller's environment.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if ["PTC_GATEWAY__", "OTEL_", "AWS_"].iter().any(|prefix| upper.starts_with(prefix))
            || upper.ends_with("_PROXY")
        {
            command.env_remove(name);
        }
    }
    // A test or a demo must never write to the history of whoever runs it.
    command.env("PTC_GATEWAY__HISTORY__URL", "memory");
    // Nor find their AWS credentials, or ask a metadata address for some.
    command.envs([("AWS_CONFIG_FILE", "/dev/null"), ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null")]);
    command.env("AWS_EC2_METADATA_DISABLED", "true");
    command
}

/// `settings` are such as `("limits.body", "1MiB")`.
pub fn serve(mut command: Command, upstream: &str, settings: &[(&str, &str)]) -> Command {
    let ports = [("server.listen", "127.0.0.1:0"), ("server.admin_listen", "127.0.0.1:0")];
    for (key, value) in ports.iter().chain(settings) {
        command
            .env(format!("PTC_GATEWAY__{}", key.replace('.', "__").replace('-', "_").to_uppercase()), value);
    }
    command.args(["serve", "--upstream", upstream]);
    command
}

impl Gateway {
    /// Returns once it listens.
    pub fn spawn(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let log = Arc::new(Mutex::new(String::new()));
        let kept = log.clone();
        let keep = move |line: &String| *kept.lock().unwrap() += &format!("{line}\n");
        let announcement = lines.by_ref().inspect(&keep).find(|line| line.contains("listening"));
        let is_log_read = Arc::new(AtomicBool::new(true));
        let is_reading = is_log_read.clone();
        std::thread::spawn(move || {
            for line in lines {
                keep(&line);
                while !is_reading.load(SeqCst) {
                    std::thread::sleep(Duration::from_millis(10));
                }
            }
        });

        let words = announcement.unwrap_or_default().replace(['"', ',', '='], " ");
        let has_tls = words.split_whitespace().any(|word| word == "tls");
        let url = |name| {
            Some(format!(
                "{}://{}",
                if has_tls && name == "listen" { "https" } else { "http" },
                words.split_whitespace().skip_while(|word| *word != name).find(|word| word.contains('.'))?
            ))
        };
        let (Some(url), Some(admin)) = (url("listen"), url("admin")) else {
            panic!("the gateway ended with {:?}: {}", process.wait(), log.lock().unwrap());
        };
        Self { url, admin, client: Client::default(), process, log, is_log_read }
    }

    pub fn post(&self, path: &str) -> Builder {
        Request::post(format!("{}{path}", self.url)).header("x-api-key", "key-one")
    }

    pub async fn send(&self, request: &Value) -> Reply {
        self.client.send(self.post("/v1/messages"), request.to_string()).await
    }

    /// On a new connection, since a short `limits.client_timeout` may close an idle one just as it is used.
    pub async fn admin(&self, path: &str) -> Reply {
        Client::default().get(&format!("{}{path}", self.admin)).await
    }

    pub async fn metrics(&self) -> Metrics {
        Metrics(self.admin("/metrics").await.text().to_owned())
    }

    pub async fn total(&self, selector: &str) -> f64 {
        self.metrics().await.total(selector)
    }

    pub async fn reaches(&self, selector: &str, value: f64) {
        eventually(&format!("{selector} = {value}"), async || self.total(selector).await == value).await;
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// While this is off, the pipe of its standard error fills up.
    pub fn read_log(&self, is_on: bool) {
        self.is_log_read.store(is_on, SeqCst);
    }

    pub async fn logs(&self, text: &str) {
        eventually(&format!("a log line with {text}"), async || self.log().contains(text)).await;
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    #[cfg(target_os = "linux")]
    pub fn limit(&self, resource: rustix::process::Resource, to: u64) {
        let limit = rustix::process::Rlimit { current: Some(to), maximum: Some(to) };
        rustix::process::prlimit(Some(Pid::from_child(&self.process)), resource, limit).unwrap();
    }

    pub fn has_exited(&mut self) -> bool {
        self.process.try_wait().unwrap().is_some()
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        eventually("the gateway's exit", async || self.has_exited()).await;
        self.process.wait().unwrap()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.read_log(true);
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// A field of `/proc/PID/status` in KiB, such as `VmRSS` or its peak, `VmHWM`. Linux only.
pub fn memory_kib(pid: u32, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

pub struct Metrics(pub String);

impl Metrics {
    /// The values of the series that match a name and labels, such as `ptc_containers state=warm`.
    pub fn values(&self, selector: &str) -> Vec<f64> {
        let mut words = selector.split(' ');
        let name = words.next().unwrap();
        let labels: Vec<_> = words.map(|label| format!(",{}\"", label.replacen('=', "=\"", 1))).collect();
        let value = |line: &str| {
            let (series, value) = line.strip_prefix(name)?.rsplit_once(' ')?;
            let is_match = (series.is_empty() || series.starts_with('{'))
                && labels.iter().all(|label| series.replacen('{', ",", 1).contains(label));
            is_match.then(|| value.parse().unwrap())
        };
        self.0.lines().filter_map(value).collect()
    }

    pub fn total(&self, selector: &str) -> f64 {
        self.values(selector).iter().fold(0.0, |total, value| total + value)
    }
}
