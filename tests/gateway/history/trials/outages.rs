//! A request that may be in a trial is never sent on with the wrong tools.

use super::*;
use crate::support::{events, messages::response};

on_both! {
    without_its_state_none_joins_and_a_conversation_under_way_gets_a_503,
}

#[track_caller]
fn assert_retryable(reply: &Reply, cause: &str) {
    assert_eq!((reply.status, reply.header("x-should-retry")), (503, "true"), "{reply:?}");
    assert_has(reply.error_message(), cause);
}

async fn without_its_state_none_joins_and_a_conversation_under_way_gets_a_503(mut database: Database) {
    let api = StandIn::start();
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let mut under_way = [replica.app("rounds=2"), App { uses_thread: true, ..replica.app("rounds=2") }];
    for app in &mut under_way {
        app.step().await;
    }
    match &mut database {
        Database::Postgres(server) => server.crash(),
        sqlite => sqlite.execute("ALTER TABLE ptc_trials RENAME TO away").await,
    }

    let requests = api.tally("requests");
    for app in &mut under_way {
        assert_retryable(&app.step().await, "history did not say in time");
    }
    assert_eq!(
        (api.tally("requests"), replica.gateway.total("ptc_trial_unavailable_total").await),
        (requests, 2.0)
    );
    let mut newcomer = in_conversation(replica.app("rounds=1"), "new");
    assert_eq!(arm_of(&[newcomer.step().await]), "");
    // Requests that no arm would change go on.
    let other_tools = replica.app("rounds=1").with(json!({"tools": [direct_tool("other")]}));
    for mut app in [other_tools, App::new(&replica.gateway.url, "rounds=1")] {
        assert_eq!(arm_of(&app.run().await), "");
    }

    match &mut database {
        Database::Postgres(server) => server.resume().await,
        sqlite => sqlite.execute("ALTER TABLE away RENAME TO ptc_trials").await,
    }
    for app in &mut under_way {
        assert_eq!(arm_of(&app.run().await), PROGRAMMATIC);
    }
    assert_eq!(arm_of(&newcomer.run().await), "");
}

#[tokio::test]
async fn a_request_that_cannot_be_read_gets_a_503_unless_it_is_not_json() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let settings = [("limits.body", "4MiB"), ("server.mode", "observe")];
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &settings);
    let app = replica.app("Hello");
    let too_many_values = format!(r#"{{"metadata": [{}0]}}"#, "0,".repeat(800_000));
    for (head, body) in [
        (app.head().header("content-encoding", "br"), "?".to_owned()),
        (app.head(), too_many_values),
        (app.head(), " ".repeat(5 << 20)),
    ] {
        assert_retryable(&app.client.send(head, body).await, "could not read its body");
    }
    assert_eq!(api.count(), 0);
    assert_eq!(app.client.send(app.head(), "{").await.status, 200);
}

#[tokio::test]
async fn a_first_response_that_cannot_be_marked_is_cut_and_a_later_one_is_marked_afterwards() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let mut app = App { uses_thread: true, ..replica.app("Hello") };
    let (mut feed, first) = (api.then_stream(), app.next_request());
    let (reply, lock) = tokio::join!(app.send(&first), async {
        eventually("the request", async || api.count() == 1).await;
        let lock = database.lock().await;
        for event in events::of(&response(json!({}))) {
            feed.send_data(event.into()).await.unwrap();
        }
        lock
    });
    assert!(
        reply.is_cut && reply.text().contains("content_block_stop") && !reply.text().contains("end_turn")
    );
    drop(lock);

    let mut say = async |id: &str| {
        api.then_message(&response(json!({"id": id})), false);
        let reply = app.step().await;
        app.say("More.");
        reply
    };
    assert_eq!(say("msg_2").await.arm(), PROGRAMMATIC);
    let lock = database.lock().await;
    assert_eq!(say("msg_3").await.arm(), PROGRAMMATIC);
    assert_retryable(&app.step().await, "history did not say in time");
    drop(lock);
    eventually("the mark", async || app.step().await.arm() == PROGRAMMATIC).await;
}
