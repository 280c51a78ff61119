//! Connections: TCP, through an `HTTPS_PROXY` tunnel if one applies, then TLS.

use std::{sync::Arc, time::Duration};

use http::{
    Uri,
    uri::{Authority, Scheme},
};
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::{
    client::legacy::{
        self,
        connect::{HttpConnector, proxy::Tunnel},
    },
    rt::{TokioExecutor, TokioTimer},
};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use tower::{BoxError, ServiceExt, timeout::Timeout, util::BoxCloneSyncService};

use super::{https_proxy, socket::Socket};
use crate::{
    body::Body,
    config::{Settings, StartError, read_named_file},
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
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but links statically with only a C compiler"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots(settings, is_tls)?)
        .with_no_client_auth();
    let connector = HttpsConnectorBuilder::new()
        .with_tls_config(tls)
        .https_or_http()
        .enable_http1()
        .wrap_connector(transport(origin, is_tls)?);

    let within_limit = Timeout::new(connector, settings.upstream.connect_timeout);
    // The pool sends a request again only if none of it was written to the connection that closed.
    Ok(legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_idle_timeout(POOL_IDLE)
        .http1_max_buf_size(READ_BUFFER)
        .http1_writev(true)
        .build(BoxCloneSyncService::new(within_limit)))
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

/// The system's authorities, the built-in ones, and those of `upstream.ca_file`: none replaces another.
fn roots(settings: &Settings, is_tls: bool) -> Result<RootCertStore, StartError> {
    const SETTING: &str = "upstream.ca_file";
    let mut roots = RootCertStore::empty();
    if is_tls {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    let path = &settings.upstream.ca_file;
    if let Some(pem) = read_named_file(SETTING, path)? {
        let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
        let (added, ignored) = roots.add_parsable_certificates(certificates.unwrap_or_default());
        if added == 0 || ignored > 0 {
            return Err(StartError::new(
                SETTING,
                format_args!("{}: expected certificates in PEM", path.display()),
            ));
        }
    }
    Ok(roots)
}
