//! The end of the stack: sends a request to the API, once, and changes only its address, its hop-by-hop headers
//! and, if the gateway signs, its credentials.

#[cfg(feature = "otlp")]
mod collector;
mod connect;
mod error;
mod headers;
mod https_proxy;
mod sigv4;
mod socket;
mod upload;

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use http::{HeaderValue, Method, Request, Response, Uri, Version, header, uri::PathAndQuery};
use http_body::Body as _;
use tower::{BoxError, Service};

#[cfg(feature = "otlp")]
pub(crate) use self::collector::CollectorClient;
use self::{
    connect::{Client, client},
    upload::UploadGuard,
};
pub(crate) use self::{
    error::{UpstreamError, cause_of, causes, describe},
    sigv4::Signer,
};
use crate::{
    body::Body,
    config::{Settings, StartError, UpstreamUrl},
};

/// Marks a response that has neither a length nor chunks, so that a broken connection looks like its end.
#[derive(Clone)]
pub(crate) struct CloseDelimited;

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
    signer: Option<Arc<Signer>>,
}

impl Upstream {
    pub(crate) fn from_settings(
        settings: &Settings,
        signer: Option<Arc<Signer>>,
    ) -> Result<Self, StartError> {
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
            signer,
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
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>, UpstreamError> {
        let mut request = self.address(request)?;
        if let Some(signer) = &self.signer {
            // Boxed, so that requests which are not signed do not carry room for it.
            request = Box::pin(signer.sign(request)).await?;
        }
        let upload = UploadGuard::attach(&mut request);
        let pending = self.client.request(request.map(Box::new));
        let (host, limit) = (|| self.url.authority.clone(), self.silence_timeout);
        let answer = tokio::time::timeout(limit, pending).await;
        let response = answer.map_err(|_| UpstreamError::NoAnswer { host: host(), limit })?;
        let (mut head, body) =
            response.map_err(|error| UpstreamError::from_client(error, host()))?.into_parts();
        if !head.headers.contains_key(header::TRANSFER_ENCODING) && body.size_hint().exact().is_none() {
            head.extensions.insert(CloseDelimited);
        }
        headers::strip_hop_by_hop(&mut head.headers);
        head.version = Version::HTTP_11;
        let mut body = Body::from_peer(body, self.silence_timeout);
        if let Some(upload) = upload {
            body = upload.outlast(body);
        }
        Ok(Response::from_parts(head, body))
    }

    fn address(&self, request: Request<Body>) -> Result<Request<Body>, UpstreamError> {
        let (mut head, body) = request.into_parts();
        if headers::has_passed(&head.headers, &self.via) {
            return Err(UpstreamError::Loop(self.url.clone()));
        }
        let target = self.target(&head.uri).filter(|_| head.method != Method::CONNECT);
        head.uri = target.ok_or(UpstreamError::BadTarget)?;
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
}
