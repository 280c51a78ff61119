//! An agent's conversations from a seed, with one of the habits that make a prompt cache miss, or with none.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{
    app::{App, code_tool, direct_tool, rows, with},
    messages::text,
};

pub const PAUSE: Duration = Duration::from_mins(10);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flaw {
    None,
    /// In the second block of its system prompt.
    Timestamp,
    ShuffledTools,
    /// The description of `tool_1` has a count.
    ChangingTool,
    /// Its first message has a count.
    EditedMessage,
    /// It keeps only its last two questions.
    SlidingWindow,
    ChangingModel,
    ChangingToolChoice,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Markers {
    None,
    TopLevel,
    System,
    Both,
}

#[derive(Debug, Clone)]
pub struct Agent {
    pub flaw: Flaw,
    /// A [`PAUSE`] comes before each question.
    pub pauses: bool,
    pub markers: Markers,
    pub ttl: &'static str,
    pub tools: usize,
    /// The model calls only the first of the tools. The others may be deferred.
    pub called_tools: usize,
    pub defers: bool,
    pub calls_from_code: bool,
    pub uses_thread: bool,
    pub streams: bool,
    pub system_words: usize,
    pub questions: usize,
    /// Of calls for each question.
    pub rounds: usize,
    pub result_bytes: usize,
    pub seed: u64,
}

impl Default for Agent {
    fn default() -> Self {
        Self {
            flaw: Flaw::None,
            pauses: false,
            markers: Markers::Both,
            ttl: "5m",
            tools: 8,
            called_tools: 2,
            defers: false,
            calls_from_code: false,
            uses_thread: false,
            streams: false,
            system_words: 3000,
            questions: 3,
            rounds: 2,
            result_bytes: 4000,
            seed: 1,
        }
    }
}

pub fn words(random: &mut Rng, count: usize) -> String {
    let word = |_| String::from_iter((0..random.usize(2..9)).map(|_| random.lowercase()));
    Vec::from_iter((0..count).map(word)).join(" ")
}

impl Agent {
    /// `name` is its app, and its key too, so that it has a cache of its own. `pause` lets time pass.
    pub async fn play(&self, url: &str, name: &str, conversations: usize, pause: impl Fn()) {
        let (mut random, mut requests) = (Rng::with_seed(self.seed), 0);
        let options = self.options(&mut random);
        for conversation in 0..conversations {
            let mut app = App { key: name.to_owned(), uses_thread: self.uses_thread, ..App::new(url, "") };
            app = app.named(name).with(options.clone());
            app.messages.clear();
            for question in 0..self.questions {
                if self.pauses {
                    pause();
                }
                if self.flaw == Flaw::SlidingWindow && question >= 2 {
                    app.messages.drain(..2 * self.rounds + 2);
                }
                let tool = (conversation + question) % self.called_tools;
                app.say(&format!("rounds={} tool={tool} {}", self.rounds, words(&mut random, 30)));
                while app.has_to_answer() {
                    requests += 1;
                    app.result = json!(rows(random.usize(self.result_bytes / 2..=self.result_bytes * 3 / 2)));
                    let mut request = app.next_request();
                    self.spoil(&mut request, requests);
                    let reply = app.send(&request).await;
                    assert_eq!(reply.status, 200, "{}", reply.text());
                    app.take(&reply.json());
                }
            }
        }
    }

    fn options(&self, random: &mut Rng) -> Value {
        let tool = |number: usize| {
            let more = match number < self.called_tools {
                true if self.calls_from_code => json!({"allowed_callers": ["code_execution_20260120"]}),
                false if self.defers => json!({"defer_loading": true}),
                _ => json!({}),
            };
            with(
                with(direct_tool(&format!("tool_{number}")), json!({"description": words(random, 120)})),
                more,
            )
        };
        let mut tools: Vec<_> = (0..self.tools).map(tool).collect();
        tools.extend(self.calls_from_code.then(code_tool));
        tools.extend(
            self.defers
                .then(|| json!({"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"})),
        );

        let marker = |is_on: bool| match is_on {
            true => json!({"cache_control": {"type": "ephemeral", "ttl": self.ttl}}),
            false => json!({}),
        };
        let [on_system, on_top] = [Markers::System, Markers::TopLevel]
            .map(|own| marker([own, Markers::Both].contains(&self.markers)));
        let system =
            [text("You look after orders."), with(text(&words(random, self.system_words)), on_system)];
        with(json!({"tools": tools, "system": system, "stream": self.streams}), on_top)
    }

    fn spoil(&self, request: &mut Value, count: u64) {
        let append = |text: &mut Value| *text = json!(format!("{} {count}", text.as_str().unwrap()));
        let is_odd = count % 2 == 1;
        match self.flaw {
            Flaw::Timestamp => append(&mut request["system"][1]["text"]),
            Flaw::ShuffledTools => Rng::with_seed(count).shuffle(request["tools"].as_array_mut().unwrap()),
            Flaw::ChangingTool => append(&mut request["tools"][1]["description"]),
            Flaw::EditedMessage => append(&mut request["messages"][0]["content"]),
            Flaw::ChangingModel if is_odd => request["model"] = json!("claude-opus-5-6"),
            Flaw::ChangingToolChoice if is_odd => request["tool_choice"] = json!({"type": "auto"}),
            _ => {}
        }
    }
}
