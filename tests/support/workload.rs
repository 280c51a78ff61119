//! A task that the stand-in's model does both ways, from code or with direct calls, and its bill for that.
//! It shares no code with the gateway.
//!
//! A user's prompt that is a [`Workload`] as JSON starts one.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    app::{rows, with},
    model::{blocks, id, is_hidden_call},
};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Workload {
    pub rounds: Vec<Round>,
    pub billing: Billing,
}

/// Calls that code makes at once, and so one pause.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Round {
    pub tool: String,
    pub calls: usize,
    pub result_bytes: usize,
    pub follows: Follows,
}

/// How a round relates to the one before.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Follows {
    /// It needs nothing from it, so a model would make the calls of both at once.
    Independently,
    /// It needs its results.
    Results,
    /// It needs the cursor in its result.
    Cursor,
    /// The model must think between them, so PTC needs a new script too.
    Thought,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Billing {
    pub bytes_per_token: f64,
    pub call_markup: f64,
    pub result_markup: f64,
    pub ptc_prompt: f64,
    /// The tokens of the tools and the system prompt.
    pub prefix: f64,
    pub cache: Cache,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Cache {
    None,
    Prefix,
    Messages,
}

/// What the application's tool returns for a call's input.
pub fn result_for(input: &Value) -> String {
    let (round, bytes) = (input["round"].as_u64().unwrap(), input["bytes"].as_u64().unwrap());
    format!(r#"{{"rows": {}, "next": "{}"}}"#, rows(bytes as usize), cursor(round as usize + 1))
}

fn cursor(round: usize) -> String {
    format!("cursor_{round}")
}

impl Workload {
    pub fn of(prompt: &Value) -> Option<Self> {
        serde_json::from_str(prompt["content"].as_str()?).ok()
    }

    /// The next response's content. `run` is the messages since the prompt.
    pub fn content(&self, run: &[Value], by_code: bool) -> Vec<Value> {
        let last_call = run.iter().flat_map(blocks).rfind(|block| block["type"] == "tool_use");
        let next = last_call.map_or(0, |call| call["input"]["round"].as_u64().unwrap() as usize + 1);
        let words = json!({"type": "text", "text": "Let me see."});
        if !by_code {
            let joins =
                |&round: &usize| round == next || self.rounds[round].follows == Follows::Independently;
            let calls = (next..self.rounds.len())
                .take_while(joins)
                .flat_map(|round| self.calls(round, json!({"type": "direct"})));
            return [words].into_iter().chain(calls).collect();
        }

        let mut content = Vec::new();
        let mut script = last_call.map(|call| call["caller"]["tool_id"].clone());
        if script.is_none() || self.rounds.get(next).is_none_or(|round| round.follows == Follows::Thought) {
            let output =
                json!({"type": "code_execution_result", "stdout": rows(150), "stderr": "", "return_code": 0});
            content.extend(script.take().map(
                |id| json!({"type": "code_execution_tool_result", "tool_use_id": id, "content": output}),
            ));
            content.push(words);
        }
        if next < self.rounds.len() {
            let script = script.unwrap_or_else(|| {
                let (id, code) = (json!(id("srvtoolu")), "rows = json.loads(await query(page))\n".repeat(12));
                content.push(json!({"type": "server_tool_use", "id": id, "name": "code_execution", "input": {"code": code}}));
                id
            });
            content.extend(self.calls(next, json!({"type": "code_execution_20260120", "tool_id": script})));
        }
        content
    }

    fn calls(&self, position: usize, caller: Value) -> Vec<Value> {
        let round = &self.rounds[position];
        let mut input = json!({"round": position, "bytes": round.result_bytes});
        if round.follows == Follows::Cursor {
            input = with(input, json!({"after": cursor(position)}));
        }
        let call = |_| json!({"type": "tool_use", "id": id("toolu"), "name": round.tool, "input": input, "caller": caller});
        (0..round.calls).map(call).collect()
    }
}

impl Billing {
    /// The usage of a model turn that reads `messages` and writes `content`.
    pub fn usage(&self, messages: &[Value], content: &[Value], by_code: bool) -> Value {
        let prefix = self.prefix + if by_code { self.ptc_prompt } else { 0.0 };
        let response = json!({"role": "assistant", "content": content});
        // The size of the context so far, and of the prompt of each turn. Each turn begins with text.
        let (mut context, mut prompts) = (prefix, Vec::new());
        for message in messages.iter().chain([&response]) {
            context += if message["content"].is_string() { 30.0 } else { 0.0 };
            for block in blocks(message) {
                prompts.extend((block["type"] == "text").then_some(context));
                // From code, every call and result is hidden.
                let is_hidden = is_hidden_call(block) || by_code && block["type"] == "tool_result";
                context += if is_hidden { 0.0 } else { self.tokens(block) };
            }
        }
        let (prompt, previous) = (prompts.pop().unwrap(), prompts.pop());
        let (read, written) = match (self.cache, previous) {
            (Cache::None, _) => (0.0, 0.0),
            (Cache::Prefix, None) => (0.0, prefix),
            (Cache::Prefix, Some(_)) => (prefix, 0.0),
            (Cache::Messages, previous) => (previous.unwrap_or(0.0), prompt - previous.unwrap_or(0.0)),
        };
        json!({
            "input_tokens": (prompt - read - written).round() as u64,
            "cache_read_input_tokens": read.round() as u64,
            "cache_creation_input_tokens": written.round() as u64,
            "output_tokens": (context - prompt).round() as u64,
        })
    }

    fn tokens(&self, block: &Value) -> f64 {
        let of_data = |text: &Value| text.as_str().unwrap().len() as f64 / self.bytes_per_token;
        match block["type"].as_str().unwrap() {
            "text" => 5.0,
            "tool_result" => self.result_markup + of_data(&block["content"]),
            "code_execution_tool_result" => self.result_markup + of_data(&block["content"]["stdout"]),
            // Code has about a third more bytes in a token than data.
            _ => self.call_markup + block["input"].to_string().len() as f64 / (self.bytes_per_token * 1.35),
        }
    }
}
