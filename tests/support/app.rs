//! An application in one conversation with the API, with the habits and mistakes of real ones.

use http::{Request, request::Builder};
use serde_json::{Value, json};

use super::{
    client::{Client, Reply},
    model::blocks,
};

pub const MODEL: &str = "claude-opus-5-5";

pub fn code_tool() -> Value {
    json!({"type": "code_execution_20260120", "name": "code_execution"})
}

pub fn direct_tool(name: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"region": {"type": "string"}}});
    json!({"name": name, "description": "Returns rows as JSON.", "input_schema": schema})
}

pub fn programmatic_tool(name: &str) -> Value {
    with(direct_tool(name), json!({"allowed_callers": ["code_execution_20260120"]}))
}

/// `object` with the members of `more`.
pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// JSON rows of at least this many bytes.
pub fn rows(bytes: usize) -> String {
    let row = |n: usize| {
        format!(r#"{{"order": {}, "region": "West", "revenue": {}}}"#, 1000 + n, n * 7919 % 90_000)
    };
    let mut text = format!("[{}", row(0));
    for n in 1.. {
        if text.len() >= bytes {
            break;
        }
        text += &format!(", {}", row(n));
    }
    text + "]"
}

#[derive(Clone)]
pub struct App {
    pub client: Client,
    pub url: String,
    pub key: String,
    pub headers: Vec<(&'static str, String)>,
    /// Everything in its requests but the messages, the container and the thread.
    pub options: Value,
    pub uses_thread: bool,
    pub drops_container: bool,
    /// What each of its tools returns.
    pub result: Value,
    pub messages: Vec<Value>,
    pub container: Option<String>,
    /// The last response's id, and how many messages its thread holds.
    pub thread: Option<(String, usize)>,
}

impl App {
    pub fn new(url: &str, prompt: &str) -> Self {
        Self {
            client: Client::default(),
            url: url.to_owned(),
            key: "key-one".to_owned(),
            headers: Vec::new(),
            options: json!({"model": MODEL, "max_tokens": 1024, "tools": [code_tool(), programmatic_tool("query")]}),
            uses_thread: false,
            drops_container: false,
            result: json!(rows(2000)),
            messages: vec![json!({"role": "user", "content": prompt})],
            container: None,
            thread: None,
        }
    }

    pub fn named(mut self, name: &str) -> Self {
        self.headers.push(("ptc-gateway-app", name.to_owned()));
        self
    }

    pub fn with(mut self, options: Value) -> Self {
        self.options = with(self.options, options);
        self
    }

    pub fn returning(self, result: impl Into<Value>) -> Self {
        Self { result: result.into(), ..self }
    }

    /// Itself in each way to talk to the API, named for it.
    pub fn in_each_style(&self) -> [(&'static str, Self); 4] {
        let styles = [
            ("json", false, false),
            ("stream", true, false),
            ("thread", false, true),
            ("thread-stream", true, true),
        ];
        styles.map(|(name, stream, uses_thread)| {
            (name, Self { uses_thread, ..self.clone().named(name).with(json!({"stream": stream})) })
        })
    }

    pub fn next_request(&self) -> Value {
        let mut request = with(self.options.clone(), json!({"messages": self.messages}));
        if let Some(container) = self.container.as_ref().filter(|_| !self.drops_container) {
            request["container"] = json!(container);
        }
        match &self.thread {
            _ if !self.uses_thread => {}
            None => request["thread"] = json!({"type": "create"}),
            Some((previous, held)) => {
                request["thread"] = json!({"type": "continue", "previous_message_id": previous});
                request["messages"] = json!(self.messages[*held..]);
                request.as_object_mut().unwrap().retain(|key, _| key != "tools" && key != "system");
            }
        }
        request
    }

    pub fn head(&self) -> Builder {
        let head = Request::post(format!("{}/v1/messages", self.url)).header("x-api-key", &self.key);
        self.headers.iter().fold(head.header("content-type", "application/json"), |head, (name, value)| {
            head.header(*name, value)
        })
    }

    /// Sends a request, and leaves the conversation as it was.
    pub async fn send(&self, request: &Value) -> Reply {
        self.client.send(self.head(), request.to_string()).await
    }

    /// Sends the next request, and takes its response into the conversation.
    pub async fn step(&mut self) -> Reply {
        let mut reply = self.send(&self.next_request()).await;
        // As the SDKs do, it replays a thread that the API has forgotten.
        if reply.status == 404 && self.thread.take().is_some() {
            reply = self.send(&self.next_request()).await;
        }
        if reply.status == 200 {
            self.take(&reply.json());
        }
        reply
    }

    /// Adds a response to the history, with the results of its calls.
    pub fn take(&mut self, message: &Value) {
        self.messages.push(json!({"role": "assistant", "content": message["content"]}));
        self.thread = Some((message["id"].as_str().unwrap().to_owned(), self.messages.len()));
        self.container = message["container"]["id"].as_str().map(str::to_owned);
        let calls = blocks(message).iter().filter(|block| block["type"] == "tool_use");
        let results: Vec<_> = calls
            .map(|call| json!({"type": "tool_result", "tool_use_id": call["id"], "content": self.result}))
            .collect();
        if !results.is_empty() {
            self.messages.push(json!({"role": "user", "content": results}));
        }
    }

    pub fn has_to_answer(&self) -> bool {
        self.messages.last().unwrap()["role"] == "user"
    }

    /// Goes on until the model has finished or a request fails, and returns every reply.
    pub async fn run(&mut self) -> Vec<Reply> {
        let mut replies: Vec<Reply> = Vec::new();
        while self.has_to_answer() && replies.last().is_none_or(|reply| reply.status == 200) {
            replies.push(self.step().await);
        }
        replies
    }

    pub async fn finish(&mut self) {
        let replies = self.run().await;
        assert!(!self.has_to_answer(), "{:?}", replies.last());
    }

    pub fn say(&mut self, text: &str) {
        self.messages.push(json!({"role": "user", "content": text}));
    }

    /// The blocks of the last message, for a test to damage.
    pub fn last_blocks(&mut self) -> &mut Vec<Value> {
        self.messages.last_mut().unwrap()["content"].as_array_mut().unwrap()
    }
}
