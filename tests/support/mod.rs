//! What the tests, the examples and the benchmarks share: a stand-in for the API, an application
//! that talks to it, and the gateway as a child process.

#![allow(dead_code, reason = "each user needs a different part")]

pub mod agent;
pub mod app;
pub mod batches;
pub mod client;
pub mod clock;
pub mod database;
pub mod delay_line;
pub mod events;
pub mod gateway;
pub mod history;
pub mod messages;
pub mod model;
pub mod postgres;
pub mod prompt;
pub mod prompt_cache;
pub mod server;
pub mod stand_in;
pub mod thinking;
pub mod tls;
pub mod valkey;
pub mod workload;

use std::time::Duration;

/// Waits for something that happens in the background. The limit only keeps a failure from hanging.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    for _ in 0..1500 {
        if holds().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("never happened: {what}");
}
