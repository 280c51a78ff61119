//! Applies a changed settings file while the gateway runs.

use std::{fs, time::Duration};

use tokio::{signal::unix::Signal, time::sleep};

use crate::{config::Sources, proxy::Gateway};

/// The file's content is compared, since a ConfigMap changes by swapping a symlink above it.
const POLL: Duration = Duration::from_secs(1);

pub(super) async fn watch(sources: Sources, gateway: Gateway, mut hangups: Signal) {
    let read = || fs::read(sources.path()?).ok();
    // The file may have changed since the start read it.
    let mut applied =
        read().filter(|_| sources.load().is_ok_and(|settings| settings == gateway.state.settings));
    let mut previous = applied.clone();
    loop {
        let is_asked = tokio::select! {
            _ = hangups.recv() => true,
            () = sleep(POLL), if sources.path().is_some() => false,
        };
        let current = read();
        // A file caught half-written can be valid, and mean the defaults: wait for it to settle.
        if is_asked || (current != applied && current == previous) {
            applied.clone_from(&current);
            reload(&sources, &gateway);
        }
        previous = current;
    }
}

fn reload(sources: &Sources, gateway: &Gateway) {
    let loaded = sources.load();
    match &loaded {
        Ok(settings) => {
            gateway.reload(settings);
            tracing::info!(
                mode = settings.server.mode.as_str(),
                "reloaded the mode, the rules' levels and the prices"
            );
            if settings.need_restart(&gateway.state.settings) {
                tracing::warn!("other settings have changed too, and apply only after a restart");
            }
        }
        Err(mistakes) => tracing::error!(mistakes = mistakes.to_string(), "kept the old settings"),
    }
    gateway.state.metrics.traffic.reloaded(loaded.is_ok());
}
