//! A connection to one server, or to all of a cluster. Any number of commands may be under way on it.

use std::time::Duration;

use redis::{
    AsyncConnectionConfig, Client, Cmd, Pipeline, RedisFuture, RedisResult, ServerErrorKind, TlsCertificates,
    Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClient,
    cluster_async::ClusterConnection,
    cluster_routing::{MultipleNodeRoutingInfo, RoutingInfo, SingleNodeRoutingInfo},
};

/// These two fall into different slots of a cluster.
const PROBES: [&str; 2] = ["ptc-gateway:probe", "ptc-gateway:probe:2"];
/// Enough to follow a slot that has moved.
const CLUSTER_RETRIES: u32 = 3;

pub(super) struct Address {
    url: String,
    certificates: Option<TlsCertificates>,
    client: Client,
    /// How long the store may take to answer before it counts as down.
    pub silence: Duration,
}

#[derive(Clone)]
pub(super) struct ValkeyConnection {
    servers: Servers,
    /// `SET` takes the option `GET`, as it does from Redis 6.2 on.
    pub has_set_get: bool,
}

#[derive(Clone)]
enum Servers {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl Address {
    pub fn new(url: &str, ca_pem: Option<Vec<u8>>, silence: Duration) -> RedisResult<Self> {
        let certificates = ca_pem.map(|pem| TlsCertificates { client_tls: None, root_cert: Some(pem) });
        let client = match certificates.clone() {
            None => Client::open(url)?,
            Some(certificates) => Client::build_with_tls(url, certificates)?,
        };
        Ok(Self { url: url.to_owned(), certificates, client, silence })
    }

    /// Succeeds only if the store takes writes.
    pub async fn connect(&self) -> RedisResult<ValkeyConnection> {
        let timeouts = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(self.silence))
            .set_response_timeout(Some(self.silence));
        let mut single = self.client.get_multiplexed_async_connection_with_config(&timeouts).await?;
        // A cluster shows itself by refusing this. An ACL need not allow any command that would ask.
        let servers = match redis::cmd("MGET").arg(&PROBES).exec_async(&mut single).await {
            Ok(()) => Servers::Single(single),
            Err(error) if is_cluster_error(&error) => Servers::Cluster(self.connect_to_cluster().await?),
            Err(error) => return Err(error),
        };
        // A store that is full or read-only still answers a ping. `XX` keeps this from making a key.
        let (mut connection, mut write) =
            (ValkeyConnection { servers, has_set_get: true }, redis::cmd("SET"));
        write.arg(&[PROBES[0], "", "XX"]);
        if write.clone().arg("GET").exec_async(&mut connection).await.is_err() {
            write.exec_async(&mut connection).await?;
            connection.has_set_get = false;
        }
        Ok(connection)
    }

    async fn connect_to_cluster(&self) -> RedisResult<ClusterConnection> {
        let mut builder = ClusterClient::builder([self.url.as_str()])
            .connection_timeout(self.silence)
            .response_timeout(self.silence)
            .retries(CLUSTER_RETRIES);
        if let Some(certificates) = self.certificates.clone() {
            builder = builder.certs(certificates);
        }
        builder.build()?.get_async_connection().await
    }
}

fn is_cluster_error(error: &redis::RedisError) -> bool {
    use ServerErrorKind::{ClusterDown, CrossSlot, Moved};
    matches!(error.kind(), redis::ErrorKind::Server(CrossSlot | Moved | ClusterDown))
}

/// One server's share of the keys. `None` is the only server.
pub(super) type Shard = Option<SingleNodeRoutingInfo>;

impl ValkeyConnection {
    pub fn is_cluster(&self) -> bool {
        matches!(self.servers, Servers::Cluster(_))
    }

    pub async fn shards(&mut self) -> RedisResult<Vec<Shard>> {
        let Servers::Cluster(cluster) = &mut self.servers else { return Ok(vec![None]) };
        let each_primary = RoutingInfo::MultiNode((MultipleNodeRoutingInfo::AllMasters, None));
        let replies: Vec<(String, Value)> =
            redis::from_redis_value(cluster.route_command(redis::cmd("PING"), each_primary).await?)?;
        let shard = |(address, _): (String, Value)| {
            let (host, port) = address.rsplit_once(':')?;
            Some(Some(SingleNodeRoutingInfo::ByAddress { host: host.to_owned(), port: port.parse().ok()? }))
        };
        Ok(replies.into_iter().filter_map(shard).collect())
    }

    pub async fn send_to(&mut self, shard: &Shard, command: Cmd) -> RedisResult<Value> {
        match (&mut self.servers, shard) {
            (Servers::Cluster(cluster), Some(node)) => {
                cluster.route_command(command, RoutingInfo::SingleNode(node.clone())).await?.extract_error()
            }
            _ => command.query_async(self).await,
        }
    }
}

/// On a cluster, an `MGET` is split by slot. A pipeline must keep to one slot.
impl ConnectionLike for ValkeyConnection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match &mut self.servers {
            Servers::Single(connection) => connection.req_packed_command(command),
            Servers::Cluster(connection) => connection.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match &mut self.servers {
            Servers::Single(connection) => connection.req_packed_commands(pipeline, offset, count),
            Servers::Cluster(connection) => connection.req_packed_commands(pipeline, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match &self.servers {
            Servers::Single(connection) => connection.get_db(),
            Servers::Cluster(connection) => connection.get_db(),
        }
    }
}
