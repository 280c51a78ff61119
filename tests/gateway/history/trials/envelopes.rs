//! A changed arm's client sees only direct calling, and the API its own history.

use super::*;
use crate::{
    rig::{gzip, next_bytes, typed},
    support::{
        events,
        messages::{assistant, response, text, web_tool},
        model::{FINAL_ANSWER, blocks},
        server::full,
    },
};

#[track_caller]
pub(super) fn assert_direct(replies: &[Reply]) {
    for reply in replies {
        assert!(
            !reply.text().contains("code_execution") && !reply.text().contains("container_"),
            "{}",
            reply.text()
        );
    }
}

#[tokio::test]
async fn a_run_finishes_on_alternating_replicas_with_no_store_and_the_database_down() {
    let api = StandIn::start();
    let down = format!("postgres://nobody@127.0.0.1:{}/none", crate::support::server::reserved_port());
    let replicas = [(); 3].map(|()| Replica::start_on(&down, &api.url, &trial("programmatic", 1.0), &[]));
    let cached = replicas[0].app("rounds=3 calls=2").with(json!({"cache_control": {"type": "ephemeral"}}));
    for (style, app) in cached.in_each_style() {
        let (mut app, mut replies) = (App { headers: cached.headers.clone(), ..app }, Vec::new());
        for replica in replicas.iter().cycle().take(7) {
            if !app.has_to_answer() {
                app.say("rounds=2 calls=3");
            }
            app.url.clone_from(&replica.gateway.url);
            replies.push(app.step().await);
        }
        assert_eq!((arm_of(&replies).as_str(), app.has_to_answer()), (PROGRAMMATIC, false), "{style}");
        assert_direct(&replies);
        assert!(
            replies.iter().all(|reply| reply.findings().is_empty() && fallback(reply).is_empty()),
            "{replies:#?}"
        );
        assert!(number(&replies[6].json()["usage"]["cache_read_input_tokens"]) > 2000.0, "{style}");

        // Only the two calls that carry a script have long ids.
        let ids = app.messages.iter().flat_map(blocks).filter_map(|block| block["id"].as_str());
        assert_eq!(ids.filter(|id| id.len() > 64).count(), 2, "{style}");
    }
    assert_eq!((api.tally("altered_turns"), api.tally("hidden_bytes") / 2000), (0, 4 * 12));
}

#[tokio::test]
async fn a_thread_that_is_replayed_is_its_own_history() {
    let (api, replica) = with_trial("programmatic");
    for stream in [false, true] {
        let mut app = App { uses_thread: true, ..replica.app("rounds=2").with(json!({"stream": stream})) };
        for step in 0..9 {
            if !app.has_to_answer() {
                app.say("rounds=2");
            }
            if step % 2 == 0 {
                api.forget_threads();
            }
            let reply = app.step().await;
            assert_eq!((reply.status, reply.arm()), (200, PROGRAMMATIC), "{reply:?}");
            // A streamed answer on a thread may have had scripts that nothing carried. Later thinking then goes.
            assert!(stream || fallback(&reply).is_empty());
        }
    }
    assert_eq!(api.tally("altered_turns"), 0);
}

#[tokio::test]
async fn a_client_may_drop_callers_and_give_each_call_a_turn() {
    let (api, replica) = with_trial("programmatic");
    let mut app = replica.app("rounds=2 calls=3");
    while app.has_to_answer() {
        assert_eq!(fallback(&app.step().await), "");
        if app.has_to_answer() {
            let [mut calls, results] =
                [2, 1].map(|back| blocks(&app.messages[app.messages.len() - back]).to_vec());
            app.messages.truncate(app.messages.len() - 2);
            calls.iter_mut().for_each(|block| _ = block.as_object_mut().unwrap().remove("caller"));
            let mut turn = Vec::from_iter(calls.drain(..calls.len() - 3));
            for (call, result) in calls.into_iter().zip(results) {
                turn.push(call);
                app.messages.push(json!({"role": "assistant", "content": std::mem::take(&mut turn)}));
                app.messages.push(json!({"role": "user", "content": [result]}));
            }
        }
    }
    assert_eq!((api.tally("altered_turns"), api.tally("hidden_bytes") / 2000), (0, 6));
}

#[tokio::test]
async fn text_and_thinking_stream_as_they_come_and_a_script_gives_pings() {
    let (api, replica) = scripted("programmatic");

    let events = events::of(&response(json!({"content": [thinking("abc"), script(1), text("So")]})));
    let (app, mut feed) = (replica.app("Hello"), api.then_stream());
    feed.send_data(events[0].clone().into()).await.unwrap();
    let mut open = app.client.open(app.head(), full(app.next_request().to_string())).await.unwrap();
    assert_has(next_bytes(&mut open, 1).await, "message_start");
    let expected = [
        "ping",
        "thinking",
        "Hm.",
        "ping",
        "abc_ptc1",
        "ping",
        "ping",
        "ping",
        r#""index":1"#,
        r#""text":"So""#,
    ];
    for (event, expected) in events[1..].iter().zip(expected) {
        feed.send_data(event.clone().into()).await.unwrap();
        assert_has(next_bytes(&mut open, 1).await, expected);
    }
}

#[tokio::test]
async fn an_app_that_runs_code_itself_keeps_its_scripts_and_its_container() {
    let (_api, replica) = with_trial("programmatic");
    for stream in [false, true] {
        let mut app = replica
            .app("rounds=2")
            .with(json!({"tools": [code_tool(), direct_tool("query")], "stream": stream}));
        let replies = app.run().await;
        assert_eq!(arm_of(&replies), PROGRAMMATIC);
        let first = replies[0].json();
        assert_eq!(
            [&first["content"][2]["type"], &first["content"][3]["caller"]["type"]],
            ["server_tool_use", "direct"]
        );
        assert!(first["container"]["id"].is_string());

        app.say("rounds=2");
        app.step().await;
        app.last_blocks().push(text("Be brief."));
        assert_eq!(fallback(&app.step().await), "text_beside_results");
        app.finish().await;
    }
}

#[tokio::test]
async fn a_hold_out_carries_its_arm_in_the_same_way() {
    let api = StandIn::start();
    let replicas =
        [1.0, 0.0].map(|share| Replica::start_on("memory", &api.url, &trial("direct", share), &[]));
    let app = App::new(&replicas[0].gateway.url, "rounds=2")
        .named("shop")
        .with(json!({"thinking": {"type": "adaptive"}}));
    for (_, style) in app.in_each_style() {
        let mut app = App { headers: app.headers.clone(), ..style };
        let mut replies = vec![app.step().await];
        app.url.clone_from(&replicas[1].gateway.url);
        replies.extend(app.run().await);
        app.say("rounds=1");
        replies.extend(app.run().await);
        assert_eq!(arm_of(&replies), DIRECT);
    }
    assert_eq!((api.tally("altered_turns"), api.tally("hidden_bytes")), (0, 0));
}

#[tokio::test]
async fn a_count_is_of_the_restored_history() {
    let (api, replica) = with_trial("programmatic");
    let mut app = replica.app("rounds=2");
    app.step().await;
    let count = app.head().uri(format!("{}/v1/messages/count_tokens", app.url));
    assert_eq!(arm_of(&[app.client.send(count, app.next_request().to_string()).await]), PROGRAMMATIC);
    app.finish().await;
    assert_eq!(api.tally("count_tokens"), 1);
}

#[tokio::test]
async fn a_turn_that_paused_on_a_script_goes_on() {
    let (api, replica) = scripted("programmatic");
    let go_on = json!({"role": "user", "content": "Continue."});
    for (shown, stream) in
        [(vec![thinking("abc")], false), (vec![thinking("abc"), text("So")], true), (vec![text("So")], true)]
    {
        let (mut app, content) = (replica.app("Hello"), [&shown[..], &[script(1)]].concat());
        api.then_message(&response(json!({"content": content, "stop_reason": "pause_turn"})), stream);
        assert_eq!(app.step().await.json()["stop_reason"], "pause_turn");
        api.then_message(&response(json!({"content": [thinking("def"), text("Done")]})), stream);
        app.step().await;
        let expected = [app.messages[0].clone(), assistant(json!(shown)), go_on.clone()];
        assert_eq!(
            api.last_json()["messages"],
            json!(expected[..if shown.contains(&text("So")) { 3 } else { 1 }])
        );

        // What the model has signed since is bound to a history that later requests lack.
        app.say("More.");
        app.step().await;
        let sent = api.last_json();
        assert_eq!(
            [blocks(&sent["messages"][1]), blocks(&sent["messages"][2])],
            [&shown[..], &[text("Done")]]
        );
    }
}

#[tokio::test]
async fn a_response_with_nothing_to_show_leaves_no_empty_message() {
    let (api, replica) = scripted("programmatic");
    for stream in [false, true] {
        let mut app = replica.app("Hello");
        api.then_message(&response(json!({"content": [thinking("abc"), text("So")]})), stream);
        app.step().await;
        app.say("More.");
        api.then_message(&response(json!({"content": [script(1)], "stop_reason": "max_tokens"})), stream);
        assert_eq!(app.step().await.json()["content"], json!([]));
        app.say("Again.");
        app.step().await;
        assert_eq!(
            column(&api.last_json()["messages"], "role"),
            json!(["user", "assistant", "user", "user"])
        );
    }
}

#[tokio::test]
async fn the_scripts_of_an_apps_own_web_search_stay_in_sight() {
    let (api, replica) = scripted("programmatic");
    let filter = with(script(1), json!({"input": {"code": "await web_search()"}}));
    let own = [vec![filter], search(1).into(), vec![output(1)]].concat();
    let caller = json!({"type": "code_execution_20260120", "tool_id": "srvtoolu_2"});
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "query", "input": {}, "caller": caller});
    let content = [&own[..], &[script(2), call]].concat();
    for stream in [false, true] {
        let mut app = replica.app("Hello").with(json!({"tools": [web_tool(), direct_tool("query")]}));
        let pause =
            json!({"content": content, "stop_reason": "tool_use", "container": {"id": "container_1"}});
        api.then_message(&response(pause), stream);
        let shown = app.step().await.json();
        assert_eq!(
            (&blocks(&shown)[..4], &blocks(&shown)[4]["caller"]["type"]),
            (&own[..], &json!("direct"))
        );

        api.then_message(&response(json!({"content": [output(2), text("Done")]})), stream);
        assert_eq!(blocks(&app.step().await.json()), [text("Done")]);
        let sent = api.last_json();
        assert_eq!((blocks(&sent["messages"][1]), &sent["container"]), (&content[..], &json!("container_1")));
    }
}

#[tokio::test]
async fn a_client_may_reorder_calls() {
    let (api, replica) = with_trial("programmatic");
    let mut app = replica.app("rounds=1 calls=2").with(json!({"thinking": null}));
    app.step().await;
    app.messages[1]["content"].as_array_mut().unwrap().swap(1, 2);
    assert_eq!((fallback(&app.step().await), api.tally("hidden_bytes") / 2000), ("", 2));
}

#[tokio::test]
async fn a_cache_marker_on_a_result_is_repaired_on_a_replica_that_never_saw_the_call() {
    let api = StandIn::start();
    let replicas = [(); 2].map(|()| Replica::start_on("memory", &api.url, &trial("programmatic", 1.0), &[]));
    for uses_thread in [false, true] {
        let mut app = App { uses_thread, ..replicas[0].app("rounds=1") };
        app.step().await;
        app.last_blocks()[0]["cache_control"] = json!({"type": "ephemeral"});
        app.url.clone_from(&replicas[1].gateway.url);
        assert_eq!(arm_of(&app.run().await), PROGRAMMATIC);
    }
    assert_eq!(api.tally("hidden_bytes") / 2000, 2);
}

#[tokio::test]
async fn a_response_that_a_middlebox_has_gzipped_is_changed_too() {
    let (api, replica) = scripted("programmatic");

    let mut zipped = typed(
        "application/json",
        gzip(response(json!({"content": [output(1), text(FINAL_ANSWER)]})).to_string()),
    );
    zipped.headers_mut().insert("content-encoding", "gzip".try_into().unwrap());
    api.then(zipped);
    assert_eq!(replica.app("Hello").step().await.json()["content"], json!([text(FINAL_ANSWER)]));
}

/// The other tests rely on these refusals.
#[tokio::test]
async fn the_stand_in_refuses_a_history_that_is_not_its_own() {
    let api = StandIn::start();
    let mut app = App::new(&api.url, "rounds=1").with(json!({"thinking": {"type": "adaptive"}}));
    app.step().await;
    let signature = format!("{}x", app.messages[1]["content"][0]["signature"].as_str().unwrap());
    for (pointer, value, refusal) in [
        ("/messages/0/content", json!("rounds=2"), "bound to a different conversation"),
        ("/tools/1/description", json!("Other."), "bound to a different conversation"),
        ("/messages/1/content/0/signature", json!(signature), "Invalid `signature`"),
        ("/messages/1/content/2", text("No script."), "source tool"),
        ("/messages/1/content/3/caller", json!({"type": "direct"}), "without a corresponding"),
        ("/container", json!(null), "container_id is required"),
    ] {
        let mut request = app.next_request();
        *request.pointer_mut(pointer).unwrap() = value;
        assert_has(app.send(&request).await.error_message(), refusal);
    }
    app.messages[1]["content"][1] = text("Other words.");
    app.finish().await;
    assert_eq!(api.tally("altered_turns"), 1);
}
