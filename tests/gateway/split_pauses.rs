//! A pause whose parallel calls the client replays as one turn each.

use serde_json::{Value, json};

use crate::{
    findings::followed_by,
    rig::{Script, gateway_to, with_script},
    store::DistantStore,
    support::{app::with, gateway::Gateway, messages::*},
};

const ORDERS: [[u8; 3]; 6] = [[1, 2, 3], [1, 3, 2], [2, 1, 3], [2, 3, 1], [3, 1, 2], [3, 2, 1]];

fn one_turn_each(calls: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let round = |call: Value| [assistant(json!([call])), answer(call["id"].as_str().unwrap())];
    calls.into_iter().flat_map(round).collect()
}

/// Pauses on `calls` through one gateway, and returns the findings of `replayed` on the other.
async fn replay(api: &Script, gateways: [&Gateway; 2], calls: &[Value], replayed: Vec<Value>) -> String {
    api.then_message(&paused_on([&[script()], calls].concat().into()), false);
    gateways[0].send(&request(json!({}))).await;
    gateways[1].send(&followed_by(request(json!({})), replayed)).await.findings().to_owned()
}

fn stripped(calls: &[Value]) -> Vec<Value> {
    one_turn_each(calls.iter().map(|call| without(call.clone(), "caller")))
}

async fn assert_each_order_is_repaired(api: &Script, gateways: [&Gateway; 2], findings: &str) {
    for (run, order) in ORDERS.into_iter().enumerate() {
        let calls = order.map(|n| hidden_call(&format!("toolu_{run}{n}")));
        assert_eq!(replay(api, gateways, &calls, stripped(&calls)).await, findings, "{order:?}");
        assert_eq!(api.last_json()["container"], "container_1", "{order:?}");
    }
    gateways[1].reaches("ptc_tool_results_total caller=programmatic", 18.0).await;
    gateways[0].reaches("ptc_pending_calls", 0.0).await;
}

#[tokio::test]
async fn it_is_repaired_named_and_counted_whatever_the_order_of_its_ids() {
    let (api, gateway) = with_script(&[]);
    let findings = "container-missing=repair, caller-stripped=warn, server-block-omitted=warn";
    assert_each_order_is_repaired(&api, [&gateway; 2], findings).await;
}

#[tokio::test]
#[ignore = "needs valkey-server"]
async fn another_replica_finds_it_too() {
    let (api, store) = (Script::start(), DistantStore::start().await);
    let [one, two] = [(); 2].map(|()| gateway_to(&api.url, &[("containers.store", &store.url())]));
    assert_each_order_is_repaired(&api, [&one, &two], "container-missing=repair, caller-stripped=warn").await;
}

#[tokio::test]
async fn it_ends_also_with_its_callers_kept_or_with_a_direct_call_last() {
    let (api, gateway) = with_script(&[]);
    for (run, order) in ORDERS.into_iter().enumerate() {
        let calls = order.map(|n| hidden_call(&format!("toolu_kept{run}{n}")));
        let mut kept = one_turn_each(calls.clone());
        kept[0]["content"] = json!([script(), calls[0]]);
        assert_eq!(replay(&api, [&gateway; 2], &calls, kept).await, "container-missing=repair");

        let mut calls = order.map(|n| hidden_call(&format!("toolu_mixed{run}{n}")));
        calls[2] = with(without(calls[2].clone(), "caller"), json!({"name": "notify"}));
        let findings = replay(&api, [&gateway; 2], &calls, stripped(&calls)).await;
        assert!(
            findings.starts_with("container-missing=repair, caller-stripped=warn"),
            "{order:?} {findings}"
        );
        assert_eq!(gateway.total("ptc_pending_calls").await, 0.0, "{order:?}");
    }
}

#[tokio::test]
async fn a_later_direct_call_is_not_taken_for_a_part_of_it() {
    let (api, gateway) = with_script(&[]);
    let calls = ["toolu_1", "toolu_2", "toolu_3"].map(hidden_call);
    assert_eq!(replay(&api, [&gateway; 2], &calls[..2], stripped(&calls)).await, "");
    assert_eq!(api.last_json().get("container"), None);
    assert_eq!(gateway.total("ptc_pending_calls").await, 2.0);
}
