//! What the tests of the estimate share.

use serde_json::{Value, json};

use crate::support::{
    app::{rows, with},
    gateway::Gateway,
    messages::script,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Net {
    pub low: f64,
    pub central: f64,
    pub high: f64,
}

impl Net {
    pub fn holds(self, saving: f64) -> bool {
        (self.low..=self.high).contains(&saving)
    }
}

/// Avoided less overhead, in `tokens` or `usd`.
pub async fn net(gateway: &Gateway, unit: &str, app: &str) -> Net {
    let metrics = gateway.metrics().await;
    let total = |part| metrics.total(&format!("ptc_estimated_{part}_{unit}_total app={app}"));
    Net {
        low: total("avoided_low") - total("overhead_high"),
        central: total("avoided") - total("overhead"),
        high: total("avoided_high") - total("overhead"),
    }
}

/// What the app `direct` was billed, less what the app `programmatic` was.
pub async fn billed_difference(gateway: &Gateway, unit: &str, direct: &str, programmatic: &str) -> f64 {
    let metrics = gateway.metrics().await;
    let billed = |app| metrics.total(&format!("ptc_billed_{unit}_total app={app}"));
    billed(direct) - billed(programmatic)
}

pub fn script_of(bytes: usize) -> Value {
    with(script(), json!({"input": {"code": "x".repeat(bytes)}}))
}

pub fn json_of(bytes: usize) -> Value {
    json!(rows(bytes)[..bytes])
}
