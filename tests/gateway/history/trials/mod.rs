//! Trials, whose state is in the history.

mod continuity;
mod guard;
mod joining;
mod outages;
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
        let (file, url) = (NamedTempFile::new().unwrap(), database.url());
        std::fs::write(&file, text).unwrap();
        let mut command =
            gateway::serve(binary(), api, &[&[("history.url", url.as_str())], settings].concat());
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
        self.gateway.json("report --since 1d")["trials"][0].take()
    }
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
