//! Runs a gateway as a process: its two listeners, its reloads and its shutdown.

mod capped_read;
mod file_watcher;
mod heap;
mod json_log;
mod listen;
mod logging;
mod reload;
mod reset_on_drop;
mod signals;
mod tls;

use std::{io, num::NonZero, process::ExitCode, sync::Arc, time::Duration};

use bytesize::ByteSize;
pub use heap::TrimHeap;
pub use listen::dialable;
use tokio::{runtime, time::sleep};
use tower::{Layer, filter::Filter};

use self::{
    listen::{Lifecycle, Listener},
    reload::SettingsFile,
    signals::Signals,
    tls::Tls,
};
use crate::{
    admin::Admin,
    config::{Settings, Sources, StartError},
    history::{self, History},
    proxy::{BrowserGuard, Gateway, cgroup_limit},
    upstream::Upstream,
};

/// A pod without a CPU limit sees all of its node's cores, and needs few of them.
const MAX_DEFAULT_THREADS: usize = 4;
/// The longest wait for exchanges to end once their connections have been dropped.
const CUT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
enum ServeError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("could not start: {0}")]
    System(#[from] io::Error),
    #[error("stopped while exchanges were still under way")]
    CutShort,
}

/// Serves until SIGTERM or SIGINT, and then until the last exchange has ended.
pub fn serve(sources: Sources, settings: Settings, trim: TrimHeap) -> ExitCode {
    let log = logging::start(&settings);
    let error = run_on_runtime(sources, settings, trim).err();
    // Through the log's queue too, since a full standard error must not keep the process from ending.
    log.finish(error.as_ref());
    error.map_or(ExitCode::SUCCESS, |_| ExitCode::FAILURE)
}

fn run_on_runtime(sources: Sources, settings: Settings, trim: TrimHeap) -> Result<(), ServeError> {
    // Each exchange takes two descriptors, and the usual soft limit is 1,024.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let threads = match settings.server.threads {
        // This follows the cgroup's CPU quota.
        0 => std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_DEFAULT_THREADS),
        threads => threads.into(),
    };
    let mut builder = if threads == 1 {
        runtime::Builder::new_current_thread()
    } else {
        runtime::Builder::new_multi_thread()
    };
    let runtime = builder.worker_threads(threads).enable_all().build()?;
    let outcome = runtime.block_on(run(sources, settings, trim));
    // A DNS look-up that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

async fn run(sources: Sources, settings: Settings, trim: TrimHeap) -> Result<(), ServeError> {
    let (mut signals, hangups) = (Signals::new()?, signals::hangups()?);
    signals::survive_file_size_limit()?;
    let location = history::location(&settings)?;
    let history = History::start(location.clone(), &settings)?;
    let gateway = Gateway::with_defaults(Some(history), cgroup_limit(), settings).await?;
    let settings = gateway.initial_settings();
    let stack = gateway.layer(Filter::new(Upstream::new(&gateway)?, BrowserGuard::new(settings)));
    let tls = Tls::start(&gateway, signals::hangups()?)?;
    let proxy = Listener::bind("server.listen", settings.server.listen, settings)?.with_tls(tls);
    let admin = Listener::bind("server.admin_listen", settings.server.admin_listen, settings)?;
    tracing::info!(
        listen = %proxy.address()?,
        admin = %admin.address()?,
        tls = settings.server.has_tls().then_some(true),
        client_certificates = settings.server.demands_certificates().then_some(true),
        upstream = %settings.upstream.url,
        history = %location,
        memory_limit = gateway.memory().limit().map(|bytes| ByteSize(bytes as u64).to_string()),
        mode = settings.server.mode.as_str(),
        version = env!("CARGO_PKG_VERSION"),
        "listening"
    );

    let lifecycle = Arc::new(Lifecycle::default());
    let routes = Admin::start(gateway.clone(), dialable(proxy.address()?), lifecycle.leaving.clone());
    // Probes and scrapes go on through the drain.
    let (admin_lifecycle, scrapes) = (Arc::new(Lifecycle::default()), routes.scrapes());
    let admin_drained = tokio::spawn(admin.serve(admin_lifecycle.clone(), move |peer| routes.service(peer)));
    tokio::spawn(heap::keep_trimmed(gateway.memory().clone(), trim));
    file_watcher::watch(SettingsFile::new(sources, gateway.clone()), hangups);
    let drained = tokio::spawn(proxy.serve(lifecycle.clone(), move |_| stack.clone()));

    signals.stop().await;
    tracing::info!(in_flight = gateway.open_exchanges(), "stopping once the last exchange has ended");
    lifecycle.leaving.cancel();
    let drain = async {
        sleep(settings.server.shutdown_delay).await;
        lifecycle.draining.cancel();
        tokio::time::timeout(settings.server.drain_timeout, drained).await.is_ok()
    };
    let mut is_hurried = false;
    let is_drained = unless_signalled(drain, &mut signals, &mut is_hurried).await.unwrap_or(false);
    if !is_drained {
        // Their tokens are billed all the same, so the exchanges that are cut must leave their records.
        let recorded = gateway.expect_cuts();
        lifecycle.draining.cancel();
        lifecycle.cutting.cancel();
        _ = tokio::time::timeout(CUT_TIMEOUT, recorded).await;
    }
    unless_signalled(gateway.flush(), &mut signals, &mut is_hurried).await;
    if gateway.history().is_some_and(|history| history.abandon() > 0) {
        scrapes.expect_one();
    }

    if !is_hurried && !settings.server.final_scrape_wait.is_zero() {
        if scrapes.is_behind() {
            tracing::info!("waiting for a last scrape");
        }
        let scraped = tokio::time::timeout(settings.server.final_scrape_wait, scrapes.caught_up());
        if let Some(Err(_)) = unless_signalled(scraped, &mut signals, &mut is_hurried).await {
            tracing::warn!(
                "no scrape came within server.final_scrape_wait, so Prometheus lacks the last counts"
            );
        }
        // The scrape's response has yet to be sent.
        admin_lifecycle.draining.cancel();
        _ = tokio::time::timeout(CUT_TIMEOUT, admin_drained).await;
    }
    if is_drained { Ok(()) } else { Err(ServeError::CutShort) }
}

/// A further signal ends a wait of the shutdown.
async fn unless_signalled<T>(
    wait: impl Future<Output = T>,
    signals: &mut Signals,
    is_hurried: &mut bool,
) -> Option<T> {
    tokio::select! {
        value = wait => Some(value),
        () = signals.stop() => {
            *is_hurried = true;
            None
        }
    }
}
