//! What replicas share, what the store holds, and what its loss costs.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{DistantStore, forgetful, hand_over, replica, total};
use crate::{
    certificates::Certificates,
    ledger::gauges,
    privacy::{MARKER, after_marked_traffic},
    rig::{Script, assert_close, gateway_to, with_stand_in},
    support::{
        app::{App, direct_tool},
        eventually,
        server::reserved_port,
        stand_in::StandIn,
        valkey::Valkey,
    },
    unfinished_code::{doubtful_runs, runs_without_callers},
};

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn fifty_pauses_on_one_replica_are_repaired_at_once_on_the_other() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let [one, two] = [(); 2].map(|()| replica(&api, &store.url(), &[]));
    for (_, app) in forgetful(&one, "rounds=1").in_each_style().into_iter().cycle().take(50) {
        hand_over(app, &two).await;
    }
    assert_eq!(total(&[&two], "ptc_findings_total action=repair").await, 50.0);
    assert_eq!(two.total("ptc_call_wait_seconds_count").await, 50.0);
    assert_eq!(two.total("ptc_hidden_result_bytes_total").await, api.tally("hidden_bytes") as f64);
    one.reaches("ptc_pending_calls", 0.0).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_conversation_that_alternates_counts_as_on_one_replica() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let replicas = [(); 2].map(|()| replica(&api, &store.url(), &[]));
    App::new(&replicas[0].url, "rounds=4").named("still").finish().await;
    for (style, mut app) in forgetful(&replicas[0], "rounds=4").in_each_style() {
        for gateway in replicas.iter().cycle().take(4) {
            app.url.clone_from(&gateway.url);
            assert_eq!(app.step().await.status, 200);
        }
        app.finish().await;
        for name in [
            "ptc_estimated_avoided_tokens_total",
            "ptc_estimated_overhead_tokens_total",
            "ptc_estimated_container_seconds_total",
        ] {
            let selector = format!("{name} app={style}");
            let both = total(&replicas.each_ref(), &selector).await;
            assert_close(both, replicas[0].total(&format!("{name} app=still")).await);
        }
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_pause_ended_elsewhere_is_not_overdue_and_one_outlives_a_restart() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let [one, two] = [(); 2].map(|()| replica(&api, &store.url(), &[("containers.call_timeout", "4s")]));
    hand_over(forgetful(&one, "rounds=1 calls=5"), &two).await;
    let mut abandoned = forgetful(&one, "rounds=1");
    abandoned.step().await;
    one.reaches("ptc_calls_overdue_total", 1.0).await;
    assert_eq!((gauges(&one).await[3], two.total("ptc_calls_overdue_total").await), (0.0, 0.0));

    drop(one);
    let restarted = replica(&api, &store.url(), &[]);
    abandoned.url.clone_from(&restarted.url);
    assert_eq!(abandoned.step().await.findings(), "container-missing=repair, result-late=warn");
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_killed_or_hung_store_fails_no_request_and_is_found_again() {
    let store = Valkey::start().await;
    let (api, one) = with_stand_in(&[("containers.store", &store.url())]);
    let works_without_it = async || {
        for (_, mut app) in forgetful(&one, "rounds=3").in_each_style() {
            app.finish().await;
        }
        one.reaches("ptc_store_up", 0.0).await;
        forgetful(&one, "rounds=3").finish().await;
    };
    store.signal(Signal::STOP);
    works_without_it().await;
    store.signal(Signal::CONT);
    one.reaches("ptc_store_up", 1.0).await;

    let (port, url) = (store.port, store.url());
    drop(store);
    works_without_it().await;
    let born_without_it = replica(&api, &url, &[]);
    let _store = Valkey::start_on(port, &[]).await;
    for gateway in [&one, &born_without_it] {
        gateway.reaches("ptc_store_up", 1.0).await;
    }
    hand_over(forgetful(&born_without_it, "Go"), &replica(&api, &url, &[])).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_store_that_refuses_writes_counts_as_down_until_it_takes_them() {
    let (api, store) = (StandIn::start(), Valkey::start().await);
    let gateway = replica(&api, &store.url(), &[]);
    store.query::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    forgetful(&gateway, "Go").finish().await;
    eventually("more tries", async || gateway.total("ptc_store_errors_total").await >= 3.0).await;
    assert_eq!(gateway.total("ptc_store_up").await, 0.0);
    assert_eq!(gateway.log().matches("the shared store is down").count(), 1);

    store.query::<()>(&["CONFIG", "SET", "maxmemory", "0"]);
    gateway.reaches("ptc_store_up", 1.0).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn traffic_without_ptc_never_reads_the_store() {
    let (api, store) = (StandIn::start(), Valkey::start().await);
    let gateway = replica(&api, &store.url(), &[]);
    let has_read = || store.query::<String>(&["INFO", "commandstats"]).contains("cmdstat_mget");
    // The start reads it.
    eventually("the scan", async || store.query::<String>(&["INFO", "commandstats"]).contains("scan")).await;
    store.query::<()>(&["CONFIG", "RESETSTAT"]);
    for (_, mut app) in
        App::new(&gateway.url, "Go").with(json!({"tools": [direct_tool("query")]})).in_each_style()
    {
        app.finish().await;
    }
    assert!(!has_read());
    App::new(&gateway.url, "Go").finish().await;
    eventually("a read", async || has_read()).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn records_expire_carry_a_version_and_hold_nothing_private() {
    let store = Valkey::start().await;
    let _gateway = after_marked_traffic(&[("containers.store", &store.url())]).await;
    let keys: Vec<String> = store.query(&["KEYS", "*"]);
    for kind in ["turn", "pause", "container", "answered", "settled"] {
        assert!(keys.iter().any(|key| key.starts_with(&format!("ptc-gateway:{kind}:"))), "{keys:?}");
    }
    for key in keys {
        let record: String = store.query(&["GET", &key]);
        assert!(!format!("{key}{record}").contains(MARKER), "{record}");
        assert_eq!(serde_json::from_str::<Value>(&record).unwrap()["v"], 1);
        assert!(store.query::<i64>(&["TTL", &key]) > 0);
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_record_that_it_cannot_read_is_passed_over() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let [one, two] = [(); 2].map(|()| replica(&api, &store.url(), &[]));
    let mut app = App::new(&one.url, "Go");
    app.step().await;
    store.has("turn", 1).await;
    for key in store.server.query::<Vec<String>>(&["KEYS", "*"]) {
        store.server.query::<()>(&["SET", &key, r#"{"v": 2, "record": []}"#]);
    }
    app.url.clone_from(&two.url);
    app.finish().await;
    assert!(total(&[&two], "ptc_store_errors_total").await > 0.0);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_thread_that_was_stored_without_its_pauses_goes_on() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let [one, two] = [(); 2].map(|()| replica(&api, &store.url(), &[]));
    let mut app = App { uses_thread: true, ..App::new(&one.url, "rounds=6") };
    for _ in 0..3 {
        app.step().await;
    }
    store.has("turn", 6).await;
    let mut removed = 0;
    for key in store.server.query::<Vec<String>>(&["KEYS", "ptc-gateway:turn:*"]) {
        let mut stored: Value = serde_json::from_str(&store.server.query::<String>(&["GET", &key])).unwrap();
        let totals = stored["record"]["thread"]["conversation"].as_object_mut().unwrap();
        removed += totals.remove("pauses").into_iter().count();
        store.server.query::<()>(&["SET", &key, &stored.to_string()]);
    }
    assert!(removed > 0);
    app.url.clone_from(&two.url);
    app.finish().await;

    App::new(&one.url, "rounds=6").named("whole").finish().await;
    let [whole, resumed] = [("whole", &one), ("default", &two)].map(async |(app, gateway)| {
        gateway.reaches("ptc_requests_in_flight", 0.0).await;
        let metrics = gateway.metrics().await;
        ["avoided", "avoided_high"]
            .map(|part| metrics.total(&format!("ptc_estimated_{part}_tokens_total app={app}")))
    });
    let ([central, high], [resumed_central, resumed_high]) = (whole.await, resumed.await);
    assert_close(resumed_central, central);
    // The high end has a turn for each of the three later pauses, and none for the two that were lost.
    assert!((2.0 * central..high).contains(&resumed_high), "{central} {resumed_high} {high}");
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn tls_and_a_password() {
    let (api, certificates, port) = (StandIn::start(), Certificates::new(), reserved_port().to_string());
    let [ca, cert, key] = ["ca", "cert", "key"].map(|name| certificates.file(name));
    let options = [
        "--requirepass",
        "p@ss",
        "--tls-port",
        &port,
        "--tls-auth-clients",
        "no",
        "--tls-cert-file",
        &cert,
        "--tls-key-file",
        &key,
    ];
    let _store = Valkey::start_on(reserved_port(), &options).await;
    let with_password = |password| {
        replica(&api, &format!("rediss://:{password}@127.0.0.1:{port}"), &[("containers.store_ca_file", &ca)])
    };
    let [one, two, wrong] = ["p%40ss", "p%40ss", "hunter2"].map(with_password);
    hand_over(forgetful(&one, "Go"), &two).await;

    wrong.logs("the shared store is down").await;
    assert!(!wrong.log().contains("hunter2"));
    forgetful(&wrong, "Go").finish().await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn after_a_restart_the_status_shows_a_waiting_pause_until_it_is_answered() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let first = replica(&api, &store.url(), &[]);
    let mut app = App::new(&first.url, "rounds=1").named("shop");
    app.step().await;
    store.has("pause", 1).await;
    drop(first);

    let [restarted, other] = [(); 2].map(|()| replica(&api, &store.url(), &[]));
    let waiting = async || restarted.admin("/status.json").await.json()["containers"]["deadlines"][0].clone();
    eventually("the pause", async || waiting().await["app"] == "shop").await;
    assert_eq!(waiting().await["tools"], json!(["query"]));
    assert_eq!(restarted.total("ptc_pending_calls").await, 0.0);
    app.url.clone_from(&other.url);
    app.step().await;
    eventually("its end", async || waiting().await.is_null()).await;
    assert_eq!(restarted.admin("/status.json").await.json()["containers"]["may_lack_pauses"], false);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn an_acl_without_scan_costs_only_the_view_of_earlier_pauses() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    store.server.query::<()>(&["ACL", "SETUSER", "default", "-scan"]);
    let [one, two] = [(); 2].map(|()| replica(&api, &store.url(), &[]));
    two.logs("will lack the pauses from before").await;
    hand_over(forgetful(&one, "rounds=1"), &two).await;
    assert_eq!(two.total("ptc_store_errors_total").await, 0.0);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn code_that_is_unfinished_in_any_way_gets_its_container_on_the_other_replica() {
    for run in doubtful_runs().into_iter().chain(runs_without_callers()) {
        let (api, store) = (Script::start(), DistantStore::start().await);
        let [one, two] = [(); 2].map(|()| gateway_to(&api.url, &[("containers.store", &store.url())]));
        two.send(&run.begin(&api, &one, false).await).await;
        assert_eq!(api.last_json()["container"], "container_1", "{}", run.name);
    }
}
