//! The proxy, as a tower stack. Its layers fill in one [`Exchange`](exchange::Exchange) for each request.

mod assign;
mod attribution;
mod blocking;
mod body_bytes;
mod browser_guard;
mod budget;
mod buffer;
mod calibrator;
mod enforce;
mod error;
mod exchange;
mod gateway;
mod headers;
mod inspect;
mod memory;
mod observe;
mod observed_body;
mod panic;
mod policy;
mod record;
mod recorder;
mod rescue;
mod reservation;
mod stage;

use tower::{Layer, ServiceBuilder};
use tower_http::sensitive_headers::{SetSensitiveRequestHeaders, SetSensitiveRequestHeadersLayer};

pub(crate) use self::{
    attribution::{ClientCertificate, fingerprint},
    browser_guard::{BrowserGuard, names_loopback},
    memory::{H2_STREAM_WINDOW, MemoryLimit, cgroup_limit},
};
pub use self::{
    enforce::Enforce, gateway::Gateway, inspect::Inspect, observe::Observe, record::Record, rescue::Rescue,
    stage::Staged,
};

type Stack<S> = SetSensitiveRequestHeaders<
    Staged<Record, Staged<Rescue, Staged<Inspect, Staged<Enforce, Staged<Observe, S>>>>>,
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
            // Reads a Messages request once, looks it up in the ledger, and runs the rules.
            .layer(Inspect::new(self))
            // Acts on the verdict: refuses, repairs, and reports the findings.
            .layer(Enforce::new(self))
            // Below `Enforce`, so that it sees only what the API was sent and what it answered.
            .layer(Observe::new(self))
            .service(upstream)
    }
}
