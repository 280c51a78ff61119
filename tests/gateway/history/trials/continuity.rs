//! A conversation keeps its arm. The stand-in refuses a thinking block whose tools have changed.

use super::*;
use crate::{
    rig::{next_bytes, typed},
    support::{
        events,
        messages::{assistant, response, text, user},
        model::FINAL_ANSWER,
        server::full,
        valkey::Valkey,
    },
};

on_both! {
    it_lasts_through_two_replicas_a_restart_a_new_share_and_the_end,
    a_replica_whose_settings_lack_the_trial_keeps_the_arm_from_the_first_conversation_on,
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
    drop(first);
    let restarted = start(&trial("programmatic", 1.0).replace("['query']", "['query', 'more']"));
    step_through(&restarted, "rounds=1").await;
    restarted.reload(&trial("programmatic", 0.0)).await;
    step_through(&restarted, "rounds=1").await;
    api.forget_threads();
    step_through(&start("# ended"), "rounds=1").await;

    let arms: Vec<_> = replies.iter().map(|replies| arm_of(replies)).collect();
    let changed = arms.iter().filter(|arm| *arm == PROGRAMMATIC).count();
    assert!((10..=54).contains(&changed) && !arms.contains(&String::new()), "{arms:?}");
    for (app, arm) in apps.iter().zip(arms) {
        assert_eq!(json!(app.messages).to_string().contains("server_tool_use"), arm == PROGRAMMATIC);
    }
    let result = second.result();
    assert_eq!(
        column(&json!([result["programmatic"], result["direct"]]), "conversations"),
        json!([changed, 64 - changed])
    );
    assert_eq!(restarted.app("rounds=1").step().await.arm(), "");
}

async fn a_replica_whose_settings_lack_the_trial_keeps_the_arm_from_the_first_conversation_on(
    database: Database,
) {
    let api = StandIn::start();
    let [ahead, behind] =
        [&trial("programmatic", 1.0), "# none"].map(|text| Replica::start(&database, &api.url, text, &[]));
    let mut app = App { drops_container: false, ..ahead.app("rounds=1") };
    let first = app.step().await;
    app.url.clone_from(&behind.gateway.url);
    assert_eq!(arm_of(&[first, app.step().await]), PROGRAMMATIC);
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn with_a_shared_store_any_replica_supplies_the_container_id() {
    let (api, database, store) = (StandIn::start(), Database::sqlite().await, Valkey::start().await);
    let start = || {
        Replica::start(
            &database,
            &api.url,
            &trial("programmatic", 1.0),
            &[("containers.store", &store.url())],
        )
    };
    let (mut app, mut replies) = (start().app("rounds=3"), Vec::new());
    while app.has_to_answer() && replies.len() < 4 {
        let replica = start();
        app.url.clone_from(&replica.gateway.url);
        replies.push(app.step().await);
        stop(replica.gateway).await;
    }
    assert_eq!(
        (arm_of(&replies).as_str(), replies[3].findings()),
        (PROGRAMMATIC, "container-missing=repair")
    );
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

    let count = json!({"model": "m", "tools": long.options["tools"], "messages": long.messages});
    let counted = long.head().uri(format!("{}/v1/messages/count_tokens", long.url));
    assert_eq!(arm_of(&[long.client.send(counted, count.to_string()).await]), PROGRAMMATIC);
    // Trimmed at the start, with a rotated key.
    long.messages.drain(..28);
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
async fn it_lasts_through_a_compaction_and_a_cut_stream() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let blocks = [
        json!({"type": "compaction", "content": "A summary."}),
        json!({"type": "redacted_thinking", "data": "abc"}),
        json!({"type": "thinking", "thinking": "Hm.", "signature": "def"}),
    ];
    for block in blocks {
        let events = events::of(&response(json!({"content": [block, text("So")]})));
        api.then(typed("text/event-stream", events[..events.len() - 3].concat()));
        let mut app = replica.app("Hello");
        app.send(&app.next_request()).await;
        app.messages = vec![assistant(json!([block])), user(json!("Go on."))];
        assert_eq!(app.step().await.arm(), PROGRAMMATIC, "{block}");
    }
}

#[tokio::test]
async fn it_lasts_when_the_client_goes_on_from_a_stream_that_is_still_open() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let (mut app, mut feed) = (replica.app("Hello"), api.then_stream());
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "abc"});
    let start = events::of(&response(json!({"content": [thinking]})))[..5].concat();
    feed.send_data(start.clone().into()).await.unwrap();
    let mut open = app.client.open(app.head(), full(app.next_request().to_string())).await.unwrap();
    assert_has(next_bytes(&mut open, start.len()).await, "signature_delta");
    app.messages.extend([assistant(json!([thinking])), user(json!("Stop."))]);
    assert_eq!(app.step().await.arm(), PROGRAMMATIC);
}

#[tokio::test]
async fn it_lasts_past_30_days_in_a_conversation_that_adds_no_mark() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let mut app = replica.app("rounds=1");
    app.finish().await;
    app.options["thinking"] = json!(null);
    for _ in 0..2 {
        database.execute(&format!("UPDATE ptc_trial_marks SET time_us = time_us - {}", 20 * DAY)).await;
        database.execute(&format!("DELETE FROM ptc_trial_marks WHERE time_us < {}", now() - 30 * DAY)).await;
        app.say("rounds=0");
        assert_eq!(arm_of(&app.run().await), PROGRAMMATIC);
    }
}
