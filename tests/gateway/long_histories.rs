//! A long conversation is judged and recorded alike on every turn.

use serde_json::{Value, json};

use crate::{
    request_log::lines_where,
    rig::with_script,
    support::{
        app::with,
        history::{self, Template},
        messages::response,
    },
};

fn conversation(bytes: usize) -> Value {
    serde_json::from_slice(&Template::new(&history::of_size(bytes)).numbered(1)).unwrap()
}

#[tokio::test]
async fn a_long_history_passes_unchanged_and_gives_the_same_record_each_time() {
    // The larger one is analyzed off the runtime.
    for bytes in [100_000, 3_000_000] {
        let (api, gateway) = with_script(&[("log.requests", "true"), ("log.format", "json")]);
        for number in 1..=3 {
            api.then_message(&response(json!({"usage": {"input_tokens": 9000, "output_tokens": 50}})), false);
            let request =
                conversation(bytes).to_string().replace("bench000000000001", &format!("bench{number}"));
            let reply = gateway.client.send(gateway.post("/v1/messages"), request.clone()).await;
            assert_eq!((reply.status, reply.findings()), (200, ""));
            assert_eq!(api.last().body(), &request);
        }
        let lines = lines_where(&gateway, 3, |line| line["message"] == "request").await;
        let figures = |line: &Value| ["estimated", "tools", "conversation"].map(|field| line[field].clone());
        let records: Vec<_> = lines.iter().map(figures).collect();
        assert!(records[0].iter().all(|field| !field.is_null()), "{records:?}");
        assert!(records.iter().all(|record| *record == records[0]), "{records:?}");
    }
}

#[tokio::test]
async fn a_fault_at_the_end_of_a_history_that_has_passed_before_is_found() {
    let (_api, gateway) = with_script(&[]);
    let changed = |change: fn(&mut Vec<Value>)| {
        let mut request = conversation(100_000);
        let last = request["messages"].as_array_mut().unwrap().last_mut().unwrap();
        change(last["content"].as_array_mut().unwrap());
        request
    };
    let refused = changed(|blocks| blocks.push(json!({"type": "text", "text": "Hurry"})));
    let repaired = changed(|blocks| {
        blocks[0] = with(blocks[0].clone(), json!({"cache_control": {"type": "ephemeral"}}))
    });
    for (request, findings) in [(refused, "results-only=deny"), (repaired, "hidden-cache-control=repair")] {
        assert_eq!(gateway.send(&conversation(100_000)).await.findings(), "");
        assert_eq!(gateway.send(&request).await.findings(), findings);
    }
}
