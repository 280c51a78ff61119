//! Clients that never send the same request twice.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::task::JoinSet;

use crate::{
    api::Reply,
    support::{
        client::Client,
        history::{self, Template},
        server::full,
    },
};

static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);

#[derive(Clone)]
pub struct Load {
    body: Arc<Template>,
    pub reply: Reply,
}

/// A conversation, in which each request answers the pause that the response before it began.
struct Caller {
    client: Client,
    url: String,
    load: Load,
    number: u64,
}

impl Caller {
    fn new(url: &str, load: &Load) -> Self {
        let (load, number) = (load.clone(), NEXT_NUMBER.fetch_add(1, Relaxed));
        Self { client: Client::default(), url: format!("{url}/v1/messages"), load, number }
    }

    async fn open(&mut self) -> Response<Incoming> {
        let body = full(self.load.body.numbered(self.number));
        self.number = NEXT_NUMBER.fetch_add(1, Relaxed);
        let head = (Request::post(&self.url).header("content-type", "application/json"))
            .header("x-api-key", "k".repeat(108))
            .header("anthropic-version", "2026-10-21")
            .header("x-bench-next", self.number)
            .header("x-bench-reply", self.load.reply as u64);
        let response = self.client.open(head, body).await.unwrap();
        assert_eq!(response.status(), 200, "{}", self.url);
        response
    }

    async fn complete(&mut self) {
        let mut response = self.open().await;
        while response.frame().await.transpose().unwrap().is_some() {}
    }
}

impl Load {
    pub fn new(bytes: usize, reply: Reply) -> Self {
        Self { body: Arc::new(Template::new(&history::of_size(bytes))), reply }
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
