//! Connections: TCP, through an `HTTPS_PROXY` tunnel if one applies, then TLS.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use http::{
    Request, Response, Uri,
    uri::{Authority, Scheme},
};
use http_body_util::{BodyExt, Limited};
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::{
    client::legacy::{
        self,
        connect::{HttpConnector, proxy::Tunnel},
    },
    rt::{TokioExecutor, TokioTimer},
};
use rustls::ClientConfig;
use tower::{BoxError, ServiceExt, service_fn, timeout::Timeout, util::BoxCloneSyncService};

use super::{https_proxy, socket::Socket};
use crate::{
    body::Body,
    certificates::{PemFile, crypto_provider, root_store},
    config::{Settings, StartError},
};

/// Shorter than the idle limits of common load balancers, so that they seldom close a connection
/// just as the gateway reuses it.
const POOL_IDLE: Duration = Duration::from_secs(20);
/// Keeps a NAT from forgetting a connection that is idle while the API works.
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);
/// Each open stream keeps a read buffer of up to this size.
const READ_BUFFER: usize = 32 * 1024;

/// The body is boxed because hyper keeps room for 32 requests with each connection.
pub(super) type Client =
    legacy::Client<BoxCloneSyncService<Uri, MaybeHttpsStream<Socket>, BoxError>, Box<Body>>;

/// A client for the host of `origin`. It speaks HTTP/1.1: over HTTP/2 the pool would keep one
/// connection, and queue the streams past its limit.
pub(super) fn client(settings: &Settings, origin: &Uri) -> Result<Client, StartError> {
    let is_tls = origin.scheme() == Some(&Scheme::HTTPS);
    let own_authorities = PemFile::read_if_set("upstream.ca_file", &settings.upstream.ca_file)?;
    let tls = ClientConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(root_store(own_authorities.as_ref(), is_tls)?)
        .with_no_client_auth();
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http()
        .enable_http1()
        .wrap_connector(transport(origin, is_tls)?);

    // Shared, since the client clones its connector for every request.
    let within_limit = Arc::new(Timeout::new(connector, settings.upstream.connect_timeout));
    let connector = service_fn(move |uri| Timeout::clone(&within_limit).oneshot(uri));
    // The pool sends a request again only if none of it was written to the connection that closed.
    Ok(legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(POOL_IDLE)
        .http1_max_buf_size(READ_BUFFER)
        .http1_writev(true)
        .build(BoxCloneSyncService::new(connector)))
}

/// Sends a small request of the gateway's own, and reads all of its response.
pub(super) async fn fetch(client: Client, request: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
    const MAX_BYTES: usize = 64 * 1024;
    let (head, body) = client.request(request.map(|body| Box::new(body.into()))).await?.into_parts();
    Ok(Response::from_parts(head, Limited::new(body, MAX_BYTES).collect().await?.to_bytes()))
}

fn transport(origin: &Uri, is_tls: bool) -> Result<BoxCloneSyncService<Uri, Socket, BoxError>, StartError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(TCP_KEEPALIVE));
    let Some(proxy) = is_tls.then(|| https_proxy::for_origin(origin)).transpose()?.flatten() else {
        return Ok(BoxCloneSyncService::new(tcp.map_response(Socket::new).map_err(BoxError::from)));
    };
    tracing::info!(
        host = origin.host(),
        proxy = proxy.uri().authority().map(Authority::as_str),
        "connecting through a proxy"
    );
    let mut tunnel = Tunnel::new(proxy.uri().clone(), tcp);
    if let Some(credentials) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credentials.clone());
    }
    Ok(BoxCloneSyncService::new(tunnel.map_response(Socket::new).map_err(BoxError::from)))
}
