//! A stand-in that reads nothing, and answers with the call whose result the client's next request brings.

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

static PAUSE: LazyLock<Template> = LazyLock::new(|| Template::new(&history::pause(12).to_string()));
static DIRECT_CALL: LazyLock<Template> = LazyLock::new(|| Template::new(&history::direct_turn().to_string()));
pub static EVENTS: LazyLock<Vec<Template>> =
    LazyLock::new(|| events::of(&history::pause(1500)).iter().map(|event| Template::new(event)).collect());

#[derive(Clone, Copy, PartialEq)]
pub enum Reply {
    Pause,
    DirectCall,
    /// The output of the script that `x-bench-script` numbers, and another pause.
    NextPause,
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
    let script = |number: u64| format!("srvtoolu_01bench{number:012}");
    let message = match reply {
        _ if reply == Reply::Pause as u64 => Some(PAUSE.numbered(next)),
        _ if reply == Reply::DirectCall as u64 => Some(DIRECT_CALL.numbered(next)),
        _ if reply == Reply::NextPause as u64 => {
            let pause = history::next_pause(header("x-bench-script").map(script).as_deref(), &script(next));
            Some(Template::new(&pause.to_string()).numbered(next))
        }
        _ => None,
    };
    if let Some(message) = message {
        let response = Response::builder()
            .header("content-type", "application/json")
            .header("request-id", format!("req_01bench{next:017}"));
        return Ok(response.body(full(message)).unwrap());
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
