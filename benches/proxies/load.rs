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
    support::{client::Client, history::Template, server::full},
};

pub const CONNECTIONS: usize = 16;
static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);

#[derive(Clone)]
pub struct Load {
    pub body: Arc<Template>,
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
        Self {
            client: Client::default(),
            url: format!("{url}/v1/messages"),
            load: load.clone(),
            number: NEXT_NUMBER.fetch_add(1, Relaxed),
        }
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
}

impl Load {
    /// Returns how long each request took.
    pub async fn run(&self, url: &str, connections: usize, duration: Duration) -> Vec<f64> {
        let end = Instant::now() + duration;
        let callers = (0..connections).map(|_| {
            let mut caller = Caller::new(url, self);
            async move {
                let mut seconds = Vec::new();
                while let Some(start) = Some(Instant::now()).filter(|&now| now < end) {
                    let mut response = caller.open().await;
                    while response.frame().await.transpose().unwrap().is_some() {}
                    seconds.push(start.elapsed().as_secs_f64());
                }
                seconds
            }
        });
        JoinSet::from_iter(callers).join_all().await.concat()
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
