//! The stand-in for the API by itself, for trying real clients without a key.
//!
//! `cargo run --example stand_in -- [ADDRESS]` prints its URL and serves until it is stopped.

#[path = "../tests/support/mod.rs"]
mod support;

use support::{server::listen_on, stand_in::StandIn};
use tokio::signal::unix::{SignalKind, signal};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let address = std::env::args().nth(1).as_deref().unwrap_or("127.0.0.1:0").parse()?;
    let mut terminate = signal(SignalKind::terminate())?;
    println!("{}", StandIn::start_on(listen_on(address)).url);
    terminate.recv().await;
    Ok(())
}
