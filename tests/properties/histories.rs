//! Valid tool histories, as the API's responses would build them, and every way to damage one block of them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{
    app::{code_tool, direct_tool, programmatic_tool, with},
    messages::*,
};

/// Each server tool's call type, name and result type.
const SERVER_TOOLS: [(&str, &str, &str); 7] = [
    ("server_tool_use", "web_search", "web_search_tool_result"),
    ("server_tool_use", "web_fetch", "web_fetch_tool_result"),
    ("server_tool_use", "advisor", "advisor_tool_result"),
    ("server_tool_use", "tool_search_tool_bm25", "tool_search_tool_result"),
    ("server_tool_use", "bash_code_execution", "bash_code_execution_tool_result"),
    ("server_tool_use", "code_execution", "code_execution_tool_result"),
    ("mcp_tool_use", "read", "mcp_tool_result"),
];

/// The `type` that the result of this call must have.
pub fn result_type(call: &Value) -> Option<&'static str> {
    let server_tool =
        SERVER_TOOLS.iter().find(|(kind, name, _)| call["type"] == *kind && call["name"] == *name);
    if call["type"] == "tool_use" { Some("tool_result") } else { server_tool.map(|tool| tool.2) }
}

pub fn request_with(messages: &[Value]) -> Value {
    let server_tools = ["web_fetch_20260209", "advisor_20260301", "tool_search_tool_bm25_20251119"]
        .map(|kind| json!({"type": kind, "name": kind[..kind.len() - 9]}));
    let own = [code_tool(), web_tool(), programmatic_tool("query"), direct_tool("notify")];
    let tools = Value::from_iter(own.into_iter().chain(server_tools));
    request(json!({"container": "container_1", "tools": tools, "messages": messages}))
}

/// The messages of a finished conversation. Each part of it that ends on a user's turn is a valid request too.
pub fn valid(seed: u64) -> Vec<Value> {
    let mut builder =
        Builder { rng: Rng::with_seed(seed), messages: Vec::new(), response: Vec::new(), ids: 0 };
    for _ in 0..builder.rng.usize(1..3) {
        builder.messages.push(user(json!([text("Go on")])));
        builder.maybe_instruct();
        for _ in 0..builder.rng.usize(1..4) {
            builder.step();
        }
        builder.response.push(text("Done"));
        builder.end_response();
    }
    builder.messages.push(user(json!([text("Thanks")])));
    builder.messages
}

struct Builder {
    rng: Rng,
    messages: Vec<Value>,
    response: Vec<Value>,
    ids: u32,
}

impl Builder {
    fn step(&mut self) {
        if self.rng.bool() {
            self.response.push(text("Let me see"));
        }
        match self.rng.u8(0..6) {
            // Server tools in parallel, and perhaps `pause_turn` before their results.
            0 => {
                let results = self.server_calls(1..3);
                if self.rng.bool() {
                    self.end_response();
                }
                self.response.extend(results);
            }
            1 => {
                let results = self.client_calls(None);
                self.answer(results, true);
                self.maybe_instruct();
            }
            // A server tool waits for the client's results.
            2 => {
                let first = self.response.len();
                let (later, results) = (self.server_calls(1..2), self.client_calls(None));
                self.rng.shuffle(&mut self.response[first..]);
                self.answer(results, false);
                self.response.extend(later);
            }
            // An async call, whose final result comes with that of the next.
            3 => {
                let first = self.client_calls(None);
                self.answer(
                    first.iter().map(|result| with(result.clone(), json!({"status": "running"}))).collect(),
                    true,
                );
                let results = [self.client_calls(None), first].concat();
                self.answer(results, true);
            }
            _ => self.script(),
        }
    }

    fn script(&mut self) {
        let (id, output) = self.server_call(SERVER_TOOLS[5], None);
        let caller = json!({"type": "code_execution_20260120", "tool_id": id});
        for _ in 0..self.rng.usize(1..4) {
            if self.rng.bool() {
                let tool = SERVER_TOOLS[self.rng.usize(0..2)];
                let (_, result) = self.server_call(tool, Some(&caller));
                self.response.push(result);
            } else {
                let results = self.client_calls(Some(&caller));
                self.answer(results, false);
                self.maybe_instruct();
            }
        }
        self.response.push(output);
    }

    /// Adds a call to the response, and returns its id and its result.
    fn server_call(
        &mut self,
        (kind, name, result_kind): (&str, &str, &str),
        caller: Option<&Value>,
    ) -> (String, Value) {
        let id = self.id(if kind == "mcp_tool_use" { "mcptoolu" } else { "srvtoolu" });
        let caller = self.caller(caller);
        self.response.push(with(json!({"type": kind, "id": id, "name": name, "input": {}}), caller.clone()));
        let result = with(json!({"type": result_kind, "tool_use_id": id}), caller);
        (id, result)
    }

    fn server_calls(&mut self, count: std::ops::Range<usize>) -> Vec<Value> {
        let tools: Vec<_> =
            (0..self.rng.usize(count)).map(|_| self.rng.choice(SERVER_TOOLS).unwrap()).collect();
        tools.into_iter().map(|tool| self.server_call(tool, None).1).collect()
    }

    fn client_calls(&mut self, caller: Option<&Value>) -> Vec<Value> {
        let name = if caller.is_some() { "query" } else { "notify" };
        let mut results = Vec::new();
        for _ in 0..self.rng.usize(1..3) {
            let (id, caller) = (self.id("toolu"), self.caller(caller));
            self.response
                .push(with(json!({"type": "tool_use", "id": id, "name": name, "input": {}}), caller));
            results.push(result(&id, "[]"));
        }
        results
    }

    fn caller(&mut self, code: Option<&Value>) -> Value {
        match code {
            Some(code) => json!({"caller": code}),
            None if self.rng.bool() => json!({"caller": {"type": "direct"}}),
            None => json!({}),
        }
    }

    fn answer(&mut self, mut blocks: Vec<Value>, may_speak: bool) {
        self.end_response();
        self.rng.shuffle(&mut blocks);
        blocks.extend((may_speak && self.rng.bool()).then(|| text("And then?")));
        let per_message = self.rng.usize(1..4);
        self.messages.extend(blocks.chunks(per_message).map(|blocks| user(json!(blocks))));
    }

    fn maybe_instruct(&mut self) {
        if self.rng.u8(0..4) == 0 {
            self.messages.push(system(json!("Be brief")));
        }
    }

    fn end_response(&mut self) {
        self.messages.push(assistant(std::mem::take(&mut self.response).into()));
    }

    fn id(&mut self, prefix: &str) -> String {
        self.ids += 1;
        format!("{prefix}_{}", self.ids)
    }
}

pub struct Damaged {
    pub how: &'static str,
    /// The id of the block that was damaged, or of its call.
    pub id: String,
    pub messages: Vec<Value>,
}

/// Drops each call and result, gives it each other type, and moves and repeats it at a few random places.
pub fn damaged(messages: &[Value], seed: u64) -> Vec<Damaged> {
    let (mut rng, mut all) = (Rng::with_seed(seed), Vec::new());
    for (message, position, block) in blocks(messages) {
        let Some(id) = block["id"].as_str().or(block["tool_use_id"].as_str()) else { continue };
        let mut add = |how, change: &mut dyn FnMut(&mut Vec<Value>)| {
            let mut messages = messages.to_vec();
            change(&mut messages);
            messages.retain(|message| message["content"] != json!([]));
            all.push(Damaged { how, id: id.to_owned(), messages });
        };
        let take =
            |messages: &mut Vec<Value>| messages[message]["content"].as_array_mut().unwrap().remove(position);

        add("drop", &mut |messages| _ = take(messages));
        for _ in 0..3 {
            add("repeat", &mut |messages| insert(messages, block.clone(), message, &mut rng));
            add("move", &mut |messages| {
                let block = take(messages);
                insert(messages, block, message, &mut rng);
            });
        }
        let kinds: &[&str] = match block.get("id") {
            Some(_) => &["tool_use", "server_tool_use", "mcp_tool_use", "text"],
            None => &[
                "tool_result",
                "web_search_tool_result",
                "code_execution_tool_result",
                "mcp_tool_result",
                "text",
            ],
        };
        for &kind in kinds.iter().filter(|&&kind| block["type"] != kind) {
            add("retype", &mut |messages| messages[message]["content"][position]["type"] = kind.into());
        }
    }
    all
}

/// Puts a block anywhere in a message that is at most three from `near`.
fn insert(messages: &mut [Value], block: Value, near: usize, rng: &mut Rng) {
    let end = messages.len().min(near + 4);
    let lists = messages[near.saturating_sub(3)..end]
        .iter_mut()
        .filter_map(|message| message["content"].as_array_mut());
    let list = rng.choice(Vec::from_iter(lists)).unwrap();
    list.insert(rng.usize(0..=list.len()), block);
}

/// Each block with the number of its message and its position there.
pub fn blocks(messages: &[Value]) -> impl Iterator<Item = (usize, usize, &Value)> {
    messages.iter().enumerate().flat_map(|(number, message)| {
        let blocks = message["content"].as_array().into_iter().flatten();
        blocks.enumerate().map(move |(position, block)| (number, position, block))
    })
}
