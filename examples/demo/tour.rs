//! One conversation that works, one that the gateway mends, and three requests that it refuses.

use serde_json::json;

use crate::support::{
    app::{App, code_tool, programmatic_tool, rows, with},
    client::Reply,
};

const PROMPT: &str = "Which region had the highest revenue?";

pub async fn play(url: &str) {
    let app = || App::new(url, PROMPT).named("sales-report").returning(rows(60_000));

    println!("\n1. Code calls a tool twice, and gets 60 kB that the model never reads each time.");
    app().with(json!({"stream": true})).run().await.iter().for_each(tell);

    println!("\n2. The same from a client that loses the container id.");
    App { drops_container: true, ..app() }.run().await.iter().for_each(tell);

    println!("\n3. Text beside a result that code waits for.");
    let mut chatty = app();
    chatty.step().await;
    chatty.last_blocks().push(json!({"type": "text", "text": "Be brief."}));
    tell(&chatty.step().await);

    println!("\n4. tool_choice forces a tool that only code may call.");
    tell(&app().with(json!({"tool_choice": {"type": "tool", "name": "query"}})).step().await);

    println!("\n5. A programmatic tool with a recursive schema.");
    let schema =
        json!({"type": "object", "properties": {"any_of": {"type": "array", "items": {"$ref": "#"}}}});
    let recursive = with(programmatic_tool("query"), json!({"input_schema": schema}));
    tell(&app().with(json!({"tools": [code_tool(), recursive]})).step().await);
}

fn tell(reply: &Reply) {
    let message = reply.json();
    let findings =
        if reply.findings().is_empty() { String::new() } else { format!("  [{}]", reply.findings()) };
    let Some(stop_reason) = message["stop_reason"].as_str() else {
        return println!("   {}{findings}\n   {}", reply.status, reply.error_message());
    };
    let usage = &message["usage"];
    println!(
        "   200 {stop_reason:<8} billed {:>4} in, {:>3} out{findings}",
        usage["input_tokens"].to_string(),
        usage["output_tokens"].to_string()
    );
}
