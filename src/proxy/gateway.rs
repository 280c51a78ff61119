//! What the layers share: the settings, the ledger and the metrics.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use arc_swap::ArcSwap;
use jiff::Timestamp;

use super::{budget::Budget, calibrator::Calibrator};
use crate::{
    accounting::Prices,
    config::{Mode, Settings, StartError, read_named_file},
    ledger::{Ledger, Valkey},
    rules::Levels,
    telemetry::LogLimiter,
    telemetry::metrics::{Metrics, Uninspected},
    upstream::Upstream,
};

/// A gateway's state, and as a [`tower::Layer`] its whole stack. Clones share that state.
#[derive(Clone)]
pub struct Gateway {
    pub(crate) state: Arc<State>,
}

pub(crate) struct State {
    /// As they were at the start. What can be reloaded is in `policy`.
    pub settings: Settings,
    pub policy: ArcSwap<Policy>,
    pub ledger: Arc<Ledger>,
    pub metrics: Metrics,
    pub warnings: LogLimiter,
    pub(super) request_budget: Budget,
    pub(super) response_budget: Budget,
    pub(super) intricate_request: tokio::sync::Mutex<()>,
    pub(super) calibrator: Calibrator,
    #[cfg(feature = "otlp")]
    pub(super) spans: Option<crate::telemetry::otlp::Exporter>,
}

pub(crate) struct Policy {
    pub mode: Mode,
    pub levels: Levels,
    pub prices: Prices,
}

impl Policy {
    fn of(settings: &Settings) -> Self {
        let mode = settings.server.mode;
        Self {
            mode,
            levels: match mode {
                Mode::Enforce => settings.levels(),
                Mode::Observe => settings.levels().only_warning(),
            },
            prices: settings.prices.clone(),
        }
    }
}

impl Gateway {
    /// Builds a gateway on the current Tokio runtime. It tends its ledger until the last clone is dropped.
    pub async fn new(settings: Settings) -> Result<Self, StartError> {
        let containers = &settings.containers;
        let store = match containers.store.get() {
            Some(url) => {
                let authorities = read_named_file("containers.store_ca_file", &containers.store_ca_file)?;
                let store =
                    Valkey::open(url, authorities.map(String::into_bytes), containers.store_timeout).await;
                Some(store.map_err(|error| StartError::new("containers.store", error))?)
            }
            None => None,
        };
        let state = Arc::new(State {
            policy: ArcSwap::from_pointee(Policy::of(&settings)),
            ledger: Arc::new(Ledger::new(containers.memory, containers.call_timeout, store)),
            metrics: Metrics::new(settings.metrics.label_values.into()),
            warnings: LogLimiter::default(),
            request_budget: Budget::new(settings.limits.body_budget),
            response_budget: Budget::new(settings.limits.response_budget),
            intricate_request: tokio::sync::Mutex::default(),
            calibrator: Calibrator::new(&settings),
            #[cfg(feature = "otlp")]
            spans: crate::telemetry::otlp::Exporter::from_environment(&settings)?,
            settings,
        });
        tokio::spawn(tend_ledger(Arc::downgrade(&state)));
        Ok(Self { state })
    }

    /// The metrics, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        self.state.metrics.render(&self.state.ledger.stats(Timestamp::now()))
    }

    /// Applies the mode, the rules' levels and the prices of these settings from now on.
    pub fn reload(&self, settings: &Settings) {
        self.state.policy.store(Arc::new(Policy::of(settings)));
    }

    /// Sends what would be lost if the process ended now.
    pub(crate) async fn flush(&self) {
        #[cfg(feature = "otlp")]
        if let Some(spans) = &self.state.spans {
            spans.flush().await;
        }
    }

    pub(super) fn pass_unread(&self, reason: Uninspected) {
        self.state.metrics.traffic.uninspected(reason).inc();
        if let Some(left_out) = self.state.warnings.admit(reason.as_str()) {
            tracing::warn!(reason = reason.as_str(), left_out, "an exchange passed unread");
        }
    }
}

impl Upstream {
    /// A client for the upstream in this gateway's settings. It loads the certificate authorities, and
    /// reads `HTTPS_PROXY` and `NO_PROXY`.
    pub fn new(gateway: &Gateway) -> Result<Self, StartError> {
        Self::from_settings(&gateway.state.settings)
    }
}

async fn tend_ledger(state: Weak<State>) {
    const TICK: Duration = Duration::from_secs(1);
    const TICKS_PER_SWEEP: u64 = 60;
    for tick in 1_u64.. {
        tokio::time::sleep(TICK).await;
        let Some(state) = state.upgrade() else { return };
        let overdue = state.ledger.check_deadlines(Timestamp::now()).await;
        state.metrics.ledger.overdue.inc_by(overdue);
        if overdue > 0
            && let Some(left_out) = state.warnings.admit("overdue")
        {
            tracing::warn!(calls = overdue, left_out, "paused code got no results by its deadline");
        }
        if tick % TICKS_PER_SWEEP == 0 {
            state.ledger.drop_expired(Timestamp::now());
        }
    }
}
