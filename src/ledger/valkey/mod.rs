//! The shared store: Valkey or Redis, as one server or a cluster.
//!
//! It needs only `SET`, `MGET` and `PING`, since deployed ACLs allow no more. That rules out scripts and
//! transactions.

mod connection;
mod health;

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use redis::{Cmd, RedisResult};
use serde::{Deserialize, Serialize};
use tokio::{runtime::Handle, task::JoinHandle};
use tokio_util::task::TaskTracker;

pub use self::health::LatencyObserver;
use self::{
    connection::{Address, ValkeyConnection},
    health::MonitoredStore,
};
use super::{entry::Stored, key::Key};

/// An entry of another version is ignored.
const FORMAT_VERSION: u32 = 1;
/// The longest wait for an answer that a request cannot do without, unless `containers.store_timeout` is longer.
const PATIENCE: Duration = Duration::from_secs(1);
/// Together they keep a scan to the first million keys of each server.
const KEYS_PER_SCAN_STEP: usize = 1000;
const MAX_SCAN_STEPS: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Versioned<E> {
    v: u32,
    #[serde(rename = "record")]
    entry: E,
}

/// The store did not answer. That says nothing of what it holds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Unavailable;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Write {
    Always,
    IfAbsent,
}

pub struct Valkey {
    store: Arc<MonitoredStore>,
    timeout: Duration,
    runtime: Handle,
    tasks: TaskTracker,
}

impl Valkey {
    /// Fails only on a bad URL or certificate: a store that is down is retried in the background.
    pub async fn open(
        url: &str,
        ca_pem: Option<Vec<u8>>,
        timeout: Duration,
        observe_latency: LatencyObserver,
    ) -> RedisResult<Self> {
        let address = Address::new(url, ca_pem, timeout.max(PATIENCE))?;
        let store = MonitoredStore::open(address, observe_latency).await;
        Ok(Self { store, timeout, runtime: Handle::current(), tasks: TaskTracker::new() })
    }

    pub(super) fn health(&self) -> &MonitoredStore {
        &self.store
    }

    /// How long traffic waits for an answer that it can do without.
    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(super) fn patience(&self) -> Duration {
        self.store.address.silence
    }

    /// Commands run in tasks of their own, so that a reply is used even if nobody waits for it any more.
    pub(super) fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> JoinHandle<T> {
        self.tasks.spawn_on(work, &self.runtime)
    }

    /// Waits for those tasks, for a few round trips at most.
    pub(super) async fn flush(&self) {
        self.tasks.close();
        _ = tokio::time::timeout(3 * self.patience(), self.tasks.wait()).await;
    }

    pub(super) async fn get<E: Stored>(&self, keys: &[Key]) -> Result<Vec<(Key, E)>, Unavailable> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let command = mget::<E>(keys);
        let values: Vec<Option<Vec<u8>>> =
            self.store.run(async |mut connection| command.query_async(&mut connection).await).await?;
        Ok(keys.iter().zip(values).filter_map(|(&key, json)| Some((key, self.read(&json?)?))).collect())
    }

    /// Whether it was written. With [`Write::IfAbsent`] that is true for exactly one of all who try.
    pub(super) async fn put<E: Stored>(
        &self,
        key: Key,
        entry: &E,
        write: Write,
        now: Timestamp,
    ) -> Result<bool, Unavailable> {
        let command = set(key, entry, write, now);
        self.store.run(async |mut connection| command.query_async(&mut connection).await).await
    }

    /// Writes an entry unless there is one. Then it gives that one instead.
    pub(super) async fn create<E: Stored>(
        &self,
        key: Key,
        entry: &E,
        now: Timestamp,
    ) -> Result<Option<E>, Unavailable> {
        let mut pipeline = redis::pipe();
        pipeline.add_command(set(key, entry, Write::IfAbsent, now)).add_command(mget::<E>(&[key]));
        let (is_written, (stored,)): (bool, (Option<Vec<u8>>,)) =
            self.store.run(async |mut connection| pipeline.query_async(&mut connection).await).await?;
        Ok(stored.filter(|_| !is_written).and_then(|json| self.read(&json)))
    }

    /// Writes an entry, and gives the one that it has replaced.
    pub(super) async fn swap<E: Stored>(
        &self,
        key: Key,
        entry: &E,
        now: Timestamp,
    ) -> Result<Option<E>, Unavailable> {
        let mut write = set(key, entry, Write::Always, now);
        let swap = async |mut connection: ValkeyConnection| -> RedisResult<Option<Vec<u8>>> {
            if connection.has_set_get {
                return write.arg("GET").query_async(&mut connection).await;
            }
            // The server runs these two back to back, unless a packet ends between them. Another replica's
            // write can then come between, and be lost.
            let mut pipeline = redis::pipe();
            pipeline.add_command(mget::<E>(&[key])).add_command(write).ignore();
            pipeline.query_async(&mut connection).await.map(|((replaced,),)| replaced)
        };
        Ok(self.store.run(swap).await?.and_then(|json| self.read(&json)))
    }

    /// Visits every entry of a kind. It has a connection of its own, so that it holds up no request, and an
    /// ACL that forbids `SCAN` does not make the store count as down.
    pub(super) async fn scan<E: Stored>(&self, mut visit: impl FnMut(Key, E)) -> RedisResult<()> {
        let (mut connection, pattern) =
            (self.store.address.connect().await?, format!("{}*", Key::prefix(E::KIND)));
        for shard in connection.shards().await? {
            let mut cursor = 0_u64;
            for _ in 0..MAX_SCAN_STEPS {
                let mut step = redis::cmd("SCAN");
                step.arg(cursor).arg("MATCH").arg(&pattern).arg("COUNT").arg(KEYS_PER_SCAN_STEP);
                let names: Vec<String>;
                (cursor, names) = redis::from_redis_value(connection.send_to(&shard, step).await?)?;
                let keys: Vec<_> = names.iter().filter_map(|name| Key::from_store(name)).collect();
                if !keys.is_empty() {
                    let values: Vec<Option<Vec<u8>>> = mget::<E>(&keys).query_async(&mut connection).await?;
                    let read = |(key, json): (Key, Option<Vec<u8>>)| Some((key, decode(&json?)?));
                    keys.into_iter().zip(values).filter_map(read).for_each(|(key, entry)| visit(key, entry));
                }
                if cursor == 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    fn read<E: Stored>(&self, json: &[u8]) -> Option<E> {
        decode(json).or_else(|| {
            self.store.count_error();
            None
        })
    }
}

fn mget<E: Stored>(keys: &[Key]) -> Cmd {
    let mut command = redis::cmd("MGET");
    keys.iter().for_each(|key| _ = command.arg(key.in_store(E::KIND)));
    command
}

fn set<E: Stored>(key: Key, entry: &E, write: Write, now: Timestamp) -> Cmd {
    let lifetime = entry.expires().duration_since(now).as_secs().max(1);
    let mut command = redis::cmd("SET");
    command.arg(key.in_store(E::KIND)).arg(encode(entry)).arg("EX").arg(lifetime);
    command.arg((write == Write::IfAbsent).then_some("NX"));
    command
}

pub(super) fn encode(entry: &impl Stored) -> Vec<u8> {
    serde_json::to_vec(&Versioned { v: FORMAT_VERSION, entry }).expect("an entry is plain data")
}

fn decode<E: Stored>(json: &[u8]) -> Option<E> {
    let stored = serde_json::from_slice::<Versioned<E>>(json).ok()?;
    (stored.v == FORMAT_VERSION).then_some(stored.entry)
}
