//! `server.tls_client_ca_file`: who is let in, and which app a certificate names.

use rcgen::{CertificateParams, DistinguishedName, DnType, DnValue, SanType};
use serde_json::json;

use super::{send, valid, with_tls};
use crate::{
    certificates::Certificates,
    request_log::{REQUEST_LOG, lines_where},
    rig::assert_has,
    support::{
        eventually,
        tls::{Authority, loopback},
    },
};

const FAILURES: &str = "ptc_tls_handshake_failures_total";

fn named(common_name: Option<DnValue>, alternatives: &[SanType]) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::OrganizationName, "Example");
    common_name.into_iter().for_each(|name| params.distinguished_name.push(DnType::CommonName, name));
    params.subject_alt_names = alternatives.to_vec();
    params
}

#[tokio::test]
async fn only_a_valid_certificate_from_a_listed_authority_gets_in() {
    let (authority, newcomer) = (Authority::root(), Authority::root());
    let files = Certificates::of(authority.issue(loopback()));
    let (api, gateway) = with_tls(&files, &[("server.tls_client_ca_file", &files.file("ca"))]);
    let (old, new) = (authority.issue(loopback()), newcomer.issue(loopback()));
    let expired = authority.issue(valid(-2, -1));
    for protocol in ["http/1.1", "h2"] {
        for identity in [None, Some(&new), Some(&expired)] {
            send(&authority.client(identity, protocol), &gateway).await.unwrap_err();
        }
    }
    gateway.reaches(&format!("{FAILURES} reason=no_certificate"), 2.0).await;
    gateway.reaches(&format!("{FAILURES} reason=bad_certificate"), 4.0).await;
    assert_has(send(&authority.client(None, "http/1.1"), &gateway).await.unwrap_err(), "CertificateRequired");
    assert_eq!(api.count(), 0);
    assert_eq!(send(&authority.client(Some(&old), "h2"), &gateway).await.unwrap().status, 200);

    files.write("ca", newcomer.pem());
    eventually("the new authority", async || {
        send(&authority.client(Some(&new), "h2"), &gateway).await.is_ok()
    })
    .await;
    send(&authority.client(Some(&old), "h2"), &gateway).await.unwrap_err();
}

#[tokio::test]
async fn a_certificate_names_the_app() {
    const SPIFFE: &str = "spiffe://cluster.local/ns/data/sa/search";
    let authority = Authority::root();
    let files = Certificates::of(authority.issue(loopback()));
    let settings = [
        ("server.tls_client_ca_file", &*files.file("ca")),
        ("apps.shop.certificates", "shop.commerce.svc"),
        ("apps.shop.team", "commerce"),
        ("apps.search.certificates", SPIFFE),
    ];
    let (_api, gateway) = with_tls(&files, &[REQUEST_LOG, &settings].concat());
    let dns = || SanType::DnsName("shop.commerce.svc".try_into().unwrap());
    let uri = SanType::URI(SPIFFE.try_into().unwrap());
    let printable = DnValue::PrintableString("reports".try_into().unwrap());
    // The certificate and the header, then the record's app, team, ignored claim and certificate.
    let cases = [
        (named(Some("pod-1".into()), &[dns()]), "search", json!(["shop", "commerce", null, "pod-1"])),
        (named(None, &[dns()]), "", json!(["shop", "commerce", null, "shop.commerce.svc"])),
        (named(None, &[uri]), "shop", json!(["search", null, null, SPIFFE])),
        (named(Some(printable), &[]), "", json!(["reports", null, null, "reports"])),
        (named(Some("batch".into()), &[]), "nightly", json!(["nightly", null, null, "batch"])),
        (named(Some("batch".into()), &[]), "shop", json!(["batch", null, "shop", "batch"])),
        (named(Some("shop".into()), &[]), "", json!(["default", null, "shop", "shop"])),
    ];
    for (index, (params, header, expected)) in cases.into_iter().enumerate() {
        let client = authority.client(Some(&authority.issue(params)), ["h2", "http/1.1"][index % 2]);
        let reply = client.send(gateway.post("/v1/messages").header("ptc-gateway-app", header), "{}").await;
        assert_eq!(reply.status, 200);
        let line = &lines_where(&gateway, index + 1, |line| line["message"] == "request").await[index];
        assert_eq!(
            json!(["app", "team", "ignored_claim", "certificate"].map(|field| &line[field])),
            expected
        );
    }
}
