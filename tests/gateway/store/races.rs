//! Tries that overlap on two replicas.

use std::sync::Arc;

use futures_util::future::join_all;
use http_body_util::BodyExt;
use tokio::sync::Semaphore;

use super::{DistantStore, replica, total};
use crate::{
    rig::{assert_close, gateway_to},
    support::{app::App, client::Client, eventually, gateway::Gateway, server, stand_in::StandIn},
};

/// Relays to the stand-in. A request with the header `held` waits for a permit first.
fn holding(api: &StandIn) -> (String, Arc<Semaphore>) {
    let (permits, target) = (Arc::new(Semaphore::new(0)), api.url.clone());
    let gate = permits.clone();
    let url = server::serve(move |mut request| {
        let (gate, target) = (gate.clone(), target.clone());
        async move {
            if request.headers().contains_key("held") {
                gate.acquire().await.unwrap().forget();
            }
            *request.uri_mut() = format!("{target}{}", request.uri()).parse().unwrap();
            let request = request.map(|body| body.map_err(std::io::Error::other).boxed());
            let response = Client::default().0.request(request).await.unwrap();
            Ok(response.map(|body| body.map_err(std::io::Error::other).boxed()))
        }
    });
    (url, permits)
}

fn on(gateway: &Gateway, app: &App, headers: &[(&'static str, &str)]) -> App {
    let headers =
        app.headers.iter().cloned().chain(headers.iter().map(|&(name, value)| (name, value.into())));
    App { url: gateway.url.clone(), headers: headers.collect(), ..app.clone() }
}

async fn paused(gateway: &Gateway, count: usize) -> Vec<App> {
    let mut apps = vec![App::new(&gateway.url, "rounds=1"); count];
    join_all(apps.iter_mut().map(App::step)).await;
    apps
}

/// Lets every deadline so far pass, and returns the calls that were counted overdue.
async fn overdue(gateway: &Gateway) -> f64 {
    App::new(&gateway.url, "rounds=1 calls=100").step().await;
    let count = async || gateway.total("ptc_calls_overdue_total").await;
    eventually("the last deadline", async || count().await >= 100.0).await;
    count().await - 100.0
}

fn three_replicas(upstream: &str, store: &DistantStore) -> [Gateway; 3] {
    [(); 3].map(|()| {
        gateway_to(upstream, &[("containers.store", &store.url()), ("containers.call_timeout", "8s")])
    })
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_first_try_that_fails_after_its_retry_has_succeeded_leaves_the_pause_answered() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let (upstream, permits) = holding(&api);
    let [tracking, first, second] = three_replicas(&upstream, &store);
    let apps = paused(&tracking, 40).await;
    let failing = apps.iter().map(async |app| {
        on(&first, app, &[("held", ""), ("stand-in-fault", "overloaded")]).step().await.status
    });
    let retrying = async {
        first.reaches("ptc_requests_in_flight", 40.0).await;
        join_all(apps.iter().map(async |app| on(&second, app, &[]).finish().await)).await;
        permits.add_permits(40);
    };
    assert_eq!(tokio::join!(join_all(failing), retrying).0, [529; 40]);

    assert_eq!(overdue(&tracking).await, 0.0);
    let settled = store.entries("pause").into_iter().filter(|entry| entry["record"]["state"] == "settled");
    assert_eq!(settled.count(), 40);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_retry_that_is_still_with_the_api_keeps_the_pause_from_being_overdue() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let ((upstream, first_may_fail), (slow_upstream, second_may_end)) = (holding(&api), holding(&api));
    let [tracking, first, _] = three_replicas(&upstream, &store);
    let second = gateway_to(&slow_upstream, &[("containers.store", &store.url())]);
    let app = paused(&tracking, 1).await.remove(0);
    let (mut failing, mut slow) = (
        on(&first, &app, &[("held", ""), ("stand-in-fault", "overloaded")]),
        on(&second, &app, &[("held", "")]),
    );
    let retry = async {
        first.reaches("ptc_requests_in_flight", 1.0).await;
        slow.finish().await;
    };
    let meanwhile = async {
        second.reaches("ptc_requests_in_flight", 1.0).await;
        first_may_fail.add_permits(1);
        assert_eq!(overdue(&tracking).await, 0.0);
        second_may_end.add_permits(1);
    };
    assert_eq!(tokio::join!(failing.step(), retry, meanwhile).0.status, 529);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn two_tries_that_overlap_and_both_succeed_count_once() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let (upstream, permits) = holding(&api);
    let [tracking, first, second] = three_replicas(&upstream, &store);
    App::new(&tracking.url, "rounds=1").finish().await;
    let apps = paused(&tracking, 20).await;
    let tries =
        apps.iter().flat_map(|app| [&first, &second].map(|gateway| on(gateway, app, &[("held", "")])));
    let release = async {
        first.reaches("ptc_requests_in_flight", 20.0).await;
        second.reaches("ptc_requests_in_flight", 20.0).await;
        permits.add_permits(40);
    };
    tokio::join!(join_all(tries.map(async |mut app| app.finish().await)), release);

    for name in
        ["ptc_hidden_result_bytes_total", "ptc_call_wait_seconds_count", "ptc_estimated_avoided_tokens_total"]
    {
        assert_close(total(&[&first, &second], name).await, 20.0 * total(&[&tracking], name).await);
    }
    assert_eq!(total(&[&first, &second], "ptc_billed_responses_total").await, 40.0);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_missed_fetch_does_not_make_a_container_younger() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let (one, two) = (replica(&api, &store.server.url(), &[]), replica(&api, &store.url(), &[]));
    let mut app = App::new(&one.url, "rounds=3");
    app.step().await;
    store.has("container", 1).await;
    let container = || store.entries("container").remove(0)["record"].take();
    let before = container();

    store.line.hold(true);
    assert_eq!(on(&two, &app, &[]).step().await.status, 200);
    store.line.hold(false);
    eventually("the second use", async || container()["last_seen"] != before["last_seen"]).await;
    assert_eq!(container()["first_seen"], before["first_seen"]);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_gateway_that_stops_first_finishes_its_writes_and_its_records() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let mut gateway = replica(&api, &store.url(), &[("log.requests", "true")]);
    App::new(&gateway.url, "rounds=1").finish().await;
    gateway.signal(rustix::process::Signal::TERM);
    assert!(gateway.exit_status().await.success());
    eventually("both records", async || gateway.log().matches(" outcome=").count() == 2).await;
    store.has("settled", 1).await;
}
