//! The proxy, as a tower stack.

mod budget;
mod calibrator;
mod enforce;
mod error;
pub(crate) mod facts;
mod gateway;
mod inspect;
mod observe;
mod observed_body;
mod panic;
mod record;
mod rescue;
mod stage;

pub use enforce::Enforce;
pub use gateway::Gateway;
pub use inspect::Inspect;
pub use observe::Observe;
pub use record::Record;
pub use rescue::Rescue;
pub use stage::Staged;
use tower::{Layer, ServiceBuilder};
use tower_http::sensitive_headers::{SetSensitiveRequestHeaders, SetSensitiveRequestHeadersLayer};

pub(crate) use crate::body::{self, Body};

type Stack<S> = SetSensitiveRequestHeaders<
    Staged<Record, Staged<Rescue, Staged<Inspect, Staged<Enforce, Staged<Observe, S>>>>>,
>;

/// The whole stack, around a service that reaches the API: [`Upstream`](crate::Upstream), or your own.
impl<S> Layer<S> for Gateway {
    type Service = Stack<S>;

    fn layer(&self, upstream: S) -> Stack<S> {
        ServiceBuilder::new()
            // First, so that no layer below can print a credential, even by `Debug`.
            .layer(SetSensitiveRequestHeadersLayer::from_shared(facts::CREDENTIAL_HEADERS.clone()))
            // Above `Rescue`, so that it counts and times the gateway's own answers too.
            .layer(Record::new(self))
            // The one place where an error from any layer below becomes a response.
            .layer(Rescue::new(self))
            // Reads a Messages request once, asks the ledger about it, and runs the rules.
            .layer(Inspect::new(self))
            // Acts on the verdict: refuses, repairs, and reports the findings.
            .layer(Enforce::new(self))
            // Below `Enforce`, so that it sees only what the API was sent and what it answered.
            .layer(Observe::new(self))
            .service(upstream)
    }
}
