//! Puts renewed TLS files to use. Connections that are open keep the certificate that they began with.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Tls, files::TlsFiles};
use crate::{
    config::{ServerSettings, StartError},
    server::file_watcher::Watched,
};

pub(super) struct Renewal {
    tls: Arc<Tls>,
    server: ServerSettings,
    in_use: TlsFiles,
    logged: Option<String>,
}

impl Renewal {
    pub fn new(tls: Arc<Tls>, server: ServerSettings, in_use: TlsFiles) -> Self {
        Self { tls, server, in_use, logged: None }
    }

    fn renew(&mut self, files: &TlsFiles) -> Result<(), StartError> {
        if *files == self.in_use {
            return Ok(());
        }
        let now = Timestamp::now();
        let (config, validity) = files.load(now)?;
        if now < validity.start {
            return Err(files.not_yet_valid(validity.start));
        }
        self.tls.config.store(Arc::new(config));
        self.tls.metrics.set_validity(&validity);
        tracing::info!(expires = %validity.end, "loaded the renewed TLS files");
        self.in_use = files.clone();
        Ok(())
    }
}

impl Watched for Renewal {
    const NAME: &str = "the TLS files";
    type Content = Result<TlsFiles, String>;

    fn read(&self) -> Self::Content {
        TlsFiles::read(&self.server).map_err(|error| error.to_string())
    }

    /// Rejected files are tried again at every poll, since a certificate that is not valid yet becomes so.
    fn apply(&mut self, content: &Self::Content, _is_asked: bool) {
        let rejection = match content {
            Ok(files) => self.renew(files).err().map(|error| error.to_string()),
            Err(error) => Some(error.clone()),
        };
        self.tls.metrics.set_rejected(rejection.is_some());
        if let Some(error) = rejection.as_ref().filter(|_| rejection != self.logged) {
            tracing::error!(error, "kept the old TLS files");
        }
        self.logged = rejection;
    }
}
