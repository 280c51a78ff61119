//! No credential and no content is kept, and names from traffic stay names.

use serde_json::{Value, json};

use crate::{
    rig::{Settings, assert_has, typed, with_script},
    support::{
        app::{App, with},
        gateway::Gateway,
        messages::*,
        stand_in::error,
    },
};

pub const MARKER: &str = "s3cr3t";

/// Takes a gateway down every path that logs or records, with the marker in all that is private.
pub async fn after_marked_traffic(settings: Settings<'_>) -> Gateway {
    let verbose = [
        ("log.level", "trace"),
        ("log.requests", "true"),
        ("savings.calibration_share", "1"),
        ("savings.calibrations_per_minute", "1"),
    ];
    let (api, gateway) = with_script(&[&verbose, settings].concat());
    let private = format!("{MARKER} ").repeat(200);
    let app = App {
        key: MARKER.into(),
        headers: ["authorization", "api-key", "anthropic-workspace-id", "cookie"]
            .map(|name| (name, MARKER.to_owned()))
            .into(),
        drops_container: true,
        ..App::new(&gateway.url, &private).with(json!({"system": private})).returning(&*private)
    };
    for (style, mut app) in app.in_each_style() {
        let input = json!({"input": {"code": private}});
        let turn = json!([
            text(&private),
            with(script(), input.clone()),
            with(hidden_call(&format!("toolu_{style}")), input)
        ]);
        api.then_message(&paused_on(turn), style.contains("stream"));
        app.step().await;
        let mut chatty = app.clone();
        chatty.last_blocks().push(json!({"type": MARKER}));
        assert_eq!(chatty.step().await.status, 400);

        api.then_message(&response(json!({"content": [script_output(&private), text(&private)]})), false);
        app.finish().await;
        gateway.reaches("ptc_calibrations_total", 1.0).await;
    }
    let mut missing = app.clone().with(json!({"cache_control": {"type": "ephemeral"}}));
    for turn in 0..3 {
        let usage = json!({"cache_creation_input_tokens": 9000});
        let thinking = json!({"type": "thinking", "thinking": private, "signature": MARKER});
        let diagnostics = json!({"cache_miss_reason": {"type": "system_changed", MARKER: MARKER}});
        let message =
            json!({"content": [thinking, text(&private)], "usage": usage, "diagnostics": diagnostics});
        api.then_message(&response(message), false);
        let schema = json!({"type": "object", "properties": {format!("{MARKER}{}", turn / 2): {}}});
        let tools = [json!({"name": "query", "description": private, "input_schema": schema})];
        missing = missing.with(json!({"tools": tools, "system": format!("{private}{}", turn.min(1))}));
        missing.step().await;
        missing.say(&private);
    }
    for cause in ["system_changed", "tools_changed"] {
        gateway.logs(&format!("cache_miss={{\"cause\":\"{cause}\",\"place\"")).await;
    }
    api.then(error(400, "invalid_request_error", &format!("container {MARKER}")));
    app.clone().step().await;
    let error = json!({"error": {"type": "api_error", "message": MARKER}});
    api.then(typed("text/event-stream", format!("data: {MARKER}\n\nevent: error\ndata: {error}\n\n")));
    gateway
        .client
        .send(gateway.post(&format!("/{MARKER}/v1/messages?key={MARKER}")), format!("{{{MARKER}"))
        .await;
    gateway.logs("outcome=\"stream_error\"").await;
    gateway
}

#[tokio::test]
async fn no_marker_reaches_the_log_the_metrics_or_the_status() {
    let gateway = after_marked_traffic(&[]).await;
    for kept in
        [gateway.log(), gateway.metrics().await.0, gateway.admin("/status.json").await.text().to_owned()]
    {
        ["container-missing", "thinking-unbound", "tools_changed"]
            .iter()
            .for_each(|name| assert_has(&kept, name));
        assert!(!kept.contains(MARKER), "{kept}");
    }
}

#[tokio::test]
async fn one_credential_learns_nothing_of_anothers_containers() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&pause(), false);
    gateway.send(&request(json!({"thread": {"type": "create"}}))).await;
    let answer = json!([result("toolu_1", "[]")]);
    let continuing = json!({"thread": {"type": "continue", "previous_message_id": "msg_1"}, "messages": [user(answer.clone())]});

    for name in ["x-api-key", "api-key", "authorization", "anthropic-workspace-id"] {
        let as_other = |body: Value| {
            gateway.client.send(gateway.post("/v1/messages").header(name, "other"), body.to_string())
        };
        let refusal = as_other(without(resuming(answer.clone()), "container")).await;
        assert_eq!(refusal.findings(), "container-missing=deny");
        assert!(!refusal.text().contains("container_1"));

        for body in [
            continuing.clone(),
            resuming(answer.clone()),
            with(resuming(answer.clone()), json!({"container": "guess"})),
        ] {
            api.then(error(500, "api_error", ""));
            let reply = as_other(body.clone()).await;
            assert_eq!(
                (reply.findings(), reply.header("ptc-gateway-container-age"), api.last_json()),
                ("", "", body)
            );
        }
    }
}

#[tokio::test]
async fn names_cannot_forge_a_log_line_a_header_or_a_label() {
    let forged = "a\"} 1\nforged 2\r\n\u{1b}[2J\u{202e}\\";
    for format in ["text", "json"] {
        let (api, gateway) = with_script(&[("log.requests", "true"), ("log.format", format)]);
        let call = with(hidden_call("toolu_1"), json!({"name": forged}));
        api.then_message(
            &with(paused_on(json!([call])), json!({"model": forged, "stop_reason": forged})),
            false,
        );
        let body =
            request(json!({"tools": [{"name": forged, "allowed_callers": ["code_execution_20260120"]}]}));
        let reply = gateway
            .client
            .send(gateway.post("/v1/messages").header("ptc-gateway-app", "a\"} 1\t\\"), body.to_string())
            .await;
        assert_eq!(reply.findings(), "code-tool-missing=warn");

        gateway.logs("forged").await;
        for kept in [gateway.log(), gateway.metrics().await.0] {
            assert_has(&kept, "forged");
            assert!(
                !kept.contains("\nforged") && !kept.contains(['\r', '\t', '\u{1b}', '\u{202e}']),
                "{kept}"
            );
        }
        assert_has(gateway.metrics().await.0, r#"tool="a\"} 1"#);
    }
}
