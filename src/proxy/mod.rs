//! The proxy, as a tower stack. Its layers fill in one [`Exchange`] for each request.

mod admit;
mod attribution;
mod blocking;
mod body_bytes;
mod browser_guard;
mod budget;
mod buffer;
mod cache_marker;
mod calibrator;
mod content_decoder;
mod enforce;
mod error;
mod exchange;
mod gateway;
mod headers;
mod inspect;
mod inspection;
mod memory;
mod observe;
mod observed_body;
mod panic;
mod parser;
mod policy;
mod record;
mod recorder;
mod rescue;
mod reservation;
mod results_url;
mod stage;
#[cfg(test)]
mod tests;
mod trial;

use std::sync::Arc;

use http::Request;
use tower::{Layer, ServiceBuilder};
use tower_http::sensitive_headers::{SetSensitiveRequestHeaders, SetSensitiveRequestHeadersLayer};

use self::{
    admit::Admit,
    buffer::Buffer,
    exchange::Exchange,
    inspect::Inspect,
    recorder::Recorder,
    stage::{Next, Position, Stage, StageResult, impl_layer},
    trial::{TrialStage, hide},
};
pub(crate) use self::{
    attribution::{ClientCertificate, fingerprint},
    browser_guard::{BrowserGuard, names_loopback},
    gateway::SettingsFileState,
    memory::{H2_STREAM_WINDOW, MemoryLimit, cgroup_limit},
};
pub use self::{
    enforce::Enforce, gateway::Gateway, observe::Observe, record::Record, rescue::Rescue, stage::Staged,
};
use crate::body::Body;

type Stack<S> = SetSensitiveRequestHeaders<
    Staged<Record, Staged<Rescue, Staged<InspectLayer, Staged<Enforce, Staged<Observe, S>>>>>,
>;

/// The whole stack, around a service that reaches the API: [`Upstream`](crate::Upstream), or your own.
impl<S> Layer<S> for Gateway {
    type Service = Stack<S>;

    fn layer(&self, upstream: S) -> Stack<S> {
        ServiceBuilder::new()
            // First, so that no layer below can print a credential, even by `Debug`.
            .layer(SetSensitiveRequestHeadersLayer::from_shared(headers::CREDENTIALS.clone()))
            // Begins the exchange. Above `Rescue`, so that the gateway's own answers are recorded too.
            .layer(Record::new(self))
            // The one place where an error from any layer below becomes a response.
            .layer(Rescue::new(self))
            // Admit, Buffer, Trial and Inspect, as they follow here. They share one layer, and so one boxed future.
            .layer(InspectLayer::new(self))
            // Acts on the verdict: refuses, repairs, adds an app's cache marker, and reports the findings.
            .layer(Enforce::new(self))
            // Below `Enforce`, so that it sees only what the API was sent and what it answered.
            .layer(Observe::new(self))
            .service(upstream)
    }
}

impl Stage for InspectLayer {
    const POSITION: Position = Position::Inspect;

    async fn handle(self, exchange: Exchange, mut request: Request<Body>, next: impl Next) -> StageResult {
        let Stages { admit, buffer, trial, inspect, .. } = &*self.0;
        // Turns the request away if memory is short, before any of its body is read.
        let mut admitted = admit.run(&exchange, &mut request)?;
        // Takes the body into memory, within the limits.
        let mut buffered = buffer.run(&exchange, &mut request, &mut admitted).await?;
        // In a trial's changed arm, makes it the request that the API is to get, so that the rules judge that.
        let plan = trial.run(&exchange, &mut request, &mut admitted, &mut buffered).await?;
        // Parses it, looks it up in the ledger, and runs the rules.
        let may_lack_marker = inspect.run(&exchange, &mut request, &admitted, buffered, plan.marks).await?;
        let mut response = next.run(request).await?;
        if may_lack_marker {
            response = Box::pin(cache_marker::replay_on_mismatch(response)).await?;
        }
        Ok(match plan.hider {
            Some(hider) => hide(response, *hider, trial.max_body()),
            None => response,
        })
    }

    fn recorder(&self) -> &Arc<Recorder> {
        &self.0.recorder
    }
}

/// Reads a Messages request once and runs the rules on it, for [`Enforce`] and [`Observe`]. Its bytes go on as
/// they came, except in a trial's changed arm. Other routes stream through, unless the gateway
/// signs: a signature needs the whole body.
///
/// Close to `limits.memory`, it turns requests of any route away with a 503.
#[derive(Clone)]
pub struct InspectLayer(Arc<Stages>);

struct Stages {
    admit: Admit,
    buffer: Buffer,
    trial: TrialStage,
    inspect: Inspect,
    recorder: Arc<Recorder>,
}

impl_layer!(InspectLayer);

impl InspectLayer {
    /// The layer, with this gateway's rules, limits and ledger.
    pub fn new(gateway: &Gateway) -> Self {
        Self(Arc::new(Stages {
            admit: Admit::new(gateway),
            buffer: Buffer::new(gateway),
            trial: TrialStage::new(gateway),
            inspect: Inspect::new(gateway),
            recorder: gateway.recorder.clone(),
        }))
    }
}
