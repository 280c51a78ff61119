//! The admin port: probes, metrics, the status page, and questions to the history.

mod advice;
mod assets;
mod history;
mod period_status;
mod reply;
mod scrapes;
mod settings_status;
mod status;
mod timeline;
mod totals;

use std::{net::SocketAddr, sync::Arc};

use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use tokio_util::sync::CancellationToken;
use tower::{BoxError, ServiceBuilder, service_fn, util::BoxCloneSyncService};
use tower_http::set_header::SetResponseHeaderLayer;

use self::{advice::LatestAdvice, history::HistoryRoutes, timeline::Timeline, totals::SharedTotals};
pub use self::{
    scrapes::Scrapes,
    status::{Status, StatusFigures},
};
use crate::{
    body::Body,
    proxy::{Gateway, names_loopback},
};

/// The page loads nothing from elsewhere, and this policy makes the browser enforce that.
const CONTENT_POLICY: &str = "default-src 'none'; connect-src 'self'; img-src data:; script-src 'self'; \
                              style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(Clone)]
pub(crate) struct Admin {
    gateway: Gateway,
    /// Where a client on this host reaches the proxy port.
    proxy: SocketAddr,
    /// Cancelled when the shutdown begins.
    stopping: CancellationToken,
    totals: SharedTotals,
    timeline: Arc<Timeline>,
    scrapes: Scrapes,
    history: HistoryRoutes,
    advice: LatestAdvice,
}

impl Admin {
    pub fn start(gateway: Gateway, proxy: SocketAddr, stopping: CancellationToken) -> Self {
        let (totals, scrapes) = (SharedTotals::new(gateway.initial_settings()), Scrapes::default());
        gateway.add_consumer(totals.clone());
        gateway.add_consumer(scrapes.clone());
        let history = HistoryRoutes::new(gateway.clone(), proxy);
        let (timeline, advice) = (Timeline::start(totals.clone()), LatestAdvice::new(history.clone()));
        Self { timeline, totals, scrapes, history, advice, gateway, proxy, stopping }
    }

    pub fn scrapes(&self) -> Scrapes {
        self.scrapes.clone()
    }

    pub fn service(&self, peer: SocketAddr) -> BoxCloneSyncService<Request<Body>, Response<Body>, BoxError> {
        let admin = self.clone();
        let always = |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
        ServiceBuilder::new()
            .layer(BoxCloneSyncService::layer())
            .layer(always(header::CACHE_CONTROL, "no-store"))
            .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .layer(always(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
            .service(service_fn(move |request: Request<Body>| {
                let (admin, request) = (admin.clone(), request.map(drop));
                async move { Ok(admin.route(request, peer).await) }
            }))
    }

    async fn route(&self, request: Request<()>, peer: SocketAddr) -> Response<Body> {
        let is_allowed = self.gateway.initial_settings().server.public_status || is_local(&request, peer);
        let (path, query) = (request.uri().path(), request.uri().query().unwrap_or_default());
        match path {
            _ if ![Method::GET, Method::HEAD].contains(request.method()) => reply::text(
                StatusCode::METHOD_NOT_ALLOWED,
                "This is ptc-gateway's admin port. Requests for the API go to the port in server.listen.",
            ),
            // Readiness is never tied to the API or the store: an unready sidecar makes its whole pod unready.
            "/readyz" if self.stopping.is_cancelled() => {
                reply::text(StatusCode::SERVICE_UNAVAILABLE, "stopping")
            }
            "/healthz" | "/readyz" => reply::text(StatusCode::OK, "ok"),
            "/metrics" => {
                if request.method() == Method::GET {
                    self.scrapes.begin_one();
                }
                reply::ok("text/plain; version=0.0.4; charset=utf-8", self.gateway.metrics())
            }
            _ if !is_allowed && (["/", "/status.json"].contains(&path) || path.starts_with("/history/")) => {
                reply::text(
                    StatusCode::FORBIDDEN,
                    "The status is shown only on localhost. Use a port-forward, or set server.public_status.",
                )
            }
            "/status.json" => {
                let is_unwanted = query.split('&').any(|parameter| parameter == "advice=none");
                let advice = if is_unwanted { Vec::new() } else { self.advice.get().await };
                let totals = self.totals.lock().clone();
                reply::json(&Status::new(&self.gateway, &totals, self.proxy, self.timeline.points(), advice))
            }
            _ if path.starts_with("/history/") => self.history.answer(path, query).await,
            _ => assets::find(path).unwrap_or_else(|| {
                reply::text(
                    StatusCode::NOT_FOUND,
                    "Not found. See /, /status.json, /metrics, /healthz and /readyz.",
                )
            }),
        }
    }
}

/// The `Host` counts too: by DNS rebinding, any web page can make a browser connect from loopback.
fn is_local(request: &Request<()>, peer: SocketAddr) -> bool {
    peer.ip().to_canonical().is_loopback() && names_loopback(request) == Some(true)
}
