//! The admin port: probes, metrics, and the status page.

mod status;
mod timeline;
mod totals;

use std::{
    future::ready,
    net::{IpAddr, SocketAddr},
    sync::{Arc, LazyLock},
};

use bytes::Bytes;
use http::{HeaderValue, Method, Request, Response, StatusCode, header, uri::Authority};
use tokio_util::sync::CancellationToken;
use tower::{BoxError, ServiceBuilder, service_fn, util::BoxCloneSyncService};
use tower_http::set_header::SetResponseHeaderLayer;

pub use self::status::{Status, Totals};
use self::{timeline::Timeline, totals::SharedTotals};
use crate::{body::Body, proxy::Gateway};

const TEXT: &str = "text/plain; charset=utf-8";
/// The page loads nothing from elsewhere, and this policy makes the browser enforce that.
const CONTENT_POLICY: &str = "default-src 'none'; connect-src 'self'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'; frame-ancestors 'none'";

static PAGE: LazyLock<String> = LazyLock::new(|| {
    include_str!("page/index.html")
        .replace("/* style.css */", include_str!("page/style.css"))
        .replace("/* script.js */", include_str!("page/script.js"))
});

#[derive(Clone)]
pub(crate) struct Admin {
    gateway: Gateway,
    /// Where a client on this host reaches the proxy port.
    proxy: SocketAddr,
    /// Cancelled when the shutdown begins.
    stopping: CancellationToken,
    totals: SharedTotals,
    timeline: Arc<Timeline>,
}

impl Admin {
    pub fn start(gateway: Gateway, proxy: SocketAddr, stopping: CancellationToken) -> Self {
        let totals = SharedTotals::new(gateway.initial_settings());
        gateway.add_consumer(totals.clone());
        Self { timeline: Timeline::start(totals.clone()), totals, gateway, proxy, stopping }
    }

    pub fn service(&self, peer: SocketAddr) -> BoxCloneSyncService<Request<Body>, Response<Body>, BoxError> {
        let admin = self.clone();
        let always = |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
        ServiceBuilder::new()
            .layer(BoxCloneSyncService::layer())
            .layer(always(header::CACHE_CONTROL, "no-store"))
            .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .layer(always(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
            .service(service_fn(move |request| ready(admin.route(&request, peer).map_err(Into::into))))
    }

    fn route(&self, request: &Request<Body>, peer: SocketAddr) -> http::Result<Response<Body>> {
        let may_see_status =
            || self.gateway.initial_settings().server.public_status || is_local(request, peer);
        let (status, content_type, body) = match request.uri().path() {
            _ if ![Method::GET, Method::HEAD].contains(request.method()) => (
                StatusCode::METHOD_NOT_ALLOWED,
                TEXT,
                "This is ptc-gateway's admin port. Requests for the API go to the port in server.listen.\n"
                    .into(),
            ),
            // Readiness is never tied to the API or the store: an unready sidecar makes its whole pod unready.
            "/readyz" if self.stopping.is_cancelled() => {
                (StatusCode::SERVICE_UNAVAILABLE, TEXT, "stopping\n".into())
            }
            "/healthz" | "/readyz" => (StatusCode::OK, TEXT, "ok\n".into()),
            "/metrics" => {
                (StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", self.gateway.metrics().into())
            }
            "/" | "/status.json" if !may_see_status() => (
                StatusCode::FORBIDDEN,
                TEXT,
                "The status is shown only on localhost. Use a port-forward, or set server.public_status.\n"
                    .into(),
            ),
            "/" => (StatusCode::OK, "text/html; charset=utf-8", Bytes::from_static(PAGE.as_bytes())),
            "/status.json" => {
                let totals = self.totals.lock().clone();
                let status = Status::new(&self.gateway, &totals, self.proxy, self.timeline.points());
                let json = serde_json::to_vec(&status).expect("the status has only plain fields");
                (StatusCode::OK, "application/json", json.into())
            }
            _ => (
                StatusCode::NOT_FOUND,
                TEXT,
                "Not found. See /, /status.json, /metrics, /healthz and /readyz.\n".into(),
            ),
        };
        Response::builder().status(status).header(header::CONTENT_TYPE, content_type).body(body.into())
    }
}

/// The `Host` counts too: by DNS rebinding, any web page can make a browser connect from loopback.
fn is_local(request: &Request<Body>, peer: SocketAddr) -> bool {
    let from_header = || Authority::try_from(request.headers().get(header::HOST)?.as_bytes()).ok();
    let Some(authority) = request.uri().authority().cloned().or_else(from_header) else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    let is_loopback = |address: IpAddr| address.to_canonical().is_loopback();
    is_loopback(peer.ip()) && (host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(is_loopback))
}
