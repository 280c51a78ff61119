//! Hands each record to every consumer, and keeps count of the exchanges that are still open.

use std::sync::Arc;

use arc_swap::ArcSwap;
use tokio_util::task::TaskTracker;

use super::{panic::catch_panic, policy::Policy};
use crate::{
    accounting::{RecordConsumer, Uninspected},
    telemetry::{LogLimiter, metrics::Metrics},
    wire::Name,
};

pub struct Recorder {
    consumers: ArcSwap<Vec<Arc<dyn RecordConsumer>>>,
    pub(super) metrics: Arc<Metrics>,
    /// Each open exchange holds a token. It is closed when a shutdown cuts them off.
    pub(super) open: TaskTracker,
    pub(super) policy: ArcSwap<Policy>,
    pub(super) default_app: Name,
    pub(super) errors: LogLimiter,
}

impl Recorder {
    pub(super) fn new(metrics: Arc<Metrics>, policy: Policy, default_app: Name) -> Self {
        Self {
            consumers: ArcSwap::default(),
            metrics,
            open: TaskTracker::new(),
            policy: ArcSwap::from_pointee(policy),
            default_app,
            errors: LogLimiter::default(),
        }
    }

    pub(super) fn add(&self, consumer: Arc<dyn RecordConsumer>) {
        self.consumers.rcu(|consumers| [&consumers[..], std::slice::from_ref(&consumer)].concat());
    }

    /// Calls every consumer, even if one before it panics.
    pub(super) fn for_each(&self, call: impl Fn(&dyn RecordConsumer)) {
        for consumer in self.consumers.load().iter() {
            if catch_panic(|| call(&**consumer)).is_none() {
                self.metrics.count_uninspected(Uninspected::Panic);
            }
        }
    }
}
