//! Several made-up applications at once: some that PTC pays for, some not, and some with bugs.

use std::time::Duration;

use serde_json::json;
use tokio::{task::JoinSet, time::sleep};

use crate::support::app::{App, code_tool, direct_tool, programmatic_tool, rows, with};

/// Settings that give the applications their teams.
pub const TEAMS: &str = r#"
[apps]
sales-report.team = "analytics"
research.team = "analytics"
log-triage.team = "platform"
support-bot.team = "support"
help-desk.team = "support"
"#;

/// Never returns. Dropping it ends all of its conversations.
pub async fn play(url: &str) {
    let mut conversations = JoinSet::new();
    for tick in 0_u64.. {
        for (app, tool_time) in due(url, tick) {
            conversations.spawn(converse(app, tool_time));
        }
        while conversations.try_join_next().is_some() {}
        // The pace swells and ebbs, as a day's traffic does.
        sleep(Duration::from_secs_f64(0.45 + 0.3 * (tick as f64 / 12.0).sin())).await;
    }
}

async fn converse(mut app: App, tool_time: Duration) {
    while app.step().await.status == 200 && app.has_to_answer() {
        sleep(tool_time).await;
    }
}

/// The conversations that begin on this tick, each with the time that its tool takes.
fn due(url: &str, tick: u64) -> Vec<(App, Duration)> {
    let by_code = |name, tool, prompt| {
        App::new(url, prompt).named(name).with(json!({"tools": [code_tool(), programmatic_tool(tool)]}))
    };
    let cached = json!({"cache_control": {"type": "ephemeral"}, "stream": true});
    let sales = || {
        by_code("sales-report", "query_orders", "rounds=2 calls=2")
            .returning(rows(fastrand::usize(8_000..60_000)))
    };
    let (quick, slow) = (Duration::from_millis(80), Duration::from_secs(fastrand::u64(22..38)));
    let failing = |fault: &str| {
        App { headers: vec![("stand-in-fault", fault.to_owned())], ..sales() }.named("sales-report")
    };

    let mut due = Vec::new();
    let mut every =
        |ticks: u64, app: App, tool_time| due.extend(tick.is_multiple_of(ticks).then_some((app, tool_time)));
    every(1, sales().with(cached.clone()), quick);
    every(
        2,
        App { uses_thread: true, drops_container: true, ..by_code("log-triage", "search_logs", "rounds=3") }
            .with(json!({"model": "claude-sonnet-5-5"}))
            .returning(rows(45_000)),
        quick,
    );
    every(1, by_code("support-bot", "get_order_status", "rounds=1").returning("shipped"), quick);
    let strict = with(direct_tool("fetch_filing"), json!({"strict": true}));
    every(
        2,
        App::new(url, "rounds=2").named("research").with(json!({"tools": [strict]})).returning(rows(40_000)),
        quick,
    );
    let policy = format!("{} The time is {tick}.", "Answer as the handbook says. ".repeat(900));
    let system = json!([{"type": "text", "text": policy, "cache_control": {"type": "ephemeral"}}]);
    every(1, App::new(url, "Hello").named("help-desk").with(json!({"tools": [], "system": system})), quick);
    every(
        3,
        App::new(url, "Hello")
            .named("support-bot")
            .with(json!({"tools": [], "model": "claude-haiku-5-5"}))
            .with(cached),
        quick,
    );
    every(14, by_code("sales-report", "export_ledger", "rounds=1").returning(rows(90_000)), slow);
    every(
        60,
        by_code("log-triage", "replay_trace", "rounds=1 timeout").returning(rows(20_000)),
        Duration::from_secs(45),
    );
    every(
        17,
        sales().with(json!({"tool_choice": {"type": "auto", "disable_parallel_tool_use": true}})),
        quick,
    );
    let bash = json!({"type": "bash_20250124", "name": "bash"});
    every(23, sales().with(json!({"tools": [code_tool(), programmatic_tool("query_orders"), bash]})), quick);
    every(29, failing("overloaded"), quick);
    every(
        31,
        App::new(url, "Hello").named("research").with(json!({"tools": [], "model": "research-deployment"})),
        quick,
    );
    due
}
