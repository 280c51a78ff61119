//! The stage that lets a request in, under its app's settings, unless the process is close to `limits.memory`.

use std::sync::Arc;

use http::{Request, Version};
use http_body::Body as _;

use super::{
    budget::unleased,
    error::ProxyError,
    exchange::Exchange,
    gateway::Gateway,
    headers,
    memory::{Admission, Expected, H2_STREAM_WINDOW, MemoryLimit},
    policy::Enforcement,
    recorder::Recorder,
};
use crate::body::Body;

pub(super) struct Admit {
    memory: Arc<MemoryLimit>,
    recorder: Arc<Recorder>,
}

pub(super) struct Admitted {
    /// Taken once, so that a reload cannot change it between the stages.
    pub enforcement: Arc<Enforcement>,
    /// What its body may take outside the body budget, until it has been read.
    pub unread: Expected,
}

impl Admit {
    pub fn new(gateway: &Gateway) -> Self {
        Self { memory: gateway.memory.clone(), recorder: gateway.recorder.clone() }
    }

    pub fn run(&self, exchange: &Exchange, request: &mut Request<Body>) -> Result<Admitted, ProxyError> {
        exchange.read_own_headers(request);
        request.headers_mut().remove(headers::APP);
        request.headers_mut().remove(headers::CONVERSATION);

        let Some(Admission { growth, unread }) = self.memory.admit(outside_budget(request)) else {
            self.recorder.metrics.count_shed();
            std::mem::take(request.body_mut()).discard_unless_unsent(request.headers());
            return Err(ProxyError::out_of_memory(self.memory.limit().unwrap_or_default()));
        };
        if self.memory.limit().is_some() {
            // It ends with the request's head, which hyper drops once it has a connection to write it to.
            request.extensions_mut().insert(growth);
        }
        let enforcement = exchange.record(|record| self.recorder.policy.load().enforcement(&record.app));
        Ok(Admitted { enforcement, unread })
    }
}

/// The most that a request's body takes outside the budget. An HTTP/2 client fills its stream's window even while
/// the gateway does not read.
fn outside_budget(request: &Request<Body>) -> usize {
    let declared = request.body().size_hint().exact().map(|length| length as usize);
    let window = if request.version() == Version::HTTP_2 { H2_STREAM_WINDOW as usize } else { 0 };
    (unleased(declared) + window).min(declared.unwrap_or(usize::MAX))
}
