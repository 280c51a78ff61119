//! Reads the JSON log of a gateway.

use serde_json::Value;

use crate::{
    rig::Settings,
    support::{client::Reply, eventually, gateway::Gateway},
};

pub const REQUEST_LOG: Settings = &[("log.requests", "true"), ("log.format", "json")];

/// Without the plain line with which the command reports a failed exit.
pub fn lines(gateway: &Gateway) -> Vec<Value> {
    gateway
        .log()
        .lines()
        .filter(|line| !line.starts_with("error: "))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Waits until there are at least `count` lines that match, and returns all of them.
pub async fn lines_where(gateway: &Gateway, count: usize, matches: impl Fn(&Value) -> bool) -> Vec<Value> {
    let found = || lines(gateway).into_iter().filter(&matches).collect::<Vec<_>>();
    eventually(&format!("{count} such log lines"), async || found().len() >= count).await;
    found()
}

/// The one line that holds the record of this reply's exchange.
pub async fn record_of(gateway: &Gateway, reply: &Reply) -> Value {
    let is_its_record =
        |line: &Value| line["message"] == "request" && line["request_id"] == reply.header("request-id");
    let [record] = lines_where(gateway, 1, is_its_record).await.try_into().unwrap();
    record
}
