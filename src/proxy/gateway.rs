//! Builds a gateway's components from its settings. Each layer takes the ones that it needs.

use std::{
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use arc_swap::Guard;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    budget::Budget, calibrator::Calibrator, memory::MemoryLimit, parser::RequestParser, policy::Policy,
    recorder::Recorder, reservation::BodyLimits, trial::RecentPlaces,
};
use crate::{
    accounting::RecordConsumer,
    config::{Settings, StartError, read_named_file},
    history::{History, Trials},
    ledger::{Ledger, LedgerStats, Valkey},
    telemetry::{
        RequestLog, WarningLog,
        metrics::{Metrics, TlsMetrics, TrialMetrics},
    },
    trial::Offer,
    upstream::{Signer, Upstream},
    wire::sanitize,
};

/// A gateway's state, and as a [`tower::Layer`] its whole stack. Clones share that state.
#[derive(Clone)]
pub struct Gateway {
    /// As they were at the start. What a reload changes is in the recorder's policy.
    pub(super) settings: Arc<Settings>,
    pub(super) recorder: Arc<Recorder>,
    pub(super) ledger: Arc<Ledger>,
    history: Option<Arc<History>>,
    pub(super) calibrator: Arc<Calibrator>,
    pub(super) memory: Arc<MemoryLimit>,
    pub(super) body_limits: Arc<BodyLimits>,
    pub(super) parser: Arc<RequestParser>,
    pub(super) response_budget: Arc<Budget>,
    pub(super) recent_places: Arc<RecentPlaces>,
    signer: Option<Arc<Signer>>,
    settings_file: Arc<Mutex<SettingsFileState>>,
}

#[derive(Clone, Default)]
pub(crate) struct SettingsFileState {
    pub path: Option<String>,
    /// The mistakes for which its latest content was rejected.
    pub rejected: Option<String>,
}

impl Gateway {
    /// Builds a gateway on the current Tokio runtime. A task there watches its deadlines until the gateway
    /// and its layers have been dropped. It keeps a history only if `history.url` is set, and watches the
    /// process's memory only if `limits.memory` is a size.
    pub async fn new(settings: Settings) -> Result<Self, StartError> {
        Self::with_defaults(History::from_settings(&settings)?, None, settings).await
    }

    /// `memory_limit` applies where `limits.memory` is empty.
    pub(crate) async fn with_defaults(
        history: Option<History>,
        memory_limit: Option<usize>,
        settings: Settings,
    ) -> Result<Self, StartError> {
        let (history, settings) = (history.map(Arc::new), Arc::new(settings));
        let default_app = sanitize(&settings.server.app);
        let metrics = Arc::new(Metrics::new(settings.metrics.label_values.into(), &default_app));
        let policy = Policy::new(&settings, None);
        let trials = history.as_ref().and_then(|history| history.trials());
        prepare_for(&policy, &metrics, trials);
        let recorder = Arc::new(Recorder::new(metrics.clone(), policy, default_app));
        recorder.add(metrics.clone());
        recorder.add(Arc::new(WarningLog::default()));
        recorder.add(Arc::new(RequestLog { is_enabled: settings.log.requests }));
        if let Some(history) = &history {
            recorder.add(history.clone());
            let recorder = Arc::downgrade(&recorder);
            history.on_batch_billed(move |bill| {
                recorder
                    .upgrade()
                    .inspect(|recorder| recorder.for_each(|consumer| consumer.batch_billed(bill)));
            });
        }
        #[cfg(feature = "otlp")]
        span_exporter(&settings)?.into_iter().for_each(|exporter| recorder.add(exporter));

        let signer = Signer::start(&settings, &metrics).await?.map(Arc::new);
        let ledger = Arc::new(open_ledger(&settings, &metrics).await?);
        let inheriting = ledger.clone();
        tokio::spawn(async move { inheriting.inherit_pauses(Timestamp::now()).await });
        tokio::spawn(watch_deadlines(Arc::downgrade(&ledger), Arc::downgrade(&recorder)));
        if let Some(trials) = trials {
            trials.started().await;
        }
        let memory_limit = settings.limits.memory.or(memory_limit);
        metrics.set_memory_limit(memory_limit);
        let memory = Arc::new(MemoryLimit::new(memory_limit, recorder.open.clone()));
        Ok(Self {
            recorder,
            ledger,
            history,
            calibrator: Arc::new(Calibrator::new(&settings, metrics.calibration.clone())),
            body_limits: Arc::new(BodyLimits::new(&settings, memory.clone())),
            parser: Arc::new(RequestParser::new(memory.clone())),
            memory,
            response_budget: Budget::new(settings.limits.response_budget),
            recent_places: Arc::default(),
            signer,
            settings_file: Arc::default(),
            settings,
        })
    }

    /// Gives `consumer` every record from now on, besides the metrics and the log.
    pub fn add_consumer(&self, consumer: impl RecordConsumer) {
        self.recorder.add(Arc::new(consumer));
    }

    /// Has each consumer write out what it has queued, such as spans and the history's records. Call it before the process exits,
    /// once your server has finished its requests: an exchange that is still open has no record yet.
    pub async fn flush(&self) {
        // A record may still wait for the shared store to say what it is the first to count.
        self.ledger.flush().await;
        let recorder = self.recorder.clone();
        _ = tokio::task::spawn_blocking(move || recorder.for_each(|consumer| consumer.flush())).await;
    }

    /// The metrics, in Prometheus's text format.
    pub fn metrics(&self) -> String {
        for Offer { trial, share } in self.policy().offers() {
            let is_stopped = self.trials().is_some_and(|trials| trials.is_stopped(trial));
            self.recorder.metrics.trials.set_stopped(trial, is_stopped && *share > 0.0);
        }
        self.recorder.metrics.render(
            self.open_exchanges(),
            &self.ledger_stats(),
            self.history().map(|history| history.stats()),
        )
    }

    /// Applies the mode, the rules' levels, the prices and the apps of these settings from now on.
    pub fn reload(&self, settings: &Settings) {
        let policy = Policy::new(settings, Some(&self.policy()));
        prepare_for(&policy, &self.recorder.metrics, self.trials());
        self.recorder.policy.store(Arc::new(policy));
        self.recorder.metrics.trials.forget_stopped();
        self.history.iter().for_each(|history| history.maintain_now());
    }

    pub(crate) fn set_settings_file(&self, path: Option<&Path>) {
        self.settings_file.lock().path = path.map(|path| path.display().to_string());
    }

    pub(crate) fn note_reload(&self, rejected: Option<String>) {
        self.recorder.metrics.count_reload(rejected.is_none());
        self.settings_file.lock().rejected = rejected;
    }

    pub(crate) fn settings_file(&self) -> SettingsFileState {
        self.settings_file.lock().clone()
    }

    pub(crate) fn trial_metrics(&self) -> &TrialMetrics {
        &self.recorder.metrics.trials
    }

    pub(crate) fn watch_tls(&self) -> TlsMetrics {
        self.recorder.metrics.watch_tls()
    }

    pub(crate) fn initial_settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn policy(&self) -> Guard<Arc<Policy>> {
        self.recorder.policy.load()
    }

    pub(crate) fn history(&self) -> Option<&Arc<History>> {
        self.history.as_ref()
    }

    pub(crate) fn trials(&self) -> Option<&Arc<Trials>> {
        self.history()?.trials()
    }

    pub(crate) fn memory(&self) -> &Arc<MemoryLimit> {
        &self.memory
    }

    pub(crate) fn ledger_stats(&self) -> LedgerStats {
        self.ledger.stats(Timestamp::now())
    }

    pub(crate) fn calibration_error(&self) -> Option<f64> {
        self.calibrator.calibration().error()
    }

    pub(crate) fn open_exchanges(&self) -> usize {
        self.recorder.open.len()
    }

    /// From now on an exchange that is dropped counts as cut, not as cancelled by its client. The future
    /// ends once none is open.
    pub(crate) fn expect_cuts(&self) -> impl Future<Output = ()> {
        self.recorder.open.close();
        self.recorder.open.wait()
    }
}

impl Upstream {
    /// A client for the upstream in this gateway's settings. It loads the certificate authorities, and
    /// reads `HTTPS_PROXY` and `NO_PROXY`.
    ///
    /// With `upstream.sigv4_region` it signs whatever it is given, so your server must decide who may call.
    pub fn new(gateway: &Gateway) -> Result<Self, StartError> {
        Self::from_settings(&gateway.settings, gateway.signer.clone())
    }
}

fn prepare_for(policy: &Policy, metrics: &Metrics, stored: Option<&Arc<Trials>>) {
    metrics.reserve_apps(policy.apps.names());
    for Offer { trial, .. } in policy.offers() {
        metrics.trials.start_at_zero(trial);
        if stored.is_none() {
            let (app, trial) = (trial.app.as_str(), trial.name.as_str());
            tracing::warn!(app, trial, "without a history that lasts, this trial has no result and no guard");
        }
    }
    stored
        .iter()
        .for_each(|stored| policy.open_trials().for_each(|(app, open)| stored.announce_anyway(app, open)));
}

#[cfg(feature = "otlp")]
fn span_exporter(settings: &Settings) -> Result<Option<Arc<dyn RecordConsumer>>, StartError> {
    use crate::{telemetry::otlp, upstream::CollectorClient};

    let Some(endpoint) = otlp::endpoint() else { return Ok(None) };
    let endpoint = endpoint.parse().map_err(|error| StartError::new(otlp::ENDPOINT_VARIABLE, error))?;
    let client = CollectorClient::new(settings, &endpoint)?;
    Ok(Some(Arc::new(otlp::SpanExporter::new(settings.upstream.url.clone(), client)?)))
}

async fn open_ledger(settings: &Settings, metrics: &Metrics) -> Result<Ledger, StartError> {
    let containers = &settings.containers;
    let mut valkey = None;
    if let Some(url) = containers.store.get() {
        let authorities = read_named_file("containers.store_ca_file", &containers.store_ca_file)?;
        let (authorities, timeout) = (authorities.map(String::into_bytes), containers.store_timeout);
        let opened = Valkey::open(url, authorities, timeout, metrics.watch_store(timeout)).await;
        valkey = Some(opened.map_err(|error| StartError::new("containers.store", error))?);
    }
    Ok(Ledger::new(containers.memory, containers.call_timeout, valkey))
}

async fn watch_deadlines(ledger: Weak<Ledger>, recorder: Weak<Recorder>) {
    const TICK: Duration = Duration::from_secs(1);
    const TICKS_PER_SWEEP: u64 = 60;
    for tick in 1_u64.. {
        tokio::time::sleep(TICK).await;
        let (Some(ledger), Some(recorder)) = (ledger.upgrade(), recorder.upgrade()) else { return };
        ledger.resend(Timestamp::now()).await;
        for mut missed in ledger.check_deadlines(Timestamp::now()).await {
            missed.team = recorder.policy.load().apps.team_of(&missed.app);
            recorder.for_each(|consumer| consumer.missed_deadline(&missed));
        }
        if tick % TICKS_PER_SWEEP == 0 {
            ledger.drop_expired(Timestamp::now());
        }
    }
}
