//! The ways in and out: h2c, TLS, and a company's proxy.

use std::sync::{Arc, Mutex};

use hyper_util::{client::legacy, rt::TokioExecutor};
use serde_json::json;
use tokio::{
    io::{AsyncWriteExt, copy_bidirectional},
    net::TcpStream,
};

use crate::{
    certificates::Certificates,
    raw,
    rig::{Script, assert_has, binary, gateway_to, with_stand_in},
    support::{
        app::App,
        client::Client,
        gateway::{Gateway, serve},
        server,
    },
};

fn https_api(certificates: &Certificates) -> Script {
    let mut api = Script::default();
    let serving = api.clone();
    api.url = certificates.identity.serve(move |request| serving.clone().answer(request));
    api
}

#[tokio::test]
async fn a_run_finishes_over_h2c() {
    let (_api, gateway) = with_stand_in(&[]);
    let client = Client(legacy::Client::builder(TokioExecutor::new()).http2_only(true).build_http());
    for (_, mut app) in
        (App { client, drops_container: true, ..App::new(&gateway.url, "Go") }).in_each_style()
    {
        app.finish().await;
    }
    assert_eq!(gateway.total("ptc_findings_total action=repair").await, 8.0);
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_named() {
    let certificates = Certificates::new();
    let api = https_api(&certificates);
    let reply = gateway_to(&api.url, &[]).send(&json!({})).await;
    assert_eq!((reply.status, api.count()), (502, 0));
    assert_has(reply.error_message(), "invalid peer certificate");

    let gateway = gateway_to(&api.url, &[("upstream.ca_file", &certificates.file("ca"))]);
    assert_eq!(gateway.send(&json!({})).await.status, 200);
}

#[tokio::test]
async fn an_extra_authority_does_not_replace_the_systems() {
    let (system, extra) = (Certificates::new(), Certificates::new());
    let mut command = serve(binary(), &https_api(&system).url, &[("upstream.ca_file", &extra.file("ca"))]);
    command.env("SSL_CERT_FILE", system.file("ca"));
    assert_eq!(Gateway::spawn(command).send(&json!({})).await.status, 200);
}

/// Tunnels every CONNECT to `target`. Returns its address, and the heads that it got.
fn connect_proxy(target: String) -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, heads) = (server::listen(), Arc::new(Mutex::new(Vec::new())));
    let (address, kept) = (listener.local_addr().unwrap().to_string(), heads.clone());
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let head = raw::read_head(&mut near).await.unwrap();
            kept.lock().unwrap().push(head);
            let mut far = TcpStream::connect(&target).await.unwrap();
            near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            tokio::spawn(async move { copy_bidirectional(&mut near, &mut far).await });
        }
    });
    (address, heads)
}

#[tokio::test]
async fn https_proxy_is_tunnelled_through_unless_no_proxy_says_otherwise() {
    let certificates = Certificates::new();
    let api = https_api(&certificates);
    let (proxy, heads) = connect_proxy(api.url["https://".len()..].to_owned());
    let through = |upstream: &str| {
        let mut command = serve(binary(), upstream, &[("upstream.ca_file", &certificates.file("ca"))]);
        command.env("HTTPS_PROXY", format!("http://user:secret@{proxy}")).env("NO_PROXY", "127.0.0.1");
        Gateway::spawn(command)
    };
    assert_eq!(through(&api.url).send(&json!({})).await.status, 200);
    assert!(heads.lock().unwrap().is_empty());

    let gateway = through("https://api.test");
    for _ in 0..3 {
        assert_eq!(gateway.send(&json!({})).await.status, 200);
    }
    let heads = heads.lock().unwrap();
    assert_eq!(heads.len(), 1, "the connection is pooled");
    assert_has(&heads[0], "CONNECT api.test:443 ");
    assert_has(&heads[0], "Basic dXNlcjpzZWNyZXQ=");
    assert!(!api.last().headers().contains_key("proxy-authorization"));
}
