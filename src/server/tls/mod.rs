//! TLS on the proxy port.

mod files;
mod handshake;
mod renewal;
mod x509;

use std::sync::Arc;

use arc_swap::ArcSwap;
use jiff::Timestamp;
use rustls::ServerConfig;
use tokio::signal::unix::Signal;

use self::{files::TlsFiles, renewal::Renewal};
use super::file_watcher;
use crate::{
    config::StartError,
    proxy::Gateway,
    telemetry::{LogLimiter, metrics::TlsMetrics},
};

pub(super) struct Tls {
    config: ArcSwap<ServerConfig>,
    metrics: TlsMetrics,
    warnings: LogLimiter,
}

impl Tls {
    /// Loads the files that the settings name, and watches them from then on. `None` if they name none.
    pub fn start(gateway: &Gateway, hangups: Signal) -> Result<Option<Arc<Self>>, StartError> {
        let server = &gateway.initial_settings().server;
        if !server.has_tls() {
            return Ok(None);
        }
        let (files, now) = (TlsFiles::read(server)?, Timestamp::now());
        let (config, validity) = files.load(now)?;
        // Not an error: a certificate that has just been issued begins later on a host whose clock is behind.
        if now < validity.start {
            tracing::warn!(error = %files.not_yet_valid(validity.start), "clients may refuse the certificate");
        }
        let metrics = gateway.watch_tls();
        metrics.set_validity(&validity);
        let tls = Arc::new(Self {
            config: ArcSwap::from_pointee(config),
            metrics,
            warnings: LogLimiter::default(),
        });
        file_watcher::watch(Renewal::new(tls.clone(), server.clone(), files), hangups);
        Ok(Some(tls))
    }
}
