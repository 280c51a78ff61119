//! The gateway and a stand-in for the API on loopback. It needs no key, and sends nothing elsewhere.

#[path = "../../tests/support/mod.rs"]
mod support;
mod tour;
mod traffic;
mod trial;

use std::{env, process::ExitCode, time::Duration};

use clap::Parser;
use support::{
    gateway::{self, Gateway},
    stand_in::StandIn,
};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Parser)]
#[command(about = "Plays a PTC conversation, some broken requests and a trial through the gateway")]
struct Options {
    /// Then keep varied traffic running for this many seconds, to watch on the status page
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "600")]
    traffic: Option<u64>,
    /// Where the gateway's admin port listens
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    admin_listen: String,
    /// An empty database for the history, in place of a temporary file
    #[arg(long, value_name = "URL")]
    history: Option<String>,
}

fn main() -> ExitCode {
    // Cargo builds no binary for an example, so this program is its own `ptc-gateway`.
    if matches!(env::args().nth(1).as_deref(), Some("serve" | "report" | "explain" | "plan")) {
        return ptc_gateway::internals::run(|| ());
    }
    demo(Options::parse())
}

#[tokio::main(flavor = "current_thread")]
async fn demo(options: Options) -> ExitCode {
    let mut terminate = signal(SignalKind::terminate()).unwrap();
    let itself = || gateway::command(env::current_exe().unwrap());
    let api = StandIn::start();
    // A trial's result needs a history that lasts.
    let directory = tempfile::tempdir().unwrap();
    let history =
        options.history.unwrap_or_else(|| format!("sqlite://{}/history.db", directory.path().display()));
    let file = directory.path().join("settings.toml");
    std::fs::write(&file, traffic::TEAMS).unwrap();
    let settings = [
        ("server.admin_listen", options.admin_listen.as_str()),
        ("containers.call_timeout", "40s"),
        ("history.url", &history),
    ];
    let mut command = gateway::serve(itself(), &api.url, &settings);
    command.arg("--config").arg(&file);
    let gateway = Gateway::spawn(command);
    println!("The gateway is at {}, in front of a stand-in for the API.", gateway.url);

    tour::play(&gateway.url).await;
    trial::play(&gateway, &file).await;
    if let Some(seconds) = options.traffic {
        println!("\nTraffic runs for {seconds} s, or until Ctrl-C. Watch it at {}/", gateway.admin);
        tokio::select! {
            _ = tokio::time::timeout(Duration::from_secs(seconds), traffic::play(&gateway.url)) => {}
            _ = terminate.recv() => return ExitCode::SUCCESS,
            _ = tokio::signal::ctrl_c() => return ExitCode::SUCCESS,
        }
    }

    for command in ["plan", "report"] {
        println!("\n$ ptc-gateway {command}");
        let ran = itself().args([command, "--admin-listen", &gateway.admin["http://".len()..]]).status();
        if !ran.is_ok_and(|status| status.success()) {
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
