//! PostgreSQL behind a network that goes silent, and with a standby.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use tokio::{io::copy_bidirectional, net::TcpStream, sync::watch};

use super::{trials::trial, *};
use crate::{
    rig::assert_has,
    support::{
        app::{App, direct_tool},
        gateway::serve,
        postgres::{Postgres, connect},
        server,
    },
};

/// Forwards connections as a NAT does, and can forget them as one does, without closing them.
struct Nat {
    port: u16,
    /// Whether new connections pass. Any change silences those that are open.
    passes: watch::Sender<bool>,
    accepted: Arc<AtomicUsize>,
}

impl Nat {
    fn to(server: u16) -> Self {
        let (listener, (passes, watched)) = (server::listen(), watch::channel(true));
        let this = Self { port: listener.local_addr().unwrap().port(), passes, accepted: Arc::default() };
        let accepted = this.accepted.clone();
        tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                accepted.fetch_add(1, SeqCst);
                let mut passes = watched.clone();
                tokio::spawn(async move {
                    if *passes.borrow_and_update() {
                        let mut server = TcpStream::connect(("127.0.0.1", server)).await.unwrap();
                        tokio::select! {
                            _ = copy_bidirectional(&mut client, &mut server) => return,
                            _ = passes.changed() => {}
                        }
                    }
                    std::future::pending().await
                });
            }
        });
        this
    }
}

fn url_of(ports: &[u16]) -> String {
    let hosts: Vec<_> = ports.iter().map(|port| format!("127.0.0.1:{port}")).collect();
    format!("postgres://gateway@{}/postgres", hosts.join(","))
}

async fn converse(gateway: &Gateway) {
    App::new(&gateway.url, "rounds=1").finish().await;
    written(gateway).await;
}

/// Linux shows each socket's timer, which is of kind 2 for a keepalive, with the hundredths of a second that are left.
#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_connection_sends_keepalives_well_within_a_nats_patience() {
    let postgres = Postgres::start().await;
    let gateway = gateway_on(&postgres.url(), "http://127.0.0.1:9", &[]);
    opened(&gateway).await;
    let seconds_left = |line: &str| {
        let fields: Vec<_> = line.split_whitespace().collect();
        let timer =
            fields[5].strip_prefix("02:").filter(|_| fields[2].ends_with(&format!(":{:04X}", postgres.port)));
        Some(u64::from_str_radix(timer?, 16).unwrap() / 100)
    };
    let mut found = None;
    eventually("a keepalive timer", async || {
        found = std::fs::read_to_string("/proc/net/tcp").unwrap().lines().find_map(seconds_left);
        found.is_some()
    })
    .await;
    assert!(found.unwrap() <= 15, "{found:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_connection_that_was_dropped_in_silence_is_replaced_within_the_flush_timeout() {
    let (api, postgres) = (StandIn::start(), Postgres::start().await);
    let nat = Nat::to(postgres.port);
    let gateway = gateway_on(&url_of(&[nat.port]), &api.url, &[("history.flush_timeout", "15s")]);
    converse(&gateway).await;
    // Between two transactions.
    let (session, idle) = (
        connect(&postgres.url()).await.unwrap(),
        "SELECT FROM pg_stat_activity WHERE \
        application_name = 'ptc-gateway' AND state = 'idle' AND now() - state_change BETWEEN '0.1s' AND '0.5s'",
    );
    eventually("a quiet moment", async || session.execute(idle, &[]).await.unwrap() == 1).await;

    nat.passes.send_replace(true);
    App::new(&gateway.url, "rounds=1").finish().await;
    stop(gateway).await;
    assert_tally(&postgres.url().totals(), &api);
    assert_eq!(nat.accepted.load(SeqCst), 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_hung_server_does_not_hold_up_the_exit_when_all_is_written() {
    let (api, postgres, file) =
        (StandIn::start(), Postgres::start().await, tempfile::NamedTempFile::new().unwrap());
    let nat = Nat::to(postgres.port);
    // A trial's results are stored at the exit. This URL would have each new connection wait for an hour.
    std::fs::write(&file, trial("programmatic", 1.0)).unwrap();
    let url = url_of(&[nat.port]) + "?connect_timeout=3600";
    let mut command = serve(binary(), &api.url, &[("history.url", &url), ("history.flush_timeout", "100ms")]);
    command.arg("--config").arg(file.path());
    let gateway = Gateway::spawn(command);
    App::new(&gateway.url, "rounds=1")
        .named("shop")
        .with(json!({"tools": [direct_tool("query")]}))
        .finish()
        .await;
    written(&gateway).await;

    nat.passes.send_replace(false);
    stop(gateway).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_silent_first_host_is_passed_over() {
    let (api, postgres, silent) = (StandIn::start(), Postgres::start().await, server::listen());
    let url = url_of(&[silent.local_addr().unwrap().port(), postgres.port]);
    converse(&gateway_on(&url, &api.url, &[])).await;
    assert_tally(&url.totals(), &api);
}

#[test]
fn where_no_host_answers_the_error_names_each() {
    let ports = [server::reserved_port(), server::reserved_port()];
    let ran = url_of(&ports).run("report");
    ports.iter().for_each(|port| assert_has(&ran.stderr, &format!("127.0.0.1:{port}: error connecting")));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_gateway_follows_a_failover_and_a_report_can_read_a_standby() {
    let (api, first) = (StandIn::start(), Postgres::start().await);
    let second = first.standby().await;
    let gateway = gateway_on(&url_of(&[first.port, second.port]), &api.url, &[]);
    converse(&gateway).await;
    eventually("the standby", async || second.url().run("report --format csv").stdout.contains("\n2,")).await;

    // The old primary stays up, with its connections, and takes no more writes.
    let execute = async |server: &Postgres, sql| {
        connect(&server.url()).await.unwrap().batch_execute(sql).await.unwrap()
    };
    execute(&second, "SELECT pg_promote()").await;
    execute(&first, "ALTER SYSTEM SET default_transaction_read_only = on").await;
    execute(&first, "SELECT pg_reload_conf()").await;
    let (session, connections) = (
        connect(&second.url()).await.unwrap(),
        "SELECT FROM pg_stat_activity WHERE application_name = 'ptc-gateway'",
    );
    eventually("the move", async || session.execute(connections, &[]).await.unwrap() == 1).await;
    converse(&gateway).await;
    assert_tally(&second.url().totals(), &api);
}
