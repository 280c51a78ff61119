//! `[apps.NAME] cache`.

use rustix::process::Signal;
use serde_json::json;
use tempfile::NamedTempFile;

use crate::{
    rig::{WithClock, assert_close, assert_has, binary, gateway_to, run, with_script},
    support::{
        agent::{Agent, Markers},
        app::{App, with},
        client::Reply,
        gateway::{Gateway, serve},
        messages::*,
        stand_in::{StandIn, error},
    },
};

fn added(reply: &Reply) -> &str {
    reply.header("ptc-gateway-cache")
}

#[tokio::test]
async fn it_adds_one_key_to_a_request_without_a_marker_and_changes_no_other() {
    let settings = [
        ("apps.shop.cache", "5m"),
        ("apps.chat.cache", "1h"),
        ("apps.lab.cache", "5m"),
        ("apps.lab.mode", "observe"),
    ];
    let (api, gateway) = with_script(&settings);
    let send = async |app, path, body: &str| {
        let reply =
            gateway.client.send(gateway.post(path).header("ptc-gateway-app", app), body.to_owned()).await;
        assert!(!reply.headers.contains_key("ptc-gateway-findings"));
        (added(&reply).to_owned(), String::from_utf8(api.last().into_body().into()).unwrap())
    };
    let plain = "{ \"model\": \"m\",\n \"messages\": [] }";
    for (app, lifetime, marker) in
        [("shop", "5m", r#"{"type":"ephemeral"}"#), ("chat", "1h", r#"{"type":"ephemeral","ttl":"1h"}"#)]
    {
        let expected = format!("{{\"cache_control\":{marker},{}", &plain[1..]);
        assert_eq!(send(app, "/v1/messages", plain).await, (lifetime.to_owned(), expected));
    }

    let marker = json!({"cache_control": {"type": "ephemeral"}});
    let block = json!([with(text("Hello"), marker.clone())]);
    let marked = [marker, json!({"system": block}), json!({"messages": [user(block)]})]
        .map(|more| request(more).to_string());
    let unchanged = [
        ("lab", "/v1/messages", plain),
        ("other", "/v1/messages", plain),
        ("shop", "/v1/messages/count_tokens", plain),
    ];
    for (app, path, body) in marked.iter().map(|body| ("shop", "/v1/messages", &**body)).chain(unchanged) {
        assert_eq!(send(app, path, body).await, (String::new(), body.to_owned()));
    }
    assert_has(gateway.log(), "an app sets cache, but observe mode changes no request");
}

#[tokio::test]
async fn it_bills_as_the_apps_own_top_level_marker_would() {
    let rig = WithClock::start(false, &[("apps.added.cache", "5m"), ("apps.added_on_thread.cache", "5m")]);
    for (name, uses_thread) in [("added", false), ("added_on_thread", true)] {
        let own = Agent { markers: Markers::TopLevel, uses_thread, ..Agent::default() };
        let expected = rig.bill(&own, &format!("own-{name}"), 2).await;
        assert_close(rig.bill(&Agent { markers: Markers::None, ..own }, name, 2).await, expected);
    }
    assert_eq!(rig.gateway.total("ptc_cache_misses_total").await, 0.0);
}

#[tokio::test]
async fn it_goes_with_a_repair() {
    let api = StandIn::start();
    let gateway = gateway_to(&api.url, &[("apps.default.cache", "5m")]);
    let replies = App { drops_container: true, ..App::new(&gateway.url, "rounds=1") }.run().await;
    assert_eq!(
        (replies[1].status, replies[1].findings(), added(&replies[1])),
        (200, "container-missing=repair", "5m")
    );
}

#[tokio::test]
async fn a_thread_keeps_what_it_began_with_whatever_the_settings_become() {
    let (api, file) = (StandIn::start(), NamedTempFile::new().unwrap());
    let mut command = serve(binary(), &api.url, &[]);
    command.arg("--config").arg(file.path());
    let (gateway, mut threads) = (Gateway::spawn(command), Vec::new());
    for (settings, lifetime) in [("", ""), ("cache = '5m'", "5m"), ("cache = '1h'", "1h"), ("team = 'a'", "")]
    {
        std::fs::write(&file, format!("[apps.default]\n{settings}")).unwrap();
        let reloads = gateway.total("ptc_settings_reloads_total").await;
        gateway.signal(Signal::HUP);
        crate::support::eventually("a reload", async || {
            gateway.total("ptc_settings_reloads_total").await > reloads
        })
        .await;
        threads.push((App { uses_thread: true, ..App::new(&gateway.url, "rounds=9") }, lifetime));
        for (app, lifetime) in &mut threads {
            let reply = app.step().await;
            assert_eq!((reply.status, added(&reply)), (200, *lifetime));
        }
    }
    assert_eq!(api.tally("requests"), 10, "none was sent again");
}

#[tokio::test]
async fn an_unknown_thread_goes_on_unchanged_or_is_sent_again() {
    let api = StandIn::start();
    let [first, second] = [(); 2].map(|()| gateway_to(&api.url, &[("apps.default.cache", "5m")]));
    for (began_at, status) in [(&api.url, 200), (&first.url, 404)] {
        let mut app = App { uses_thread: true, ..App::new(began_at, "rounds=3") };
        app.step().await;
        app.url.clone_from(&second.url);
        let reply = app.send(&app.next_request()).await;
        assert_eq!((reply.status, added(&reply)), (status, ""));
        if status == 200 {
            app.take(&reply.json());
        }
        app.finish().await;
    }
}

#[tokio::test]
async fn another_400_on_an_unknown_thread_passes_whole() {
    let (api, gateway) = with_script(&[("apps.default.cache", "5m")]);
    for message in ["no".to_owned(), "no ".repeat(100_000)] {
        api.then(error(400, "invalid_request_error", &message));
        let reply = gateway.send(&continuing("msg_0", [user(json!("Hello"))])).await;
        assert_eq!((reply.status, reply.error_message()), (400, message));
    }
}

#[test]
fn another_lifetime_is_refused_at_the_start() {
    let ran = run(&mut serve(binary(), "http://127.0.0.1:9", &[("apps.shop.cache", "10m")]), "");
    assert_has(ran.stderr, "expected `5m` or `1h`");
}
