//! A stand-in that reads nothing, and answers with the pause that the client's next request resumes.

use std::{io, sync::LazyLock};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;

use crate::support::{
    events,
    history::{self, Template},
    server::{self, Answer, full},
};

static MESSAGE: LazyLock<Template> = LazyLock::new(|| Template::new(&history::pause(12).to_string()));
pub static EVENTS: LazyLock<Vec<Template>> =
    LazyLock::new(|| events::of(&history::pause(1500)).iter().map(|event| Template::new(event)).collect());

#[derive(Clone, Copy, PartialEq)]
pub enum Reply {
    Json,
    Stream,
    /// A stream that stays open after its first events.
    Held,
}

pub async fn answer(mut request: Request<Incoming>) -> Answer {
    while let Some(frame) = request.frame().await {
        frame.map_err(io::Error::other)?;
    }
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok()?.parse().ok());
    let (next, reply) = (header("x-bench-next").unwrap_or(0), header("x-bench-reply").unwrap_or(0));
    if reply == Reply::Json as u64 {
        let response = Response::builder()
            .header("content-type", "application/json")
            .header("request-id", "req_01bench");
        return Ok(response.body(full(MESSAGE.numbered(next))).unwrap());
    }

    let (mut feed, response) = server::stream();
    let is_held = reply == Reply::Held as u64;
    tokio::spawn(async move {
        for event in EVENTS.iter().take(if is_held { 20 } else { usize::MAX }) {
            feed.send_data(event.numbered(next)).await.ok()?;
            // Each event goes out by itself, as the API's do.
            tokio::task::yield_now().await;
        }
        while is_held && feed.send_data(Bytes::from_static(b":\n")).await.is_ok() {
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        }
        Some(())
    });
    Ok(response)
}
