//! Tools that a system message adds or removes count for the rules, the cohorts and the estimate.

use serde_json::{Value, json};

use crate::{
    findings::{assert_findings, choosing, followed_by, query_with, tools},
    rig::with_script,
    saving::json_of,
    support::{
        app::{code_tool, direct_tool, programmatic_tool, with},
        gateway::Gateway,
        messages::*,
    },
};

fn defining(definition: Value) -> Value {
    json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}})
}

fn referring(change: &str, name: &str) -> Value {
    json!({"type": change, "tool": {"type": "tool_reference", "name": name}})
}

fn changed(request: Value, changes: impl IntoIterator<Item = Value>) -> Value {
    followed_by(request, [system(Value::from_iter(changes))])
}

#[tokio::test]
async fn the_rules_judge_the_tools_that_are_left_and_only_warn() {
    let strict = query_with(json!({"strict": true}));
    let recursive = query_with(json!({"input_schema": {"type": "object", "items": {"$ref": "#"}}}));
    let (remove, add) = (referring("tool_removal", "query"), referring("tool_addition", "query"));
    let serial = |request| choosing(json!({"type": "auto", "disable_parallel_tool_use": true}), request);
    let compaction =
        json!({"type": "compaction", "content": "So far", "tool_changes": [defining(strict.clone())]});
    let mcp_removal =
        json!({"type": "tool_removal", "tool": {"type": "mcp_tool_reference", "name": "query"}});
    let no_tools = || request(json!({"tools": []}));
    assert_findings([
        ("strict-tool=warn", changed(tools([]), [defining(strict.clone())])),
        ("recursive-ref=warn", changed(tools([]), [defining(recursive)])),
        (
            "allowed-callers=warn",
            changed(tools([]), [defining(query_with(json!({"allowed_callers": ["code"]})))]),
        ),
        ("code-tool-missing=warn", changed(no_tools(), [defining(programmatic_tool("query"))])),
        ("parallel-disabled=warn", serial(changed(tools([]), [defining(programmatic_tool("query"))]))),
        ("strict-tool=warn", changed(tools([]), [defining(strict.clone()), remove.clone(), add])),
        ("strict-tool=warn", changed(tools([strict.clone()]), [mcp_removal])),
        ("strict-tool=warn", followed_by(tools([]), [assistant(json!([compaction])), user(json!("Go on"))])),
        ("pending-tool-dropped=warn", changed(resuming(json!([result("toolu_1", "")])), [remove.clone()])),
        ("", changed(tools([strict]), [defining(programmatic_tool("query"))])),
        ("", serial(changed(tools([programmatic_tool("query")]), [remove]))),
        ("", changed(request(json!({"tools": [programmatic_tool("query")]})), [defining(code_tool())])),
        ("", with(changed(no_tools(), [defining(code_tool())]), json!({"container": "container_1"}))),
    ])
    .await;
}

/// The cohort that a request is billed in, and the overhead that is estimated for it, in tokens.
async fn counted(gateway: &Gateway, request: &Value) -> (&'static str, f64) {
    let before = gateway.metrics().await;
    assert_eq!(gateway.send(request).await.status, 200);
    let after = gateway.metrics().await;
    let added = |selector: &str| after.total(selector) - before.total(selector);
    let is_billed = |calling: &&str| added(&format!("ptc_billed_tokens_total calling={calling}")) > 0.0;
    let cohort = ["programmatic", "direct", "none", "unknown"].into_iter().find(is_billed).unwrap();
    (cohort, added("ptc_estimated_overhead_tokens_total").round())
}

#[tokio::test]
async fn an_added_tool_counts_as_a_listed_one_on_a_thread_too() {
    let (api, gateway) = with_script(&[]);
    let answer = |id: &str| api.then_message(&response(json!({"id": id, "usage": usage(5000, 5)})), false);
    answer("msg_0");
    let listed = counted(&gateway, &tools([programmatic_tool("query"), direct_tool("notify")])).await;
    assert!(listed.0 == "programmatic" && listed.1 > 2000.0, "{listed:?}");

    let (first, addition) = (tools([direct_tool("notify")]), defining(programmatic_tool("query")));
    answer("msg_0");
    assert_eq!(counted(&gateway, &changed(first.clone(), [addition.clone()])).await, listed);

    answer("msg_1");
    assert_eq!(counted(&gateway, &with(first, json!({"thread": {"type": "create"}}))).await, ("direct", 0.0));
    let turns = [
        (Some(addition), listed),
        (None, listed),
        (Some(referring("tool_removal", "query")), ("direct", 0.0)),
        (Some(referring("tool_addition", "query")), listed),
    ];
    for ((change, expected), turn) in turns.into_iter().zip(1..) {
        answer(&format!("msg_{}", turn + 1));
        let next = continuing(&format!("msg_{turn}"), [user(json!("Go on"))]);
        let next = change.into_iter().fold(next, |next, change| changed(next, [change]));
        assert_eq!(counted(&gateway, &next).await, expected, "turn {turn}");
    }
}

#[tokio::test]
async fn removing_or_replacing_a_tool_whose_results_still_count_as_saved_does_not_raise_the_saving() {
    let (api, gateway) = with_script(&[]);
    let finished = [assistant(json!([script_output("3"), text("Three.")])), user(json!("Go on"))];
    let kept = followed_by(resuming(json!([result("toolu_1", json_of(20_000))])), finished);
    let mut overheads = Vec::new();
    let changes = [referring("tool_removal", "query"), defining(direct_tool("query"))];
    for request in [kept.clone()].into_iter().chain(changes.map(|change| changed(kept.clone(), [change]))) {
        api.then_message(&response(json!({"usage": usage(5000, 5)})), false);
        overheads.push(counted(&gateway, &request).await.1);
    }
    assert!(overheads[0] > 2000.0 && overheads == [overheads[0]; 3], "{overheads:?}");
}

#[tokio::test]
async fn removing_a_tool_does_not_hide_that_its_calls_have_lost_their_caller() {
    let (api, gateway) = with_script(&[]);
    let turn = json!([script(), hidden_call("toolu_1"), direct_call("toolu_2")]);
    let stripped =
        answering(turn, json!([result("toolu_1", json_of(20_000)), result("toolu_2", json_of(20_000))]));
    let finished = [assistant(json!([script_output("3"), text("Three.")])), user(json!("Go on"))];
    api.then_message(&response(json!({"usage": usage(5000, 5)})), false);
    gateway.send(&changed(followed_by(stripped, finished), [referring("tool_removal", "query")])).await;
    assert_eq!(gateway.total("ptc_billed_responses_total").await, 1.0);
    assert_eq!(gateway.total("ptc_estimated_responses_total").await, 0.0);
}
