//! An HTTP server on loopback, for any handler.

use std::net::SocketAddr;

use bytes::Bytes;
use http::{Request, Response, header};
use http_body_util::{BodyExt, Channel, Full, channel::Sender, combinators::BoxBody};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use socket2::{Domain, Socket, Type};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket},
};

pub type Body = BoxBody<Bytes, std::io::Error>;
/// An error closes the connection without an answer.
pub type Answer = std::io::Result<Response<Body>>;

pub trait Handler: Fn(Request<Incoming>) -> Self::Answering + Clone + Send + Sync + 'static {
    type Answering: Future<Output = Answer> + Send + 'static;
}

impl<H, F> Handler for H
where
    H: Fn(Request<Incoming>) -> F + Clone + Send + Sync + 'static,
    F: Future<Output = Answer> + Send + 'static,
{
    type Answering = F;
}

pub fn listen_on(address: SocketAddr) -> TcpListener {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(address).unwrap();
    socket.listen(4096).unwrap()
}

pub fn listen() -> TcpListener {
    listen_on(([127, 0, 0, 1], 0).into())
}

/// A port on which nothing listens, for a program that must be told its port, or that restarts on it.
///
/// It is the near end of a connection that stays open until this process ends. So the system gives it to nobody else,
/// and a server that sets `SO_REUSEADDR`, as all do, can still listen on it.
pub fn reserved_port() -> u16 {
    let far_end = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let near_end = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    near_end.set_reuse_address(true).unwrap();
    near_end.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    near_end.connect(&far_end.local_addr().unwrap().into()).unwrap();
    let port = near_end.local_addr().unwrap().as_socket().unwrap().port();
    std::mem::forget((near_end, far_end));
    port
}

/// Serves until the runtime ends, and returns the URL.
pub fn serve_on(listener: TcpListener, handler: impl Handler) -> String {
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            converse(stream, handler.clone());
        }
    });
    url
}

pub fn serve<F>(handler: impl Fn(Request<Incoming>) -> F + Clone + Send + Sync + 'static) -> String
where
    F: Future<Output = Answer> + Send + 'static,
{
    serve_on(listen(), handler)
}

pub fn converse(stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static, handler: impl Handler) {
    tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(handler)));
}

pub fn full(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed()
}

pub fn json(status: u16, body: &Value) -> Response<Body> {
    let response = Response::builder().status(status).header(header::CONTENT_TYPE, "application/json");
    response.body(full(body.to_string())).unwrap()
}

pub type Feed = Sender<Bytes, std::io::Error>;

/// An event stream, and the end into which its bytes go.
pub fn stream() -> (Feed, Response<Body>) {
    let (feed, body) = Channel::new(1);
    let response = Response::builder().header(header::CONTENT_TYPE, "text/event-stream; charset=utf-8");
    (feed, response.body(body.boxed()).unwrap())
}
