//! The rules about schemas, references, ids and cache markers, beside their look-alikes.

use serde_json::{Value, json};

use crate::{
    findings::{assert_findings, followed_by, tools},
    prompt_cache::marked,
    rig::with_script,
    support::{
        app::{direct_tool, with},
        messages::*,
    },
};

fn adding(tool: Value, request: Value) -> Value {
    let addition = json!({"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool}});
    followed_by(request, [system(json!([addition]))])
}

fn compacted(request: Value) -> Value {
    followed_by(
        request,
        [assistant(json!([{"type": "compaction", "content": "So far"}])), user(json!("Go on"))],
    )
}

fn referring_to(name: &str) -> Value {
    result("toolu_1", json!([{"type": "tool_reference", "tool_name": name}]))
}

fn direct(result: Value) -> Value {
    answering(json!([with(direct_call("toolu_1"), json!({"caller": {"type": "direct"}}))]), json!([result]))
}

#[tokio::test]
async fn the_root_of_a_schema() {
    let tool = |schema| with(direct_tool("plain"), json!({"input_schema": schema}));
    let object = |more| tool(with(json!({"type": "object"}), more));
    let (combinator, typeless) = ("schema-root-combinator=warn", "schema-root-type=warn");
    assert_findings([
        (combinator, tools([object(json!({"anyOf": [{}]}))])),
        (combinator, tools([with(object(json!({"oneOf": [{}]})), json!({"defer_loading": true}))])),
        (combinator, tools([with(object(json!({"allOf": [{}]})), json!({"type": "custom"}))])),
        (combinator, adding(object(json!({"anyOf": [{}]})), tools([]))),
        ("schema-root-combinator=warn, schema-root-type=warn", tools([tool(json!({"anyOf": [{}]}))])),
        (
            "",
            tools([object(json!({"properties": {"anyOf": {"oneOf": [{}]}}, "$defs": {"a": {"allOf": []}}}))]),
        ),
        (typeless, tools([tool(json!({}))])),
        (typeless, tools([tool(json!({"properties": {"type": {"type": "string"}}}))])),
        (typeless, tools([tool(json!({"type": null}))])),
        (typeless, tools([tool(json!({"type": "array"}))])),
        (typeless, adding(tool(json!({})), continuing("msg_9", [user(json!("Go on"))]))),
        ("", tools([web_tool(), json!({"type": "new_20270101", "name": "new", "input_schema": {}})])),
    ])
    .await;
}

#[tokio::test]
async fn strict_tools() {
    let strict = |n| with(direct_tool(&format!("tool_{n}")), json!({"strict": true}));
    let twenty_and = |tool| tools((0..20).map(strict).chain([tool]));
    let found = "strict-tool-limit=warn";
    assert_findings([
        (found, twenty_and(strict(20))),
        (found, twenty_and(with(strict(20), json!({"defer_loading": true})))),
        (found, adding(strict(20), twenty_and(direct_tool("plain")))),
        ("", adding(strict(19), twenty_and(direct_tool("plain")))),
        ("", twenty_and(with(strict(20), json!({"strict": false})))),
    ])
    .await;
}

#[tokio::test]
async fn references_to_tools() {
    let searched = |name| {
        let call = with(search(), json!({"name": "tool_search_tool_bm25"}));
        let references = json!([{"type": "tool_reference", "tool_name": name}]);
        let content = json!({"type": "tool_search_tool_search_result", "tool_references": references});
        let found = with(search_result(), json!({"type": "tool_search_tool_result", "content": content}));
        answering(json!([call, found, text("Found")]), json!("Go on"))
    };
    let beside = |tool| with(searched("gone"), json!({"tools": tools([tool])["tools"]}));
    let removal = json!([{"type": "tool_removal", "tool": {"type": "tool_reference", "name": "query"}}]);
    let as_input = with(direct_call("toolu_1"), json!({"input": referring_to("gone")}));
    let found = "tool-reference-unknown=warn";
    assert_findings([
        (found, searched("gone")),
        (found, direct(referring_to("gone"))),
        (found, without(without(searched("query"), "tools"), "container")),
        ("", searched("query")),
        ("", direct(referring_to("query"))),
        ("", beside(with(direct_tool("gone"), json!({"defer_loading": true})))),
        ("", beside(json!({"type": "mcp_toolset", "mcp_server_name": "files"}))),
        ("", adding(direct_tool("gone"), searched("gone"))),
        ("", followed_by(searched("query"), [system(removal)])),
        ("", compacted(searched("gone"))),
        ("", answering(json!([as_input]), json!([result("toolu_1", "")]))),
        ("", continuing("msg_9", [user(json!([referring_to("gone")]))])),
    ])
    .await;
}

#[tokio::test]
async fn a_reference_on_a_thread_is_judged_by_the_threads_tools() {
    let (api, gateway) = with_script(&[]);
    api.then_message(
        &response(json!({"content": [direct_call("toolu_1")], "stop_reason": "tool_use"})),
        false,
    );
    gateway.send(&request(json!({"thread": {"type": "create"}}))).await;
    for (name, findings) in [("gone", "tool-reference-unknown=warn"), ("query", "")] {
        api.then_message(&response(json!({"id": "msg_2"})), false);
        assert_eq!(
            gateway.send(&continuing("msg_1", [user(json!([referring_to(name)]))])).await.findings(),
            findings
        );
    }
}

#[tokio::test]
async fn errors_without_content() {
    let error = |content| with(result("toolu_1", content), json!({"is_error": true}));
    let found = "error-result-empty=warn";
    let empty =
        [json!(""), json!([]), json!(null), json!([text("")])].map(|content| (found, direct(error(content))));
    assert_findings(empty.into_iter().chain([
        (found, direct(without(error(json!("")), "content"))),
        (found, resuming(json!([error(json!(""))]))),
        (found, continuing("msg_9", [user(json!([error(json!(""))]))])),
        (found, direct(with(result("toolu_1", ""), json!({"status": "failed"})))),
        ("", direct(error(json!("Timeout")))),
        ("", direct(error(json!([{"type": "image", "source": {"type": "url"}}])))),
        ("", direct(with(result("toolu_1", ""), json!({"is_error": false})))),
    ]))
    .await;
}

#[tokio::test]
async fn ids_of_calls() {
    let pair = |id| answering(json!([direct_call(id)]), json!([result(id, "")]));
    let found = "call-id-invalid=warn";
    let invalid = ["functions.query:0", "call_1|fc_1", "call 1", "appel_é", ""].map(|id| (found, pair(id)));
    assert_findings(invalid.into_iter().chain([
        (found, continuing("msg_9", [answer("query:0")])),
        (found, compacted(pair("query:0"))),
        ("", pair("call_Az09-_")),
    ]))
    .await;
}

#[tokio::test]
async fn the_order_and_number_of_cache_markers() {
    // Written with its keys in the reverse of the API's order.
    let at = |[tool, prompt, part, block, top]: [&str; 5]| {
        let mark = |holder, ttl: &str| if ttl.is_empty() { holder } else { marked(holder, ttl) };
        let answer = mark(result("toolu_1", json!([mark(text("Rows"), part)])), block);
        let rest = json!({
            "messages": direct(answer)["messages"],
            "system": [mark(text("Be brief"), prompt)],
            "tools": [mark(direct_tool("query"), tool)],
        });
        with(mark(json!({}), top), rest)
    };
    let by_default =
        json!({"tools": [with(direct_tool("query"), json!({"cache_control": {"type": "ephemeral"}}))]});
    let as_input = with(direct_call("toolu_2"), json!({"input": {"content": [marked(text("Data"), "1h")]}}));
    let (order, limit, four) =
        ("cache-ttl-order=warn", "cache-marker-limit=warn", at(["5m", "5m", "5m", "5m", ""]));
    assert_findings([
        (order, at(["5m", "1h", "", "", ""])),
        (order, at(["", "5m", "1h", "", ""])),
        (order, at(["1h", "5m", "", "1h", ""])),
        (order, at(["", "5m", "", "", "1h"])),
        (order, at(["", "", "", "1h", "5m"])),
        (order, with(at(["", "", "", "1h", ""]), by_default)),
        ("", at(["1h", "1h", "", "5m", "5m"])),
        ("", at(["1h", "", "", "", "5m"])),
        ("", compacted(at(["5m", "", "", "1h", ""]))),
        (limit, at(["5m"; 5])),
        (limit, followed_by(four.clone(), [system(json!([marked(text("Now"), "5m")]))])),
        (limit, adding(marked(direct_tool("plain"), "5m"), four.clone())),
        ("", followed_by(four.clone(), [assistant(json!([as_input])), answer("toolu_2")])),
        ("", with(four, json!({"cache_control": null}))),
    ])
    .await;
}
