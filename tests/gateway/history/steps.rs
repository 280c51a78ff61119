//! A plan's steps, against what the stand-in bills once they are really taken.

use super::*;
use crate::{
    rig::{WithClock, assert_has},
    support::agent::{Agent, Flaw, Markers},
};

const CONVERSATIONS: usize = 6;
const LEVERS: [&str; 5] = ["fix_cache", "cache", "cache_1h", "defer_tools", "programmatic"];

/// The agent as it is after this step.
fn after(lever: &str, agent: &Agent) -> Agent {
    let agent = agent.clone();
    match lever {
        "fix_cache" => Agent { flaw: Flaw::None, ..agent },
        "cache" => Agent { markers: Markers::Both, ..agent },
        "cache_1h" => Agent { markers: Markers::Both, ttl: "1h", ..agent },
        "defer_tools" => Agent { defers: true, ..agent },
        "programmatic" => Agent { calls_from_code: true, ..agent },
        _ => panic!("{lever}"),
    }
}

fn steps(rig: &WithClock, app: &str) -> Vec<Value> {
    list(&super::plan::of_app(&rig.gateway.json("plan"), app)["steps"]).to_vec()
}

#[track_caller]
fn assert_holds(step: &Value, saving: f64) {
    let [low, central, high] =
        ["low", "central", "high"].map(|end| number(&step["estimated_monthly_gain_usd"][end]));
    eprintln!("  {}: {saving:.3}, for {central:.3} ({low:.3} to {high:.3})", step["lever"]);
    assert!(low <= saving && saving <= high, "{saving} is not in the range of {step}");
}

/// The first step must be the one that saves most, and each step's range must hold what it saves after those before.
async fn assert_plan(rig: &WithClock, mut agent: Agent, expected: &[&str]) -> Vec<Value> {
    let mut bill = rig.bill(&agent, "app", CONVERSATIONS).await;
    let steps = steps(rig, "app");
    eprintln!("{:?}, {:?}, {} tools: {bill:.3}", agent.flaw, agent.markers, agent.tools);
    assert_eq!(column(&json!(steps), "lever"), json!(expected), "{steps:?}");

    let mut bills = Vec::new();
    for lever in LEVERS {
        bills.push((rig.bill(&after(lever, &agent), lever, CONVERSATIONS).await, lever));
    }
    bills.sort_by(|one, other| one.0.total_cmp(&other.0));
    assert_eq!(bills[0].1, expected[0], "{bills:?}");
    for (step, lever) in steps.iter().zip(expected) {
        agent = after(lever, &agent);
        let before =
            std::mem::replace(&mut bill, rig.bill(&agent, &format!("then-{lever}"), CONVERSATIONS).await);
        assert_holds(step, before - bill);
    }
    steps
}

/// Its results are large enough for PTC to lower its bill too.
fn usual() -> Agent {
    Agent { system_words: 2000, tools: 4, questions: 4, result_bytes: 8000, ..Agent::default() }
}

#[tokio::test]
async fn a_timestamp_in_the_system_prompt_is_fixed_first() {
    let rig = WithClock::start(false, &[]);
    let steps =
        assert_plan(&rig, Agent { flaw: Flaw::Timestamp, ..usual() }, &["fix_cache", "programmatic"]).await;
    assert_has(steps[0]["evidence"].as_str().unwrap(), "the system prompt changed at /system/1");
    assert_has(rig.gateway.text("plan"), "1. Fix the cache: saves an estimated $");
}

#[tokio::test]
async fn shuffled_tools_are_sorted_first() {
    let agent = Agent { flaw: Flaw::ShuffledTools, tools: 8, ..usual() };
    let steps = assert_plan(&WithClock::start(false, &[]), agent, &["fix_cache", "programmatic"]).await;
    assert_eq!(steps[0]["change"], "Sort the tools by name.");
}

#[tokio::test]
#[ignore = "needs libfaketime"]
async fn pauses_get_a_longer_lifetime_first() {
    assert_plan(
        &WithClock::start(true, &[]),
        Agent { pauses: true, system_words: 6000, ..usual() },
        &["cache_1h", "programmatic"],
    )
    .await;
}

#[tokio::test]
async fn an_app_without_markers_gets_them_first_and_the_setting_gives_the_low_end() {
    let rig = WithClock::start(false, &[("apps.by_gateway.cache", "5m")]);
    let agent = Agent { markers: Markers::None, ..usual() };
    let steps = assert_plan(&rig, agent.clone(), &["cache", "programmatic"]).await;
    assert_has(steps[0]["change"].as_str().unwrap(), "with cache = \"5m\" in [apps.app]");
    let saving =
        rig.bill(&agent, "again", CONVERSATIONS).await - rig.bill(&agent, "by_gateway", CONVERSATIONS).await;
    assert_holds(&steps[0], saving);
}

#[tokio::test]
async fn sixty_tools_are_cached_and_then_deferred() {
    let agent = Agent {
        markers: Markers::None,
        tools: 60,
        called_tools: 5,
        system_words: 300,
        result_bytes: 600,
        ..usual()
    };
    let steps = assert_plan(&WithClock::start(false, &[]), agent, &["cache", "defer_tools"]).await;
    assert_eq!(steps[1]["tools"], json!(["tool_0", "tool_1", "tool_2", "tool_3", "tool_4"]));
}

#[tokio::test]
async fn no_tool_is_deferred_while_most_calls_are_to_new_ones() {
    let rig = WithClock::start(false, &[]);
    let agent = Agent { tools: 60, called_tools: 60, questions: 1, rounds: 1, system_words: 300, ..usual() };
    rig.bill(&agent, "app", 12).await;
    assert_eq!(column(&json!(steps(&rig, "app")), "lever"), json!([]));
}

#[tokio::test]
async fn ptc_comes_first_where_large_results_are_read_once() {
    let agent = Agent { questions: 1, rounds: 1, result_bytes: 60_000, called_tools: 1, ..usual() };
    let rig = WithClock::start(false, &[]);
    let bill = rig.bill(&agent, "app", 20).await;
    let steps = steps(&rig, "app");
    assert_eq!(column(&json!(steps), "lever"), json!(["programmatic"]));
    assert_holds(&steps[0], bill - rig.bill(&after("programmatic", &agent), "moved", 20).await);
}

#[tokio::test]
async fn single_requests_are_not_offered_the_setting_that_would_make_them_dearer() {
    let rig = WithClock::start(false, &[]);
    let agent = Agent { markers: Markers::None, questions: 1, rounds: 0, ..usual() };
    let bill = rig.bill(&agent, "app", 12).await;
    let [step] = &steps(&rig, "app")[..] else { panic!() };
    assert_eq!(step["change"], "Put cache_control on the last block that all requests share, as in system.");
    assert_holds(
        step,
        bill - rig.bill(&Agent { markers: Markers::System, ..agent.clone() }, "marked", 12).await,
    );
    assert!(rig.bill(&Agent { markers: Markers::TopLevel, ..agent }, "top", 12).await > bill);
}

#[tokio::test]
#[ignore = "needs libfaketime"]
async fn a_fix_includes_the_changes_without_which_it_would_save_nothing() {
    let rig = WithClock::start(true, &[]);
    let stamped = Agent { flaw: Flaw::Timestamp, ..usual() };
    let single = Agent { questions: 1, rounds: 0, markers: Markers::TopLevel, ..stamped.clone() };
    for (name, agent, words, fixed) in [
        ("unmarked", Agent { markers: Markers::None, ..stamped.clone() }, "top level", usual()),
        (
            "single",
            single.clone(),
            "a further cache_control",
            Agent { flaw: Flaw::None, markers: Markers::Both, ..single },
        ),
        (
            "paused",
            Agent { rounds: 0, pauses: true, ..stamped },
            "ttl",
            Agent { rounds: 0, pauses: true, ttl: "1h", ..usual() },
        ),
    ] {
        let conversations = 12 / agent.questions;
        let saving = rig.bill(&agent, name, conversations).await
            - rig.bill(&fixed, &format!("{name}-fixed"), conversations).await;
        let first = &steps(&rig, name)[0];
        assert_eq!(first["lever"], "fix_cache");
        assert_has(first["change"].as_str().unwrap(), words);
        assert_holds(first, saving);
    }
    assert_eq!(steps(&rig, "paused-fixed"), [(); 0].map(|()| json!(null)));
}

#[tokio::test]
async fn a_gain_of_under_a_hundredth_of_the_bill_is_no_reason_to_move() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    write(&database, &[], [record(now(), "app", 1000)]);
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    Agent { called_tools: 1, result_bytes: 30_000, ..usual() }.play(&gateway.url, "app", 3, || {}).await;
    let plan = gateway.json("plan")["apps"][0].take();
    assert_eq!(json!([plan["steps"], plan["verdict"], plan["settings"]]), json!([[], "stay", null]));
    assert_has(plan["reason"].as_str().unwrap(), "under 1% of its bill");
}
