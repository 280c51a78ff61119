//! Damaged histories, each beside a valid one that looks like it. Generated ones are in `tests/properties`.

use serde_json::{Value, json};

use crate::{
    findings::{assert_findings, followed_by},
    rig::{assert_has, binary, run, with_script},
    support::{
        app::{code_tool, direct_tool, programmatic_tool, with},
        eventually,
        messages::*,
        stand_in::error,
    },
};

/// A request with every tool that these tests call, in which `messages` follow the user's first.
fn history(messages: impl IntoIterator<Item = Value>) -> Value {
    let tools = [code_tool(), web_tool(), programmatic_tool("query"), direct_tool("notify")];
    followed_by(request(json!({"tools": tools, "container": "container_1"})), messages)
}

fn notify(id: &str) -> Value {
    with(direct_call(id), json!({"name": "notify"}))
}

fn go_on() -> Value {
    user(json!("Go on"))
}

fn mcp(kind: &str) -> Value {
    json!({"type": kind, "id": "mcptoolu_1", "tool_use_id": "mcptoolu_1", "name": "read"})
}

#[tokio::test]
async fn a_half_of_a_pair_is_missing() {
    let compaction = json!({"type": "compaction", "content": "So far"});
    let fallback = json!({"type": "fallback"});
    let skipped = json!([notify("toolu_1"), search(), fallback, text("Done")]);
    let unanswered = [assistant(json!([notify("toolu_1")])), go_on()];
    let cut_off = || history([assistant(json!([notify("toolu_1")]))]);
    assert_findings([
        ("result-without-call=warn", history([answer("toolu_1")])),
        ("result-without-call=warn", history([assistant(json!([search_result()])), go_on()])),
        ("result-without-call=warn", history([assistant(json!([mcp("mcp_tool_result")])), go_on()])),
        ("server-block-lost=warn", history([assistant(json!([mcp("mcp_tool_use")])), go_on()])),
        ("call-unanswered=warn", history(unanswered.clone())),
        ("call-unanswered=warn", cut_off()),
        ("", with(cut_off(), json!({"resumption": {"type": "enabled"}}))),
        ("", history([assistant(skipped), go_on()])),
        (
            "",
            history([
                assistant(json!([script(), hidden_call("toolu_1"), fallback, notify("toolu_2")])),
                answer("toolu_2"),
            ]),
        ),
        (
            "",
            followed_by(
                resuming(json!([result("toolu_1", "")])),
                [assistant(json!([fallback, text("No")])), go_on()],
            ),
        ),
        ("", followed_by(history(unanswered), [answer("toolu_9"), assistant(json!([compaction])), go_on()])),
        ("", history([assistant(json!([mcp("mcp_tool_use"), notify("toolu_1")])), answer("toolu_1")])),
    ])
    .await;
}

#[tokio::test]
async fn a_pair_is_split() {
    let (call, found) = (assistant(json!([search()])), assistant(json!([search_result()])));
    let beside = assistant(json!([search(), notify("toolu_1")]));
    let (brief, direct) = (system(json!("Be brief")), assistant(json!([notify("toolu_1")])));
    let paused = assistant(json!([script(), hidden_call("toolu_1")]));
    let printed = assistant(json!([script_output("3")]));
    let split = "pair-split=warn";
    assert_findings([
        (split, history([call.clone(), go_on(), found.clone()])),
        (split, history([call.clone(), brief.clone(), found.clone()])),
        (split, history([direct.clone(), brief.clone(), answer("toolu_1")])),
        (split, history([direct.clone(), go_on(), answer("toolu_1")])),
        (split, history([direct.clone(), go_on(), assistant(json!("Well")), answer("toolu_1")])),
        (split, history([beside.clone(), answer("toolu_1"), go_on()])),
        (split, history([paused.clone(), answer("toolu_1"), go_on(), printed.clone()])),
        ("", history([call, found.clone(), brief.clone()])),
        ("", history([beside, answer("toolu_1"), found, go_on()])),
        ("", history([direct, answer("toolu_1"), go_on(), brief.clone()])),
        ("", history([assistant(json!([script(), unfinished_search(), search_result()])), brief.clone()])),
        ("", history([paused, answer("toolu_1"), brief, printed])),
    ])
    .await;
}

#[tokio::test]
async fn a_block_is_out_of_order_or_of_the_wrong_type() {
    let turn = |blocks| history([assistant(blocks), answer("toolu_1")]);
    let retyped = |block, kind| with(block, json!({"type": kind}));
    let nested = |block| with(block, json!({"caller": from_code()}));
    let new_tool = with(search(), json!({"name": "teleport"}));
    let call = || notify("toolu_1");
    assert_findings([
        ("call-order=warn", turn(json!([call(), search(), search_result()]))),
        ("call-order=warn", turn(json!([call(), mcp("mcp_tool_use"), mcp("mcp_tool_result")]))),
        ("", turn(json!([call(), search()]))),
        ("", turn(json!([script(), hidden_call("toolu_1"), nested(search()), nested(search_result())]))),
        ("server-id-on-tool-use=warn", turn(json!([retyped(search(), "tool_use"), search_result(), call()]))),
        ("result-for-server-call=warn", history([assistant(json!([search()])), answer("srvtoolu_2")])),
        ("result-for-server-call=warn", history([answer("mcptoolu_1")])),
        (
            "result-wrong-type=warn",
            turn(json!([search(), retyped(search_result(), "web_fetch_tool_result"), call()])),
        ),
        ("", turn(json!([search(), retyped(search_result(), "web_search_v2_tool_result"), call()]))),
        ("", turn(json!([new_tool, search_result(), call()]))),
        ("block-wrong-role=warn", history([assistant(json!([search()])), user(json!([search_result()]))])),
        ("block-wrong-role=warn", history([assistant(json!([call(), result("toolu_1", "")])), go_on()])),
    ])
    .await;
}

#[tokio::test]
async fn only_an_async_call_has_more_than_one_result() {
    let twice = |first| {
        let waits = [
            assistant(json!([notify("toolu_2")])),
            user(json!([result("toolu_2", ""), result("toolu_1", "")])),
        ];
        followed_by(history([assistant(json!([notify("toolu_1")])), user(json!([first]))]), waits)
    };
    let paused = json!([script(), hidden_call("toolu_1"), hidden_call("toolu_1")]);
    assert_findings([
        ("block-repeated=warn", twice(result("toolu_1", ""))),
        ("block-repeated=warn", history([assistant(paused), answer("toolu_1")])),
        ("", twice(with(result("toolu_1", ""), json!({"status": "running"})))),
    ])
    .await;
}

#[tokio::test]
async fn a_waiting_server_tool_must_stay_declared() {
    let only = |tools, request| with(without(request, "container"), json!({"tools": tools}));
    let bash = with(script(), json!({"name": "bash_code_execution"}));
    let beside = history([assistant(json!([search(), notify("toolu_1")])), answer("toolu_1")]);
    assert_findings([
        ("pending-tool-dropped=warn", only(json!([direct_tool("notify")]), beside)),
        ("pending-tool-dropped=warn", only(json!([]), history([assistant(json!([search()]))]))),
        ("pending-tool-dropped=warn", only(json!([]), history([assistant(json!([bash]))]))),
        ("", only(json!([web_tool()]), history([assistant(json!([bash]))]))),
        ("", only(json!([]), history([assistant(json!([search(), search_result()]))]))),
    ])
    .await;
}

#[tokio::test]
async fn a_call_that_stands_where_only_code_calls_has_lost_its_caller() {
    let second_pause = |call| {
        let first = [assistant(json!([script(), hidden_call("toolu_1")])), answer("toolu_1")];
        followed_by(history(first), [assistant(json!([call])), answer("toolu_2")])
    };
    let turn = |blocks| history([assistant(blocks), go_on()]);
    assert_findings([
        ("caller-stripped=warn", second_pause(direct_call("toolu_2"))),
        ("server-block-lost=warn", second_pause(notify("toolu_2"))),
        ("caller-stripped=warn", turn(json!([script(), search(), search_result(), script_output("")]))),
        ("", turn(json!([script(), search(), script_output(""), search_result()]))),
        ("", turn(json!([script(), script_output(""), search(), search_result()]))),
    ])
    .await;
}

#[tokio::test]
async fn a_threads_continuation_is_paired_with_the_response_before() {
    let (api, gateway) = with_script(&[]);
    for (id, content) in
        [("msg_a", json!([notify("toolu_1")])), ("msg_b", json!([search(), notify("toolu_1")]))]
    {
        api.then_message(&response(json!({"id": id, "content": content, "stop_reason": "tool_use"})), true);
        gateway.send(&with(history([]), json!({"thread": {"type": "create"}}))).await;
    }
    let running = user(json!([with(result("toolu_1", ""), json!({"status": "running"}))]));
    let (done, brief) = (answer("toolu_1"), system(json!("Be brief")));
    for (expected, previous, messages) in [
        ("", "msg_a", vec![done.clone(), go_on(), brief.clone()]),
        ("", "msg_a", vec![running, go_on(), done.clone()]),
        ("call-unanswered=warn", "msg_a", vec![go_on()]),
        ("result-without-call=warn", "msg_a", vec![done.clone(), answer("toolu_9")]),
        ("block-repeated=warn", "msg_a", vec![done.clone(), done.clone()]),
        ("pair-split=warn", "msg_a", vec![brief, done.clone()]),
        ("", "msg_b", vec![done.clone()]),
        ("pair-split=warn", "msg_b", vec![done.clone(), go_on()]),
        ("result-for-server-call=warn", "msg_b", vec![done, answer("srvtoolu_2")]),
        ("", "msg_unseen", vec![answer("toolu_9"), go_on()]),
    ] {
        let request = continuing(previous, messages);
        assert_eq!(gateway.send(&request).await.findings(), expected, "{request:#}");
    }
}

#[tokio::test]
async fn server_blocks_that_the_gateway_saw_are_missed_in_the_next_history() {
    let (call, done, printed) = (notify("toolu_1"), text("Done"), script_output("3"));
    let (search, found, fallback) = (search(), search_result(), json!({"type": "fallback"}));
    let omitted = "server-block-omitted=warn";
    for (expected, seen, replayed) in [
        (omitted, json!([search, found, call]), json!([call])),
        (omitted, json!([search, found, call]), json!([search, call])),
        (omitted, json!([search, call]), json!([call])),
        (omitted, json!([mcp("mcp_tool_use"), mcp("mcp_tool_result"), call]), json!([call])),
        (omitted, json!([script(), printed, search, found, done]), json!([search, found, done])),
        (omitted, json!([script(), printed, done]), json!([done])),
        ("server-block-lost=warn", json!([search, found, done]), json!([search, done])),
        (
            "server-block-lost=warn",
            json!([script(), hidden_call("toolu_1")]),
            json!([hidden_call("toolu_1")]),
        ),
        ("", json!([search, found, call]), json!([search, found, call])),
        ("", json!([search, fallback, call]), json!([fallback, call])),
    ] {
        let (api, gateway) = with_script(&[]);
        api.then_message(&paused_on(seen.clone()), true);
        gateway.send(&history([])).await;
        let next = if seen.to_string().contains("\"tool_use\"") { answer("toolu_1") } else { go_on() };
        let request = history([assistant(replayed), next]);
        assert_eq!(gateway.send(&request).await.findings(), expected, "{request:#}");

        let stranger = gateway.post("/v1/messages").header("authorization", "Bearer another");
        assert_ne!(gateway.client.send(stranger, request.to_string()).await.findings(), omitted);
    }
}

#[tokio::test]
async fn a_container_that_another_conversation_reuses_is_no_sign_of_omitted_blocks() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&paused_on(json!([script(), script_output("3"), text("Three")])), false);
    gateway.send(&history([])).await;
    let small_talk = [assistant(json!("Hi")), go_on()];
    for request in
        [followed_by(history(small_talk.clone()), small_talk.clone()), history([]), history(small_talk)]
    {
        assert_eq!(gateway.send(&request).await.findings(), "");
    }
}

#[tokio::test]
async fn the_log_and_explain_give_the_true_place_and_the_remedy() {
    let (api, gateway) = with_script(&[]);
    api.then(error(400, "invalid_request_error", "messages.3.content.0: unexpected `tool_use_id`"));
    let damaged =
        history([assistant(json!([search()])), go_on(), assistant(json!([search_result()])), go_on()]);
    assert_eq!(gateway.send(&damaged).await.status, 400);
    let remedy = "Until a call has its result, send only tool_result blocks.";

    gateway.logs("the API answered 400 after a warning").await;
    assert_has(gateway.log(), "/messages/2/content");
    assert_has(gateway.log(), remedy);
    assert_eq!(gateway.total("ptc_unforeseen_refusals_total").await, 0.0);

    let explained = || {
        run(
            binary().args([
                "explain",
                "srvtoolu_2",
                "--admin-listen",
                gateway.admin.trim_start_matches("http://"),
            ]),
            "",
        )
        .stdout
    };
    eventually("the record in the history", async || !explained().is_empty()).await;
    assert_has(explained(), "Warned by pair-split at /messages/2/content and 1 more");
    assert_has(explained(), remedy);
}
