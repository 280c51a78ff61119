//! Finds a host of the URL that answers, and for a gateway, that takes writes.

use std::time::Duration;

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::sleep;
use tokio_postgres::{
    Client,
    config::{LoadBalanceHosts, TargetSessionAttrs},
};

use super::{tls, within};
use crate::{
    config::{PostgresHost, PostgresUrl, Verification},
    history::{
        database::Access,
        error::{HistoryError, Result},
    },
};

/// For one host, from its name's look-up to the login.
const TIMEOUT: Duration = Duration::from_secs(10);
/// For one address of a host, so that a silent one leaves time for the next.
const ADDRESS_TIMEOUT: Duration = Duration::from_secs(4);
/// How much later each host is tried than the one before it, which may be silent.
const STAGGER: Duration = Duration::from_millis(500);

const TLS_HINT: &str = "A host that is not local needs a valid certificate by default: name its authority with \
    sslrootcert=FILE, or choose another sslmode";

pub async fn connect(url: &PostgresUrl, access: Access) -> Result<Client> {
    let mut hosts: Vec<_> = url.hosts.iter().collect();
    if hosts[0].config.get_load_balance_hosts() == LoadBalanceHosts::Random {
        fastrand::shuffle(&mut hosts);
    }
    let attempt = async |(host, place): (&PostgresHost, u32)| {
        sleep(STAGGER * place).await;
        let connected = connect_to(host, url, access).await;
        connected
            .map_err(|error| if url.hosts.len() > 1 { format!("{host}: {error}") } else { error.to_string() })
    };
    let mut attempts: FuturesUnordered<_> = hosts.into_iter().zip(0..).map(attempt).collect();
    let mut errors = Vec::new();
    while let Some(connected) = attempts.next().await {
        match connected {
            Ok(client) => return Ok(client),
            Err(error) => errors.push(error),
        }
    }
    Err(HistoryError::Database(errors.join("; ")))
}

async fn connect_to(host: &PostgresHost, url: &PostgresUrl, access: Access) -> Result<Client> {
    let mut config = host.config.clone();
    if access == Access::Write {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    let for_address = config.get_connect_timeout().copied().unwrap_or(ADDRESS_TIMEOUT);
    config.connect_timeout(for_address);
    let connector = tls::connector(host.verification, url.ca_file.as_deref())
        .map_err(|error| HistoryError::Database(error.to_string()))?;
    let connecting = async { Ok(config.connect(connector).await?) };
    let is_by_default = !url.has_sslmode && host.verification == Verification::AuthorityAndName;
    let (client, connection) =
        within(TIMEOUT.max(for_address), connecting).await.map_err(|error| match error {
            // The driver's errors have no kind to match on.
            HistoryError::Database(cause) if is_by_default && cause.contains("TLS") => {
                HistoryError::Database(format!("{cause}. {TLS_HINT}"))
            }
            error => error,
        })?;
    tokio::spawn(connection);
    Ok(client)
}
