//! Trials, whose conversations are counted in the history.

mod continuity;
mod envelopes;
mod fallbacks;
mod guard;
mod joining;
mod outages;
mod plan;
mod results;
mod rewriting;

use tempfile::NamedTempFile;

use super::*;
use crate::{
    rig::{Script, assert_has},
    support::{
        app::{App, code_tool, direct_tool, programmatic_tool, rows, with},
        client::Reply,
        gateway,
    },
};

const PROGRAMMATIC: &str = "t=programmatic";
const DIRECT: &str = "t=direct";

/// The settings of a trial `t` of the tool `query` in the app `shop`.
pub(super) fn trial(to: &str, share: f64) -> String {
    format!(
        "[apps.shop.trial]\nname = 't'\nto = '{to}'\ntools = ['query']\nshare = {share}\naccept_data_retention = true\n"
    )
}

/// A gateway with a settings file.
struct Replica {
    gateway: Gateway,
    file: NamedTempFile,
}

impl Replica {
    fn start(database: &Database, api: &str, text: &str, settings: Settings) -> Self {
        Self::start_on(&database.url(), api, text, settings)
    }

    fn start_on(history: &str, api: &str, text: &str, settings: Settings) -> Self {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut command = gateway::serve(binary(), api, &[&[("history.url", history)], settings].concat());
        command.arg("--config").arg(file.path());
        Self { gateway: Gateway::spawn(command), file }
    }

    async fn reload(&self, text: &str) {
        let reloads = async || self.gateway.total("ptc_settings_reloads_total").await;
        let before = reloads().await;
        std::fs::write(&self.file, text).unwrap();
        self.gateway.signal(Signal::HUP);
        eventually("the reload", async || reloads().await > before).await;
    }

    /// An app that was written for direct calls, and so sends no container id.
    fn app(&self, prompt: &str) -> App {
        let options = json!({"tools": [direct_tool("query")], "thinking": {"type": "adaptive"}});
        App { drops_container: true, ..App::new(&self.gateway.url, prompt).named("shop").with(options) }
    }

    fn result(&self) -> Value {
        self.gateway.json("report --since 1d")["trials"][0].clone()
    }
}

/// A trial that changes every conversation, with no history that lasts.
fn with_trial(to: &str) -> (StandIn, Replica) {
    let api = StandIn::start();
    let replica = Replica::start_on("memory", &api.url, &trial(to, 1.0), &[]);
    (api, replica)
}

/// The same in front of a script, where `shop` is the default app.
fn scripted(to: &str) -> (Script, Replica) {
    let api = Script::start();
    let replica = Replica::start_on("memory", &api.url, &trial(to, 1.0), &[("server.app", "shop")]);
    (api, replica)
}

fn thinking(signature: &str) -> Value {
    json!({"type": "thinking", "thinking": "Hm.", "signature": signature})
}

fn script(number: u8) -> Value {
    let input = json!({"code": "await query()"});
    json!({"type": "server_tool_use", "id": format!("srvtoolu_{number}"), "name": "code_execution", "input": input})
}

fn output(script: u8) -> Value {
    json!({"type": "code_execution_tool_result", "tool_use_id": format!("srvtoolu_{script}"), "content": {}})
}

/// A script's call to web search, and its result.
fn search(script: u8) -> [Value; 2] {
    let caller = json!({"type": "code_execution_20260120", "tool_id": format!("srvtoolu_{script}")});
    [
        json!({"type": "server_tool_use", "id": "srvtoolu_web", "name": "web_search", "input": {"q": "a"}, "caller": caller}),
        json!({"type": "web_search_tool_result", "tool_use_id": "srvtoolu_web", "content": [], "caller": caller}),
    ]
}

fn fallback(reply: &Reply) -> &str {
    reply.header("ptc-gateway-trial-fallback")
}

fn usd(reply: &Reply) -> f64 {
    let usage = &reply.json()["usage"];
    (4.0 * number(&usage["input_tokens"]) + 20.0 * number(&usage["output_tokens"])) / 1e6
}

fn in_conversation(mut app: App, name: &str) -> App {
    app.headers.push(("ptc-gateway-conversation", name.to_owned()));
    app
}

/// The one arm that all replies name. Each must be a success.
#[track_caller]
fn arm_of(replies: &[Reply]) -> String {
    assert!(
        replies.iter().all(|reply| reply.status == 200 && reply.arm() == replies[0].arm()),
        "{replies:#?}"
    );
    replies[0].arm().to_owned()
}
