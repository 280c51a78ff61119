//! What only PostgreSQL has: outages, lost commits, PgBouncer and roles.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{
    durability::{assert_whole, converse_across},
    *,
};
use crate::{
    rig::assert_has,
    support::{
        app::App,
        postgres::{PgBouncer, Postgres, connect},
        server,
    },
};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn three_replicas_keep_the_tally_through_their_restarts_and_an_outage_of_30_seconds() {
    let (api, mut postgres) = (StandIn::start(), Postgres::start().await);
    let url = postgres.url();
    let start = || gateway_on(&url, &api.url, &[("history.flush_timeout", "1m")]);
    let mut replicas = vec![start(), start(), start()];
    let mut conversations = converse_across(&replicas, 6).await;
    stop(replicas.remove(0)).await;
    replicas.push(start());
    conversations.extend(converse_across(&replicas, 6).await);

    postgres.crash();
    let outage = Instant::now();
    conversations.extend(converse_across(&replicas, 3).await);
    // One replica is stopped during the outage, and its successor starts without a database.
    let mut stopping = replicas.remove(0);
    stopping.signal(Signal::TERM);
    replicas.push(start());
    while outage.elapsed() < Duration::from_secs(30) {
        conversations.extend(converse_across(&replicas, 3).await);
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
    assert_eq!(replicas[2].total("ptc_history_up").await, 0.0);
    assert_has(replicas[2].run("report --by app").stderr, "cannot read the history");

    postgres.resume().await;
    assert!(stopping.exit_status().await.success());
    stop(replicas.remove(0)).await;
    replicas.push(start());
    conversations.extend(converse_across(&replicas, 6).await);
    for replica in &replicas {
        written(replica).await;
    }
    assert_tally(&replicas[0].totals(), &api);
    assert_whole(url.as_str(), &conversations);
    println!("{} requests, ${:.6}", api.tally("requests"), api.billed_usd());
}

/// Passes a client's bytes on. While `cuts` is above zero, it drops the client right after a batch's `COMMIT`.
async fn relay(client: TcpStream, server: u16, cuts: Arc<AtomicUsize>) -> std::io::Result<()> {
    let (mut from_server, mut to_server) = TcpStream::connect(("127.0.0.1", server)).await?.into_split();
    let (mut from_client, mut to_client) = client.into_split();
    let answers = tokio::spawn(async move { tokio::io::copy(&mut from_server, &mut to_client).await });
    let (mut buffer, mut is_batch) = (vec![0; 1 << 16], false);
    while let length @ 1.. = from_client.read(&mut buffer).await? {
        let has = |text: &str| memchr::memmem::find(&buffer[..length], text.as_bytes()).is_some();
        is_batch |= has("INSERT INTO ptc_records");
        let is_cut = is_batch && has("COMMIT") && cuts.load(SeqCst) > 0;
        if is_cut {
            cuts.fetch_sub(1, SeqCst);
            answers.abort();
        }
        to_server.write_all(&buffer[..length]).await?;
        if is_cut {
            break;
        }
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_batch_whose_commit_went_unanswered_is_repeated_and_counts_once() {
    let (api, postgres, listener) = (StandIn::start(), Postgres::start().await, server::listen());
    let url = format!("postgres://gateway@{}/postgres", listener.local_addr().unwrap());
    let (port, cuts) = (postgres.port, Arc::new(AtomicUsize::new(3)));
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(relay(client, port, cuts.clone()));
        }
    });
    let gateway = gateway_on(&url, &api.url, &[]);
    for _ in 0..4 {
        App::new(&gateway.url, "rounds=2").finish().await;
        written(&gateway).await;
    }
    assert_eq!(gateway.total("ptc_history_errors_total").await, 3.0);
    assert_tally(&postgres.url().totals(), &api);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn one_connection_is_enough_however_many_ask_a_gateway() {
    let (api, database) = (StandIn::start(), Database::postgres().await);
    database
        .execute("CREATE ROLE single LOGIN CONNECTION LIMIT 1; GRANT ALL ON SCHEMA public TO single")
        .await;
    let gateway = Arc::new(gateway_on(&database.url().replace("gateway@", "single@"), &api.url, &[]));
    let mut users = tokio::task::JoinSet::new();
    for gateway in std::iter::repeat_n(gateway.clone(), 8) {
        users.spawn(async move {
            App::new(&gateway.url, "rounds=2").finish().await;
            gateway.admin("/history/status.json?since=1h").await.status
        });
    }
    assert_eq!(users.join_all().await, [200; 8]);
    written(&gateway).await;
    assert_tally(&gateway.totals(), &api);
    assert_eq!(gateway.total("ptc_history_errors_total").await, 0.0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL and pgbouncer"]
async fn replicas_start_and_write_through_pgbouncer_in_transaction_mode() {
    let (api, postgres) = (StandIn::start(), Postgres::start().await);
    let pooler = PgBouncer::start(&postgres).await;
    let replicas = [(); 5].map(|()| gateway_on(&pooler.url, &api.url, &[]));
    let conversations = converse_across(&replicas, 10).await;
    for replica in &replicas {
        written(replica).await;
        assert_eq!(replica.total("ptc_history_errors_total").await, 0.0, "{}", replica.log());
    }
    assert_tally(&replicas[0].totals(), &api);
    assert_whole(pooler.url.as_str(), &conversations);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_reader_role_sees_the_views_and_nothing_else() {
    let database = Database::postgres().await;
    database.execute("CREATE ROLE ptc_reader LOGIN").await;
    write(&database, &[], [record(now(), "app", 1)]);
    let reader = connect(&database.url().replace("gateway@", "ptc_reader@")).await.unwrap();
    for view in ["usage", "tools", "findings", "dropped"] {
        reader.batch_execute(&format!("SELECT * FROM ptc_daily_{view}")).await.unwrap();
    }
    for statement in ["SELECT * FROM ptc_records", "DELETE FROM ptc_totals"] {
        assert_has(format!("{:?}", reader.batch_execute(statement).await), "permission denied");
    }
}
