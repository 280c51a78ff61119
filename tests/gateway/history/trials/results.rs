//! A trial's result, against what its clients were billed.

use super::*;

on_both! {
    each_arm_has_what_its_conversations_were_billed_and_the_difference_is_found,
    failed_and_open_conversations_count_against_their_arm,
}

fn usd(reply: &Reply) -> f64 {
    let usage = &reply.json()["usage"];
    (4.0 * number(&usage["input_tokens"]) + 20.0 * number(&usage["output_tokens"])) / 1e6
}

async fn each_arm_has_what_its_conversations_were_billed_and_the_difference_is_found(database: Database) {
    let api = StandIn::start();
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
    let (mut counts, mut billed) = ([0.0_f64; 2], [0.0; 2]);
    while counts[0].min(counts[1]) < 30.0 {
        let app = in_conversation(replica.app("rounds=2"), &format!("order-{}", counts[0] + counts[1]));
        let replies = app.returning(rows(fastrand::usize(20_000..30_000))).run().await;
        let arm = usize::from(arm_of(&replies) == DIRECT);
        counts[arm] += 1.0;
        billed[arm] += replies.iter().map(usd).sum::<f64>();
        if counts[0] + counts[1] == 10.0 {
            assert_eq!(replica.result()["measured_saving_usd"], Value::Null);
            assert_has(replica.gateway.text("report"), "Result: too early");
        }
    }
    written(&replica.gateway).await;

    let result = replica.result();
    for (arm, name) in ["programmatic", "direct"].into_iter().enumerate() {
        assert_near(&result[name]["finished"], counts[arm]);
        assert_near(&result[name]["billed_usd"], billed[arm]);
        assert_near(&result[name]["per_finished"]["billed_usd"], billed[arm] / counts[arm]);
        assert_near(&result[name]["per_finished"]["requests"], 3.0);
        assert_near(&result[name]["per_finished"]["estimated_container_seconds"], [300.0, 0.0][arm]);
    }
    let (saving, measured) = (billed[1] / counts[1] - billed[0] / counts[0], &result["measured_saving_usd"]);
    assert_near(&measured["central"], saving);
    assert!(
        0.0 < number(&measured["low"])
            && number(&measured["low"]) < saving
            && saving < number(&measured["high"])
    );
    assert_eq!(result["verdict"], "ptc_saves");
    let estimate = number(&replica.gateway.totals()["estimated_net_usd"]);
    assert_near(&result["estimated_saving_usd"]["central"], estimate / counts[0]);

    assert_eq!(replica.gateway.json("report")["trials"][0], result);
    for part in [
        "Trial t in shop, measured",
        "Result: PTC saves.",
        "95% interval",
        "The estimate was",
        "cannot judge answers",
    ] {
        assert_has(replica.gateway.text("report --since 1h"), part);
    }
    assert_has(replica.gateway.text("explain order-0"), "trial t=");
    assert_eq!(replica.gateway.json("report --until 2020-01-01")["trials"], Value::Null);

    stop(replica.gateway).await;
    assert_eq!(database.json("report")["trials"][0]["verdict"], "ptc_saves");
    let view = "FROM ptc_trial_results WHERE verdict = 'ptc_saves' AND trial = 't'";
    assert_near(&measured["low"], database.number(&format!("SELECT measured_saving_usd_low {view}")).await);
    let view = "FROM ptc_trial_conversations WHERE arm = 'direct' AND state = 'finished' AND conversation LIKE 'order-%'";
    assert_near(&json!(billed[1]), database.number(&format!("SELECT SUM(billed_usd) {view}")).await);
}

async fn failed_and_open_conversations_count_against_their_arm(database: Database) {
    let api = StandIn::start();
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let with_fault = |mut app: App, fault: &str| {
        app.headers.push(("stand-in-fault", fault.to_owned()));
        app
    };
    replica.app("rounds=1").finish().await;
    // One is open, one fails, and one fails and is retried.
    replica.app("rounds=1").step().await;
    for is_retried in [false, true] {
        let mut app = replica.app("rounds=1");
        app.step().await;
        assert_eq!(with_fault(app.clone(), "overloaded").step().await.status, 529);
        if is_retried {
            app.finish().await;
        }
    }
    written(&replica.gateway).await;

    let arm = &replica.result()["programmatic"];
    assert_eq!(
        ["conversations", "finished", "failed", "open"].map(|count| number(&arm[count])),
        [4.0, 2.0, 1.0, 1.0]
    );
    assert_near(&arm["per_finished"]["billed_usd"], api.billed_usd() / 2.0);
    let states = database.rows("SELECT state FROM ptc_trial_conversations ORDER BY 1").await;
    assert_eq!(states.concat(), ["failed", "finished", "finished", "open"]);
}

#[tokio::test]
async fn a_hold_out_finds_a_loss_in_tokens_where_there_is_no_price() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("direct", 0.5), &[]);
    for _ in 0..100 {
        let options = json!({"model": "unpriced", "thinking": {"type": "adaptive"}});
        App::new(&replica.gateway.url, "rounds=1")
            .named("shop")
            .with(options)
            .returning("shipped")
            .finish()
            .await;
    }
    let result = replica.result();
    assert_eq!(result["verdict"], "ptc_costs_more");
    assert!(number(&result["measured_saving_tokens"]["high"]) < 0.0);
    for unknown in
        [&result["measured_saving_usd"], &result["estimated_saving_usd"], &result["direct"]["billed_usd"]]
    {
        assert_eq!(*unknown, Value::Null);
    }
}

#[tokio::test]
async fn the_state_holds_no_content_and_marks_expire() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica =
        Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[("log.requests", "true")]);
    let mut app = replica.app("secret rounds=1").returning("secret");
    let first = app.run().await[0].json();
    replica.gateway.logs(r#"trial="t" arm="programmatic""#).await;
    stop(replica.gateway).await;
    let file = std::fs::read(&database.url()["sqlite://".len()..]).unwrap();
    let (signature, container) = (&first["content"][0]["signature"], &first["container"]["id"]);
    for secret in ["secret", "West", &app.key, signature.as_str().unwrap(), container.as_str().unwrap()] {
        assert!(memchr::memmem::find(&file, secret.as_bytes()).is_none(), "{secret}");
    }

    let marks = async || database.number("SELECT COUNT(*) FROM ptc_trial_marks").await;
    let all = marks().await;
    let age = format!(
        "time_us - CASE WHEN mark = (SELECT MIN(mark) FROM ptc_trial_marks) THEN 31 ELSE 29 END * {DAY}"
    );
    database.execute(&format!("UPDATE ptc_trial_marks SET time_us = {age}")).await;
    let _restarted = Replica::start(&database, &api.url, "# ended", &[("history.keep", "1h")]);
    eventually("the expiry", async || marks().await == all - 1.0).await;
}

#[tokio::test]
async fn only_a_response_that_the_model_ended_finishes_a_conversation() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    for reason in
        ["end_turn", "stop_sequence", "max_tokens", "refusal", "model_context_window_exceeded", "pause_turn"]
    {
        api.then_message(&crate::support::messages::response(json!({"stop_reason": reason})), false);
        replica.app(reason).step().await;
    }
    written(&replica.gateway).await;
    let arm = &replica.result()["programmatic"];
    assert_eq!(["finished", "failed", "open"].map(|count| number(&arm[count])), [2.0, 3.0, 1.0]);
}
