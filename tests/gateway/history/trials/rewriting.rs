//! What a trial changes in a request, byte for byte.

use super::*;
use crate::{
    rig::gzip,
    support::messages::{request, web_tool},
};

fn deferred(tool: &Value) -> Value {
    with(tool.clone(), json!({"defer_loading": true}))
}

#[tokio::test]
async fn only_the_named_tools_callers_and_the_code_tool_are_added() {
    let (api, Replica { gateway, .. }) = &scripted("programmatic");
    let body = |query: &str, code: &str| {
        format!(
            "{{ \"messages\": [{{\"role\":\"user\", \"content\":\"caf\\u00e9 1.0\"}}],\n \"tools\": [{code} {{\"name\": \"other\"}},\
             \t{{{query}\"name\": \"query\", \"cache_control\": {{\"type\": \"ephemeral\"}}}} ], \"top_p\": 1e0 }}"
        )
    };
    let changed = body(
        r#""allowed_callers":["code_execution_20260120"],"#,
        r#"{"type":"code_execution_20260120","name":"code_execution"},"#,
    );
    for path in ["/v1/messages", "/v1/messages/count_tokens"] {
        let reply = gateway.client.send(gateway.post(path), body("", "")).await;
        assert_eq!((reply.arm(), reply.findings()), (PROGRAMMATIC, ""));
        assert_eq!(api.last().body(), &changed);
    }
    gateway
        .client
        .send(gateway.post("/v1/messages").header("content-encoding", "gzip"), gzip(body("", "")))
        .await;
    assert_eq!((api.last().body(), api.last().headers().get("content-encoding")), (&changed.into(), None));
    assert_eq!(gateway.total("ptc_trial_conversations_total").await, 2.0);

    let declared = json!([with(direct_tool("query"), json!({"allowed_callers": ["direct"]})), code_tool()]);
    gateway.send(&request(json!({"tools": declared}))).await;
    assert_eq!(api.last_json()["tools"], json!([programmatic_tool("query"), code_tool()]));

    let other_app = gateway.post("/v1/messages").header("ptc-gateway-app", "other");
    assert_eq!(gateway.client.send(other_app, body("", "")).await.arm(), "");
    assert_eq!(api.last().body(), &body("", ""));
}

#[tokio::test]
async fn a_hold_out_drops_the_code_tool_unless_something_else_needs_it() {
    let (api, Replica { gateway, .. }) = &scripted("direct");
    let (query, direct) =
        (programmatic_tool("query"), with(direct_tool("query"), json!({"allowed_callers": ["direct"]})));
    let cached =
        |tool: &Value| with(tool.clone(), json!({"cache_control": {"type": "ephemeral", "ttl": "1h"}}));
    let upload = json!([{"role": "user", "content": [{"type": "container_upload", "file_id": "file_1"}]}]);
    let kept = json!([code_tool(), direct]);
    for (more, sent) in [
        (json!({}), json!([direct])),
        (json!({"tools": [query, code_tool(), direct_tool("b")]}), json!([direct, direct_tool("b")])),
        (json!({"tools": [query, cached(&code_tool())]}), json!([cached(&direct)])),
        (json!({"tools": [query]}), json!([direct])),
        (
            json!({"tools": [code_tool(), query, programmatic_tool("b")]}),
            json!([code_tool(), direct, programmatic_tool("b")]),
        ),
        (json!({"tools": [code_tool(), query, web_tool()]}), json!([code_tool(), direct, web_tool()])),
        (json!({"container": {"skills": [{"skill_id": "xlsx"}]}}), kept.clone()),
        (json!({"container": "container_1"}), kept.clone()),
        (json!({"messages": upload}), kept),
        (json!({"tools": [code_tool(), deferred(&query)]}), json!([code_tool(), deferred(&direct)])),
    ] {
        let request = request(more);
        assert_eq!(gateway.send(&request).await.arm(), DIRECT, "{request}");
        assert_eq!(api.last_json(), with(request, json!({"tools": sent})));
    }
}

#[tokio::test]
async fn the_code_tool_stays_when_a_deferred_tool_leaves_and_a_late_strict_one_is_left_alone() {
    let api = StandIn::start();
    let replica = Replica::start_on("memory", &api.url, &trial("programmatic", 1.0), &[]);
    let query = deferred(&direct_tool("query"));
    let mut app = replica.app("rounds=1").with(json!({"tools": [direct_tool("other"), query]}));
    for tools in
        [json!([direct_tool("other")]), json!([direct_tool("other"), with(query, json!({"strict": true}))])]
    {
        app.finish().await;
        app.say("rounds=1");
        app.options["tools"] = tools;
        let replies = [app.step().await];
        assert_eq!((arm_of(&replies).as_str(), replies[0].findings()), (PROGRAMMATIC, ""));
    }
}

#[tokio::test]
async fn a_large_request_is_restored_and_repaired_at_once() {
    let (api, replica) = with_trial("programmatic");
    let mut app = replica.app("rounds=2").returning(rows(3 << 20));
    app.step().await;
    app.last_blocks()[0]["cache_control"] = json!({"type": "ephemeral"});
    let replies = app.run().await;
    assert_eq!(
        (arm_of(&replies).as_str(), replies[1].findings()),
        (PROGRAMMATIC, "hidden-cache-control=repair")
    );
    assert!(api.tally("hidden_bytes") > 6 << 20);
}
