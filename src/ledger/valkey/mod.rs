//! The shared store: Valkey or Redis, behind one task that keeps commands in order.
//!
//! A caller waits no longer than the store's timeout, and does not wait while the store is down.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use jiff::Timestamp;
use redis::{
    AsyncConnectionConfig, Client, Cmd, RedisResult, TlsCertificates, Value, aio::MultiplexedConnection,
};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};

use super::{entry::Entry, key::Key};

/// An entry of another version is ignored.
const FORMAT_VERSION: u32 = 1;
/// How long the store may take to answer before it counts as down, and how often it is then retried.
const HEALTH_INTERVAL: Duration = Duration::from_secs(1);
const QUEUE_LENGTH: usize = 4096;
const BATCH_LENGTH: usize = 256;
/// Together they keep a scan to the first million keys of a store.
const KEYS_PER_SCAN_STEP: usize = 1000;
const MAX_SCAN_STEPS: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Versioned<E> {
    v: u32,
    #[serde(rename = "record")]
    entry: E,
}

/// Ends when a write has reached the store, has failed, or has taken too long.
pub type PendingWrite = Pin<Box<dyn Future<Output = ()> + Send>>;

struct Job {
    command: Cmd,
    reply: oneshot::Sender<Value>,
}

#[derive(Default)]
struct Health {
    up: AtomicBool,
    errors: AtomicU64,
}

pub struct Valkey {
    client: Client,
    jobs: mpsc::Sender<Job>,
    health: Arc<Health>,
    timeout: Duration,
}

impl Valkey {
    /// Fails only on a bad URL or certificate: a store that is down is retried in the background.
    pub async fn open(url: &str, ca_pem: Option<Vec<u8>>, timeout: Duration) -> RedisResult<Self> {
        let client = match ca_pem {
            None => Client::open(url)?,
            root_cert => Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert })?,
        };
        let (jobs, queue) = mpsc::channel(QUEUE_LENGTH);
        let health = Arc::<Health>::default();
        // The first requests after a start should find the entries from before it.
        let first = connect(&client, &health).await;
        tokio::spawn(stay_connected(client.clone(), first, queue, health.clone()));
        Ok(Self { client, jobs, health, timeout })
    }

    pub fn is_up(&self) -> bool {
        self.health.up.load(Relaxed)
    }

    pub fn errors(&self) -> u64 {
        self.health.errors.load(Relaxed)
    }

    /// Queues the command at once. The future only waits for its reply.
    fn send(&self, command: Option<Cmd>) -> impl Future<Output = Option<Value>> + Send + use<> {
        let (health, limit) = (self.health.clone(), self.timeout);
        let queued = command.and_then(|command| {
            let (reply, receiver) = oneshot::channel();
            let queued = self.jobs.try_send(Job { command, reply });
            health.errors.fetch_add(queued.is_err().into(), Relaxed);
            queued.ok().map(|()| receiver)
        });
        async move {
            let reply = timeout(limit, queued?).await;
            health.errors.fetch_add(reply.is_err().into(), Relaxed);
            reply.ok()?.ok()
        }
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    pub(super) fn put<E: Entry>(&self, key: Key, entry: &E, now: Timestamp) -> PendingWrite {
        let command = self.is_up().then(|| {
            let value = serde_json::to_vec(&Versioned { v: FORMAT_VERSION, entry }).ok()?;
            let lifetime = entry.expires().duration_since(now).as_secs().max(1);
            let mut command = redis::cmd("SET");
            command.arg(key.in_store(E::KIND)).arg(value).arg("EX").arg(lifetime);
            Some(command)
        });
        let reply = self.send(command.flatten());
        Box::pin(async { _ = reply.await })
    }

    pub(super) async fn get<E: Entry>(&self, keys: &[Key]) -> Vec<(Key, E)> {
        let command = (self.is_up() && !keys.is_empty()).then(|| {
            let mut command = redis::cmd("MGET");
            keys.iter().for_each(|key| _ = command.arg(key.in_store(E::KIND)));
            command
        });
        let Some(Value::Array(values)) = self.send(command).await else { return Vec::new() };
        let read = |(&key, value)| {
            let Value::BulkString(json) = value else { return None };
            let stored = decode(&json);
            self.health.errors.fetch_add(stored.is_none().into(), Relaxed);
            Some((key, stored?))
        };
        keys.iter().zip(values).filter_map(read).collect()
    }

    /// Visits every entry of a kind. It has a connection of its own, so that it holds up no request, and an
    /// ACL that forbids `SCAN` does not make the store count as down.
    pub(super) async fn scan<E: Entry>(&self, mut visit: impl FnMut(Key, E)) -> RedisResult<()> {
        let mut connection = self.client.get_multiplexed_async_connection_with_config(&timeouts()).await?;
        let (mut cursor, pattern) = (0_u64, format!("{}*", Key::prefix(E::KIND)));
        for _ in 0..MAX_SCAN_STEPS {
            let mut step = redis::cmd("SCAN");
            step.arg(cursor).arg("MATCH").arg(&pattern).arg("COUNT").arg(KEYS_PER_SCAN_STEP);
            let (next, names): (u64, Vec<String>) = step.query_async(&mut connection).await?;
            if !names.is_empty() {
                let values: Vec<Option<Vec<u8>>> =
                    redis::cmd("MGET").arg(&names).query_async(&mut connection).await?;
                let read =
                    |(name, json): (&String, Option<Vec<u8>>)| Key::from_store(name).zip(decode(&json?));
                names.iter().zip(values).filter_map(read).for_each(|(key, entry)| visit(key, entry));
            }
            cursor = next;
            if cursor == 0 {
                break;
            }
        }
        Ok(())
    }
}

fn decode<E: Entry>(json: &[u8]) -> Option<E> {
    let stored = serde_json::from_slice::<Versioned<E>>(json).ok()?;
    (stored.v == FORMAT_VERSION).then_some(stored.entry)
}

fn timeouts() -> AsyncConnectionConfig {
    AsyncConnectionConfig::new()
        .set_connection_timeout(Some(HEALTH_INTERVAL))
        .set_response_timeout(Some(HEALTH_INTERVAL))
}

async fn connect(client: &Client, health: &Health) -> RedisResult<MultiplexedConnection> {
    let mut connection = client.get_multiplexed_async_connection_with_config(&timeouts()).await?;
    // A store that is full or read-only still answers a ping. `XX` keeps this from making a key.
    redis::cmd("SET").arg(&["ptc-gateway:probe", "", "XX"]).exec_async(&mut connection).await?;
    health.up.store(true, Relaxed);
    tracing::info!("connected to the shared store");
    Ok(connection)
}

async fn stay_connected(
    client: Client,
    mut connection: RedisResult<MultiplexedConnection>,
    mut queue: mpsc::Receiver<Job>,
    health: Arc<Health>,
) {
    let mut is_logged = false;
    while !queue.is_closed() {
        let ending = match connection {
            Ok(connection) => {
                is_logged = false;
                work(connection, &mut queue).await
            }
            Err(error) => Err(error),
        };
        let Err(error) = ending else { return };
        health.up.store(false, Relaxed);
        health.errors.fetch_add(1, Relaxed);
        if !std::mem::replace(&mut is_logged, true) {
            tracing::warn!(%error, "the shared store is down; going on with memory alone");
        }
        while queue.try_recv().is_ok() {}
        sleep(HEALTH_INTERVAL).await;
        connection = connect(&client, &health).await;
    }
}

/// Sends what is queued as one pipeline, and pings when there is nothing, until the store fails.
async fn work(mut connection: MultiplexedConnection, queue: &mut mpsc::Receiver<Job>) -> RedisResult<()> {
    loop {
        let mut batch = Vec::new();
        let mut pipeline = redis::pipe();
        match timeout(HEALTH_INTERVAL, queue.recv_many(&mut batch, BATCH_LENGTH)).await {
            Ok(0) => return Ok(()),
            Ok(_) => {}
            Err(_idle) => _ = pipeline.ping(),
        }
        let mut replies = Vec::with_capacity(batch.len());
        for job in batch {
            pipeline.add_command(job.command);
            replies.push(job.reply);
        }
        let values: Vec<Value> = pipeline.query_async(&mut connection).await?;
        for (reply, value) in replies.into_iter().zip(values) {
            _ = reply.send(value);
        }
    }
}
