//! The end of the stack: sends a request to the API, once, and changes nothing that belongs to it.

mod connect;
mod headers;

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

pub(crate) use connect::{Client, client};
use http::{HeaderValue, Method, Request, Response, Uri, Version, header, uri::PathAndQuery};
use http_body::Body as _;
use tower::{BoxError, Service, timeout::error::Elapsed};

use crate::config::UpstreamUrl;
use crate::proxy::{
    Body, Gateway, StartError,
    error::{ProxyError, causes, describe},
};

/// Marks a response that has neither a length nor chunks: a cut in it looks like its end.
#[derive(Clone)]
pub(crate) struct EndsByClosing;

/// A pooled HTTP client for the upstream in a gateway's settings.
#[derive(Clone)]
pub struct Upstream(Arc<Inner>);

struct Inner {
    client: Client,
    url: UpstreamUrl,
    host: HeaderValue,
    /// Unique to this process, so that a sidecar may stand in front of a shared gateway.
    via: HeaderValue,
    silence_timeout: Duration,
}

impl Upstream {
    /// Loads the certificate authorities, and reads `HTTPS_PROXY` and `NO_PROXY`.
    pub fn new(gateway: &Gateway) -> Result<Self, StartError> {
        let settings = &gateway.state.settings;
        let url = settings.upstream.url.clone();
        let as_header =
            |text: &str| HeaderValue::from_str(text).map_err(|error| StartError::new("upstream.url", error));
        let origin = url.to_string().parse().map_err(|error| StartError::new("upstream.url", error))?;
        Ok(Self(Arc::new(Inner {
            client: client(settings, &origin)?,
            host: as_header(url.authority.as_str())?,
            via: as_header(&format!("1.1 ptc-gateway-{:012x}", fastrand::u64(..1 << 48)))?,
            url,
            silence_timeout: settings.upstream.silence_timeout,
        })))
    }
}

impl Service<Request<Body>> for Upstream {
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Response<Body>, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let inner = self.0.clone();
        Box::pin(async move { Ok(inner.send(request).await?) })
    }
}

impl Inner {
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>, ProxyError> {
        let pending = self.client.request(self.address(request)?);
        let (mut head, body) = match tokio::time::timeout(self.silence_timeout, pending).await {
            Ok(response) => response.map_err(|error| self.blame(&error))?.into_parts(),
            Err(_) => {
                let (host, limit) = (&self.url.authority, self.silence_timeout);
                return Err(ProxyError::upstream(
                    true,
                    format!("sent the request to its upstream {host}, which did not answer in {limit:?}"),
                ));
            }
        };
        if !head.headers.contains_key(header::TRANSFER_ENCODING) && body.size_hint().exact().is_none() {
            head.extensions.insert(EndsByClosing);
        }
        headers::strip_hop_by_hop(&mut head.headers);
        head.version = Version::HTTP_11;
        Ok(Response::from_parts(head, Body::from_peer(body, self.silence_timeout)))
    }

    fn address(&self, request: Request<Body>) -> Result<Request<Body>, ProxyError> {
        let (mut head, body) = request.into_parts();
        if headers::has_passed(&head.headers, &self.via) {
            let problem =
                format!("got its own request back: its upstream {} leads to the gateway itself", self.url);
            return Err(ProxyError { should_retry: false, ..ProxyError::upstream(false, problem) });
        }
        let target = self.target(&head.uri).filter(|_| head.method != Method::CONNECT);
        head.uri = target.ok_or_else(|| ProxyError::invalid("its target is not a path."))?;
        head.version = Version::HTTP_11;
        headers::strip_hop_by_hop(&mut head.headers);
        // The gateway has answered this itself, by reading the body.
        head.headers.remove(header::EXPECT);
        head.headers.insert(header::HOST, self.host.clone());
        head.headers.append(header::VIA, self.via.clone());
        // hyper takes a GET of unknown length to have no body.
        if body.size_hint().exact().is_none()
            && !body.is_end_stream()
            && !head.headers.contains_key(header::CONTENT_LENGTH)
        {
            head.headers.insert(header::TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
        }
        Ok(Request::from_parts(head, body))
    }

    /// The scheme and host come from the settings alone, whatever the request's target says.
    fn target(&self, asked: &Uri) -> Option<Uri> {
        let path = asked.path_and_query().filter(|path| path.as_str().starts_with('/'))?;
        let path: PathAndQuery = match self.url.prefix.as_str() {
            "" => path.clone(),
            prefix => format!("{prefix}{path}").try_into().ok()?,
        };
        let uri = Uri::builder().scheme(self.url.scheme.clone()).authority(self.url.authority.clone());
        uri.path_and_query(path).build().ok()
    }

    fn blame(&self, error: &hyper_util::client::legacy::Error) -> ProxyError {
        let host = &self.url.authority;
        // The outermost message only repeats the error's kind.
        let cause = causes(error).nth(1).unwrap_or(error);
        let mut hyper_errors = causes(error).filter_map(|cause| cause.downcast_ref::<hyper::Error>());
        if error.is_connect() {
            let timed_out = causes(error).any(|cause| {
                cause.is::<Elapsed>()
                    || cause.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::TimedOut)
            });
            ProxyError::upstream(
                timed_out,
                format!("could not reach its upstream {host}, and sent nothing: {}", describe(cause)),
            )
        } else if hyper_errors.any(hyper::Error::is_user) {
            ProxyError::client_body(cause)
        } else {
            let problem = format!(
                "lost its upstream {host} before an answer, and the request may have been processed: {}",
                describe(cause)
            );
            ProxyError::upstream(false, problem)
        }
    }
}
