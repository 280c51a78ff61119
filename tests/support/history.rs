//! Real-looking histories of a given size, each ending in a tool's result.

use bytes::Bytes;
use memchr::memmem;
use serde_json::{Value, json};

use super::{
    app::{code_tool, direct_tool, programmatic_tool, with},
    messages::{assistant, paused_on, request, response, result, text, user, without},
};

/// Marks, in a template, the places that differ in every conversation.
const CONVERSATION: &str = "@@@@@@@@@@@@";
/// Marks those that differ in every request.
const LAST_TURN: &str = "############";
/// The call that the last turn answers.
pub const PENDING_CALL: &str = "toolu_01bench############";

/// A text whose marks are filled in with a number.
pub struct Template {
    text: Vec<u8>,
    places: Vec<usize>,
}

impl Template {
    /// It differs throughout from one number to the next.
    pub fn new(text: &str) -> Self {
        let places = [CONVERSATION, LAST_TURN].map(|mark| memmem::find_iter(text.as_bytes(), mark));
        Self { text: text.into(), places: places.into_iter().flatten().collect() }
    }

    /// One that differs only in its last turn, after a history that is this conversation's own.
    pub fn in_conversation(&self, number: u64) -> Self {
        Self::new(&str::from_utf8(&self.text).unwrap().replace(CONVERSATION, &format!("{number:012}")))
    }

    pub fn numbered(&self, number: u64) -> Bytes {
        let (mut text, digits) = (self.text.clone(), format!("{number:012}"));
        self.places.iter().for_each(|&at| text[at..][..digits.len()].copy_from_slice(digits.as_bytes()));
        text.into()
    }
}

pub fn orders(count: usize, mark: &str) -> String {
    let cities = ["Seattle", "São Paulo", "Portland", "Denver", "Austin"];
    let order = |n: usize| json!({"order": format!("{mark}-{n}"), "city": cities[n % 5], "revenue": n * 7919 % 90_000, "paid": n % 7 < 6, "note": "Leave at the front desk"});
    Value::from_iter((0..count).map(order)).to_string()
}

fn call(id: &str, script: &str) -> Value {
    let caller = json!({"type": "code_execution_20260120", "tool_id": script});
    json!({"type": "tool_use", "id": id, "name": "query", "input": {"region": "West"}, "caller": caller})
}

fn script(id: &str) -> Value {
    let code = "import json\n\nrows = json.loads(await query({\"region\": \"West\"}))\nprint(sum(row[\"revenue\"] for row in rows))\n";
    json!({"type": "server_tool_use", "id": id, "name": "code_execution", "input": {"code": code}})
}

fn direct_call(id: &str) -> Value {
    without(call(id, ""), "caller")
}

fn output(script: &str) -> Value {
    let content = json!({"type": "code_execution_result", "stdout": "912400\n", "stderr": "", "return_code": 0, "content": []});
    json!({"type": "code_execution_tool_result", "tool_use_id": script, "content": content})
}

/// About 4 KB: a question, a call and its result, and the answer.
fn finished_run(n: usize, is_programmatic: bool) -> [Value; 4] {
    let [script_id, call_id] = ["srvtoolu", "toolu"].map(|kind| format!("{kind}_01{n:06}{CONVERSATION}"));
    let plan = text("I'll fetch the orders and add them up in code.");
    let answer = text("The West region earned **$912,400** that week, mostly in Seattle.");
    let (calling, answering) = match is_programmatic {
        true => (
            json!([plan, script(&script_id), call(&call_id, &script_id)]),
            json!([output(&script_id), answer]),
        ),
        false => (json!([plan, direct_call(&call_id)]), json!([answer])),
    };
    [
        user(json!(format!("What did the West region earn in week {n}? Reference {CONVERSATION}."))),
        assistant(calling),
        user(json!([result(&call_id, orders(25, CONVERSATION))])),
        assistant(answering),
    ]
}

/// The text of a request that resumes a script, for a [`Template`].
pub fn of_size(bytes: usize) -> String {
    let setup = json!({"tools": [code_tool(), programmatic_tool("query")], "container": "container_1"});
    sized(bytes, true, setup, json!([script("srvtoolu_01last"), call(PENDING_CALL, "srvtoolu_01last")]))
}

/// The same with no PTC.
pub fn direct_of_size(bytes: usize) -> String {
    sized(bytes, false, json!({"tools": [direct_tool("query")]}), json!([direct_call(PENDING_CALL)]))
}

fn sized(bytes: usize, is_programmatic: bool, setup: Value, last_turn: Value) -> String {
    let runs = bytes.saturating_sub(2000) / json!(finished_run(0, is_programmatic)).to_string().len();
    let mut messages: Vec<_> = (0..runs).flat_map(|n| finished_run(n, is_programmatic)).collect();
    messages.extend([
        user(json!(format!("And this week? Reference {CONVERSATION}."))),
        assistant(last_turn),
        user(json!([result(PENDING_CALL, "ORDERS")])),
    ]);
    let text = request(with(setup, json!({"cache_control": {"type": "ephemeral"}, "messages": messages})))
        .to_string();
    let quoted = |count| json!(orders(count, LAST_TURN)).to_string();
    text.replace("\"ORDERS\"", &quoted(bytes.saturating_sub(text.len()) / quoted(1).len()))
}

/// A billed response that pauses on [`PENDING_CALL`], with this many words before its script.
pub fn pause(words: usize) -> Value {
    billed(paused_on(json!([
        text(&"revenue ".repeat(words)),
        script("srvtoolu_01last"),
        call(PENDING_CALL, "srvtoolu_01last")
    ])))
}

/// One in which the script `ended` gives way to the script `begun`.
pub fn next_pause(ended: Option<&str>, begun: &str) -> Value {
    let blocks = [text(&"revenue ".repeat(12)), script(begun), call(PENDING_CALL, begun)];
    billed(paused_on(ended.map(output).into_iter().chain(blocks).collect()))
}

/// One in which the model makes [`PENDING_CALL`] itself.
pub fn direct_turn() -> Value {
    let content = json!([text(&"revenue ".repeat(12)), direct_call(PENDING_CALL)]);
    billed(response(json!({"content": content, "stop_reason": "tool_use"})))
}

fn billed(message: Value) -> Value {
    let usage = json!({"input_tokens": 3, "cache_read_input_tokens": 4100, "cache_creation_input_tokens": 250, "output_tokens": 140});
    with(message, json!({"usage": usage}))
}
