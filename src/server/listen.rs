//! Accepts connections, serves HTTP/1.1 and HTTP/2 on them, and lets them finish.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use http::{HeaderValue, Request, Response, Version, header};
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::{conn::auto, graceful::GracefulConnection},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket, TcpStream},
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tower::{BoxError, Service, ServiceExt};

use super::{capped_read::CappedRead, reset_on_drop::ResetOnDrop, tls::Tls};
use crate::{
    body::Body,
    config::{Settings, StartError},
    proxy::{ClientCertificate, H2_STREAM_WINDOW},
    telemetry::LogLimiter,
};

const BACKLOG: u32 = 4096;
/// hyper checks it between reads, so on a connection whose buffer has grown, up to twice as much may pass.
const MAX_HEADER_BYTES: usize = 64 * 1024;
const H2_STREAMS: u32 = 1024;
/// Past this many streams that are cancelled before the gateway has begun them, it takes the connection
/// for a flood and closes it. A client may well cancel all that it has open, and then their retries.
const H2_CANCELLED_STREAMS: usize = 2 * H2_STREAMS as usize;
/// In a drain, how long a connection that has just been made gets for its handshake, and then for its request.
const FIRST_REQUEST_GRACE: Duration = Duration::from_millis(500);
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

/// Where a client on this host reaches a listener.
pub fn dialable(mut listening: SocketAddr) -> SocketAddr {
    match listening.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => listening.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => listening.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    listening
}

#[derive(Default)]
pub(super) struct Lifecycle {
    /// Readiness fails, and clients are asked not to reuse their connections.
    pub leaving: CancellationToken,
    /// No more connections are accepted.
    pub draining: CancellationToken,
    /// The connections that are still open are dropped.
    pub cutting: CancellationToken,
}

pub(super) struct Listener {
    socket: TcpListener,
    client_timeout: Duration,
    tls: Option<Arc<Tls>>,
}

pub(super) trait Handler:
    Service<Request<Body>, Response = Response<Body>, Error = BoxError, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> Handler for S where
    S: Service<Request<Body>, Response = Response<Body>, Error = BoxError, Future: Send>
        + Clone
        + Send
        + Sync
        + 'static
{
}

impl Listener {
    pub fn bind(setting: &'static str, address: SocketAddr, settings: &Settings) -> Result<Self, StartError> {
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.set_keepalive(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        Ok(Self {
            socket: listen().map_err(|error| {
                StartError::new(setting, format_args!("cannot listen on {address}: {error}"))
            })?,
            client_timeout: settings.limits.client_timeout,
            tls: None,
        })
    }

    pub fn with_tls(self, tls: Option<Arc<Tls>>) -> Self {
        Self { tls, ..self }
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// Returns once the lifecycle drains and the last connection has ended.
    pub async fn serve<H: Handler>(self, lifecycle: Arc<Lifecycle>, handler_for: impl Fn(SocketAddr) -> H) {
        let mut http = auto::Builder::new(TokioExecutor::new());
        (http.http1().timer(TokioTimer::new()))
            .header_read_timeout(self.client_timeout)
            .max_buf_size(MAX_HEADER_BYTES)
            .writev(true);
        (http.http2().timer(TokioTimer::new()))
            .keep_alive_interval(self.client_timeout)
            .max_header_list_size(MAX_HEADER_BYTES as u32)
            .max_concurrent_streams(H2_STREAMS)
            .max_pending_accept_reset_streams(H2_CANCELLED_STREAMS)
            .initial_stream_window_size(H2_STREAM_WINDOW)
            // Streams that wait, for room or for the API, must not use up the window of the others.
            .initial_connection_window_size(H2_STREAMS * H2_STREAM_WINDOW);
        let server =
            Arc::new(HttpServer { http, tls: self.tls, lifecycle, client_timeout: self.client_timeout });

        let (connections, warnings) = (TaskTracker::new(), LogLimiter::default());
        loop {
            // Connections that are already in the backlog come first: closing would reset them.
            let accepted = tokio::select! {
                biased;
                accepted = self.socket.accept() => accepted,
                () = server.lifecycle.draining.cancelled() => break,
            };
            match accepted {
                Ok((stream, peer)) => {
                    connections.spawn(server.clone().serve_connection(stream, peer, handler_for(peer)));
                }
                Err(_) if server.lifecycle.draining.is_cancelled() => break,
                // Out of descriptors, most likely. They come back as exchanges end.
                Err(error) => {
                    if let Some(left_out) = warnings.admit("accept") {
                        tracing::warn!(%error, left_out, "could not accept a connection");
                    }
                    sleep(ACCEPT_RETRY).await;
                }
            }
        }
        drop(self.socket);
        connections.close();
        connections.wait().await;
    }
}

struct HttpServer {
    http: auto::Builder<TokioExecutor>,
    tls: Option<Arc<Tls>>,
    lifecycle: Arc<Lifecycle>,
    client_timeout: Duration,
}

impl HttpServer {
    /// `None` if its TLS handshake failed.
    async fn open(
        self: &Arc<Self>,
        stream: TcpStream,
        peer: SocketAddr,
        handler: impl Handler,
        has_request: Arc<AtomicBool>,
    ) -> Option<ClientConnection> {
        _ = stream.set_nodelay(true);
        let (server, speaks_http_10) = (self.clone(), Arc::new(AtomicBool::new(false)));
        let (reader, writer) = stream.into_split();
        let writer = ResetOnDrop::new(writer, speaks_http_10.clone());
        let answer = move |request: Request<Incoming>| {
            has_request.store(true, Relaxed);
            speaks_http_10.store(request.version() == Version::HTTP_10, Relaxed);
            server.clone().answer(request, handler.clone())
        };
        let Some(tls) = &self.tls else { return Some(self.connection(reader, writer, None, answer)) };

        let grace_has_ended = async {
            self.lifecycle.draining.cancelled().await;
            sleep(FIRST_REQUEST_GRACE).await;
        };
        let (stream, certificate) = tokio::select! {
            accepted = Box::pin(tls.accept(reader, writer, peer, self.client_timeout)) => accepted?,
            () = grace_has_ended => return None,
        };
        let (reader, writer) = tokio::io::split(stream);
        Some(self.connection(reader, writer, certificate, answer))
    }

    fn connection(
        &self,
        reader: impl AsyncRead + Unpin + Send + 'static,
        writer: impl AsyncWrite + Unpin + Send + 'static,
        certificate: Option<Arc<ClientCertificate>>,
        answer: impl Fn(Request<Incoming>) -> ResponseFuture + Send + 'static,
    ) -> ClientConnection {
        let service = service_fn(move |mut request: Request<Incoming>| {
            if let Some(certificate) = &certificate {
                request.extensions_mut().insert(certificate.clone());
            }
            answer(request)
        });
        let io = TokioIo::new(tokio::io::join(CappedRead::new(reader), writer));
        Box::pin(self.http.serve_connection(io, service).into_owned())
    }

    async fn serve_connection(self: Arc<Self>, stream: TcpStream, peer: SocketAddr, handler: impl Handler) {
        let has_request = Arc::new(AtomicBool::new(false));
        // Boxed, so that a connection does not carry room for it while it streams.
        let opened = Box::pin(self.open(stream, peer, handler, has_request.clone())).await;
        let Some(mut connection) = opened else { return };

        // hyper's own timeout starts only once it knows the protocol.
        let idle_timeout = async {
            sleep(self.client_timeout).await;
            if has_request.load(Relaxed) {
                std::future::pending().await
            }
        };
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = idle_timeout => return,
            () = self.lifecycle.draining.cancelled() => {}
        }
        if !has_request.load(Relaxed) && timeout(FIRST_REQUEST_GRACE, connection.as_mut()).await.is_ok() {
            return;
        }
        connection.as_mut().graceful_shutdown();
        if has_request.load(Relaxed) {
            self.lifecycle.cutting.run_until_cancelled(connection).await;
        }
    }

    fn answer<H: Handler>(self: Arc<Self>, request: Request<Incoming>, handler: H) -> ResponseFuture {
        let is_http1 = request.version() < Version::HTTP_2;
        let response = handler.oneshot(request.map(|body| Body::from_peer(body, self.client_timeout)));
        Box::pin(async move {
            let mut response = response.await?;
            if is_http1 && self.lifecycle.leaving.is_cancelled() {
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok(response)
        })
    }
}

/// Boxed, so that a connection does not carry room for it while it streams.
type ResponseFuture = Pin<Box<dyn Future<Output = Result<Response<Body>, BoxError>> + Send>>;
type ClientConnection =
    Pin<Box<dyn GracefulConnection<Error = BoxError, Output = Result<(), BoxError>> + Send>>;
