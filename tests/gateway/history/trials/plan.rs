//! What a trial does to its app's plan.

use super::{super::plan::of_app, *};

async fn play(app: App, result_bytes: usize, conversations: usize) {
    for _ in 0..conversations {
        app.clone().returning(rows(fastrand::usize(result_bytes..=result_bytes * 5 / 4))).finish().await;
    }
}

/// Its verdict, and the lever of any step that changes the caller.
fn advice(replica: &Replica) -> (Value, Value) {
    let plan = replica.gateway.json("plan");
    let app = of_app(&plan, "shop");
    let step = list(&app["steps"]).iter().find(|step| step["lever"] == app["to"]);
    (json!([app["verdict"], app["to"], step.is_some()]), app.clone())
}

async fn after_large_results(api: &StandIn, database: &Database) -> Replica {
    let replica = Replica::start(database, &api.url, "", &[]);
    play(replica.app("rounds=1"), 100_000, 20).await;
    assert_eq!(advice(&replica).0, json!(["move", "programmatic", true]));
    replica.reload(&trial("programmatic", 0.5)).await;
    replica
}

#[tokio::test]
async fn a_measured_loss_outranks_an_estimated_gain() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = after_large_results(&api, &database).await;
    play(replica.app("rounds=1"), 10, 100).await;
    let (verdict, plan) = advice(&replica);
    assert_eq!(verdict, json!(["stay", "programmatic", false]));
    assert_eq!(
        (&plan["reason"], &plan["settings"]),
        (&json!("The trial t has measured that PTC costs more."), &Value::Null)
    );
    assert!(number(&plan["estimated_monthly_gain_usd"]["high"]) < 0.0);
    assert!(!replica.gateway.json("report")["advice"].to_string().contains("give-code-caller"));

    replica.reload(&trial("programmatic", 0.5).replace("'t'", "'again'")).await;
    play(replica.app("rounds=1"), 10, 4).await;
    assert_eq!(advice(&replica).1["reason"], plan["reason"], "a trial that is too early does not undo it");

    let untried = replica.app("rounds=1").with(json!({"tools": [direct_tool("export")]}));
    play(untried, 300_000, 20).await;
    let (verdict, plan) = advice(&replica);
    assert_eq!((verdict, &plan["tools"]), (json!(["move", "programmatic", true]), &json!(["export"])));
}

#[tokio::test]
async fn so_does_the_guard() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = after_large_results(&api, &database).await;
    super::guard::until_stopped(&replica, "rounds=1 timeout", async |app| _ = app.step().await).await;
    let (verdict, plan) = advice(&replica);
    assert_eq!(verdict, json!(["stay", "programmatic", false]));
    assert_has(plan["reason"].as_str().unwrap(), "had clearly more timeouts, so the guard stopped it");
}

#[tokio::test]
async fn a_measured_saving_is_the_gain_of_changing_the_other_arm_too() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("programmatic", 0.5), &[]);
    play(replica.app("rounds=1"), 40_000, 100).await;
    let ((verdict, plan), result) = (advice(&replica), replica.result());
    assert_eq!(verdict, json!(["move", "programmatic", true]));
    let measured =
        number(&result["measured_saving_usd"]["central"]) * number(&result["direct"]["conversations"]);
    assert_near(&plan["steps"][0]["estimated_monthly_gain_usd"]["central"], measured);
    assert_near(&plan["monthly_billed_usd"], api.billed_usd());
    assert_has(plan["steps"][0]["change"].as_str().unwrap(), "set share = 1 in [apps.shop.trial]");

    let since = Timestamp::now();
    replica.reload(&trial("programmatic", 1.0)).await;
    play(replica.app("rounds=1"), 40_000, 3).await;
    assert_has(
        replica.gateway.text(&format!("plan --since {since}")),
        "PTC: keep it. The trial t has measured",
    );
}

#[tokio::test]
async fn a_tool_in_a_hold_out_is_not_told_to_get_the_caller_that_it_has() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let replica = Replica::start(&database, &api.url, &trial("direct", 0.5), &[]);
    play(App::new(&replica.gateway.url, "rounds=1").named("shop"), 100_000, 100).await;
    let (verdict, plan) = advice(&replica);
    assert_eq!(
        (verdict, &plan["reason"]),
        (json!(["stay", "direct", false]), &json!("The trial t has measured that PTC saves."))
    );
    let gain = &plan["estimated_monthly_gain_usd"];
    assert!(number(&gain["low"]) < number(&gain["high"]) && number(&gain["high"]) < 0.0, "{gain}");
    assert!(!replica.gateway.json("report")["advice"].to_string().contains("give-code-caller"));
}
