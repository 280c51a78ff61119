//! A store that is slow, or does not answer.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{DistantStore, ROUND_TRIP, forgetful, hand_over, replica, total};
use crate::{
    rig::{assert_close, assert_has},
    support::{app::App, delay_line::DelayLine, eventually, stand_in::StandIn, valkey::Valkey},
};

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn every_repair_succeeds_however_slow_the_round_trip_and_the_latency_shows() {
    for (milliseconds, below) in [(30, "0.025"), (60, "0.05"), (300, "0.25")] {
        let (api, store) = (StandIn::start(), Valkey::start().await);
        let line = DelayLine::to(store.port, Duration::from_millis(milliseconds));
        let [one, two] = [(); 2].map(|()| replica(&api, &line.redis_url(), &[]));
        let apps = (0..30).flat_map(|_| forgetful(&one, "rounds=1 calls=2").in_each_style());
        join_all(apps.map(|(_, app)| hand_over(app, &two))).await;

        assert_eq!(total(&[&two], "ptc_call_wait_seconds_count").await, 240.0);
        assert_eq!(two.total("ptc_hidden_result_bytes_total").await, api.tally("hidden_bytes") as f64);
        assert!(two.total("ptc_store_latency_seconds_count").await > 120.0);
        assert_eq!(
            two.metrics().await.values(&format!("ptc_store_latency_seconds_bucket le={below}")),
            [0.0]
        );
        one.reaches("ptc_pending_calls", 0.0).await;
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_repair_finds_an_entry_that_was_still_on_its_way_to_the_store() {
    for round_trips in [[400, 0], [600, 300]] {
        let (api, store) = (StandIn::start(), Valkey::start().await);
        let lines = round_trips.map(|time| DelayLine::to(store.port, Duration::from_millis(time)));
        let [far, near] = lines.each_ref().map(|line| replica(&api, &line.redis_url(), &[]));
        for (_, app) in forgetful(&far, "rounds=1").in_each_style() {
            hand_over(app, &near).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn replies_that_come_too_late_for_a_request_still_count_it_rightly() {
    let (api, store) = (StandIn::start(), Valkey::start().await);
    let line = DelayLine::to(store.port, ROUND_TRIP * 3);
    let (near, far) = (replica(&api, &store.url(), &[]), replica(&api, &line.redis_url(), &[]));
    App::new(&near.url, "rounds=1").named("still").finish().await;
    for (style, mut app) in App::new(&near.url, "rounds=1").in_each_style() {
        app.step().await;
        app.url.clone_from(&far.url);
        app.finish().await;
        for name in ["ptc_estimated_avoided_tokens_total", "ptc_estimated_container_seconds_total"] {
            let expected = total(&[&near], &format!("{name} app=still")).await;
            assert_close(total(&[&near, &far], &format!("{name} app={style}")).await, expected);
        }
    }
    assert_eq!(far.total("ptc_call_wait_seconds_count").await, 4.0);
    near.reaches("ptc_pending_calls", 0.0).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn while_the_store_cannot_say_a_lost_container_is_never_a_final_refusal() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let [one, two] = [(); 2].map(|()| replica(&api, &store.url(), &[]));
    let mut apps = forgetful(&one, "rounds=1").in_each_style();
    let ([(_, before), _, (_, thread), _], mut meanwhile) = (&mut apps, forgetful(&one, "rounds=1"));
    before.step().await;
    thread.step().await;
    store.has("turn", 3).await;

    store.line.hold(true);
    // The first request waits for it in vain. For the others it is down.
    before.url.clone_from(&two.url);
    assert_eq!(before.step().await.status, 503);
    one.reaches("ptc_store_up", 0.0).await;
    meanwhile.step().await;
    let mut apps = [(before, 503), (&mut meanwhile, 503), (thread, 400)];
    for (app, status) in &mut apps {
        app.url.clone_from(&two.url);
        let reply = app.step().await;
        assert_eq!((reply.status, reply.header("x-should-retry")), (*status, "true"));
        assert_has(reply.error_message(), if *status == 503 { "shared store" } else { "container_id" });
    }
    assert_eq!(two.total("ptc_findings_total action=deny").await, 0.0);

    store.line.hold(false);
    for (app, _) in apps {
        eventually("the repair", async || {
            let reply = app.step().await;
            assert!(reply.status == 200 || reply.header("x-should-retry") == "true", "{reply:?}");
            reply.status == 200
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_store_that_stalls_after_a_first_miss_has_not_said_that_there_is_no_entry() {
    let (api, store) = (StandIn::start(), Valkey::start().await);
    let line = DelayLine::to(store.port, ROUND_TRIP);
    let gateway = replica(&api, &line.redis_url(), &[]);
    let mut unseen = App { drops_container: true, ..App::new(&api.url, "Go") };
    unseen.step().await;
    unseen.url.clone_from(&gateway.url);
    let replies = async || gateway.total("ptc_store_latency_seconds_count").await;
    let before = replies().await;
    let stall = async {
        eventually("the first miss", async || replies().await >= before + 2.0).await;
        line.hold(true);
    };
    assert_eq!(tokio::join!(unseen.step(), stall).0.status, 503);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_refusal_is_final_where_the_store_has_no_entry_or_another_rule_denies() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let gateway = replica(&api, &store.url(), &[]);
    let mut unseen = App { drops_container: true, ..App::new(&api.url, "Go") };
    unseen.step().await;
    unseen.url.clone_from(&gateway.url);
    let reply = unseen.step().await;
    assert_eq!((reply.status, reply.findings()), (400, "container-missing=deny"));

    store.line.hold(true);
    unseen.last_blocks().push(json!({"type": "text", "text": "Hurry"}));
    let reply = unseen.step().await;
    assert_eq!((reply.status, reply.findings()), (400, "results-only=deny, container-missing=warn"));
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn requests_of_very_many_values_wait_for_the_store_side_by_side() {
    const COUNT: usize = 6;
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let one = replica(&api, &store.url(), &[]);
    // So long that none of them gives up and makes way for the next.
    let two = replica(&api, &store.url(), &[("containers.store_timeout", "5m")]);
    let mut apps = vec![forgetful(&one, "rounds=1"); COUNT];
    for app in &mut apps {
        app.step().await;
        app.options["padding"] = Value::from(vec![0; 60_000]);
        app.url.clone_from(&two.url);
    }
    store.has("turn", COUNT).await;

    store.line.hold(true);
    let release = async {
        eventually("every look-up", async || store.line.count_held("ptc-gateway:turn:") == COUNT).await;
        store.line.hold(false);
    };
    for reply in tokio::join!(join_all(apps.iter_mut().map(App::step)), release).0 {
        assert_eq!(reply.findings(), "container-missing=repair");
    }
}
