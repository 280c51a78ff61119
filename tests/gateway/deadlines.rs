//! Whose deadline was missed, and why.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{
    findings::query_with,
    ledger::gauges,
    request_log::{REQUEST_LOG, lines_where, record_of},
    rig::{Script, gateway_to, typed, with_script, with_stand_in},
    store::DistantStore,
    support::{
        app::{App, with},
        events,
        gateway::Gateway,
        messages::*,
        server::{self, full},
        stand_in::StandIn,
    },
};

#[tokio::test]
async fn results_that_wait_for_a_slow_api_are_not_counting_down_and_never_become_overdue() {
    let (api, answers) = (Script::default(), Arc::new(Semaphore::new(2)));
    let (serving, permits) = (api.clone(), answers.clone());
    let url = server::serve(move |request| {
        let (api, permits) = (serving.clone(), permits.clone());
        async move {
            let answer = api.answer(request).await;
            permits.acquire().await.unwrap().forget();
            answer
        }
    });
    let gateway = gateway_to(&url, &[("containers.call_timeout", "3s")]);
    api.then_message(&pause(), false);
    gateway.send(&request(json!({}))).await;
    api.then_message(&paused_on(json!([script(), hidden_call("toolu_2")])), false);
    gateway.client.send(gateway.post("/v1/messages").header("ptc-gateway-app", "later"), "{}").await;

    let results = resuming(json!([result("toolu_1", "[]")])).to_string();
    let slow = gateway.client.open(gateway.post("/v1/messages"), full(results));
    let meanwhile = async {
        gateway.reaches("ptc_pending_calls", 1.0).await;
        assert!(gateway.metrics().await.values("ptc_pending_deadline_seconds app=default").is_empty());
        // The later pause has the later deadline, so by now both have passed.
        gateway.reaches("ptc_calls_overdue_total app=later", 1.0).await;
        answers.add_permits(1);
    };
    assert_eq!(tokio::join!(slow, meanwhile).0.unwrap().status(), 200);
    assert_eq!(gateway.total("ptc_calls_overdue_total").await, 1.0);
}

/// Three pauses begin on one gateway. The results of the first never come. Those of the others go to
/// `answering`, where a rule refuses one and the API fails the other.
async fn assert_causes_are_told_apart(pausing: &Gateway, answering: &Gateway) {
    let mut apps =
        ["no_results", "refused", "not_accepted"].map(|cause| App::new(&pausing.url, "calls=2").named(cause));
    for app in &mut apps {
        app.step().await;
        app.url.clone_from(&answering.url);
    }
    let [_, refused, failed] = &mut apps;
    refused.last_blocks().push(text("Hurry"));
    failed.headers.push(("stand-in-fault", "overloaded".into()));
    assert_eq!([refused.step().await.status, failed.step().await.status], [400, 529]);

    for cause in ["no_results", "refused", "not_accepted"] {
        pausing.reaches(&format!("ptc_calls_overdue_total app={cause} tool=query cause={cause}"), 2.0).await;
        let lines = lines_where(pausing, 1, |line| line["cause"] == cause).await;
        assert_eq!([&lines[0]["app"], &lines[0]["tool"]], [cause, "query"]);
        assert!(lines[0]["conversation"].as_str().unwrap().starts_with("toolu_"));
    }
    assert_eq!(pausing.total("ptc_calls_overdue_total").await, 6.0);
}

const SHORT_DEADLINE: [(&str, &str); 2] = [("containers.call_timeout", "3s"), ("log.format", "json")];

#[tokio::test]
async fn an_overdue_call_names_its_app_tool_conversation_and_cause() {
    let (_api, gateway) = with_stand_in(&SHORT_DEADLINE);
    assert_causes_are_told_apart(&gateway, &gateway).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn the_cause_is_known_also_where_the_results_went_to_another_replica() {
    let (api, store) = (StandIn::start(), DistantStore::start().await);
    let url = store.url();
    let settings = [&SHORT_DEADLINE[..], &[("containers.store", &url)]].concat();
    let [one, two] = [(); 2].map(|()| gateway_to(&api.url, &settings));
    assert_causes_are_told_apart(&one, &two).await;
}

#[tokio::test]
async fn a_pause_whose_results_were_refused_says_so_until_they_are_sent_again() {
    let (_api, gateway) = with_stand_in(&[]);
    for (style, mut app) in App::new(&gateway.url, "rounds=1").in_each_style() {
        app.step().await;
        let mut chatty = app.clone();
        chatty.last_blocks().push(text("Hurry"));
        assert_eq!(chatty.step().await.status, 400);

        let selector = format!("ptc_pending_deadline_seconds app={style} cause=refused");
        assert_eq!(gateway.metrics().await.values(&selector).len(), 1, "{style}");
        let status = gateway.admin("/status.json").await.json();
        assert_eq!(status["containers"]["deadlines"][0]["cause"], "refused");
        app.finish().await;
        assert_eq!(gauges(&gateway).await[3], 0.0);
    }
}

#[tokio::test]
async fn a_refusal_for_a_missing_result_leaves_the_wait_to_the_tool() {
    let (_api, gateway) = with_stand_in(&[("containers.call_timeout", "2s")]);
    let mut apps = App::new(&gateway.url, "rounds=1 calls=2").in_each_style();
    for (_, app) in &mut apps {
        app.step().await;
        let mut hasty = app.clone();
        hasty.last_blocks().pop();
        assert_eq!(hasty.step().await.findings(), "result-missing=deny");
    }
    gateway.reaches("ptc_calls_overdue_total cause=no_results", 8.0).await;
    for (_, app) in &mut apps {
        app.finish().await;
    }
    assert_eq!(gateway.total("ptc_results_near_deadline_total").await, 8.0);
}

#[tokio::test]
async fn with_log_requests_every_missed_deadline_has_its_own_line() {
    let (_api, gateway) = with_stand_in(&[REQUEST_LOG, &[("containers.call_timeout", "1ms")]].concat());
    let mut conversations = Vec::new();
    for _ in 0..3 {
        let reply = App::new(&gateway.url, "Go").step().await;
        conversations.push(record_of(&gateway, &reply).await["conversation"].clone());
    }
    for conversation in conversations {
        let is_its_record =
            |line: &Value| line["message"] == "missed deadline" && line["conversation"] == conversation;
        assert!(lines_where(&gateway, 1, is_its_record).await[0]["deadline"].is_string());
    }
}

#[tokio::test]
async fn a_timeout_names_its_tool_but_no_other_text_from_stderr() {
    let (api, gateway) = with_script(&[("server.app", "shop")]);
    let mut output = script_output("");
    let lines = ["['query']", "['query', 'other']", "['printed by the script']", "query"];
    output["content"]["stderr"] =
        lines.map(|tool| format!("TimeoutError: Calling tool {tool} timed out\n")).concat().into();
    for as_stream in [false, true] {
        api.then_message(&response(json!({"content": [output, text("It failed.")]})), as_stream);
        gateway.send(&resuming(json!([result("toolu_1", "[]")]))).await;
    }
    let metrics = gateway.metrics().await;
    let timeouts = ["query", "unknown"]
        .map(|tool| metrics.total(&format!("ptc_call_timeouts_total app=shop tool={tool}")));
    assert_eq!(timeouts, [4.0, 4.0]);
    assert!(!metrics.0.contains("printed"));
}

/// Pauses through one gateway, and sends the results through the other in each way that is not read.
async fn assert_unread_results_end_their_pause(api: &Script, pausing: &Gateway, answering: &Gateway) {
    let of_run = |value: Value, run: &str| value.to_string().replace("toolu_1", &format!("toolu_{run}"));
    let pause = async |app: &str| {
        api.then(typed("application/json", of_run(pause(), app)));
        let head = pausing.post("/v1/messages").header("ptc-gateway-app", app).header("authorization", app);
        pausing.client.send(head, "{}").await;
    };
    let results = resuming(json!([result("toolu_1", "[]")]));
    let ended = response(json!({"content": [script_output("3"), text("Three")]}));
    let too_large = with(results.clone(), json!({"system": "x".repeat(70_000)}));
    let schema = (0..130).fold(json!({}), |inner, _| json!({"items": inner}));
    let too_complex = with(results.clone(), json!({"tools": [query_with(json!({"input_schema": schema}))]}));

    pause("abandoned").await;
    for (app, body, encoding, is_response_read) in [
        ("too_large", &too_large, "identity", true),
        ("too_complex", &too_complex, "identity", true),
        ("encoded", &results, "br", true),
        ("malformed", &results, "gzip", true),
        ("both_ways", &results, "br", false),
    ] {
        pause(app).await;
        let mut response = typed(
            "text/event-stream",
            events::of(&ended).concat().replace("toolu_1", &format!("toolu_{app}")),
        );
        if !is_response_read {
            response.headers_mut().insert("content-encoding", "br".parse().unwrap());
        }
        api.then(response);
        let head =
            answering.post("/v1/messages").header("content-encoding", encoding).header("authorization", app);
        assert_eq!(answering.client.send(head, of_run(body.clone(), app)).await.status, 200, "{app}");
    }
    assert_eq!(answering.total("ptc_uninspected_total").await, 6.0);

    // It has the latest deadline, so by then all have passed.
    pause("last").await;
    pausing.reaches("ptc_calls_overdue_total app=last", 1.0).await;
    assert_eq!(pausing.total("ptc_calls_overdue_total app=abandoned").await, 1.0);
    assert_eq!(pausing.total("ptc_calls_overdue_total").await, 2.0);
}

const READING_LITTLE: [(&str, &str); 3] =
    [("containers.call_timeout", "2s"), ("server.mode", "observe"), ("limits.body", "64KiB")];

#[tokio::test]
async fn results_that_pass_uninspected_end_their_own_pause_and_no_other() {
    let (api, gateway) = with_script(&READING_LITTLE);
    assert_unread_results_end_their_pause(&api, &gateway, &gateway).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn results_that_pass_another_replica_uninspected_end_their_pause_too() {
    let (api, store) = (Script::start(), DistantStore::start().await);
    let url = store.url();
    let settings = [&READING_LITTLE[..], &[("containers.store", &url)]].concat();
    let [one, two] = [(); 2].map(|()| gateway_to(&api.url, &settings));
    assert_unread_results_end_their_pause(&api, &one, &two).await;
}
