//! TLS on the proxy port.

mod client_certificates;
mod handshakes;
mod renewal;

use std::time::{Duration, SystemTime};

use http::Version;
use rcgen::CertificateParams;
use serde_json::json;

use crate::{
    certificates::Certificates,
    rig::{Script, Settings, assert_has, binary, next_bytes, run, with_script},
    support::{
        client::Reply,
        gateway::{self, Gateway},
        messages::request,
        server::full,
        tls::{Authority, Identity, TlsClient, loopback},
    },
};

const HOUR: Duration = Duration::from_hours(1);

fn with_tls(files: &Certificates, settings: Settings) -> (Script, Gateway) {
    let (cert, key) = (files.file("cert"), files.file("key"));
    with_script(&[&[("server.tls_cert_file", &*cert), ("server.tls_key_file", &*key)], settings].concat())
}

/// A certificate for loopback that is valid from and until so many hours from now.
fn valid(from: i32, until: i32) -> CertificateParams {
    let now = SystemTime::now();
    let at =
        |hours: i32| if hours < 0 { now - HOUR * hours.unsigned_abs() } else { now + HOUR * hours as u32 };
    let mut params = loopback();
    (params.not_before, params.not_after) = (at(from).into(), at(until).into());
    params
}

async fn send(client: &TlsClient, gateway: &Gateway) -> Result<Reply, String> {
    match client.open(gateway.post("/v1/messages"), full(request(json!({})).to_string())).await {
        Ok(response) => Ok(Reply::read(response).await),
        Err(error) => Err(format!("{error:?}")),
    }
}

#[tokio::test]
async fn both_protocols_are_offered_and_pass_each_frame_unchanged_as_it_comes() {
    let authority = Authority::root();
    let files = Certificates::of(authority.issue(loopback()));
    let (api, gateway) = with_tls(&files, &[]);
    let large = request(json!({"system": "Zürich ".repeat(500_000)})).to_string();
    for (protocol, version) in [("h2", Version::HTTP_2), ("http/1.1", Version::HTTP_11)] {
        let (client, mut feed) = (authority.client(None, protocol), api.then_stream());
        let mut response = client.open(gateway.post("/v1/messages"), full(large.clone())).await.unwrap();
        assert_eq!(response.version(), version);
        assert_eq!(api.last().body(), large.as_bytes());
        for event in
            [": one\n\n".to_owned(), format!(": {}\n\n", "x".repeat(300_000)), ": end\n\n".to_owned()]
        {
            feed.send_data(event.clone().into()).await.unwrap();
            assert_eq!(next_bytes(&mut response, event.len()).await, event);
        }
        feed.abort(std::io::Error::other("cut"));
        assert!(Reply::read(response).await.is_cut, "{protocol}");
    }
    assert_eq!(gateway.admin("/status.json").await.json()["base_url"], gateway.url);
    assert!(gateway.url.starts_with("https://"));
}

#[tokio::test]
async fn files_load_as_they_are_really_saved() {
    let root = Authority::root();
    let Identity { authority: intermediate, certificate, key } =
        root.intermediate(SystemTime::now() + HOUR).issue(loopback());
    let chain = certificate + &intermediate;
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Save; 5] = [
        &|text| text.trim_end().into(),
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        &utf16,
        &|text| format!("Bag Attributes\n    friendlyName: gateway\n{text}").into(),
        // One file for both settings.
        &|_| format!("{key}{chain}").into(),
    ];
    let files = Certificates::new();
    for save in ways {
        files.write("cert", save(&chain));
        files.write("key", save(&key));
        let (_api, gateway) = with_tls(&files, &[]);
        assert_eq!(send(&root.client(None, "h2"), &gateway).await.unwrap().status, 200);
    }
}

#[test]
fn files_that_cannot_serve_stop_the_start_and_name_their_setting() {
    let (files, other) = (Certificates::new(), Certificates::new());
    let expired = Certificates::of(Authority::root().issue(valid(-2, -1)));
    other.write("broken", files.identity.key.replace("-----END", "!-----END"));
    let (cert, key, ca) = ("server.tls_cert_file", "server.tls_key_file", "server.tls_client_ca_file");
    let (good_cert, good_key) = ((cert, files.file("cert")), (key, files.file("key")));
    for (settings, blamed, cause) in [
        (vec![good_cert.clone()], cert, "expected server.tls_key_file too"),
        (vec![good_key.clone()], key, "expected server.tls_cert_file too"),
        (vec![(ca, files.file("ca"))], ca, "expected server.tls_cert_file and server.tls_key_file too"),
        (vec![(cert, files.file("gone")), good_key.clone()], cert, "gone: No such file"),
        (vec![(cert, files.file("key")), good_key.clone()], cert, "expected certificates in PEM"),
        (vec![good_cert.clone(), (key, files.file("cert"))], key, "expected a private key in PEM"),
        (vec![good_cert.clone(), (key, other.file("broken"))], key, "expected a private key in PEM"),
        (vec![good_cert.clone(), (key, other.file("key"))], key, "not the key of the first certificate"),
        (vec![good_cert.clone(), (key, files.identity.key.clone())], key, "expected the path of a file"),
        (vec![(cert, expired.file("cert")), (key, expired.file("key"))], cert, "or its issuer expired at"),
        (vec![good_cert, good_key, (ca, files.file("key"))], ca, "expected certificates in PEM"),
    ] {
        let settings: Vec<_> = settings.iter().map(|(key, value)| (*key, value.as_str())).collect();
        let ran = run(&mut gateway::serve(binary(), "http://127.0.0.1:9", &settings), "");
        assert_ne!(ran.code, 0);
        assert_has(&ran.stderr, blamed);
        assert_has(&ran.stderr, cause);
        assert!(!ran.stderr.contains(files.identity.key.lines().nth(1).unwrap()));
    }
}
