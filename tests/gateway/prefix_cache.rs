//! A history that the gateway has seen before is not read again, and nothing else shows that.

use serde_json::{Value, json};

use crate::{
    request_log::lines_where,
    rig::with_script,
    support::{
        app::with,
        client::Reply,
        gateway::Gateway,
        history::{self, Template},
        messages::response,
    },
};

const DEBUG_LOG: [(&str, &str); 2] = [("log.level", "debug"), ("log.format", "json")];

/// The same history each time, with a last turn of this number.
fn turn(bytes: usize, number: u64) -> Value {
    let conversation = Template::new(&history::of_size(bytes)).in_conversation(1);
    serde_json::from_slice(&conversation.numbered(number)).unwrap()
}

/// The reply, how much of the request was skipped, and its record.
async fn send(gateway: &Gateway, key: &str, request: &Value) -> (Reply, u64, Value) {
    let app = format!("app-{}", fastrand::u64(..));
    let head = http::Request::post(format!("{}/v1/messages", gateway.url));
    let head = head.header("x-api-key", key).header("ptc-gateway-app", &app);
    let reply = gateway.client.send(head, request.to_string()).await;
    let line = async |message: &str| {
        lines_where(gateway, 1, |line| line["app"] == app && line["message"] == message).await.remove(0)
    };
    (reply, line("inspected the request").await["skipped_bytes"].as_u64().unwrap(), line("request").await)
}

#[tokio::test]
async fn a_known_history_is_skipped_for_its_own_credential_and_gives_the_same_record() {
    // The larger one is analyzed off the runtime.
    for bytes in [100_000, 3_000_000] {
        let (api, gateway) = with_script(&DEBUG_LOG);
        let mut records = Vec::new();
        for (number, key) in (1..).zip(["key-one", "key-one", "key-one", "key-two"]) {
            let is_known = number == 3;
            api.then_message(&response(json!({"usage": {"input_tokens": 9000, "output_tokens": 50}})), false);
            let request = turn(bytes, number);
            let (reply, skipped, record) = send(&gateway, key, &request).await;
            assert_eq!((reply.status, reply.findings()), (200, ""));
            assert_eq!(api.last().body(), &request.to_string());
            assert!(if is_known { skipped as usize > bytes * 8 / 10 } else { skipped == 0 }, "{skipped}");
            records.push(["estimated", "tools", "conversation"].map(|field| record[field].clone()));
        }
        assert!(records[0].iter().all(|field| !field.is_null()), "{records:?}");
        assert!(records.iter().all(|record| *record == records[0]), "{records:?}");
    }
}

#[tokio::test]
async fn a_finding_after_a_known_history_is_what_it_would_be_without_it() {
    let (api, gateway) = with_script(&DEBUG_LOG);
    let changed = |change: fn(&mut Vec<Value>)| {
        let mut request = turn(100_000, 2);
        change(
            request["messages"].as_array_mut().unwrap().last_mut().unwrap()["content"]
                .as_array_mut()
                .unwrap(),
        );
        request
    };
    let refused = changed(|blocks| blocks.push(json!({"type": "text", "text": "Hurry"})));
    let repaired = changed(|blocks| {
        blocks[0] = with(blocks[0].clone(), json!({"cache_control": {"type": "ephemeral"}}))
    });
    for (request, findings) in [(refused, "results-only=deny"), (repaired, "hidden-cache-control=repair")] {
        let mut outcomes = Vec::new();
        for _ in 0..2 {
            send(&gateway, "key-one", &turn(100_000, 1)).await;
        }
        assert!(send(&gateway, "key-one", &turn(100_000, 1)).await.1 > 0);
        for key in ["key-one", "key-two"] {
            let (reply, skipped, record) = send(&gateway, key, &request).await;
            assert_eq!((reply.findings(), skipped), (findings, 0));
            outcomes.push((reply.status, record["finding_details"].clone(), api.last().into_body()));
        }
        assert_eq!(outcomes[0], outcomes[1]);
    }
}
