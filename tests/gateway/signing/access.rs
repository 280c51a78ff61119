//! Who may use a gateway's AWS credentials.

use serde_json::json;

use super::{KEYS, REGION, command, signer, signing};
use crate::{
    certificates::Certificates,
    rig::{assert_has, run, with_script},
    support::{
        messages::{pause, request, result, resuming, without},
        tls::{Authority, loopback},
    },
};

#[test]
fn it_does_not_start_where_anyone_could_use_its_credentials_or_no_signature_could_hold() {
    const LOCAL: &str = "http://127.0.0.1:9";
    let files = Certificates::new();
    let (cert, key) = (files.file("cert"), files.file("key"));
    let open = "could use the gateway's AWS credentials: expected server.listen on loopback";
    let elsewhere = "expected upstream.url to be https://aws-external-anthropic.us-west-2.api.aws";
    let tls =
        [("server.listen", "0.0.0.0:0"), ("server.tls_cert_file", &*cert), ("server.tls_key_file", &*key)];
    for (upstream, settings, expected) in [
        (LOCAL, &[("server.listen", "0.0.0.0:0")][..], open),
        (LOCAL, &[("server.listen", "[::]:0")], open),
        (LOCAL, &tls, open),
        (LOCAL, &[(REGION.0, "US West")], "expected an AWS region"),
        ("https://api.anthropic.com", &[], elsewhere),
        ("https://aws-external-anthropic.eu-west-1.api.aws", &[], elsewhere),
    ] {
        let ran = run(&mut command(upstream, KEYS, settings), "");
        assert_ne!(ran.code, 0);
        assert_has(&ran.stderr, "PTC_GATEWAY__UPSTREAM__SIGV4_REGION");
        assert_has(&ran.stderr, expected);
    }
}

#[tokio::test]
async fn a_web_page_cannot_use_them() {
    let (api, gateway) = signing(KEYS, &[]);
    let (_, plain) = with_script(&[]);
    for (name, value) in
        [("origin", "https://a.example"), ("host", "rebound.example:8787"), ("host", "a{b.example")]
    {
        for path in ["/v1/messages", "/v1/files"] {
            let reply = gateway.client.send(gateway.post(path).header(name, value), "{}").await;
            assert_eq!((reply.status, &reply.json()["error"]["type"]), (403, &json!("permission_error")));
            assert_eq!(plain.client.send(plain.post(path).header(name, value), "{}").await.status, 200);
        }
    }
    assert_eq!(api.count(), 0);
    assert_eq!(gateway.total("ptc_unmetered_requests_total").await, 0.0);
    for host in ["localhost:8787", "127.0.0.1", "[::1]:8787"] {
        assert_eq!(
            gateway.client.send(gateway.post("/v1/messages").header("host", host), "{}").await.status,
            200
        );
    }
}

#[tokio::test]
async fn with_client_certificates_each_has_its_own_part_of_the_ledger() {
    let authority = Authority::root();
    let files = Certificates::of(authority.issue(loopback()));
    let [cert, key, ca] = ["cert", "key", "ca"].map(|name| files.file(name));
    let settings = [
        ("server.listen", "0.0.0.0:0"),
        ("server.tls_cert_file", &*cert),
        ("server.tls_key_file", &*key),
        ("server.tls_client_ca_file", &*ca),
    ];
    let (api, mut gateway) = signing(KEYS, &settings);
    gateway.url = gateway.url.replace("0.0.0.0", "127.0.0.1");
    // Each request comes with a new certificate, as after a renewal.
    let send = async |name: &str, body: &serde_json::Value| {
        let mut params = loopback();
        params.distinguished_name.push(rcgen::DnType::CommonName, name);
        let client = authority.client(Some(&authority.issue(params)), "http/1.1");
        client.send(gateway.post("/v1/messages").header("host", "gateway.svc"), body.to_string()).await
    };
    api.then_message(&pause(), false);
    send("shop", &request(json!({}))).await;
    assert_eq!(signer(&api), "AKIDGATEWAY");

    let forgetful = without(resuming(json!([result("toolu_1", "[]")])), "container");
    assert_eq!(send("search", &forgetful).await.findings(), "container-missing=deny");
    assert_eq!(send("shop", &forgetful).await.findings(), "container-missing=repair");
}
