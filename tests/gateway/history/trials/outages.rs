//! No request waits for the database, and none is refused for what will never pass.

use super::*;
use crate::support::server::full;

on_both! {
    conversations_go_on_while_the_database_is_away_and_are_counted_afterwards,
}

async fn conversations_go_on_while_the_database_is_away_and_are_counted_afterwards(database: Database) {
    let api = StandIn::start();
    let replicas = [(); 2].map(|()| Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]));
    for replica in &replicas {
        opened(&replica.gateway).await;
    }
    let (lock, mut billed) = (database.lock().await, 0.0);
    for number in 0..20 {
        let mut app = App { uses_thread: number % 2 == 0, ..replicas[0].app("rounds=3") };
        for replica in replicas.iter().cycle().skip(number % 4 / 2).take(4) {
            app.url.clone_from(&replica.gateway.url);
            billed += usd(&app.step().await);
        }
        assert!(!app.has_to_answer());
    }
    lock.execute("COMMIT").await;
    let sum = |result: &Value, key: &str| {
        ["programmatic", "direct"].map(|arm| result[arm][key].as_f64().unwrap_or(0.0)).iter().sum::<f64>()
    };
    eventually("every request", async || {
        let result = replicas[0].result();
        sum(&result, "finished") == 20.0 && (sum(&result, "billed_usd") - billed).abs() < 1e-6
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_gateway_with_a_trial_holds_one_connection() {
    let (api, database) = (StandIn::start(), Database::postgres().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
    futures_util::future::join_all((0..20).map(async |_| replica.app("rounds=2").finish().await)).await;
    written(&replica.gateway).await;
    assert_eq!(replica.result()["name"], "t");
    let others = "SELECT COUNT(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
    eventually("one connection", async || database.number(others).await == 1.0).await;
}

#[tokio::test]
async fn a_body_that_will_never_be_readable_is_forwarded() {
    let api = Script::start();
    let replica = Replica::start_on("memory", &api.url, &trial("programmatic", 1.0), &[]);
    let app = replica.app("Hello");
    let too_many_values = format!(r#"{{"metadata": [{}0]}}"#, "0,".repeat(800_000));
    for (head, body) in [
        (app.head().header("content-encoding", "deflate"), "?".to_owned()),
        (app.head(), too_many_values),
        (app.head(), "{".to_owned()),
    ] {
        assert_eq!(app.client.send(head, body.clone()).await.status, 200);
        assert_eq!(api.last().body(), &body);
    }
}

#[tokio::test]
async fn a_body_that_finds_no_room_gets_a_503_only_where_an_arm_is_changed() {
    let api = crate::support::server::listen();
    let url = format!("http://{}", api.local_addr().unwrap());
    let settings = [("limits.body_budget", "32MiB"), ("limits.budget_wait", "100ms")];
    let text = trial("programmatic", 1.0)
        + &trial("programmatic", 1.0).replace("shop", "watched")
        + "[apps.watched]\nmode = 'observe'";
    let replica = Replica::start_on("memory", &url, &text, &settings);
    let body = |bytes| json!({"messages": [{"role": "user", "content": "x".repeat(bytes)}]}).to_string();
    // The API never reads it, so it keeps its room.
    let _large = tokio::spawn(
        replica
            .gateway
            .client
            .0
            .request(replica.gateway.post("/v1/messages").body(full(body(30 << 20))).unwrap()),
    );
    let _held = api.accept().await.unwrap();

    let app = replica.app("Hello");
    let reply = app.client.send(app.head(), body(20 << 20)).await;
    assert_eq!((reply.status, reply.header("x-should-retry")), (503, "true"));
    assert_eq!(replica.gateway.total("ptc_trial_unavailable_total app=shop").await, 1.0);

    let watched = replica.gateway.post("/v1/messages").header("ptc-gateway-app", "watched");
    let _forwarded =
        tokio::spawn(replica.gateway.client.0.request(watched.body(full(body(20 << 20))).unwrap()));
    api.accept().await.unwrap();
}
