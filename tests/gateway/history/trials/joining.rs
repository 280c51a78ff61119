//! When a trial starts, and which conversations join it.

use super::*;
use crate::support::stand_in::digest;

#[tokio::test]
async fn a_trial_needs_all_its_settings_and_consent() {
    let (database, whole) = (Database::sqlite().await, trial("programmatic", 0.5));
    let (file, lasting) = (NamedTempFile::new().unwrap(), database.url());
    for (text, mistake) in [
        (whole.replace("= true", "= false"), "accept_data_retention (from /"),
        (whole.replace("accept_data_retention = true", ""), "outside zero data retention"),
        (whole.replace("share = 0.5", ""), "apps.shop.trial.share (from /"),
        (whole.replace("0.5", "50"), "expected a number from 0 to 1"),
        (whole.replace("'t'", "'a b'"), "expected 1 to 64 letters"),
        (whole.replace("['query']", "[]"), "expected the names of the tools"),
        (whole.replace("'programmatic'", "'code'"), "expected `programmatic` or `direct`"),
    ] {
        std::fs::write(&file, text).unwrap();
        let mut command = gateway::serve(binary(), "http://127.0.0.1:9", &[("history.url", &lasting)]);
        let ran = run(command.arg("--config").arg(file.path()), "");
        assert_ne!(ran.code, 0);
        assert_has(ran.stderr, mistake);
    }

    let api = StandIn::start();
    let in_memory = Replica::start(&database, &api.url, "# none", &[("history.url", "memory")]);
    in_memory.reload(&whole).await;
    in_memory.gateway.logs("this trial has no result and no guard").await;
    assert_ne!(in_memory.app("Hello").step().await.arm(), "");
    // A hold-out keeps less data, and so needs no consent.
    let hold_out =
        Replica::start(&database, &api.url, &trial("direct", 1.0).replace("= true", "= false"), &[]);
    assert_eq!(App::new(&hold_out.gateway.url, "Hello").named("shop").step().await.arm(), DIRECT);
}

#[tokio::test]
async fn conversations_with_one_prompt_are_split_by_the_share_and_the_other_arm_is_untouched() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.25), &[]);
    for is_named in [false, true] {
        let mut changed = 0;
        for number in 0..200 {
            let app = replica.app("rounds=1");
            let app = if is_named { in_conversation(app, &number.to_string()) } else { app };
            let reply = app.send(&app.next_request()).await;
            let is_untouched = reply.header("stand-in-received")
                == digest(app.next_request().to_string().as_bytes()).to_string();
            assert_eq!(reply.arm(), if is_untouched { DIRECT } else { PROGRAMMATIC });
            changed += u32::from(!is_untouched);
        }
        // Five standard deviations either way.
        assert!((20..=80).contains(&changed), "{changed}");
    }
}

#[tokio::test]
async fn a_conversation_stays_out_unless_both_arms_are_valid() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let lenient = trial("programmatic", 1.0) + "[rules]\nstrict-tool = 'off'\nparallel-disabled = 'warn'";
    let replica = Replica::start(&database, &api.url, &lenient, &[]);
    let query = |more| json!({"tools": [with(direct_tool("query"), more)]});
    let old_code = json!({"type": "code_execution_20250825", "name": "code_execution"});
    for (options, reason) in [
        (json!({"model": "claude-haiku-4-5-20251001"}), "invalid"),
        (json!({"tool_choice": {"type": "auto", "disable_parallel_tool_use": true}}), "invalid"),
        (json!({"model": "claude-opus-5", "tool_choice": {"type": "tool", "name": "query"}}), "invalid"),
        (json!({"model": "claude-opus-5", "tool_choice": {"type": "any"}}), "invalid"),
        (query(json!({"strict": true})), "invalid"),
        (query(json!({"input_schema": {"properties": {"or": {"$ref": "#"}}}})), "invalid"),
        (json!({"tools": [direct_tool("query"), old_code]}), "invalid"),
        (json!({"tools": [direct_tool("query"), direct_tool("code_execution")]}), "invalid"),
        (json!({"tools": [direct_tool("other")]}), "other_tools"),
        (json!({"tools": [code_tool(), programmatic_tool("query")]}), "other_tools"),
    ] {
        let skipped = format!("ptc_trial_skipped_total reason={reason}");
        let (before, mut app) =
            (replica.gateway.total(&skipped).await, replica.app("rounds=1").with(options));
        let sent = digest(app.next_request().to_string().as_bytes());
        let replies = app.run().await;
        assert_eq!(
            (arm_of(&replies), replies[0].header("stand-in-received")),
            (String::new(), &*sent.to_string())
        );
        assert_eq!(replica.gateway.total(&skipped).await, before + 1.0, "{}", app.options);
    }
    assert_has(replica.gateway.log(), "cause=\"strict-tool\"");
}

#[tokio::test]
async fn one_that_began_earlier_never_joins() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, "# none", &[]);
    let named = |prompt| in_conversation(replica.app(prompt), "session");
    let mut chat = replica.app("rounds=0");
    chat.options["thinking"] = json!(null);
    let mut earlier = [
        replica.app("rounds=2"),
        replica.app("rounds=0"),
        named("rounds=2"),
        named("rounds=0"),
        chat.clone(),
    ];
    for app in &mut earlier {
        app.step().await;
    }
    earlier[4].say("rounds=0 again");
    earlier[4].step().await;
    written(&replica.gateway).await;
    replica.reload(&trial("programmatic", 1.0)).await;
    // Others open with the same words.
    for mut later in [replica.app("rounds=2"), replica.app("rounds=0"), chat] {
        assert_eq!(arm_of(&later.run().await), PROGRAMMATIC);
    }
    for app in &mut earlier {
        if !app.has_to_answer() {
            app.say("rounds=1");
        }
        assert_eq!(arm_of(&app.run().await), "");
    }
}

#[tokio::test]
async fn in_observe_mode_none_joins_and_those_under_way_keep_their_repairs() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let mut under_way = replica.app("rounds=3");
    under_way.step().await;
    under_way.last_blocks()[0]["cache_control"] = json!({"type": "ephemeral"});
    let observing =
        trial("programmatic", 1.0) + "[server]\nmode = 'observe'\n[rules]\nhidden-cache-control = 'off'";
    replica.reload(&observing).await;
    assert_eq!(arm_of(&under_way.run().await), PROGRAMMATIC);
    assert_eq!(arm_of(&replica.app("rounds=1").run().await), "");
    assert_eq!(replica.gateway.total("ptc_trial_skipped_total reason=observe_mode").await, 1.0);
    replica.gateway.logs("in observe mode no conversation joins it").await;
}

#[tokio::test]
async fn a_known_name_draws_no_new_history_in_once_the_trial_takes_no_conversations() {
    let (api, database, running) = (StandIn::start(), Database::sqlite().await, trial("programmatic", 1.0));
    let replica = Replica::start(&database, &api.url, &running, &[]);
    let named = || in_conversation(replica.app("rounds=1"), "user-7");
    assert_eq!(arm_of(&named().run().await), PROGRAMMATIC);
    for (settings, arm) in [
        (trial("programmatic", 0.0), ""),
        (running.clone() + "[server]\nmode = 'observe'", ""),
        ("# ended".to_owned(), ""),
        (trial("programmatic", 1e-9), PROGRAMMATIC),
    ] {
        replica.reload(&settings).await;
        assert_eq!(arm_of(&named().run().await), arm, "{settings}");
    }
}

#[tokio::test]
async fn a_request_that_only_warms_the_cache_is_no_conversation() {
    let (api, database) = (Script::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 1.0), &[]);
    let warm = async |app: &App| {
        api.then_message(
            &crate::support::messages::response(json!({"content": [], "stop_reason": "max_tokens"})),
            false,
        );
        app.send(&with(app.next_request(), json!({"max_tokens": 0}))).await
    };
    let mut app = replica.app("Hello");
    // It warms the cache that its conversation is sure to use.
    assert_eq!(warm(&app).await.arm(), PROGRAMMATIC);
    app.finish().await;
    app.say("Still there?");
    warm(&app).await;
    replica.reload(&trial("programmatic", 0.999)).await;
    assert_eq!(warm(&replica.app("Hello")).await.arm(), "");

    written(&replica.gateway).await;
    let arm = &replica.result()["programmatic"];
    assert_eq!([&arm["conversations"], &arm["finished"]], [1, 1]);
    assert_eq!(replica.gateway.total("ptc_trial_conversations_total").await, 1.0);
}
