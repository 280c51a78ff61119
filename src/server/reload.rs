//! Applies a changed settings file while the gateway runs.

use std::{fs, time::Duration};

use tokio::{signal::unix::Signal, time::sleep};

use crate::{
    config::{Settings, Sources},
    proxy::Gateway,
};

/// The file's content is compared, since a ConfigMap changes by swapping a symlink above it.
pub(super) const POLL: Duration = Duration::from_secs(1);

pub(super) async fn watch(sources: Sources, gateway: Gateway, mut hangups: Signal) {
    let read = || fs::read(sources.path().filter(|path| path.is_file())?).ok();
    // The file may have changed since the start read it.
    let mut applied =
        read().filter(|_| sources.load().is_ok_and(|settings| settings == *gateway.initial_settings()));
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

/// A drained pipe and a truncated file both read as the defaults, which would turn `observe` into `enforce`.
fn load_again(sources: &Sources) -> Result<Settings, String> {
    match sources.path().and_then(|path| Some((path.display(), path.metadata().ok()?))) {
        Some((path, file)) if !file.is_file() => {
            Err(format!("{path}: only a regular file can be read again"))
        }
        Some((path, file)) if file.len() == 0 => {
            Err(format!("{path}: the file is empty; to mean the defaults, leave a comment in it"))
        }
        _ => sources.load().map_err(|mistakes| mistakes.to_string()),
    }
}

fn reload(sources: &Sources, gateway: &Gateway) {
    let apply =
        |settings| gateway.try_reload(&settings).map(|()| settings).map_err(|error| error.to_string());
    let loaded = load_again(sources).and_then(apply);
    match &loaded {
        Ok(settings) => {
            tracing::info!(
                mode = settings.server.mode.as_str(),
                "reloaded the mode, the rules' levels, the prices and the apps"
            );
            if settings.need_restart(gateway.initial_settings()) {
                tracing::warn!("other settings have changed too, and apply only after a restart");
            }
        }
        Err(mistakes) => tracing::error!(mistakes, "kept the old settings"),
    }
    gateway.count_reload(loaded.is_ok());
}
