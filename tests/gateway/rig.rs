//! A gateway in front of the stand-in, or of an upstream that says what a test tells it to.

use std::{
    collections::VecDeque,
    io::{self, Write},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::{
    agent::{Agent, PAUSE},
    clock::Clock,
    events,
    gateway::{self, Gateway},
    messages,
    server::{self, Body, Feed},
    stand_in::StandIn,
};

pub type Settings<'a> = &'a [(&'a str, &'a str)];

pub fn binary() -> Command {
    gateway::command(env!("CARGO_BIN_EXE_ptc-gateway"))
}

pub fn gateway_to(upstream: &str, settings: Settings) -> Gateway {
    Gateway::spawn(gateway::serve(binary(), upstream, settings))
}

pub fn with_stand_in(settings: Settings) -> (StandIn, Gateway) {
    let api = StandIn::start();
    let gateway = gateway_to(&api.url, settings);
    (api, gateway)
}

pub fn with_script(settings: Settings) -> (Script, Gateway) {
    let api = Script::start();
    let gateway = gateway_to(&api.url, settings);
    (api, gateway)
}

/// As [`with_script`], with a settings file that has this text.
pub fn with_file(text: &str) -> (Script, Gateway, NamedTempFile) {
    let (api, file) = (Script::start(), NamedTempFile::new().unwrap());
    std::fs::write(&file, text).unwrap();
    let mut command = gateway::serve(binary(), &api.url, &[]);
    command.arg("--config").arg(file.path());
    (api, Gateway::spawn(command), file)
}

/// Gives the responses queued in it, then plain messages, and keeps every request.
#[derive(Clone, Default)]
pub struct Script {
    pub url: String,
    queued: Arc<Mutex<VecDeque<Response<Body>>>>,
    received: Arc<Mutex<Vec<Request<Bytes>>>>,
}

impl Script {
    pub fn start() -> Self {
        let script = Self::default();
        let serving = script.clone();
        Self { url: server::serve(move |request| serving.clone().answer(request)), ..script }
    }

    pub async fn answer(self, request: Request<Incoming>) -> server::Answer {
        let (head, body) = request.into_parts();
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        self.received.lock().unwrap().push(Request::from_parts(head, body));
        let queued = self.queued.lock().unwrap().pop_front();
        Ok(queued.unwrap_or_else(|| server::json(200, &messages::response(json!({})))))
    }

    pub fn then(&self, response: Response<Body>) {
        self.queued.lock().unwrap().push_back(response);
    }

    pub fn then_message(&self, message: &Value, as_stream: bool) {
        self.then(match as_stream {
            true => typed("text/event-stream", events::of(message).concat()),
            false => server::json(200, message),
        });
    }

    pub fn then_stream(&self) -> Feed {
        let (feed, response) = server::stream();
        self.then(response);
        feed
    }

    pub fn count(&self) -> usize {
        self.received.lock().unwrap().len()
    }

    pub fn last(&self) -> Request<Bytes> {
        self.received.lock().unwrap().last().expect("a request has come").clone()
    }

    pub fn last_json(&self) -> Value {
        serde_json::from_slice(self.last().body()).unwrap()
    }
}

pub fn typed(content_type: &str, body: impl Into<Bytes>) -> Response<Body> {
    Response::builder().header("content-type", content_type).body(server::full(body)).unwrap()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The next bytes of a response that is still open.
pub async fn next_bytes(response: &mut Response<Incoming>, length: usize) -> String {
    let mut bytes = Vec::new();
    while bytes.len() < length {
        bytes.extend(response.frame().await.unwrap().unwrap().into_data().unwrap());
    }
    String::from_utf8(bytes).unwrap()
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in:\n{}", text.as_ref());
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= expected.abs() * 1e-9, "{found} is not {expected}");
}

/// A gateway and the stand-in, whose clocks can be put forward together.
pub struct WithClock {
    pub api: StandIn,
    pub gateway: Gateway,
    clock: Option<Clock>,
}

impl WithClock {
    /// Only one whose clock is `movable` needs libfaketime.
    pub fn start(movable: bool, settings: Settings) -> Self {
        let (api, clock) = (StandIn::start(), movable.then(Clock::start));
        let mut command = gateway::serve(binary(), &api.url, settings);
        command.envs(clock.iter().flat_map(Clock::variables));
        Self { api, gateway: Gateway::spawn(command), clock }
    }

    /// What the stand-in bills for the agent's conversations, as the app `name`.
    pub async fn bill(&self, agent: &Agent, name: &str, conversations: usize) -> f64 {
        let before = self.api.billed_usd();
        let pause = || {
            self.api.skip_time(PAUSE);
            self.clock.as_ref().expect("its clock is movable").skip(PAUSE);
        };
        agent.play(&self.gateway.url, name, conversations, pause).await;
        self.api.billed_usd() - before
    }
}
