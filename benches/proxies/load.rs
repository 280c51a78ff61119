//! Clients that never send the same request twice.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::json;
use tokio::task::JoinSet;

use crate::{
    api::Reply,
    support::{
        app::direct_tool,
        client::{self, Client},
        history::{self, PENDING_CALL, Template},
        messages::{assistant, request, result, user},
        server::full,
    },
};

static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);

#[derive(Clone)]
pub struct Load {
    body: Arc<Template>,
    pub reply: Reply,
    /// Each connection sends its own history again and again, with a new last turn. Otherwise no two requests share one.
    is_growing: bool,
    /// The number of the script that its requests resume, if a trial has hidden that.
    script: Option<u64>,
}

/// A client whose every request answers the call in the response before it.
struct Caller {
    client: Client,
    url: String,
    load: Load,
    number: u64,
}

impl Caller {
    fn new(url: &str, load: &Load) -> Self {
        let (mut load, number) = (load.clone(), NEXT_NUMBER.fetch_add(1, Relaxed));
        if load.is_growing {
            load.body = Arc::new(load.body.in_conversation(number));
        }
        Self { client: Client::default(), url: format!("{url}/v1/messages"), load, number }
    }

    async fn open(&mut self) -> Response<Incoming> {
        self.send(self.load.body.numbered(self.number)).await
    }

    async fn send(&mut self, body: Bytes) -> Response<Incoming> {
        self.number = NEXT_NUMBER.fetch_add(1, Relaxed);
        let mut head = (Request::post(&self.url).header("content-type", "application/json"))
            .header("x-api-key", "k".repeat(108))
            .header("anthropic-version", "2026-10-21")
            .header("x-bench-next", self.number)
            .header("x-bench-reply", self.load.reply as u64);
        if let Some(script) = self.load.script {
            head = head.header("x-bench-script", script);
        }
        let response = self.client.open(head, full(body)).await.unwrap();
        assert_eq!(response.status(), 200, "{}", self.url);
        for cheaper in ["ptc-gateway-trial-fallback", "ptc-gateway-trial-left"] {
            assert_eq!(response.headers().get(cheaper), None);
        }
        response
    }

    async fn complete(&mut self) {
        let mut response = self.open().await;
        while response.frame().await.transpose().unwrap().is_some() {}
    }
}

impl Load {
    pub fn new(bytes: usize, reply: Reply) -> Self {
        let text =
            if reply == Reply::DirectCall { history::direct_of_size(bytes) } else { history::of_size(bytes) };
        Self { body: Arc::new(Template::new(&text)), reply, is_growing: false, script: None }
    }

    pub fn growing(&self) -> Self {
        Self { is_growing: true, ..self.clone() }
    }

    /// Takes a client that knows only direct calls through this many turns, each a call and 1 KB of results. The load
    /// then repeats its last turn. Also gives the conversation's arm, as the response header names it.
    pub async fn of_conversation(url: &str, turns: usize, reply: Reply) -> (Self, String) {
        let setup = json!({"tools": [direct_tool("query")], "cache_control": {"type": "ephemeral"}, "messages": "ALL"});
        let setup = request(setup).to_string();
        let mut messages = user(json!("What did each region earn?")).to_string();
        let text = |messages: &str| setup.replace("\"ALL\"", &format!("[{messages}]"));
        let (mut caller, mut arm) = (Caller::new(url, &Self::new(0, reply)), String::new());
        for _ in 0..turns {
            let response = client::Reply::read(caller.send(text(&messages).into()).await).await;
            let (content, number) = (response.json()["content"].take(), format!("{:012}", caller.number));
            let call = content.as_array().unwrap().last().unwrap()["id"].as_str().unwrap();
            let results = user(json!([result(call, history::orders(8, &number))]));
            messages += &format!(",{},{results}", assistant(content));
            (caller.load.script, arm) = (Some(caller.number), response.arm().to_owned());
        }
        let last_call = Template::new(PENDING_CALL).numbered(caller.number);
        let text = text(&messages).replace(str::from_utf8(&last_call).unwrap(), PENDING_CALL);
        (Self { body: Arc::new(Template::new(&text)), ..caller.load }, arm)
    }

    pub fn callers(&self, url: &str, connections: usize) -> Callers {
        Callers((0..connections).map(|_| Caller::new(url, self)).collect())
    }

    /// Sends exactly this many requests, one after another.
    pub async fn send(&self, url: &str, count: usize) {
        let mut caller = Caller::new(url, self);
        for _ in 0..count {
            caller.complete().await;
        }
    }

    /// Opens streams one after another. They close when dropped.
    pub async fn hold(&self, url: &str, count: usize) -> Vec<Response<Incoming>> {
        let (mut caller, mut open) = (Caller::new(url, self), Vec::new());
        for _ in 0..count {
            let mut response = caller.open().await;
            response.frame().await;
            open.push(response);
        }
        open
    }
}

/// They keep their connections and their conversations from one run to the next.
pub struct Callers(Vec<Caller>);

impl Callers {
    /// Returns how long each request took.
    pub async fn run(&mut self, duration: Duration) -> Vec<f64> {
        let end = Instant::now() + duration;
        let tasks = self.0.drain(..).map(|mut caller| async move {
            let mut seconds = Vec::new();
            while let Some(start) = Some(Instant::now()).filter(|&now| now < end) {
                caller.complete().await;
                seconds.push(start.elapsed().as_secs_f64());
            }
            (caller, seconds)
        });
        let seconds: Vec<_>;
        (self.0, seconds) = JoinSet::from_iter(tasks).join_all().await.into_iter().unzip();
        seconds.concat()
    }
}
