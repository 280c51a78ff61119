//! The id that ties a conversation's exchanges together.

use std::{borrow::Borrow, collections::HashSet, rc::Rc};

use serde_json::{Value, json};

use crate::{
    request_log::{REQUEST_LOG, lines_where, record_of},
    rig::{gateway_to, with_script, with_stand_in},
    store::DistantStore,
    support::{
        app::{App, direct_tool, with},
        gateway::Gateway,
        messages::*,
        stand_in::StandIn,
    },
};

async fn step_on(gateway: &Gateway, app: &mut App) -> Value {
    app.url.clone_from(&gateway.url);
    record_of(gateway, &app.step().await).await["conversation"].clone()
}

/// Runs the app to its end and asks a second question, with each request on the gateway that `next` gives.
async fn ids<G: Borrow<Gateway>>(mut app: App, mut next: impl FnMut() -> G) -> HashSet<Value> {
    let mut ids = HashSet::new();
    for _ in 0..2 {
        while app.has_to_answer() {
            ids.insert(step_on(next().borrow(), &mut app).await);
        }
        app.say("rounds=1");
    }
    ids
}

fn in_each_style_and_calling() -> impl Iterator<Item = (&'static str, App)> {
    let programmatic = App::new("", "rounds=2 calls=2");
    let direct = programmatic.clone().with(json!({"tools": [direct_tool("query")]}));
    [programmatic, direct].into_iter().flat_map(|app| app.in_each_style())
}

#[track_caller]
fn only(ids: HashSet<Value>) -> String {
    let [id] = Vec::from_iter(ids).try_into().unwrap();
    id.as_str().unwrap().to_owned()
}

#[tokio::test]
async fn it_is_the_same_on_every_turn_and_differs_between_two_runs_of_one_prompt() {
    let (_api, gateway) = with_stand_in(REQUEST_LOG);
    for (style, app) in in_each_style_and_calling() {
        let first = only(ids(app.clone(), || &gateway).await);
        assert!(first.starts_with("toolu_"), "{style}: {first}");
        assert_ne!(first, only(ids(app, || &gateway).await), "{style}");
    }
}

#[tokio::test]
async fn a_full_history_keeps_it_across_restarts_with_no_store() {
    let api = StandIn::start();
    for (_, app) in in_each_style_and_calling().filter(|(_, app)| !app.uses_thread) {
        only(ids(app, || gateway_to(&api.url, REQUEST_LOG)).await);
    }
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn a_thread_keeps_it_across_replicas_and_restarts_through_the_store() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let url = store.url();
    let settings = [REQUEST_LOG, &[("containers.store", &*url)]].concat();
    for (_, app) in in_each_style_and_calling().filter(|(_, app)| app.uses_thread) {
        // Each stays up, because a thread without PTC does not wait for its write to the store.
        let mut replicas = Vec::new();
        let new_replica = || Rc::clone(replicas.push_mut(Rc::new(gateway_to(&api.url, &settings))));
        only(ids(app, new_replica).await);
    }
}

#[tokio::test]
async fn a_thread_keeps_it_when_it_is_replayed_or_its_token_rotates_in_a_pause() {
    let (api, gateway) = with_stand_in(REQUEST_LOG);
    let mut app = App { uses_thread: true, ..App::new("", "rounds=5") };
    let mut ids = HashSet::new();
    for turn in 0..6 {
        match turn {
            2 => api.forget_threads(),
            4 => app.key = "key-two".into(),
            _ => {}
        }
        ids.insert(step_on(&gateway, &mut app).await);
    }
    only(ids);
}

#[tokio::test]
async fn a_thread_that_the_gateway_does_not_know_is_named_by_the_call_that_it_answers() {
    let api = StandIn::start();
    let [before, after] = [(); 2].map(|()| gateway_to(&api.url, REQUEST_LOG));
    let mut app = App { uses_thread: true, ..App::new("", "rounds=3") };
    let first = step_on(&before, &mut app).await;
    assert_eq!(only(ids(app, || &after).await), first);
}

#[tokio::test]
async fn a_header_names_it_and_only_the_gateways_own_header_is_removed() {
    let (api, gateway) = with_script(REQUEST_LOG);
    let [own, claude_code] = [("ptc-gateway-conversation", "ticket 7"), ("x-claude-code-session-id", "abc")];
    for (headers, path) in
        [(&[claude_code][..], "/v1/messages"), (&[own, claude_code], "/v1/messages"), (&[own], "/v1/files")]
    {
        let head = headers.iter().fold(gateway.post(path), |head, (name, value)| head.header(*name, *value));
        gateway.client.send(head, resuming(json!([result("toolu_1", "")])).to_string()).await;
        let sent = api.last();
        assert_eq!(
            [own, claude_code].map(|(name, _)| sent.headers().contains_key(name)),
            [false, headers.contains(&claude_code)]
        );
    }
    let records = lines_where(&gateway, 3, |line| line["message"] == "request").await;
    assert_eq!(
        Vec::from_iter(records.iter().map(|record| &record["conversation"])),
        ["abc", "ticket 7", "ticket 7"]
    );
}

#[tokio::test]
async fn it_begins_with_the_first_call_of_any_kind_and_survives_a_dropped_script() {
    let (api, gateway) = with_script(REQUEST_LOG);
    let search = with(script(), json!({"id": "srvtoolu_9", "name": "web_search"}));
    let later_call = response(json!({"content": [direct_call("toolu_2")]}));
    let cases = [
        (request(json!({})), response(json!({})), Value::Null),
        (request(json!({})), response(json!({"content": [search]})), json!("srvtoolu_9")),
        (answering(json!([search]), json!("And?")), later_call.clone(), json!("srvtoolu_9")),
        (
            answering(json!([hidden_call("toolu_1")]), json!([result("toolu_1", "")])),
            later_call.clone(),
            json!("toolu_1"),
        ),
        // The history of a request that passed unread may hold an earlier call.
        (json!([]), later_call, Value::Null),
    ];
    for (count, (request, response, expected)) in (1..).zip(cases) {
        api.then_message(&response, true);
        gateway.send(&request).await;
        let records = lines_where(&gateway, count, |line| line["message"] == "request").await;
        assert_eq!(records[count - 1]["conversation"], expected, "{request}");
    }
}
