//! The guard stops a trial whose changed arm has clearly more trouble.

use super::*;

on_both! {
    a_client_that_loses_results_trips_it_within_20_changed_conversations,
}

/// Starts conversations, each of which `go_on` takes past its first response, until one does not join. Gives the
/// number of changed ones.
pub async fn until_stopped(replica: &Replica, prompt: &str, go_on: impl AsyncFn(&mut App)) -> u32 {
    let mut changed = 0;
    loop {
        let mut app = replica.app(prompt);
        let first = app.step().await;
        if first.arm().is_empty() {
            return changed;
        }
        go_on(&mut app).await;
        if first.arm() == PROGRAMMATIC {
            changed += 1;
            assert!(changed <= 20);
            // The guard runs beside the traffic, and a real model takes far longer than it does.
            written(&replica.gateway).await;
        }
    }
}

async fn a_client_that_loses_results_trips_it_within_20_changed_conversations(database: Database) {
    let api = StandIn::start();
    for share in [0.3, 0.5, 1.0] {
        let settings = trial("programmatic", share).replace("['query']", &format!("['query', '{share}']"));
        let replica = Replica::start(&database, &api.url, &settings, &[]);
        let mut under_way = replica.app("rounds=1");
        let first = under_way.step().await;
        let changed = until_stopped(&replica, "rounds=1", async |app| {
            if app.messages[1].to_string().contains("_ptc1") {
                app.last_blocks()[0]["tool_use_id"] = json!("toolu_other");
            }
            app.step().await;
        });
        println!("share {share}: stopped after {} changed conversations", changed.await);

        assert_eq!(arm_of(&[first, under_way.step().await]).split('=').next(), Some("t"));
        replica.gateway.reaches("ptc_trial_stopped trial=t", 1.0).await;
        replica.gateway.logs("the guard has stopped a trial").await;
        assert_eq!(
            [&replica.result()["stopped_for"], &replica.result()["verdict"]],
            ["damaged_histories", "stopped"]
        );
        assert_has(replica.gateway.text("report"), "The guard has stopped new conversations from joining");

        drop(replica);
        let restarted = Replica::start(&database, &api.url, &settings, &[]);
        assert_eq!(restarted.app("rounds=1").step().await.arm(), "");
        restarted.reload(&settings.replace(&format!("share = {share}"), "share = 0")).await;
        assert_eq!(restarted.gateway.total("ptc_trial_stopped").await, 0.0);
    }
}

#[tokio::test]
async fn so_do_400s_and_timeouts() {
    let api = StandIn::start();
    for (prompt, is_refused, cause) in
        [("rounds=1", true, "bad_requests"), ("rounds=1 timeout", false, "timeouts")]
    {
        let database = Database::sqlite().await;
        let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
        until_stopped(&replica, prompt, async |app| {
            if is_refused && app.messages[1].to_string().contains("_ptc1") {
                app.options["system"] = json!("Changed, so the API refuses the thinking block.");
            }
            // A refusal names the arm too.
            assert_ne!(app.step().await.arm(), "");
        })
        .await;
        assert_eq!(replica.result()["stopped_for"], cause);
    }
}

#[tokio::test]
async fn so_do_calls_that_get_no_result() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    // The guard's own rounds are as frequent as the expiry's.
    let settings = [("containers.call_timeout", "1s"), ("history.keep", "1s")];
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &settings);
    for _ in 0..12 {
        replica.app("rounds=1").step().await;
    }
    replica.gateway.reaches("ptc_trial_stopped", 1.0).await;
    assert_eq!(replica.result()["stopped_for"], "unanswered_calls");
}

#[tokio::test]
async fn trouble_that_both_arms_have_does_not() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
    for number in 0..100 {
        let mut app = replica.app("rounds=1");
        assert_ne!(app.step().await.arm(), "");
        if number % 4 == 0 {
            app.options["tools"][0]["description"] = json!("Changed, so the API refuses the thinking block.");
        }
        assert_eq!(app.step().await.status, if number % 4 == 0 { 400 } else { 200 });
    }
}
