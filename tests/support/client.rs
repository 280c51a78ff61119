//! An HTTP client that keeps whatever came, also of a response that broke off.

use bytes::Bytes;
use http::{HeaderMap, Request, Response, request::Builder};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::{
    client::legacy::{
        self,
        connect::{Connect, HttpConnector},
    },
    rt::TokioExecutor,
};
use serde_json::Value;

use super::{
    events,
    server::{Body, full},
};

#[derive(Clone)]
pub struct Client<C = HttpConnector>(pub legacy::Client<C, Body>);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub is_cut: bool,
}

impl Default for Client {
    fn default() -> Self {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        Self(legacy::Client::builder(TokioExecutor::new()).build(connector))
    }
}

impl<C: Connect + Clone + Send + Sync + 'static> Client<C> {
    pub async fn open(&self, request: Builder, body: Body) -> Result<Response<Incoming>, legacy::Error> {
        self.0.request(request.body(body).unwrap()).await
    }

    pub async fn send(&self, request: Builder, body: impl Into<Bytes>) -> Reply {
        Reply::read(self.open(request, full(body)).await.unwrap()).await
    }

    pub async fn get(&self, url: &str) -> Reply {
        self.send(Request::get(url), "").await
    }
}

impl Reply {
    pub async fn read(response: Response<Incoming>) -> Self {
        let (head, mut incoming) = response.into_parts();
        let (mut body, mut is_cut) = (Vec::new(), false);
        while let Some(frame) = incoming.frame().await {
            match frame {
                Ok(frame) => body.extend_from_slice(frame.data_ref().map_or(&[], |data| data)),
                Err(_) => {
                    is_cut = true;
                    break;
                }
            }
        }
        Self { status: head.status.as_u16(), headers: head.headers, body: body.into(), is_cut }
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    /// The JSON, or the message that a stream adds up to.
    pub fn json(&self) -> Value {
        match self.header("content-type").starts_with("text/event-stream") {
            true => events::message_from(&self.body),
            false => serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error}: {self:?}")),
        }
    }

    /// Empty when absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn findings(&self) -> &str {
        self.header("ptc-gateway-findings")
    }

    pub fn arm(&self) -> &str {
        self.header("ptc-gateway-trial")
    }

    pub fn error_message(&self) -> String {
        self.json()["error"]["message"].as_str().unwrap().to_owned()
    }
}
