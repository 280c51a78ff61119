//! What the five layers share: each is one `async fn` that is handed the request's exchange.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use http::{Request, Response};
use tower::{BoxError, Service, ServiceExt};

use super::{
    error::{LAYER_ORDER, ProxyError},
    exchange::{Exchange, WeakExchange},
    inspection::{Evaluation, Inspection},
    observed_body::observe,
    recorder::Recorder,
};
use crate::body::Body;

pub type StageResult = Result<Response<Body>, BoxError>;

/// The layers, outermost first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Record,
    Rescue,
    Inspect,
    Enforce,
    Observe,
}

pub trait Stage: Clone + Send + 'static {
    const POSITION: Position;

    fn recorder(&self) -> &Arc<Recorder>;

    fn handle(
        self,
        exchange: Exchange,
        request: Request<Body>,
        next: impl Next,
    ) -> impl Future<Output = StageResult> + Send;
}

/// The one extension that the layers add to a request.
#[derive(Clone)]
pub(super) struct RequestContext {
    exchange: WeakExchange,
    /// The last layer that the request has entered.
    position: Position,
    /// Set by `Inspect` on the routes that it reads.
    pub inspection: Option<Box<Inspection>>,
    /// Set by `Inspect` if a rule found something.
    pub evaluation: Option<Box<Evaluation>>,
}

impl RequestContext {
    pub fn of<B>(request: &mut Request<B>) -> &mut Self {
        request.extensions_mut().get_mut().expect("`Staged` adds it before any layer runs")
    }

    pub fn set(&mut self, inspection: Option<Box<Inspection>>, evaluation: Option<Box<Evaluation>>) {
        (self.inspection, self.evaluation) = (inspection, evaluation);
    }
}

/// The rest of the stack.
pub trait Next: Clone + Send + 'static {
    fn poll_readiness(&mut self, cx: &mut Context) -> Poll<Result<(), BoxError>>;

    /// For the service that a stage was handed, which is ready.
    fn run(self, request: Request<Body>) -> impl Future<Output = StageResult> + Send;

    /// For a clone of that service, which must be polled for readiness first.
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

impl<T: Stage, S> Staged<T, S> {
    /// The exchange that an outer layer has begun, if one has.
    fn enter(&self, request: &mut Request<Body>) -> Option<Exchange> {
        let recorder = self.stage.recorder();
        let context = request.extensions_mut().get_mut::<RequestContext>()?;
        let exchange = context.exchange.upgrade(recorder)?;
        let above = std::mem::replace(&mut context.position, T::POSITION);
        if above >= T::POSITION
            && let Some(left_out) = recorder.errors.admit("layer_order")
        {
            tracing::error!(left_out, "the layer {above:?} is above {:?}: {LAYER_ORDER}", T::POSITION);
        }
        Some(exchange)
    }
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
        let next = std::mem::replace(&mut self.inner, unready);
        let mut request = request.map(Body::new);
        if let Some(exchange) = self.enter(&mut request) {
            return Box::pin(self.stage.clone().handle(exchange, request, next));
        }
        // The outermost layer begins the exchange, so a stack without `Record` is recorded too.
        let exchange = Exchange::begin(self.stage.recorder(), &request);
        let context = RequestContext {
            exchange: exchange.downgrade(),
            position: T::POSITION,
            inspection: None,
            evaluation: None,
        };
        request.extensions_mut().insert(context);
        let response = self.stage.clone().handle(exchange.clone(), request, next);
        Box::pin(async move { follow(exchange, response.await) })
    }
}

/// Keeps an exchange open until the body of its response has ended.
fn follow(exchange: Exchange, result: StageResult) -> StageResult {
    let mut response = result.inspect_err(|error| _ = exchange.failed(&ProxyError::from_error(&**error)))?;
    exchange.responded(&mut response);
    Ok(response.map(|body| observe(body, exchange)))
}

/// Makes a [`Stage`] a tower layer.
macro_rules! impl_layer {
    ($stage:ty) => {
        impl<S> tower::Layer<S> for $stage {
            type Service = $crate::proxy::stage::Staged<Self, S>;

            fn layer(&self, inner: S) -> Self::Service {
                $crate::proxy::stage::Staged { stage: self.clone(), inner }
            }
        }
    };
}
pub(super) use impl_layer;
