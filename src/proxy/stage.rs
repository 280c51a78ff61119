//! Lets each layer be written as one `async fn`.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{Request, Response};
use tower::{BoxError, Service, ServiceExt};

use super::Body;

pub type StageResult = Result<Response<Body>, BoxError>;

pub trait Stage: Clone + Send + 'static {
    fn handle(self, request: Request<Body>, next: impl Next) -> impl Future<Output = StageResult> + Send;
}

/// The rest of the stack.
pub trait Next: Clone + Send + 'static {
    fn poll_readiness(&mut self, cx: &mut Context) -> Poll<Result<(), BoxError>>;

    /// For the service that a stage was handed, which is ready.
    fn run(self, request: Request<Body>) -> impl Future<Output = StageResult> + Send;

    /// For a clone, which is not ready because its original was.
    fn run_when_ready(self, request: Request<Body>) -> impl Future<Output = StageResult> + Send;
}

impl<S, B> Next for S
where
    S: Service<Request<Body>, Response = Response<B>, Error: Into<BoxError>, Future: Send>
        + Clone
        + Send
        + 'static,
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    fn poll_readiness(&mut self, cx: &mut Context) -> Poll<Result<(), BoxError>> {
        self.poll_ready(cx).map_err(Into::into)
    }

    fn run(mut self, request: Request<Body>) -> impl Future<Output = StageResult> + Send {
        let response = self.call(request);
        async { Ok(response.await.map_err(Into::into)?.map(Body::new)) }
    }

    async fn run_when_ready(self, request: Request<Body>) -> StageResult {
        let ready = self.ready_oneshot().await.map_err(Into::into)?;
        ready.run(request).await
    }
}

/// The service that one of the gateway's layers puts around `S`.
#[derive(Clone)]
pub struct Staged<T, S> {
    pub(super) stage: T,
    pub(super) inner: S,
}

impl<T: Stage, S: Next, B> Service<Request<B>> for Staged<T, S>
where
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = StageResult> + Send>>;

    fn poll_ready(&mut self, cx: &mut Context) -> Poll<Result<(), BoxError>> {
        self.inner.poll_readiness(cx)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let unready = self.inner.clone();
        let ready = std::mem::replace(&mut self.inner, unready);
        Box::pin(self.stage.clone().handle(request.map(Body::new), ready))
    }
}

/// Declares a public layer, for which the file then implements [`Stage`].
macro_rules! layer {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name {
            gateway: $crate::proxy::Gateway,
        }

        impl $name {
            /// The layer, on this gateway's settings, ledger and metrics.
            pub fn new(gateway: &$crate::proxy::Gateway) -> Self {
                Self { gateway: gateway.clone() }
            }
        }

        impl<S> tower::Layer<S> for $name {
            type Service = $crate::proxy::Staged<Self, S>;

            fn layer(&self, inner: S) -> Self::Service {
                $crate::proxy::Staged { stage: self.clone(), inner }
            }
        }
    };
}
pub(super) use layer;
