//! Keeps the store connected, and measures it. While it is down, every command fails at once.

use std::{
    io,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use arc_swap::ArcSwapOption;
use redis::{RedisError, RedisResult};
use tokio::{
    sync::{Semaphore, mpsc},
    time::{Instant, sleep_until, timeout},
};

use super::{
    Unavailable,
    connection::{Address, ValkeyConnection},
};

/// How often a store is pinged, or tried again if it is down.
const INTERVAL: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_COMMANDS_UNDER_WAY: usize = 4096;
/// After an outage, the other replicas need this long to connect and to send what they have kept.
const RECOVERY: Duration = Duration::from_secs(5);

/// Is told how long each command took.
pub type LatencyObserver = Box<dyn Fn(Duration) + Send + Sync>;

pub(in crate::ledger) struct MonitoredStore {
    pub(super) address: Address,
    session: ArcSwapOption<Session>,
    under_way: Semaphore,
    errors: AtomicU64,
    observe_latency: LatencyObserver,
}

struct Session {
    connection: ValkeyConnection,
    recovered_at: Instant,
    failures: mpsc::Sender<RedisError>,
}

impl MonitoredStore {
    /// Returns after its first try, so that the first requests find the entries from before this start.
    pub(super) async fn open(address: Address, observe_latency: LatencyObserver) -> Arc<Self> {
        let (session, errors) = Default::default();
        let under_way = Semaphore::new(MAX_COMMANDS_UNDER_WAY);
        let store = Arc::new(Self { address, session, under_way, errors, observe_latency });
        let first = store.connect(Duration::ZERO).await;
        tokio::spawn(stay_connected(Arc::downgrade(&store), first));
        store
    }

    pub fn is_up(&self) -> bool {
        self.session.load().is_some()
    }

    /// Whether an entry may be missing only because of an outage.
    pub fn is_recovering(&self) -> bool {
        self.session.load().as_ref().is_none_or(|session| Instant::now() < session.recovered_at)
    }

    pub fn errors(&self) -> u64 {
        self.errors.load(Relaxed)
    }

    pub fn count_error(&self) {
        self.errors.fetch_add(1, Relaxed);
    }

    /// Runs one round trip. If that fails, the store counts as down.
    pub(super) async fn run<T, F: Future<Output = RedisResult<T>>>(
        &self,
        command: impl FnOnce(ValkeyConnection) -> F,
    ) -> Result<T, Unavailable> {
        let session = self.session.load_full().ok_or(Unavailable)?;
        let _place = self.under_way.try_acquire().inspect_err(|_| self.count_error()).or(Err(Unavailable))?;
        let started = Instant::now();
        let reply = within(self.address.silence, command(session.connection.clone())).await;
        (self.observe_latency)(started.elapsed());
        reply.map_err(|error| {
            self.count_error();
            _ = session.failures.try_send(error);
            Unavailable
        })
    }

    async fn connect(&self, recovery: Duration) -> RedisResult<mpsc::Receiver<RedisError>> {
        let connecting = within(CONNECT_TIMEOUT, self.address.connect());
        let connection = connecting.await.inspect_err(|_| self.count_error())?;
        tracing::info!(cluster = connection.is_cluster(), "connected to the shared store");
        let (failures, receiver) = mpsc::channel(1);
        let recovered_at = Instant::now() + recovery;
        self.session.store(Some(Arc::new(Session { connection, recovered_at, failures })));
        Ok(receiver)
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = RedisResult<T>>) -> RedisResult<T> {
    timeout(limit, work).await.map_err(io::Error::from)?
}

/// Ends once the store has been dropped.
async fn stay_connected(
    store: Weak<MonitoredStore>,
    mut connected: RedisResult<mpsc::Receiver<RedisError>>,
) -> Option<()> {
    let mut is_logged = false;
    loop {
        // A connection that has lasted is replaced at once.
        let next_try = Instant::now() + INTERVAL;
        let error = match connected {
            Ok(failures) => {
                is_logged = false;
                first_failure(&store, failures).await?
            }
            Err(error) => error,
        };
        store.upgrade()?.session.store(None);
        if !std::mem::replace(&mut is_logged, true) {
            tracing::warn!(%error, "the shared store is down; going on with memory alone");
        }
        sleep_until(next_try).await;
        connected = store.upgrade()?.connect(RECOVERY).await;
    }
}

async fn first_failure(
    store: &Weak<MonitoredStore>,
    mut failures: mpsc::Receiver<RedisError>,
) -> Option<RedisError> {
    let ping = async |mut connection: ValkeyConnection| redis::cmd("PING").exec_async(&mut connection).await;
    loop {
        match timeout(INTERVAL, failures.recv()).await {
            Ok(failure) => return failure,
            Err(_) => _ = store.upgrade()?.run(ping).await,
        }
    }
}
