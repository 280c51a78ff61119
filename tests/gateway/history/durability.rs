//! Nothing is lost or counted twice over restarts and faults, and no fault reaches a request.

use rustix::process::Signal;

use super::*;
use crate::{rig::assert_has, support::app::App};

on_both! {
    replicas_that_restart_keep_the_tally_and_whole_conversations,
    what_was_written_outlives_a_kill,
    a_locked_database_fails_no_request_and_loses_nothing,
    what_a_full_queue_drops_is_counted_logged_and_noted_in_reports,
    a_shutdown_gives_up_on_a_locked_database_and_says_what_it_lost,
}

/// Each turn of each conversation goes to the next replica. Gives the conversations' request ids.
pub async fn converse_across(replicas: &[Gateway], conversations: usize) -> Vec<(String, Vec<String>)> {
    let mut all = Vec::new();
    for number in 0..conversations {
        let mut app = App::new("", "rounds=3 calls=2").named("shop").with(json!({"stream": number % 2 == 0}));
        let mut ids = Vec::new();
        while app.has_to_answer() {
            app.url.clone_from(&replicas[(number + ids.len()) % replicas.len()].url);
            let reply = app.step().await;
            assert_eq!(reply.status, 200);
            ids.push(reply.header("request-id").to_owned());
        }
        let first_call = list(&app.messages[1]["content"]).iter().find(|block| block["type"] == "tool_use");
        all.push((first_call.unwrap()["id"].as_str().unwrap().to_owned(), ids));
    }
    all
}

#[track_caller]
pub fn assert_whole(source: &(impl Source + ?Sized), conversations: &[(String, Vec<String>)]) {
    for (conversation, request_ids) in conversations {
        let explained = source.json(&format!("explain {conversation}"));
        assert_eq!(column(&explained["turns"], "request_id"), json!(request_ids));
    }
}

async fn replicas_that_restart_keep_the_tally_and_whole_conversations(database: Database) {
    let api = StandIn::start();
    let start = || gateway_on(&database.url(), &api.url, &[]);
    let (mut replicas, mut conversations) = (vec![start(), start(), start()], Vec::new());
    for _ in 0..3 {
        conversations.extend(converse_across(&replicas, 3).await);
        stop(replicas.remove(0)).await;
        replicas.push(start());
    }
    for replica in &replicas {
        written(replica).await;
    }
    assert_tally(&replicas[2].totals(), &api);
    assert_whole(&replicas[2], &conversations);
    assert_has(replicas[2].text("report"), "No traffic yet");

    drop(replicas);
    assert_tally(&database.totals(), &api);
    assert_whole(&database, &conversations);
}

async fn what_was_written_outlives_a_kill(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    App::new(&gateway.url, "rounds=3").finish().await;
    // Unlike a question to the history, a scrape does not make the gateway write.
    gateway.reaches("ptc_history_written_records_total", 4.0).await;
    gateway.signal(Signal::KILL);
    drop(gateway);
    assert_tally(&gateway_on(&database.url(), &api.url, &[]).totals(), &api);
}

async fn a_locked_database_fails_no_request_and_loses_nothing(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    opened(&gateway).await;
    let lock = database.lock().await;
    App::new(&gateway.url, "rounds=3").finish().await;
    gateway.reaches("ptc_history_up", 0.0).await;
    App::new(&gateway.url, "rounds=3").finish().await;
    gateway.reaches("ptc_history_queued_records", 8.0).await;
    assert!(gateway.total("ptc_history_errors_total").await > 0.0);
    assert_eq!(gateway.admin("/readyz").await.status, 200);

    drop(lock);
    gateway.logs("writing the history again").await;
    written(&gateway).await;
    assert_tally(&gateway.totals(), &api);
    assert_eq!(gateway.log().matches("cannot write the history").count(), 1);
}

async fn what_a_full_queue_drops_is_counted_logged_and_noted_in_reports(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[("history.queue", "8KiB")]);
    opened(&gateway).await;
    let lock = database.lock().await;
    for _ in 0..10 {
        App::new(&gateway.url, "rounds=3").finish().await;
    }
    drop(lock);
    written(&gateway).await;
    gateway.logs("history.queue is full").await;

    let dropped = gateway.total("ptc_history_dropped_records_total").await;
    assert!((1.0..40.0).contains(&dropped));
    let report = gateway.json("report --by app");
    assert_eq!(column(&report["rows"], "requests"), json!([40 - dropped as u64]));
    assert_has(report["notes"].to_string(), &format!("{dropped} records of this period were dropped"));
    assert_eq!(database.number("SELECT SUM(dropped_records) FROM ptc_daily_dropped").await, dropped);

    // A period that begins after the first drop may still lack the later ones.
    let first = database.number("SELECT MAX(time_us) FROM ptc_records WHERE request_id = ''").await as i64;
    let later = gateway.json(&format!("report --since {}", Timestamp::from_microsecond(first + 1).unwrap()));
    assert_has(later["notes"].to_string(), "Up to ");
}

async fn a_shutdown_gives_up_on_a_locked_database_and_says_what_it_lost(database: Database) {
    let api = StandIn::start();
    let mut gateway = gateway_on(&database.url(), &api.url, &[("history.flush_timeout", "100ms")]);
    opened(&gateway).await;
    let _lock = database.lock().await;
    App::new(&gateway.url, "rounds=2").finish().await;
    gateway.signal(Signal::TERM);
    assert!(gateway.exit_status().await.success());
    gateway.logs("did not take before the exit records=3").await;
}
