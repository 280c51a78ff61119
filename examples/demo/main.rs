//! The gateway and a stand-in for the API on loopback. It needs no key, and sends nothing elsewhere.

#[path = "../../tests/support/mod.rs"]
mod support;
mod tour;
mod traffic;

use std::{env, process::ExitCode, time::Duration};

use clap::Parser;
use support::{
    gateway::{self, Gateway},
    stand_in::StandIn,
};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Parser)]
#[command(about = "Plays a PTC conversation and some broken requests through the gateway")]
struct Options {
    /// Then keep varied traffic running for this many seconds, to watch on the status page
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "600")]
    traffic: Option<u64>,
    /// Where the gateway's admin port listens
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    admin_listen: String,
}

fn main() -> ExitCode {
    // Cargo builds no binary for an example, so this program is its own `ptc-gateway`.
    if matches!(env::args().nth(1).as_deref(), Some("serve" | "report" | "explain")) {
        return ptc_gateway::internals::run(|| ());
    }
    demo(Options::parse())
}

#[tokio::main(flavor = "current_thread")]
async fn demo(options: Options) -> ExitCode {
    let mut terminate = signal(SignalKind::terminate()).unwrap();
    let itself = || gateway::command(env::current_exe().unwrap());
    let api = StandIn::start();
    let settings =
        [("server.admin_listen", options.admin_listen.as_str()), ("containers.call_timeout", "40s")];
    let gateway = Gateway::spawn(gateway::serve(itself(), &api.url, &settings));
    println!("The gateway is at {}, in front of a stand-in for the API.", gateway.url);

    tour::play(&gateway.url).await;
    if let Some(seconds) = options.traffic {
        println!("\nTraffic runs for {seconds} s, or until Ctrl-C. Watch it at {}/", gateway.admin);
        tokio::select! {
            _ = tokio::time::timeout(Duration::from_secs(seconds), traffic::play(&gateway.url)) => {}
            _ = terminate.recv() => return ExitCode::SUCCESS,
        }
    }

    println!("\n$ ptc-gateway report");
    let report = itself().args(["report", "--admin-listen", &gateway.admin["http://".len()..]]).status();
    if report.is_ok_and(|status| status.success()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
