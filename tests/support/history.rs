//! Real-looking PTC histories of a given size, each ending in the answer to a pause.

use bytes::Bytes;
use memchr::memmem;
use serde_json::{Value, json};

use super::{
    app::{code_tool, programmatic_tool, with},
    messages::{assistant, paused_on, request, result, text, user},
};

/// Marks, in a template, the places that differ in every history.
const MARK: &str = "############";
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
        let places = memmem::find_iter(text.as_bytes(), MARK);
        Self { text: text.into(), places: places.collect() }
    }

    pub fn numbered(&self, number: u64) -> Bytes {
        let (mut text, digits) = (self.text.clone(), format!("{number:012}"));
        self.places.iter().for_each(|&at| text[at..][..digits.len()].copy_from_slice(digits.as_bytes()));
        text.into()
    }
}

fn orders(count: usize) -> String {
    let cities = ["Seattle", "São Paulo", "Portland", "Denver", "Austin"];
    let order = |n: usize| json!({"order": format!("{MARK}-{n}"), "city": cities[n % 5], "revenue": n * 7919 % 90_000, "paid": n % 7 < 6, "note": "Leave at the front desk"});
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

/// About 4 KB: a question, a script, its call and result, and the answer.
fn finished_run(n: usize) -> [Value; 4] {
    let (script_id, call_id) = (format!("srvtoolu_01{n:06}{MARK}"), format!("toolu_01{n:06}{MARK}"));
    let content = json!({"type": "code_execution_result", "stdout": "912400\n", "stderr": "", "return_code": 0, "content": []});
    let output = json!({"type": "code_execution_tool_result", "tool_use_id": script_id, "content": content});
    [
        user(json!(format!("What did the West region earn in week {n}? Reference {MARK}."))),
        assistant(json!([
            text("I'll fetch the orders and add them up in code."),
            script(&script_id),
            call(&call_id, &script_id)
        ])),
        user(json!([result(&call_id, orders(25))])),
        assistant(json!([output, text("The West region earned **$912,400** that week, mostly in Seattle.")])),
    ]
}

/// The text of a request, for a [`Template`].
pub fn of_size(bytes: usize) -> String {
    let runs = bytes.saturating_sub(2000) / json!(finished_run(0)).to_string().len();
    let mut messages: Vec<_> = (0..runs).flat_map(finished_run).collect();
    messages.extend([
        user(json!(format!("And this week? Reference {MARK}."))),
        assistant(json!([script("srvtoolu_01last"), call(PENDING_CALL, "srvtoolu_01last")])),
        user(json!([result(PENDING_CALL, "ORDERS")])),
    ]);
    let tools = [code_tool(), programmatic_tool("query")];
    let text = request(json!({"tools": tools, "container": "container_1", "messages": messages})).to_string();
    let quoted = |count| json!(orders(count)).to_string();
    text.replace("\"ORDERS\"", &quoted(bytes.saturating_sub(text.len()) / quoted(1).len()))
}

/// A billed response that pauses on [`PENDING_CALL`], with this many words before its script.
pub fn pause(words: usize) -> Value {
    let blocks = json!([
        text(&"revenue ".repeat(words)),
        script("srvtoolu_01last"),
        call(PENDING_CALL, "srvtoolu_01last")
    ]);
    let usage = json!({"input_tokens": 3, "cache_read_input_tokens": 4100, "cache_creation_input_tokens": 250, "output_tokens": 140});
    with(paused_on(blocks), json!({"usage": usage}))
}
