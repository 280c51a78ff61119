//! The pieces of requests and responses that tests put together.

use serde_json::{Value, json};

use super::app::{MODEL, code_tool, programmatic_tool, with};

pub fn user(content: Value) -> Value {
    json!({"role": "user", "content": content})
}

pub fn assistant(content: Value) -> Value {
    json!({"role": "assistant", "content": content})
}

pub fn system(content: Value) -> Value {
    json!({"role": "system", "content": content})
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn from_code() -> Value {
    json!({"type": "code_execution_20260120", "tool_id": "srvtoolu_1"})
}

pub fn script() -> Value {
    json!({"type": "server_tool_use", "id": "srvtoolu_1", "name": "code_execution", "input": {"code": "await query({})"}})
}

pub fn script_output(stdout: &str) -> Value {
    let content = json!({"type": "code_execution_result", "stdout": stdout, "stderr": "", "return_code": 0});
    json!({"type": "code_execution_tool_result", "tool_use_id": "srvtoolu_1", "content": content})
}

pub fn direct_call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "query", "input": {}})
}

pub fn hidden_call(id: &str) -> Value {
    with(direct_call(id), json!({"caller": from_code()}))
}

pub fn search() -> Value {
    json!({"type": "server_tool_use", "id": "srvtoolu_2", "name": "web_search", "input": {}})
}

pub fn search_result() -> Value {
    json!({"type": "web_search_tool_result", "tool_use_id": "srvtoolu_2", "content": []})
}

/// A search that code began, and that has no result yet.
pub fn unfinished_search() -> Value {
    with(search(), json!({"caller": from_code()}))
}

pub fn result(id: &str, content: impl Into<Value>) -> Value {
    json!({"type": "tool_result", "tool_use_id": id, "content": content.into()})
}

/// The user's message with one call's result.
pub fn answer(id: &str) -> Value {
    user(json!([result(id, "[]")]))
}

pub fn web_tool() -> Value {
    json!({"type": "web_search_20260209", "name": "web_search"})
}

/// A first request with one programmatic tool, and `more` in place of its members.
pub fn request(more: Value) -> Value {
    let tools = [code_tool(), programmatic_tool("query")];
    with(json!({"model": MODEL, "max_tokens": 64, "tools": tools, "messages": [user(json!("Hello"))]}), more)
}

/// A request in which `answer` follows an assistant's `turn`, in the container `container_1`.
pub fn answering(turn: Value, answer: Value) -> Value {
    request(
        json!({"container": "container_1", "messages": [user(json!("Hello")), assistant(turn), user(answer)]}),
    )
}

/// The answer to [`pause`].
pub fn resuming(answer: Value) -> Value {
    answering(json!([script(), hidden_call("toolu_1")]), answer)
}

/// A thread's next request after the response `previous`.
pub fn continuing(previous: &str, messages: impl IntoIterator<Item = Value>) -> Value {
    let thread = json!({"type": "continue", "previous_message_id": previous});
    json!({"model": MODEL, "max_tokens": 64, "thread": thread, "messages": Value::from_iter(messages)})
}

pub fn without(mut object: Value, key: &str) -> Value {
    object.as_object_mut().unwrap().shift_remove(key);
    object
}

pub fn usage(input: u64, output: u64) -> Value {
    json!({"input_tokens": input, "output_tokens": output})
}

pub fn response(more: Value) -> Value {
    let message = json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": MODEL,
        "content": [text("Hi")], "stop_reason": "end_turn", "usage": usage(10, 5),
    });
    with(message, more)
}

/// A response that leaves `content` open in `container_1`.
pub fn paused_on(content: Value) -> Value {
    let container = json!({"id": "container_1", "expires_at": "2999-01-01T00:00:00.000000Z"});
    response(json!({"content": content, "stop_reason": "tool_use", "container": container}))
}

pub fn pause() -> Value {
    paused_on(json!([script(), hidden_call("toolu_1")]))
}
