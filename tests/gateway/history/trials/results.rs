//! A trial's result, against what its clients were billed.

use super::*;
use crate::support::messages::{response, text};

on_both! {
    each_arm_has_what_its_conversations_were_billed_and_the_difference_is_found,
    failed_and_open_conversations_count_against_their_arm,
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
            assert_has(replica.gateway.text("report --since 1h"), "Result: too early");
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
    let (signature, _) = first["content"][0]["signature"].as_str().unwrap().split_once("_ptc1").unwrap();
    for secret in ["secret", "West", &app.key, signature, "_ptc1", "container_01"] {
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
        api.then_message(&response(json!({"stop_reason": reason})), false);
        replica.app(reason).step().await;
    }
    written(&replica.gateway).await;
    let arm = &replica.result()["programmatic"];
    assert_eq!(["finished", "failed", "open"].map(|count| number(&arm[count])), [2.0, 3.0, 1.0]);
}

#[tokio::test]
async fn tasks_that_one_arm_splits_give_no_verdict_until_they_are_named() {
    let api = StandIn::start();
    for (is_named, verdict) in [(false, "unequal_work"), (true, "ptc_saves")] {
        let database = Database::sqlite().await;
        let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
        for task in 0..80 {
            let mut app = replica.app("rounds=1").returning(rows(20_000));
            app.headers.extend(is_named.then(|| ("ptc-gateway-conversation", task.to_string())));
            for _ in 0..4 {
                // With a large context, the client starts again from a summary.
                if number(&app.run().await.pop().unwrap().json()["usage"]["input_tokens"]) > 10_000.0 {
                    app.messages.clear();
                }
                app.say("rounds=1");
            }
        }
        let result = replica.result();
        assert_eq!(
            (&result["verdict"], result["measured_saving_usd"].is_null()),
            (&json!(verdict), !is_named),
            "{result}"
        );
        assert_eq!(replica.gateway.text("report").contains("header ptc-gateway-conversation"), !is_named);
    }
}

#[tokio::test]
async fn a_request_for_a_summary_is_a_question_and_a_resumed_turn_is_none() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1e-9), &[]);
    let call = json!({"type": "tool_use", "id": "toolu_1", "name": "query", "input": {}});
    let (mut app, mut questions) = (replica.app("Hello"), Vec::new());
    for (block, reason) in [(text("So"), "pause_turn"), (call, "tool_use"), (text("In short"), "end_turn")] {
        api.then_message(&response(json!({"content": [block], "stop_reason": reason})), false);
        app.step().await;
        if reason == "tool_use" {
            app.last_blocks().push(text("Sum up."));
        }
        written(&replica.gateway).await;
        questions.push(database.number("SELECT questions FROM ptc_trial_members").await);
    }
    assert_eq!(questions, [1.0, 1.0, 2.0]);
}

#[tokio::test]
async fn a_trial_with_no_metered_request_has_no_figure() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
    for _ in 0..100 {
        api.then_message(&response(json!({"content": [text("So")], "usage": null})), false);
        replica.app("Hello").step().await;
    }
    let result = replica.result();
    assert!(
        ["direct", "programmatic"].iter().all(|arm| number(&result[arm]["finished"]) >= 20.0),
        "{result}"
    );
    assert_eq!([&result["measured_saving_usd"], &result["measured_saving_tokens"]], [&Value::Null; 2]);
}

#[tokio::test]
async fn requests_that_hang_up_and_are_retried_do_not_hide_a_saving() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
    let (mut counts, mut billed) = ([0.0_f64; 2], [0.0; 2]);
    for conversation in 0..120 {
        let (mut app, mut replies) = (replica.app("rounds=3").returning(rows(10_000)), Vec::new());
        while app.has_to_answer() {
            // One request in eight.
            if (conversation + replies.len()) % 8 == 0 {
                let hanging = app.head().header("stand-in-fault", "hang-up");
                assert_eq!(app.client.send(hanging, app.next_request().to_string()).await.status, 502);
            }
            replies.push(app.step().await);
        }
        let arm = usize::from(arm_of(&replies) == DIRECT);
        counts[arm] += 1.0;
        billed[arm] += replies.iter().map(usd).sum::<f64>();
    }
    let result = replica.result();
    assert_near(&result["measured_saving_usd"]["central"], billed[1] / counts[1] - billed[0] / counts[0]);
    assert!(number(&result["measured_saving_usd"]["low"]) > 0.0, "{result}");
    assert_eq!(
        number(&result["direct"]["with_unknown_cost"]) + number(&result["programmatic"]["with_unknown_cost"]),
        60.0
    );
}

#[tokio::test]
async fn a_trial_that_has_ended_says_so() {
    let (api, database, running) = (StandIn::start(), Database::sqlite().await, trial("programmatic", 0.5));
    let replica = Replica::start(&database, &api.url, &running, &[]);
    replica.app("rounds=1").finish().await;
    written(&replica.gateway).await;
    let reaches = async |replica: &Replica, verdict: &str| {
        eventually(verdict, async || replica.result()["verdict"] == verdict).await;
    };
    for ended in [&trial("programmatic", 0.0), "# removed", &running.replace("'t'", "'next'")] {
        replica.reload(ended).await;
        reaches(&replica, "ended").await;
        assert_has(replica.gateway.text("report"), "The trial ended before it showed a difference");
        replica.reload(&running).await;
        reaches(&replica, "too_early").await;
    }
    // A gateway that never had it knows once it serves the app, unless another may still run the trial.
    stop(replica.gateway).await;
    let restarted = Replica::start(&database, &api.url, "# removed", &[]);
    restarted.app("rounds=1").finish().await;
    written(&restarted.gateway).await;
    assert_eq!(restarted.result()["verdict"], "too_early");
    database.execute(&format!("UPDATE ptc_trial_members SET last_us = last_us - {}", DAY / 24)).await;
    eventually("the end", async || {
        restarted.app("rounds=0").finish().await;
        restarted.result()["verdict"] == "ended"
    })
    .await;
    stop(restarted.gateway).await;
    assert_eq!(database.rows("SELECT verdict FROM ptc_trial_results").await, [["ended"]]);
}

#[tokio::test]
#[ignore = "fills a database"]
async fn renewing_a_result_takes_no_memory_for_each_conversation() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
    replica.app("rounds=1").finish().await;
    replica.result();
    let peak = || crate::support::gateway::memory_kib(replica.gateway.pid(), "VmHWM") / 1024;
    let before = peak();
    let columns =
        database.rows("SELECT name FROM pragma_table_info('ptc_trial_members') WHERE name <> 'id'").await;
    let columns = columns.concat().join(", ");
    let copies = format!(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
         INSERT INTO ptc_trial_members (id, {columns}) SELECT i, {columns} FROM n, ptc_trial_members"
    );
    database.execute(&copies).await;
    let result = replica.result();
    assert_eq!(
        number(&result["direct"]["finished"]) + number(&result["programmatic"]["finished"]),
        300_001.0
    );
    assert!(peak() < before + 8, "from {before} to {} MiB", peak());
}
