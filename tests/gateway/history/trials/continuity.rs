//! A conversation keeps its arm, and is counted in it. The stand-in refuses a thinking block whose tools have changed.

use super::*;
use crate::support::{
    messages::{assistant, response, text, user},
    model::FINAL_ANSWER,
};

on_both! {
    it_lasts_through_two_replicas_a_restart_a_new_share_and_the_end,
    a_replica_whose_settings_lack_the_trial_learns_of_it_from_the_history,
}

/// Conversations in every style: with and without thinking, a name and a first call.
fn varied(replica: &Replica) -> Vec<App> {
    let app = |number: usize| {
        let has = |bit: u32| number >> bit & 1 == 1;
        let mut app = replica.app(&format!("rounds={} number {number}", if has(0) { 2 } else { 0 }));
        app = App { uses_thread: has(1), drops_container: false, ..app }.with(json!({"stream": has(2)}));
        if has(3) {
            app.options.as_object_mut().unwrap().remove("thinking");
        }
        if has(4) { in_conversation(app, &format!("session {number}")) } else { app }
    };
    (0..64).map(app).collect()
}

async fn it_lasts_through_two_replicas_a_restart_a_new_share_and_the_end(database: Database) {
    let api = StandIn::start();
    let start = |text: &str| Replica::start(&database, &api.url, text, &[]);
    let (first, second) = (start(&trial("programmatic", 0.5)), start(&trial("programmatic", 0.5)));
    let (mut apps, mut replies) = (varied(&first), Vec::from_iter((0..64).map(|_| Vec::new())));
    let mut step_through = async |replica: &Replica, prompt| {
        for (app, replies) in apps.iter_mut().zip(&mut replies) {
            if !app.has_to_answer() {
                app.say(prompt);
            }
            app.url.clone_from(&replica.gateway.url);
            replies.push(app.step().await);
        }
    };
    step_through(&first, "").await;
    step_through(&second, "rounds=0 and again").await;
    second.reload(&trial("programmatic", 0.01)).await;
    api.forget_threads();
    step_through(&second, "rounds=2").await;
    // A kill, and then other tools under the same name.
    written(&first.gateway).await;
    drop(first);
    let restarted = start(&trial("programmatic", 1.0).replace("['query']", "['query', 'more']"));
    step_through(&restarted, "rounds=1").await;
    restarted.reload(&trial("programmatic", 0.0)).await;
    step_through(&restarted, "rounds=1").await;
    api.forget_threads();
    let ended = start("# ended");
    step_through(&ended, "rounds=1").await;

    assert!(replies.iter().flatten().all(|reply| reply.status == 200));
    let changed = replies.iter().filter(|replies| replies[0].arm() == PROGRAMMATIC).count();
    assert!((10..=54).contains(&changed), "{changed}");
    for (number, replies) in replies.iter().enumerate() {
        // Without a call, thinking or a thread, a first response has nothing to carry its arm.
        let has_envelope = replies[0].text().contains("_ptc1");
        assert_eq!(has_envelope, replies[0].arm() == PROGRAMMATIC && number & 0b1011 != 0b1000);
        // A replay drops the envelope on a thread's id.
        assert!(!has_envelope || number & 0b1001 == 0b1000 || arm_of(replies) == PROGRAMMATIC);
        assert!(replies[0].arm() == PROGRAMMATIC || replies.iter().all(|reply| reply.arm() != PROGRAMMATIC));
    }
    let requests = "SELECT SUM(requests) FROM ptc_trial_conversations";
    eventually("every request", async || database.number(requests).await == api.tally("requests") as f64)
        .await;
    let result = second.result();
    assert_eq!(
        column(&json!([result["programmatic"], result["direct"]]), "conversations"),
        json!([changed, 64 - changed])
    );
    assert_eq!(restarted.app("rounds=1").step().await.arm(), "");
}

async fn a_replica_whose_settings_lack_the_trial_learns_of_it_from_the_history(database: Database) {
    let api = StandIn::start();
    let [ahead, behind] =
        [&trial("programmatic", 1.0), "# none"].map(|text| Replica::start(&database, &api.url, text, &[]));
    let mut app = ahead.app("rounds=1");
    let first = app.step().await;
    eventually("the refresh", async || {
        behind.gateway.admin("/status.json").await.json()["history"]["trials"] == 1
    })
    .await;
    app.url.clone_from(&behind.gateway.url);
    assert_eq!(arm_of(&[first, app.step().await]), PROGRAMMATIC);
}

#[tokio::test]
async fn every_response_of_the_unchanged_arm_names_it_and_is_the_apis_own() {
    let api = StandIn::start();
    let replica = Replica::start_on("memory", &api.url, &trial("programmatic", 1e-9), &[]);
    for mut app in varied(&replica).into_iter().take(16) {
        let mut replies = app.run().await;
        app.say("rounds=1");
        replies.extend(app.run().await);
        assert_eq!(arm_of(&replies), DIRECT);
        let is_own = |reply: &Reply| {
            reply.header("stand-in-sent") == crate::support::stand_in::digest(&reply.body).to_string()
        };
        assert!(replies.iter().all(is_own));
    }
}

#[tokio::test]
async fn it_lasts_however_the_client_keeps_its_history() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let (mut long, mut short, mut named) = (
        replica.app("rounds=1"),
        replica.app("rounds=0"),
        in_conversation(replica.app("rounds=1"), "session"),
    );
    for _ in 0..8 {
        long.finish().await;
        long.say("rounds=1");
    }
    short.finish().await;
    named.finish().await;
    replica.reload(&trial("programmatic", 1e-9)).await;

    // Trimmed at the start and so without thinking, with a rotated key.
    long.messages.drain(..28);
    for blocks in long.messages.iter_mut().filter_map(|message| message["content"].as_array_mut()) {
        blocks.retain(|block| block["type"] != "thinking");
    }
    long.key = "key-two".to_owned();
    // Without its thinking, and with its text as one string.
    short.messages[1] = assistant(json!(format!("{}\n", FINAL_ANSWER)));
    short.say("rounds=1");
    // Replaced by a summary.
    named.messages = vec![user(json!("A summary. rounds=1"))];
    for mut app in [long, short, named.clone()] {
        assert_eq!(arm_of(&app.run().await), PROGRAMMATIC, "{:?}", app.messages);
    }
    // The name does not draw in a request that the change would break.
    assert_eq!(arm_of(&named.with(json!({"model": "claude-haiku-4-5"})).run().await), "");
}

#[tokio::test]
async fn of_two_conversations_with_the_same_text_a_request_counts_in_the_arm_that_served_it() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let mut apps = Vec::new();
    for share in [1.0, 1e-9] {
        let replica = Replica::start(&database, &api.url, &trial("programmatic", share), &[]);
        let mut app = replica.app("rounds=0").with(json!({"thinking": null}));
        app.finish().await;
        written(&replica.gateway).await;
        apps.push((replica, app));
    }
    let (replica, app) = &mut apps[0];
    app.say("rounds=2");
    assert_eq!(arm_of(&app.run().await), PROGRAMMATIC);
    written(&replica.gateway).await;
    let requests = database.rows("SELECT requests FROM ptc_trial_conversations ORDER BY arm").await;
    assert_eq!(requests.concat(), ["1", "4"]);
}

#[tokio::test]
async fn it_lasts_through_an_answer_from_a_server_tool() {
    let (api, replica) = scripted("programmatic");
    let [call, result] = search(1).map(|block| with(block, json!({"caller": {"type": "direct"}})));
    api.then_message(&response(json!({"content": [call, result, text("So")]})), false);
    let mut app = replica.app("Hello");
    app.step().await;
    app.say("More.");
    assert_eq!(app.step().await.arm(), PROGRAMMATIC);
}

#[tokio::test]
async fn it_lasts_through_a_compaction() {
    let (api, replica) = scripted("programmatic");
    let compaction = json!({"type": "compaction", "content": "A summary."});
    api.then_message(&response(json!({"content": [compaction, text("So")]})), true);
    let mut app = replica.app("Hello");
    app.step().await;
    app.messages = vec![assistant(json!([compaction])), user(json!("Go on."))];
    assert_eq!(app.step().await.arm(), PROGRAMMATIC);
}

#[tokio::test]
async fn it_is_counted_past_30_days_in_a_conversation_that_adds_no_mark() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let mut app = replica.app("rounds=1");
    app.finish().await;
    app.options["thinking"] = json!(null);
    for _ in 0..2 {
        written(&replica.gateway).await;
        database.execute(&format!("UPDATE ptc_trial_marks SET time_us = time_us - {}", 20 * DAY)).await;
        database.execute(&format!("DELETE FROM ptc_trial_marks WHERE time_us < {}", now() - 30 * DAY)).await;
        app.say("rounds=0");
        assert_eq!(arm_of(&app.run().await), PROGRAMMATIC);
    }
    written(&replica.gateway).await;
    assert_near(&replica.result()["programmatic"]["per_finished"]["requests"], 4.0);
}
