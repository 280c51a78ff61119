//! Puts renewed TLS files to use. Connections that are open keep the certificate that they began with.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::time::sleep;

use super::{Tls, files::TlsFiles};
use crate::{
    config::{Server, StartError},
    server::reload::POLL,
};

pub(super) async fn watch(tls: Arc<Tls>, server: Server, mut in_use: TlsFiles) {
    let (mut previous, mut logged) = (Some(in_use.clone()), None);
    loop {
        sleep(POLL).await;
        let (server, last) = (server.clone(), previous.take());
        // Off the runtime, since a network volume can hang.
        let Ok(read) = tokio::task::spawn_blocking(move || TlsFiles::read(&server)).await else { return };
        previous = read.as_ref().ok().cloned();
        // The files are written one after the other, and a chain cut short can be valid: let them settle.
        if previous != last {
            continue;
        }
        // Tried again at every poll, since a certificate that is not valid yet becomes so.
        let rejection = read.and_then(|files| renew(&tls, files, &mut in_use)).err();
        let rejection = rejection.map(|error| error.to_string());
        tls.metrics.set_rejected(rejection.is_some());
        if let Some(error) = rejection.as_ref().filter(|_| rejection != logged) {
            tracing::error!(error, "kept the old TLS files");
        }
        logged = rejection;
    }
}

fn renew(tls: &Tls, files: TlsFiles, in_use: &mut TlsFiles) -> Result<(), StartError> {
    if files == *in_use {
        return Ok(());
    }
    let now = Timestamp::now();
    let (config, validity) = files.load(now)?;
    if now < validity.start {
        return Err(files.not_yet_valid(validity.start));
    }
    tls.config.store(Arc::new(config));
    tls.metrics.set_validity(&validity);
    tracing::info!(expires = %validity.end, "loaded the renewed TLS files");
    *in_use = files;
    Ok(())
}
