//! What the gateway mends or explains because it saw the responses before.

use serde_json::{Value, json};

use crate::{
    rig::{gzip, with_script, with_stand_in},
    support::{
        app::{App, direct_tool, with},
        messages::*,
        stand_in::{CONTAINER_REQUIRED, error},
    },
};

fn lacking_container() -> Value {
    without(resuming(json!([result("toolu_1", "[]")])), "container")
}

#[tokio::test]
async fn a_client_that_drops_the_container_fails_alone_and_finishes_through_the_gateway() {
    let (api, gateway) = with_stand_in(&[]);
    let forgetful = |url| App { drops_container: true, ..App::new(url, "rounds=3 calls=2") }.in_each_style();
    for (style, mut app) in forgetful(&api.url) {
        assert_eq!(app.run().await[1].error_message(), CONTAINER_REQUIRED, "{style}");
    }
    for (style, mut app) in forgetful(&gateway.url) {
        let replies = app.run().await;
        let seen: Vec<_> = replies.iter().map(|reply| (reply.status, reply.findings())).collect();
        let repaired = (200, "container-missing=repair");
        assert_eq!(seen, [(200, ""), repaired, repaired, repaired], "{style}");
    }
    assert_eq!(gateway.total("ptc_findings_total rule=container-missing action=repair").await, 12.0);
}

#[tokio::test]
async fn the_id_is_spliced_in_and_every_other_byte_stays() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&pause(), false);
    gateway.send(&request(json!({}))).await;

    let rest = &format!("{:#}", lacking_container())[1..];
    for (sent, expected) in [
        ("{", r#"{"container":"container_1","#),
        (r#"{ "container" :	null ,"#, r#"{ "container" :	"container_1" ,"#),
        (r#"{"container": { "skills": [] },"#, r#"{"container": {"id":"container_1", "skills": [] },"#),
        (r#"{"container": {"id": null},"#, r#"{"container": {"id": "container_1"},"#),
    ] {
        let reply = gateway.client.send(gateway.post("/v1/messages"), format!("{sent}{rest}")).await;
        assert_eq!(reply.findings(), "container-missing=repair");
        assert_eq!(api.last().body(), &format!("{expected}{rest}"));
    }
}

#[tokio::test]
async fn a_gzipped_request_goes_on_repaired_and_unzipped() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&pause(), true);
    gateway.send(&request(json!({}))).await;
    let head = gateway.post("/v1/messages").header("content-encoding", "gzip");
    gateway.client.send(head, gzip(lacking_container().to_string())).await;
    assert!(!api.last().headers().contains_key("content-encoding"));
    assert_eq!(api.last_json()["container"], "container_1");
}

#[tokio::test]
async fn a_web_tool_unfinished_beside_a_direct_call_gets_its_container_too() {
    let (api, gateway) = with_script(&[]);
    let (tools, turn) = (
        json!({"tools": [web_tool(), direct_tool("query")]}),
        json!([script(), unfinished_search(), direct_call("toolu_1")]),
    );
    api.then_message(&paused_on(turn.clone()), true);
    gateway.send(&request(tools.clone())).await;
    let reply = gateway
        .send(&with(without(answering(turn, json!([result("toolu_1", "")])), "container"), tools))
        .await;
    assert_eq!(
        (reply.findings(), &api.last_json()["container"]),
        ("container-missing=repair", &json!("container_1"))
    );
}

#[tokio::test]
async fn each_run_gets_its_own_container_and_never_the_latest() {
    let (_api, gateway) = with_stand_in(&[]);
    let mut apps = [(); 3].map(|()| App { drops_container: true, ..App::new(&gateway.url, "Go") });
    for app in &mut apps {
        app.step().await;
    }
    for app in &mut apps {
        app.finish().await;
    }
}

#[tokio::test]
async fn another_runs_container_is_warned_of_and_left_in_place() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&pause(), false);
    gateway.send(&request(json!({}))).await;
    let wrong = with(lacking_container(), json!({"container": "container_2"}));
    assert_eq!(gateway.send(&wrong).await.findings(), "container-mismatch=warn");
    assert_eq!(api.last_json(), wrong);
}

#[tokio::test]
async fn a_dead_container_shows_its_age_and_is_never_dropped() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&with(pause(), json!({"content": [], "stop_reason": "end_turn"})), false);
    gateway.send(&request(json!({}))).await;
    let reusing = request(json!({"container": "container_1"}));

    api.then(error(500, "api_error", "Internal server error"));
    let reply = gateway.send(&reusing).await;
    assert_eq!(reply.findings(), "");
    reply.header("ptc-gateway-container-age").parse::<u64>().unwrap();

    api.then(error(404, "not_found_error", "Container not found: container_1"));
    gateway.send(&reusing).await;
    assert_eq!(gateway.send(&reusing).await.findings(), "container-expired=warn");
    assert_eq!(api.last_json(), reusing);
}

#[tokio::test]
async fn a_stripped_caller_is_named_and_its_result_counted_but_not_estimated() {
    let (api, gateway) = with_script(&[]);
    let stripped = answering(json!([script(), direct_call("toolu_1")]), json!([result("toolu_1", "")]));
    assert_eq!(gateway.send(&stripped).await.findings(), "");
    api.then_message(&pause(), false);
    gateway.send(&request(json!({}))).await;
    let estimated = gateway.total("ptc_estimated_responses_total").await;
    assert_eq!(gateway.send(&stripped).await.findings(), "caller-stripped=warn");
    assert_eq!(gateway.total("ptc_tool_results_total caller=programmatic").await, 1.0);
    assert_eq!(gateway.total("ptc_estimated_responses_total").await, estimated);
}

#[tokio::test]
async fn caching_middleware_that_marks_hidden_results_finishes_its_run() {
    let (api, gateway) = with_stand_in(&[]);
    for (url, expected) in [(&api.url, (400, "")), (&gateway.url, (200, "hidden-cache-control=repair"))] {
        for (style, mut app) in App::new(url, "Go").in_each_style() {
            app.step().await;
            app.last_blocks()[0]["cache_control"] = json!({"type": "ephemeral"});
            let reply = app.step().await;
            assert_eq!((reply.status, reply.findings()), expected, "{style}");
        }
    }
}

#[tokio::test]
async fn a_null_caller_goes_the_same_way_on_every_turn_so_the_cache_holds() {
    let (api, gateway) = with_script(&[]);
    let marked = with(result("toolu_1", "[]"), json!({"cache_control": {"type": "ephemeral"}}));
    let turn = |call| answering(json!([call]), json!([marked]));
    let (mut dumped, mut clean) =
        (turn(with(direct_call("toolu_1"), json!({"caller": null}))), turn(direct_call("toolu_1")));
    for _ in 0..2 {
        assert_eq!(gateway.send(&dumped).await.findings(), "caller-null=repair");
        assert_eq!(api.last().body(), &clean.to_string());
        for request in [&mut dumped, &mut clean] {
            request["messages"]
                .as_array_mut()
                .unwrap()
                .extend([assistant(json!("Done")), user(json!("More"))]);
        }
    }
}

#[tokio::test]
async fn a_request_that_is_denied_is_not_repaired_and_keeps_its_text() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&pause(), false);
    gateway.send(&request(json!({}))).await;
    let reply =
        gateway.send(&without(resuming(json!([result("toolu_1", ""), text("Hurry")])), "container")).await;
    assert_eq!((reply.findings(), api.count()), ("results-only=deny, container-missing=warn", 1));
    assert_eq!(gateway.total("ptc_findings_total action=repair").await, 0.0);
}
