//! Each rule beside its look-alikes, which must pass.

use serde_json::{Value, json};

use crate::{
    findings::{assert_findings, choosing, followed_by, query_with, tools},
    rig::{assert_has, binary, run, with_script},
    support::{
        app::{code_tool, direct_tool, programmatic_tool, with},
        messages::*,
        stand_in::error,
    },
};

fn with_web_tool(mut request: Value) -> Value {
    request["tools"].as_array_mut().unwrap().push(web_tool());
    request
}

fn image() -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}})
}

#[tokio::test]
async fn allowed_callers() {
    let callers = |callers| tools([query_with(json!({"allowed_callers": callers}))]);
    assert_findings([
        ("allowed-callers=deny", callers(json!("direct"))),
        ("allowed-callers=deny", callers(json!(["code_execution"]))),
        ("allowed-callers=deny", callers(json!(["direct", 7]))),
        ("allowed-callers=warn", callers(json!(null))),
        ("allowed-callers=warn", callers(json!([]))),
        ("allowed-callers=warn", callers(json!(["subagent_20270101"]))),
        ("caller-mixed=warn", callers(json!(["direct", "code_execution_20260120"]))),
        ("", callers(json!(["direct", "direct"]))),
        ("", callers(json!(["code_execution_20260521"]))),
        ("", callers(json!(["code_execution_20991231"]))),
    ])
    .await;
}

#[tokio::test]
async fn forced_tool() {
    let on_opus_5 = |request| with(request, json!({"model": "claude-opus-5"}));
    let force = |name, tool| {
        on_opus_5(choosing(json!({"type": "tool", "name": name}), tools([tool, direct_tool("plain")])))
    };
    let addition =
        json!({"role": "system", "content": [{"type": "tool_addition", "tool": {"name": "query"}}]});
    assert_findings([
        ("forced-tool=deny", force("query", programmatic_tool("query"))),
        ("forced-tool=deny", force("web_search", web_tool())),
        ("forced-tool=warn", followed_by(force("query", programmatic_tool("query")), [addition])),
        ("", force("plain", programmatic_tool("query"))),
        ("", force("code_execution", programmatic_tool("query"))),
        ("", force("unknown", programmatic_tool("query"))),
        ("", force("web_search", with(web_tool(), json!({"allowed_callers": ["direct"]})))),
        ("", force("web_search", with(web_tool(), json!({"type": "web_search_20250305"})))),
        ("", on_opus_5(choosing(json!({"type": "any"}), request(json!({}))))),
    ])
    .await;
}

#[tokio::test]
async fn tool_choice_unsupported() {
    let on = |model, choice| request(json!({"model": model, "tool_choice": {"type": choice}}));
    let found = "tool-choice-unsupported=warn";
    assert_findings([
        (found, on("claude-opus-5-5", "any")),
        (found, on("claude-sonnet-5-6", "tool")),
        (found, on("claude-fable-5-1", "any")),
        (found, on("claude-opus-6", "any")),
        (found, on("claude-opus-5-5[1m]", "any")),
        ("forced-tool=deny", choosing(json!({"type": "tool", "name": "query"}), request(json!({})))),
        ("", on("claude-opus-5-5", "auto")),
        ("", on("claude-fable-5", "any")),
        ("", on("claude-opus-5-20260724", "any")),
        ("", on("claude-opus-4-8", "any")),
        ("", on("claude-haiku-5-5", "any")),
    ])
    .await;
}

#[tokio::test]
async fn tool_definitions() {
    let deferred = |more| with(query_with(json!({"defer_loading": true, "cache_control": {}})), more);
    let toolset = |server| json!({"type": "mcp_toolset", "mcp_server_name": server});
    let only = |tools| request(json!({"tools": tools}));
    assert_findings([
        ("duplicate-tool-name=warn", tools([web_tool(), direct_tool("plain"), direct_tool("web_search")])),
        ("duplicate-tool-name=warn", only(json!([web_tool(), direct_tool("code_execution")]))),
        ("", only(json!([direct_tool("code_execution")]))),
        ("", tools([toolset("one"), toolset("two")])),
        ("deferred-cache-control=warn", tools([deferred(json!({}))])),
        ("", tools([deferred(json!({"cache_control": null}))])),
        ("", tools([deferred(json!({"defer_loading": false}))])),
    ])
    .await;
}

#[tokio::test]
async fn skills_threads_and_running_results() {
    let skills = |skills, tools| request(json!({"container": {"skills": skills}, "tools": tools}));
    let xlsx = json!([{"type": "anthropic", "skill_id": "xlsx"}]);
    let next = |more| with(continuing("msg_9", [user(json!("Go on"))]), more);
    let status = |status| json!([with(result("toolu_1", ""), json!({"status": status}))]);
    assert_findings([
        ("skills-without-code=warn", skills(&xlsx, json!([direct_tool("plain")]))),
        ("", skills(&xlsx, json!([code_tool()]))),
        ("", skills(&json!([]), json!([]))),
        ("", next(json!({"container": {"skills": xlsx}}))),
        ("thread-fields=warn", next(json!({"tools": [direct_tool("plain")]}))),
        ("thread-fields=warn", next(json!({"system": "Be brief."}))),
        ("", next(json!({"system": null}))),
        ("result-running=warn", resuming(status("running"))),
        ("", resuming(status("completed"))),
        ("", answering(json!([direct_call("toolu_1")]), status("running"))),
    ])
    .await;
}

#[tokio::test]
async fn strict_tool() {
    let strict = |tool| with(tool, json!({"strict": true}));
    assert_findings([
        ("strict-tool=deny", tools([strict(programmatic_tool("query"))])),
        ("strict-tool=warn", tools([strict(web_tool())])),
        ("", tools([programmatic_tool("query"), strict(direct_tool("plain"))])),
        ("", tools([query_with(json!({"strict": false}))])),
    ])
    .await;
}

#[tokio::test]
async fn parallel_disabled() {
    let serial =
        |flag, tool| choosing(json!({"type": "auto", "disable_parallel_tool_use": flag}), tools([tool]));
    assert_findings([
        ("parallel-disabled=deny", serial(true, programmatic_tool("query"))),
        ("parallel-disabled=deny", serial(true, web_tool())),
        ("", serial(false, programmatic_tool("query"))),
        ("", serial(true, direct_tool("query"))),
    ])
    .await;
}

#[tokio::test]
async fn recursive_ref() {
    let typed = |schema| json!({"input_schema": with(schema, json!({"type": "object"}))});
    let schema = |schema| tools([query_with(typed(schema))]);
    let to = |target| json!({"$ref": target});
    let root_cycle = json!({"properties": {"next": to("#")}});
    assert_findings([
        ("recursive-ref=deny", schema(root_cycle.clone())),
        ("recursive-ref=deny", schema(json!({"$ref": "#/$defs/a", "$defs": {"a": {"items": to("#/$defs/b")}, "b": {"anyOf": [to("#/$defs/a")]}}}))),
        ("recursive-ref=deny", schema(json!({"items": to("#/definitions/a"), "definitions": {"a": to("#/definitions/a")}}))),
        ("recursive-ref=deny", schema(json!({"properties": {"a/b~ c": {"not": to("#/properties/a~1b~0%20c")}}}))),
        ("recursive-ref=deny", schema(json!({"items": {"allOf": [{"items": to("#/items/allOf/0")}]}}))),
        ("recursive-ref=deny", schema(json!({"properties": {"default": to("#")}}))),
        ("recursive-ref=warn", schema(json!({"$defs": {"unused": {"items": to("#/$defs/unused")}}}))),
        ("recursive-ref=warn", schema(json!({"$anchor": "top", "items": to("#top")}))),
        ("", schema(json!({"properties": {"a": to("#/$defs/shared"), "b": to("#/$defs/shared")}, "$defs": {"shared": {}}}))),
        ("", schema(json!({"properties": {"$ref": {"type": "string"}}}))),
        ("", schema(json!({"const": to("#"), "default": to("#"), "enum": [to("#")], "examples": [to("#")]}))),
        ("", schema(json!({"items": to("other.json#"), "not": to("#/nowhere")}))),
        ("", tools([programmatic_tool("query"), with(direct_tool("tree"), typed(root_cycle))])),
    ])
    .await;
}

#[tokio::test]
async fn a_cycle_under_a_key_that_a_later_one_overrides_is_none() {
    let (_api, gateway) = with_script(&[]);
    let request = tools([query_with(json!({"input_schema": "HERE"}))]).to_string();
    for (schema, findings) in [
        (r##"{"properties": {"a": {"$ref": "#"}, "a": {}}}"##, ""),
        (r##"{"items": {"$ref": "#"}, "items": {}}"##, ""),
        (r##"{"items": {}, "items": {"$ref": "#"}}"##, "recursive-ref=deny"),
    ] {
        let typed = schema.replacen('{', r#"{"type": "object", "#, 1);
        let reply =
            gateway.client.send(gateway.post("/v1/messages"), request.replace("\"HERE\"", &typed)).await;
        assert_eq!(reply.findings(), findings, "{schema}");
    }
}

#[tokio::test]
async fn results_only() {
    let (answer, more) = (result("toolu_1", "[]"), text("And then?"));
    let finished = assistant(json!([script_output("3"), text("Three.")]));
    let system = system(json!("Be brief."));
    let fallback = json!([script(), hidden_call("toolu_1"), {"type": "fallback"}]);
    let searching = json!([script(), unfinished_search(), direct_call("toolu_1")]);
    assert_findings([
        ("results-only=deny", resuming(json!([answer, more]))),
        ("results-only=deny", followed_by(resuming(json!([answer])), [user(json!("And then?"))])),
        ("results-only=deny, result-missing=deny", resuming(json!("Go on"))),
        ("results-only=warn", followed_by(resuming(json!([answer, more])), [system.clone()])),
        ("results-only=warn", answering(fallback, json!([answer, more]))),
        ("results-only=warn", with_web_tool(answering(searching, json!([answer, more])))),
        ("", resuming(json!([answer]))),
        ("", followed_by(resuming(json!([answer])), [system])),
        ("", answering(json!([direct_call("toolu_1")]), json!([answer, more]))),
        ("", followed_by(resuming(json!([answer])), [finished, user(json!([more]))])),
        ("", json!({"thread": {"type": "continue", "previous_message_id": "msg_9"}, "messages": [user(json!([answer, more]))]})),
    ])
    .await;
}

#[tokio::test]
async fn result_not_text() {
    let holding = |block| resuming(json!([result("toolu_1", json!([text("See:"), block]))]));
    let mixed = json!([script(), hidden_call("toolu_1"), direct_call("toolu_2")]);
    assert_findings([
        ("result-not-text=deny", holding(image())),
        ("result-not-text=deny", holding(json!({"type": "document"}))),
        ("result-not-text=warn", holding(json!({"type": "hologram"}))),
        ("", holding(text("more"))),
        ("", resuming(json!([without(result("toolu_1", ""), "content")]))),
        ("", answering(mixed, json!([result("toolu_1", "[]"), result("toolu_2", json!([image()]))]))),
    ])
    .await;
}

#[tokio::test]
async fn result_missing() {
    let half = answering(
        json!([script(), hidden_call("toolu_1"), hidden_call("toolu_2")]),
        json!([result("toolu_2", "")]),
    );
    assert_findings([
        ("result-missing=deny", half.clone()),
        ("", followed_by(half, [user(json!([result("toolu_1", "")]))])),
    ])
    .await;
}

#[tokio::test]
async fn container_missing_where_the_gateway_saw_no_pause() {
    let answer = json!([result("toolu_1", "[]")]);
    let naming = |container| with(resuming(answer.clone()), json!({"container": container}));
    let lacking = |turn| without(answering(turn, answer.clone()), "container");
    assert_findings([
        ("container-missing=deny", lacking(json!([script(), hidden_call("toolu_1")]))),
        ("container-missing=deny", naming(json!(null))),
        ("container-missing=deny", naming(json!({"skills": []}))),
        (
            "container-missing=warn",
            with_web_tool(lacking(json!([script(), unfinished_search(), direct_call("toolu_1")]))),
        ),
        ("", naming(json!({"id": "container_1"}))),
        ("", lacking(json!([direct_call("toolu_1")]))),
    ])
    .await;
}

#[tokio::test]
async fn tool_versions_and_kinds() {
    let only = |tools| request(json!({"tools": tools}));
    let old = with(code_tool(), json!({"type": "code_execution_20250825"}));
    let calling = |caller, tool| with(tool, json!({"allowed_callers": [caller]}));
    let bash = json!({"type": "bash_20250124", "name": "bash"});
    let browser = json!({"type": "browser_toolset_20260801"});
    assert_findings([
        ("code-tool-conflict=deny", only(json!([old, web_tool()]))),
        (
            "code-tool-conflict=warn, code-tool-outdated=warn",
            only(json!([old, calling("code_execution_20250825", web_tool())])),
        ),
        ("", only(json!([old, calling("direct", web_tool())]))),
        ("", only(json!([web_tool()]))),
        ("toolset-caller=deny", tools([calling("code_execution_20260120", browser.clone())])),
        ("toolset-caller=warn", tools([calling("code_execution_20260120", json!({"type": "mcp_toolset"}))])),
        ("", tools([calling("direct", browser)])),
        ("code-tool-missing=warn", only(json!([programmatic_tool("query")]))),
        ("code-tool-outdated=warn", only(json!([old, programmatic_tool("query")]))),
        ("two-environments=warn", tools([bash.clone()])),
        ("", only(json!([bash]))),
        ("container-unused=warn", request(json!({"tools": [], "container": "container_1"}))),
        ("", request(json!({"tools": [web_tool()], "container": "container_1"}))),
        (
            "pending-tool-dropped=warn",
            with(resuming(json!([result("toolu_1", "")])), json!({"tools": [code_tool()]})),
        ),
        ("", tools([json!({"type": "teleport_20270101", "name": "teleport", "range": 3})])),
    ])
    .await;
}

#[tokio::test]
async fn haiku_4_5_with_a_2026_web_tool() {
    let on = |model, tool| request(json!({"model": model, "tools": [tool]}));
    assert_findings([
        ("model-unsupported=warn", on("claude-haiku-4-5-20251001", web_tool())),
        ("", on("claude-haiku-5-5", web_tool())),
        ("", on("claude-haiku-4-5", code_tool())),
    ])
    .await;
}

#[tokio::test]
async fn a_framework_that_drops_server_blocks() {
    let answer = json!([result("toolu_1", "")]);
    let then = |turn| followed_by(resuming(answer.clone()), [assistant(turn), user(json!("Thanks"))]);
    assert_findings([
        ("server-block-lost=warn", answering(json!([hidden_call("toolu_1")]), answer.clone())),
        ("server-block-lost=warn", then(json!([text("Three.")]))),
        ("", then(json!([script_output("3"), text("Three.")]))),
        ("", followed_by(request(json!({})), [assistant(json!([script()]))])),
    ])
    .await;
}

#[tokio::test]
async fn count_tokens_gets_no_container_rule_and_no_billing() {
    let (_api, gateway) = with_script(&[]);
    let count =
        |request: Value| gateway.client.send(gateway.post("/v1/messages/count_tokens"), request.to_string());
    let reply = count(without(resuming(json!([result("toolu_1", "[]")])), "container")).await;
    assert_eq!((reply.status, reply.findings()), (200, ""));
    assert_eq!(count(tools([query_with(json!({"strict": true}))])).await.findings(), "strict-tool=deny");
    assert_eq!(
        gateway.total("ptc_billed_tokens_total").await + gateway.total("ptc_hidden_result_bytes_total").await,
        0.0
    );
}

#[tokio::test]
async fn a_refusal_is_the_apis_envelope_with_every_finding_up_to_twenty() {
    let (_api, gateway) = with_script(&[]);
    let strict = (0..30).map(|n| with(programmatic_tool(&format!("t{n}")), json!({"strict": true})));
    let reply = gateway
        .send(&choosing(json!({"type": "auto", "disable_parallel_tool_use": true}), tools(strict)))
        .await;

    assert_eq!((reply.status, reply.header("x-should-retry")), (400, "false"));
    let body = reply.json();
    assert_eq!(
        [&body["type"], &body["error"]["type"], &body["request_id"]],
        ["error", "invalid_request_error", reply.header("request-id")]
    );
    assert!(
        reply
            .error_message()
            .starts_with("tool_choice.disable_parallel_tool_use: true cannot be used with programmatic")
    );
    assert_has(reply.error_message(), "ptc-gateway refused");
    let findings = body["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 20);
    assert_eq!(
        [&findings[0]["rule"], &findings[0]["level"], &findings[0]["pointer"]],
        ["strict-tool", "deny", "/tools/1/strict"]
    );
    assert_eq!(findings[1]["pointer"], "/tool_choice/disable_parallel_tool_use");
    assert_eq!(gateway.total("ptc_findings_total rule=strict-tool action=deny").await, 1.0);
}

#[tokio::test]
async fn levels_can_be_set_but_an_unsure_finding_only_warns() {
    let levels = [
        ("rules.strict-tool", "off"),
        ("rules.caller-mixed", "deny"),
        ("rules.forced-tool", "warn"),
        ("rules.allowed-callers", "deny"),
    ];
    let (_api, gateway) = with_script(&levels);
    for (expected, request) in [
        ("", tools([query_with(json!({"strict": true}))])),
        (
            "caller-mixed=deny",
            tools([query_with(json!({"allowed_callers": ["direct", "code_execution_20260120"]}))]),
        ),
        ("forced-tool=warn", choosing(json!({"type": "tool", "name": "query"}), request(json!({})))),
        ("allowed-callers=warn", tools([query_with(json!({"allowed_callers": []}))])),
    ] {
        assert_eq!(gateway.send(&request).await.findings(), expected);
    }
}

#[tokio::test]
async fn observe_mode_changes_nothing_and_counts_where_the_api_disagrees() {
    let (api, gateway) = with_script(&[("server.mode", "observe")]);
    let broken = answering(
        json!([with(direct_call("toolu_1"), json!({"caller": null}))]),
        json!([result("toolu_1", "")]),
    );
    api.then(error(400, "invalid_request_error", "caller: Input should be an object"));
    let reply = gateway.send(&broken).await;
    assert_eq!((reply.status, reply.findings(), api.last_json()), (400, "caller-null=warn", broken.clone()));
    for accepted in
        [tools([query_with(json!({"allowed_callers": []}))]), request(json!({"model": "claude-haiku-4-5"}))]
    {
        assert_ne!(gateway.send(&accepted).await.findings(), "");
    }
    assert_eq!(gateway.total("ptc_rule_disagreements_total").await, 0.0);
    assert_eq!(gateway.total("ptc_unforeseen_refusals_total").await, 0.0);

    assert_eq!(gateway.send(&broken).await.status, 200);
    assert_eq!(gateway.total("ptc_rule_disagreements_total rule=caller-null").await, 1.0);
}

#[tokio::test]
async fn a_refusal_over_tools_that_no_rule_foresaw_is_counted() {
    let (api, gateway) = with_script(&[]);
    let duplicates = tools([direct_tool("plain"), direct_tool("plain")]);
    for (request, message, total) in [
        (request(json!({})), "max_tokens: too large", 0.0),
        (duplicates, "tools: Tool names must be unique.", 0.0),
        (request(json!({})), "A new limit on programmatic calling", 1.0),
        (request(json!({})), "tools.1.custom.name: String should match pattern", 2.0),
        (request(json!({})), "messages.1.content.0.tool_use.input: Input should be an object", 3.0),
    ] {
        api.then(error(400, "invalid_request_error", message));
        gateway.send(&request).await;
        assert_eq!(gateway.total("ptc_unforeseen_refusals_total").await, total, "{message}");
    }
}

#[test]
fn the_manual_is_current() {
    let generated = run(binary().args(["rules", "--markdown"]), "").stdout;
    assert!(
        generated == include_str!("../../docs/reference/rules.md"),
        "run: cargo run -- rules --markdown > docs/reference/rules.md"
    );
}

#[test]
fn the_command_lists_and_explains() {
    assert_has(run(binary().arg("rules"), "").stdout, "two-environments");
    assert_has(run(binary().args(["rules", "recursive-ref"]), "").stdout, "Circular $ref detected");
    let unknown = run(binary().args(["rules", "nope"]), "");
    assert_eq!(unknown.code, 2);
    assert_has(unknown.stderr, "no rule is named \"nope\"");
}
