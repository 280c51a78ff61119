//! An app that was written for direct calls goes from a plan to a measured result, with no change to its code.

use std::{fs, path::Path};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{
    app::{App, direct_tool, rows},
    gateway::Gateway,
};

const READ_EVERY: usize = 20;
const MOST_CONVERSATIONS: usize = 400;

async fn converse(url: &str, conversations: usize) {
    for _ in 0..conversations {
        let options = json!({"tools": [direct_tool("search_orders")], "thinking": {"type": "adaptive"}});
        let app = App::new(url, "rounds=2").named("order-desk").with(options);
        app.returning(rows(fastrand::usize(5_000..40_000))).finish().await;
    }
}

/// `settings` is the gateway's file.
pub async fn play(gateway: &Gateway, settings: &Path) {
    println!(
        "\n6. An app that calls its tool directly has {READ_EVERY} conversations. Its plan, at a share of a half:"
    );
    converse(&gateway.url, READ_EVERY).await;
    let plan: Value = gateway.admin("/history/plan.json").await.json();
    let trial = plan["apps"][0]["settings"].as_str().unwrap().replace("share = 0.1", "share = 0.5");
    trial.lines().for_each(|line| println!("   {line}"));
    fs::write(settings, fs::read_to_string(settings).unwrap() + &trial).unwrap();
    gateway.signal(Signal::HUP);
    gateway.logs("reloaded").await;

    println!("\n7. The same app goes on, and the gateway gives PTC to half of its conversations.");
    for count in (READ_EVERY..=MOST_CONVERSATIONS).step_by(READ_EVERY) {
        converse(&gateway.url, READ_EVERY).await;
        let results = gateway.admin("/history/trials.json").await.json();
        let verdict = results[0]["verdict"].as_str().unwrap();
        println!("   After {count} conversations: {verdict}");
        if verdict != "too_early" {
            return;
        }
    }
}
