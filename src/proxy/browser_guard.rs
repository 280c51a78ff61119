//! Keeps web pages from using a gateway's AWS credentials. Any page can make a browser connect to loopback.

use std::net::IpAddr;

use http::{Request, header};
use tower::{BoxError, filter::Predicate};

use super::{error::ProxyError, headers};
use crate::config::Settings;

#[derive(Clone, Copy)]
pub(crate) struct BrowserGuard {
    is_on: bool,
    has_tls: bool,
}

impl BrowserGuard {
    pub fn new(Settings { server, upstream, .. }: &Settings) -> Self {
        Self { is_on: upstream.signs() && !server.demands_certificates(), has_tls: server.has_tls() }
    }
}

impl<B> Predicate<Request<B>> for BrowserGuard {
    type Request = Request<B>;

    fn check(&mut self, request: Request<B>) -> Result<Request<B>, BoxError> {
        // By DNS rebinding a page's own host name leads here, and it need not send `Origin`. TLS prevents that.
        let is_rebound = || !self.has_tls && names_loopback(&request) == Some(false);
        match self.is_on && (request.headers().contains_key(header::ORIGIN) || is_rebound()) {
            true => Err(ProxyError::from_browser().into()),
            false => Ok(request),
        }
    }
}

/// Whether a request's host is `localhost` or a loopback address. `None` if it names no host.
pub(crate) fn names_loopback<B>(request: &Request<B>) -> Option<bool> {
    let Some(authority) = headers::authority(request) else {
        return request.headers().contains_key(header::HOST).then_some(false);
    };
    let host = authority.host().trim_matches(['[', ']']);
    let is_loopback = |address: IpAddr| address.to_canonical().is_loopback();
    Some(host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(is_loopback))
}
