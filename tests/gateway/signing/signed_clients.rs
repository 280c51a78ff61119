//! Requests that a client has signed itself.

use serde_json::{Value, json};

use super::{KEYS, signer, signing};
use crate::{
    rig::{assert_has, binary, with_script},
    support::{
        client::Reply,
        gateway::{self, Gateway},
        messages::{pause, request, result, resuming, without},
        server::reserved_port,
    },
};

fn signature(key: &str, day: u32) -> String {
    format!(
        "AWS4-HMAC-SHA256 Credential={key}/{day}/us-west-2/aws-external-anthropic/aws4_request, \
         SignedHeaders=host;x-amz-date, Signature={:064x}",
        fastrand::u128(..)
    )
}

async fn send_signed(gateway: &Gateway, key: &str, day: u32, body: &Value) -> Reply {
    let head = http::Request::post(format!("{}/v1/messages", gateway.url))
        .header("authorization", signature(key, day));
    gateway.client.send(head.header("x-amz-date", format!("{day}T000000Z")), body.to_string()).await
}

#[tokio::test]
async fn a_gateway_that_signs_replaces_a_signature_only_if_told_to() {
    let (api, gateway) = signing(KEYS, &[]);
    let reply = send_signed(&gateway, "AKIDCLIENT", 20260101, &request(json!({}))).await;
    assert_eq!((reply.status, reply.findings(), api.count()), (400, "already-signed=deny", 0));
    assert_has(reply.error_message(), "skip_auth=True");

    let (api, gateway) = signing(KEYS, &[("rules.already-signed", "warn")]);
    let reply = send_signed(&gateway, "AKIDCLIENT", 20260101, &request(json!({}))).await;
    assert_eq!((reply.status, reply.findings(), &*signer(&api)), (200, "already-signed=warn", "AKIDGATEWAY"));
    assert_ne!(api.last().headers()["x-amz-date"], "20260101T000000Z");
    gateway.reaches("ptc_findings_total rule=already-signed", 1.0).await;
    assert_eq!(gateway.total("ptc_rule_disagreements_total").await, 0.0);
}

#[tokio::test]
async fn a_request_whose_body_is_not_read_gets_the_same_verdict() {
    for (mode, status, findings, sent) in
        [("enforce", 400, "already-signed=deny", 0), ("observe", 200, "already-signed=warn", 3)]
    {
        let (api, gateway) = signing(KEYS, &[("server.mode", mode)]);
        for (method, path, body) in [
            ("DELETE", "/v1/files/1", ""),
            ("POST", "/v1/messages/batches", "{}"),
            ("POST", "/v1/messages", "{"),
        ] {
            let head = http::Request::builder().method(method).uri(format!("{}{path}", gateway.url));
            let reply = gateway
                .client
                .send(head.header("authorization", signature("AKIDCLIENT", 20260101)), body)
                .await;
            assert_eq!((reply.status, reply.findings()), (status, findings), "{path}");
        }
        gateway.reaches("ptc_findings_total rule=already-signed", 3.0).await;
        assert_eq!(api.count(), sent);
    }
}

#[tokio::test]
async fn a_signature_for_the_gateways_host_is_not_sent_to_aws() {
    let mut command = gateway::serve(binary(), "https://aws-external-anthropic.us-west-2.api.aws", &[]);
    // Should it be sent all the same, it ends at a closed port on loopback.
    command.env("HTTPS_PROXY", format!("http://127.0.0.1:{}", reserved_port()));
    let reply = send_signed(&Gateway::spawn(command), "AKIDCLIENT", 20260101, &request(json!({}))).await;
    assert_eq!((reply.status, reply.findings()), (400, "already-signed=deny"));
    assert_has(reply.error_message(), "The signature covers the gateway's host");
}

#[tokio::test]
async fn another_upstream_gets_it_with_a_warning_and_the_ledger_goes_by_the_access_key() {
    let (api, gateway) = with_script(&[]);
    api.then_message(&pause(), false);
    let reply = send_signed(&gateway, "AKIDCLIENT", 20260101, &request(json!({}))).await;
    assert_eq!((reply.status, reply.findings(), &*signer(&api)), (200, "already-signed=warn", "AKIDCLIENT"));

    let forgetful = without(resuming(json!([result("toolu_1", "[]")])), "container");
    assert_has(
        send_signed(&gateway, "AKIDOTHER", 20260102, &forgetful).await.findings(),
        "container-missing=deny",
    );
    assert_has(
        send_signed(&gateway, "AKIDCLIENT", 20260102, &forgetful).await.findings(),
        "container-missing=repair",
    );
}
