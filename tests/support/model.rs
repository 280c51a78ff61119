//! What the stand-in's model says. It shares no code with the gateway.
//!
//! It uses the request's first custom tool that is not deferred: from code if that has a code caller, else
//! directly. The user's prompt steers it with the words `rounds=N` (2 by default), `calls=N` (1 in each round) and
//! `tool=N` (the tool `tool_N`), and with `timeout` or `traceback`, for a run that ends in a timed-out call or an
//! exception. Or the prompt is a [`Workload`].

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    app::with,
    prompt::{Prompt, tokens},
    workload::Workload,
};

pub const FINAL_ANSWER: &str = "The West region had the highest revenue.";

pub fn blocks(message: &Value) -> &[Value] {
    message["content"].as_array().map_or(&[], Vec::as_slice)
}

pub fn is_hidden_call(block: &Value) -> bool {
    block["type"] == "tool_use" && block["caller"]["tool_id"].is_string()
}

/// The container in which a script runs. Deriving it spares the stand-in a memory of containers.
pub fn container_of(script_id: &Value) -> String {
    script_id.as_str().unwrap().replace("srvtoolu_", "container_")
}

pub fn id(prefix: &str) -> String {
    let suffix: String = std::iter::repeat_with(fastrand::alphanumeric).take(22).collect();
    format!("{prefix}_01{suffix}")
}

/// The response to a request with its whole history. If the model runs, `bill` gives the usage of its input.
pub fn respond(request: &Value, bill: impl FnOnce(&Prompt) -> Value) -> Value {
    let messages = request["messages"].as_array().unwrap();
    let is_prompt = |message: &Value| {
        message["role"] == "user" && blocks(message).iter().all(|block| block["type"] != "tool_result")
    };
    let asked_at = messages.iter().rposition(is_prompt).unwrap_or(0);
    let prompt = messages[asked_at]["content"].to_string();
    let option =
        |name: &str| prompt.split([' ', '"']).find_map(|word| word.strip_prefix(name)?.parse::<usize>().ok());
    let run = &messages[asked_at..];
    let wants_more =
        run.iter().filter(|message| message["role"] == "assistant").count() < option("rounds=").unwrap_or(2);

    let is_usable = |tool: &&Value| {
        let is_wanted = option("tool=").is_none_or(|number| tool["name"] == format!("tool_{number}"));
        is_wanted && tool["input_schema"].is_object() && tool["defer_loading"] != true
    };
    let tool = request["tools"].as_array().into_iter().flatten().find(is_usable);
    let by_code = tool.is_some_and(|tool| tool["allowed_callers"].to_string().contains("code_execution"));
    if let Some(workload) = Workload::of(&messages[asked_at]) {
        let content = workload.content(run, by_code);
        let is_sampled = content.iter().any(|block| block["type"] == "text");
        let usage = is_sampled.then(|| workload.billing.usage(messages, &content, by_code));
        let paused_script = content
            .last()
            .filter(|block| is_hidden_call(block))
            .map(|call| call["caller"]["tool_id"].clone());
        return message(request, content, usage, paused_script);
    }
    let running = run
        .iter()
        .flat_map(blocks)
        .find(|block| is_hidden_call(block))
        .map(|call| call["caller"]["tool_id"].clone());
    let calls = |tool: &Value, caller: Value| {
        let call = |_| json!({"type": "tool_use", "id": id("toolu"), "name": tool["name"], "input": input_for(tool), "caller": caller});
        (0..option("calls=").unwrap_or(1)).map(call).collect::<Vec<_>>()
    };
    let from_code = |script_id: &Value| json!({"type": "code_execution_20260120", "tool_id": script_id});
    let answer = json!({"type": "text", "text": FINAL_ANSWER});

    let (content, paused_script) = match (tool.filter(|_| wants_more), running.clone()) {
        (Some(tool), Some(script_id)) => (calls(tool, from_code(&script_id)), Some(script_id)),
        (Some(tool), None) if by_code => {
            let script = script_for(tool);
            let calls = calls(tool, from_code(&script["id"]));
            let opening = vec![
                json!({"type": "text", "text": "I'll fetch the data and add it up in code."}),
                script.clone(),
            ];
            ([opening, calls].concat(), Some(script["id"].clone()))
        }
        (Some(tool), None) => (calls(tool, json!({"type": "direct"})), None),
        (None, Some(script_id)) => (vec![output_of(&script_id, tool, &prompt), answer], None),
        (None, None) => (vec![answer], None),
    };
    let is_sampled = running.is_none() || paused_script.is_none();
    let usage = is_sampled.then(|| usage(bill(&Prompt::of(request, by_code)), &content));
    message(request, content, usage, paused_script)
}

/// Without `usage`, the model did not run.
fn message(
    request: &Value,
    content: Vec<Value>,
    usage: Option<Value>,
    paused_script: Option<Value>,
) -> Value {
    let mut message = json!({
        "id": id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "stop_reason": if content.last().unwrap()["type"] == "tool_use" { "tool_use" } else { "end_turn" },
        "stop_sequence": null,
        "usage": usage.unwrap_or(json!({"input_tokens": 0, "output_tokens": 0})),
        "content": content,
    });
    // As in recorded traffic, the response that ends a run leaves its container out.
    if let Some(script_id) = paused_script {
        let expires_at = Timestamp::now() + Duration::from_secs(300);
        message["container"] =
            json!({"id": container_of(&script_id), "expires_at": format!("{expires_at:.6}")});
    }
    message
}

fn input_for(tool: &Value) -> Value {
    let properties = tool["input_schema"]["properties"].as_object().into_iter().flatten();
    let required = tool["input_schema"]["required"].as_array();
    let properties = properties.filter(|(name, _)| required.is_none_or(|names| names.contains(&json!(name))));
    let value = |schema: &Value| if schema["type"] == "string" { json!("West") } else { json!(1) };
    properties.map(|(name, schema)| (name.clone(), value(schema))).collect()
}

fn script_for(tool: &Value) -> Value {
    let name = tool["name"].as_str().unwrap();
    let code = format!(
        "import json\n\ntotals = {{}}\nfor region in [\"West\", \"East\"]:\n    rows = json.loads(await {name}({{\"region\": region}}))\n    \
         totals[region] = sum(row[\"revenue\"] for row in rows)\nprint(totals)\n"
    );
    json!({"type": "server_tool_use", "id": id("srvtoolu"), "name": "code_execution", "input": {"code": code}, "caller": {"type": "direct"}})
}

fn output_of(script_id: &Value, tool: Option<&Value>, prompt: &str) -> Value {
    let stderr = match tool.and_then(|tool| tool["name"].as_str()) {
        Some(tool) if prompt.contains("timeout") => {
            format!("TimeoutError: Calling tool ['{tool}'] timed out (no response after 270s).")
        }
        _ if prompt.contains("traceback") => {
            "Traceback (most recent call last):\nKeyError: 'West'".to_owned()
        }
        _ => String::new(),
    };
    let content = json!({
        "type": "code_execution_result",
        "stdout": "{'West': 912400, 'East': 655100}\n",
        "stderr": stderr,
        "return_code": 0,
        "content": [],
    });
    json!({"type": "code_execution_tool_result", "tool_use_id": script_id, "content": content})
}

fn usage(input: Value, content: &[Value]) -> Value {
    let output: u64 =
        content.iter().filter(|block| !is_hidden_call(block)).map(|block| tokens(&block.to_string())).sum();
    with(input, json!({"output_tokens": output.max(1), "service_tier": "standard"}))
}
