//! Replicas that share their ledger. These need `valkey-server`: `cargo test -- --include-ignored`.

mod latency;
mod races;
mod servers;
mod sharing;

use std::time::Duration;

use crate::{
    rig::{Settings, gateway_to},
    support::{
        app::App, delay_line::DelayLine, eventually, gateway::Gateway, stand_in::StandIn, valkey::Valkey,
    },
};

/// Longer than the default `containers.store_timeout`, at which these tests run.
const ROUND_TRIP: Duration = Duration::from_millis(60);

/// A Valkey, which the gateways reach through a delay line.
pub struct DistantStore {
    pub server: Valkey,
    pub line: DelayLine,
}

impl DistantStore {
    pub async fn start() -> Self {
        let server = Valkey::start().await;
        Self { line: DelayLine::to(server.port, ROUND_TRIP), server }
    }

    pub fn url(&self) -> String {
        self.line.redis_url()
    }

    fn keys(&self, kind: &str) -> Vec<String> {
        self.server.query(&["KEYS", &format!("ptc-gateway:{kind}:*")])
    }

    fn entries(&self, kind: &str) -> Vec<serde_json::Value> {
        let read = |key: &String| serde_json::from_str(&self.server.query::<String>(&["GET", key])).unwrap();
        self.keys(kind).iter().map(read).collect()
    }

    async fn has(&self, kind: &str, count: usize) {
        eventually(&format!("{count} of {kind} in the store"), async || self.keys(kind).len() == count).await;
    }
}

fn replica(api: &StandIn, store: &str, more: Settings) -> Gateway {
    gateway_to(&api.url, &[&[("containers.store", store)], more].concat())
}

fn forgetful(gateway: &Gateway, prompt: &str) -> App {
    App { drops_container: true, ..App::new(&gateway.url, prompt) }
}

/// Begins a run on one gateway, and finishes it on another.
async fn hand_over(mut app: App, to: &Gateway) {
    app.step().await;
    app.url.clone_from(&to.url);
    let reply = app.step().await;
    assert_eq!((reply.status, reply.findings()), (200, "container-missing=repair"), "{}", reply.text());
}

/// The sum over these gateways, once each has published the records of all its exchanges.
async fn total(gateways: &[&Gateway], selector: &str) -> f64 {
    let mut sum = 0.0;
    for gateway in gateways {
        gateway.reaches("ptc_requests_in_flight", 0.0).await;
        sum += gateway.total(selector).await;
    }
    sum
}
