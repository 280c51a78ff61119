//! What cannot be restored goes on as direct calling, and never ends in a 400.

use super::{envelopes::assert_direct, *};
use crate::support::{
    messages::{response, text},
    model::blocks,
};

fn left(reply: &Reply) -> &str {
    reply.header("ptc-gateway-trial-left")
}

fn cut_ids(app: &mut App, length: usize) {
    for block in app.messages.iter_mut().filter_map(|message| message["content"].as_array_mut()).flatten() {
        for key in ["id", "tool_use_id"] {
            if let Some(Value::String(id)) = block.get_mut(key) {
                id.truncate(length);
            }
        }
    }
}

#[tokio::test]
async fn a_script_that_cannot_be_resumed_is_left_out_and_counted_once() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let habits: [(_, fn(&mut App)); _] = [
        ("text_beside_results", |app| app.last_blocks().push(text("Be brief."))),
        ("text_beside_results", |app| app.messages.push(json!({"role": "system", "content": "Be brief."}))),
        ("result_not_text", |app| app.last_blocks()[1]["content"] = json!([{"type": "image", "source": {}}])),
        ("script_lost", |app| cut_ids(app, 64)),
        ("not_resumable", |app| app.last_blocks()[0]["status"] = json!("running")),
        ("not_resumable", |app| app.options["tool_choice"] = json!({"type": "none"})),
    ];
    for (cause, habit) in habits {
        let counted = format!("ptc_trial_fallbacks_total cause={cause}");
        for (style, app) in replica.app("rounds=3 calls=2").in_each_style() {
            // A thread's ids are not cut, since the clients that cut them use none.
            let mut app = App {
                headers: replica.app("").headers,
                uses_thread: app.uses_thread && cause != "script_lost",
                ..app
            };
            let before = replica.gateway.total(&counted).await;
            app.step().await;
            app.step().await;
            habit(&mut app);
            let mut replies = vec![app.step().await];
            app.options.as_object_mut().unwrap().remove("tool_choice");
            replies.extend(app.run().await);
            app.say("rounds=1");
            replies.extend(app.run().await);

            assert_eq!(arm_of(&replies), PROGRAMMATIC);
            assert_direct(&replies);
            assert!(
                !fallback(&replies[0]).is_empty() && replies.iter().all(|reply| reply.findings().is_empty()),
                "{replies:#?}"
            );
            assert_eq!(
                (fallback(&replies[0]), replica.gateway.total(&counted).await),
                (cause, before + 1.0),
                "{style}"
            );
        }
    }
    assert_eq!(replica.gateway.total("ptc_pending_calls").await, 0.0);
    replica.gateway.logs("a script's calls go to the API as direct calls").await;

    written(&replica.gateway).await;
    let arm = &replica.result()["programmatic"];
    let causes =
        json!({"not_resumable": 8, "result_not_text": 4, "script_lost": 4, "text_beside_results": 8});
    assert_eq!(
        [&arm["fallbacks"], &arm["left"], &arm["finished"], &arm["with_damaged_histories"]],
        [&causes, &json!({}), &json!(24), &json!(0)]
    );
    assert_has(replica.gateway.text("report"), "text_beside_results");
    assert_eq!(
        database.number("SELECT COUNT(*) FROM ptc_trial_conversations WHERE fallback <> ''").await,
        24.0
    );
}

#[tokio::test]
async fn results_that_come_after_the_scripts_deadline_reach_the_model() {
    let api = StandIn::start();
    let replicas = [(); 2].map(|()| {
        Replica::start_on(
            "memory",
            &api.url,
            &trial("programmatic", 1.0),
            &[("containers.call_timeout", "1s")],
        )
    });
    let mut apps = [false, true].map(|uses_thread| App { uses_thread, ..replicas[0].app("rounds=1") });
    for app in &mut apps {
        app.step().await;
    }
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    for app in &mut apps {
        app.url.clone_from(&replicas[1].gateway.url);
        let reply = app.step().await;
        assert_eq!((fallback(&reply), reply.findings(), app.has_to_answer()), ("result_late", "", false));
    }
    assert_eq!(api.tally("hidden_bytes"), 0);
}

#[tokio::test]
async fn a_conversation_whose_ids_lose_their_whole_envelope_is_counted_as_leaving() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let mut app = replica.app("rounds=1").with(json!({"thinking": null}));
    app.step().await;
    cut_ids(&mut app, 40);
    assert_eq!(left(&app.step().await), "envelope_lost");
    let arm = &replica.result()["programmatic"];
    assert_eq!([&arm["left"], &arm["finished"]], [&json!({"envelope_lost": 1}), &json!(1)]);
}

#[tokio::test]
async fn a_side_request_without_tools_does_not_make_its_conversation_leave() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let mut app = replica.app("rounds=1");
    app.finish().await;
    app.say("rounds=1");
    assert_eq!(left(&app.clone().with(json!({"tools": []})).step().await), "invalid");
    assert_eq!(replica.result()["programmatic"]["left"], json!({"invalid": 1}));
    assert_eq!(arm_of(&app.run().await), PROGRAMMATIC);
    assert_eq!(replica.result()["programmatic"]["left"], json!({}));
}

#[tokio::test]
async fn results_that_went_as_direct_ones_are_not_counted_as_hidden() {
    let (api, replica) = with_trial("programmatic");
    let mut app = replica.app("rounds=1");
    app.step().await;
    app.last_blocks().push(text("Be brief."));
    app.finish().await;
    assert_eq!(
        (replica.gateway.total("ptc_hidden_result_bytes_total").await, api.tally("hidden_bytes")),
        (0.0, 0)
    );
    assert!(replica.gateway.total("ptc_direct_result_bytes_total").await >= 2000.0);
}

#[tokio::test]
async fn an_output_that_nothing_carried_is_lost_and_later_scripts_run() {
    let (api, replica) = with_trial("programmatic");
    let mut app = replica.app("rounds=2").with(json!({"thinking": null}));
    assert!(app.run().await.iter().all(|reply| fallback(reply).is_empty()));
    app.say("rounds=2");
    let replies = app.run().await;
    assert!(arm_of(&replies) == PROGRAMMATIC && replies.iter().all(|reply| fallback(reply) == "output_lost"));
    assert_eq!(
        (replica.gateway.total("ptc_trial_fallbacks_total").await, api.tally("hidden_bytes") / 2000),
        (1.0, 4)
    );
}

#[tokio::test]
async fn thinking_that_was_signed_over_a_lost_output_is_left_out() {
    let (_api, replica) = with_trial("programmatic");
    let mut app = replica.app("rounds=1");
    for _ in 0..2 {
        app.finish().await;
        app.say("rounds=1");
    }
    // The first run's two thinking blocks, of which the second carries its output.
    for message in [1, 3] {
        app.messages[message]["content"].as_array_mut().unwrap().remove(0);
    }
    for _ in 0..2 {
        let replies = app.run().await;
        assert_eq!((arm_of(&replies).as_str(), fallback(&replies[0])), (PROGRAMMATIC, "output_lost"));
        app.say("rounds=1");
    }
    replica.gateway.logs("thinking that was signed over another history").await;
}

#[tokio::test]
async fn thinking_that_the_client_has_moved_is_left_out() {
    let (api, replica) = scripted("programmatic");
    let content = [thinking("first"), text("So"), script(1), output(1), thinking("second"), text("Done")];
    api.then_message(&response(json!({"content": content})), false);
    let mut app = replica.app("Hello");
    app.step().await;
    app.last_blocks().swap(1, 2);
    app.say("More.");
    app.step().await;
    assert_eq!(
        blocks(&api.last_json()["messages"][1]),
        [thinking("first"), script(1), output(1), text("So"), text("Done")]
    );
}

#[tokio::test]
async fn what_a_lost_script_asked_of_a_server_tool_goes_with_it() {
    let (api, replica) = scripted("programmatic");
    let content =
        [vec![thinking("first"), script(1)], search(1).into(), vec![output(1), text("Done")]].concat();
    api.then_message(&response(json!({"content": content})), false);
    let mut app = replica.app("Hello");
    app.step().await;
    app.say("More.");
    assert_eq!(fallback(&app.step().await), "script_lost");
    assert_eq!(blocks(&api.last_json()["messages"][1]), [thinking("first"), text("Done")]);
}

#[tokio::test]
async fn a_script_that_has_not_begun_needs_no_container_but_cannot_have_text() {
    let (api, replica) = scripted("programmatic");
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "notify", "input": {}});
    for (uses_thread, has_text) in [(false, false), (false, true), (true, false), (true, true)] {
        api.then_message(&response(json!({"content": [script(1), call], "stop_reason": "tool_use"})), false);
        let mut app = App { uses_thread, ..replica.app("Hello") };
        app.step().await;
        app.last_blocks().extend(has_text.then(|| text("Be brief.")));
        app.step().await;
        let sent = api.last_json();
        assert_eq!(sent["thread"]["previous_message_id"].is_string(), uses_thread && !has_text);
        assert_eq!(sent.to_string().contains("srvtoolu_1"), !uses_thread && !has_text);
    }
}

#[tokio::test]
async fn on_a_replica_that_has_not_heard_of_the_trial_a_conversation_leaves_it_for_good() {
    let (api, replica) = with_trial("programmatic");
    let stranger = Replica::start_on("memory", &api.url, "# none", &[]);
    for (style, app) in replica.app("rounds=3 calls=2").in_each_style() {
        let mut app = App { headers: replica.app("").headers, ..app };
        app.step().await;
        app.url.clone_from(&stranger.gateway.url);
        let reply = app.step().await;
        assert_eq!(
            (reply.status, left(&reply), reply.arm(), reply.findings()),
            (200, "unknown_trial", "", ""),
            "{style}"
        );
        assert!(!reply.text().contains("_ptc1"));

        app.url.clone_from(&replica.gateway.url);
        api.forget_threads();
        let mut replies = app.run().await;
        app.say("rounds=1");
        replies.extend(app.run().await);
        assert_eq!((arm_of(&replies).as_str(), left(&replies[0])), ("", "left_earlier"));
    }
    assert_eq!(api.tally("hidden_bytes"), 0);
    assert_eq!(stranger.gateway.total("ptc_trial_left_total app=other cause=unknown_trial").await, 4.0);
    stranger.gateway.logs("a conversation has left its trial").await;
}

#[tokio::test]
async fn it_leaves_too_for_a_request_that_only_its_own_tools_allow() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    for (options, cause) in [
        (json!({"model": "claude-haiku-4-5"}), "model_unsupported"),
        (json!({"model": "claude-opus-5", "tool_choice": {"type": "tool", "name": "query"}}), "invalid"),
        (json!({"tool_choice": {"type": "auto", "disable_parallel_tool_use": true}}), "invalid"),
        (json!({"tools": []}), "invalid"),
    ] {
        let mut app = replica.app("rounds=2");
        app.step().await;
        let replies = app.with(options).run().await;
        assert_eq!((arm_of(&replies).as_str(), left(&replies[0])), ("", cause));
    }
    written(&replica.gateway).await;
    assert_eq!(replica.result()["programmatic"]["left"], json!({"invalid": 3, "model_unsupported": 1}));
}

#[tokio::test]
async fn another_apps_envelope_adds_no_tool() {
    let (api, replica) = scripted("programmatic");
    let (stand_in, source) = with_trial("programmatic");
    let mut app = source.app("rounds=1");
    app.step().await;
    let other = App { url: replica.gateway.url.clone(), headers: Vec::new(), ..app.clone() }.named("other");
    assert_eq!(left(&other.send(&app.next_request()).await), "unknown_trial");
    let sent = api.last_json();
    assert_eq!([&sent["tools"], &sent["container"]], [&app.options["tools"], &Value::Null]);
    assert!(blocks(&sent["messages"][1]).iter().map(|block| &block["type"]).eq(["text", "tool_use"]));
    assert_eq!(stand_in.tally("requests"), 1);
}
