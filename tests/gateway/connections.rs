//! The ways in and out: h2c, TLS, and a company's proxy.

use std::sync::{Arc, Mutex};

use hyper_util::{client::legacy, rt::TokioExecutor};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional},
    net::TcpStream,
};

use crate::{
    certificates::Certificates,
    raw,
    rig::{Script, assert_has, binary, gateway_to, run, with_stand_in},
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
    assert_has(gateway.log(), &format!("connecting through a proxy host=\"api.test\" proxy=\"{proxy}\""));
    assert!(!gateway.log().contains("secret"));
    let heads = heads.lock().unwrap();
    assert_eq!(heads.len(), 1, "the connection is pooled");
    assert_has(&heads[0], "CONNECT api.test:443 ");
    assert_has(&heads[0], "Basic dXNlcjpzZWNyZXQ=");
    assert!(!api.last().headers().contains_key("proxy-authorization"));
}

#[test]
fn a_proxy_that_cannot_be_read_stops_the_start_unless_the_upstream_is_exempt() {
    for (variable, value, cause) in [
        ("HTTPS_PROXY", "http://me:hunter2@127.0.0.1:9\n", "a line break"),
        ("https_proxy", r"http://CORP\me:hunter2@127.0.0.1:9", "%5C"),
        ("HTTPS_PROXY", "http://me:hunter2#1@127.0.0.1:9", "%23"),
        ("HTTPS_PROXY", "http://me:12/hunter2@127.0.0.1:9", "%2F"),
        ("HTTPS_PROXY", "http://me:p@hunter2@127.0.0.1:9", "%40"),
        ("ALL_PROXY", "http://127.0.0.1:99999", "HOST:PORT"),
        ("HTTPS_PROXY", "socks5://me:hunter2@127.0.0.1:9", "an http:// proxy"),
    ] {
        let command = |settings| {
            let mut command = serve(binary(), "https://127.0.0.1:9", settings);
            command.env(variable, value);
            command
        };
        // The address is taken, so that a start which ignores the proxy ends too.
        let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let address = taken.local_addr().unwrap().to_string();
        let taken_address = [("server.listen", address.as_str())];
        let ran = run(&mut command(&taken_address), "");
        assert_has(&ran.stderr, &format!("error: {variable}: "));
        assert_has(&ran.stderr, cause);
        assert!(ran.code == 1 && !ran.stderr.contains("hunter2"));

        let mut exempt = command(&[]);
        exempt.env("NO_PROXY", "127.0.0.1");
        Gateway::spawn(exempt);
    }
}

fn h2_frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    [&(payload.len() as u32).to_be_bytes()[1..], &[kind, flags], &stream.to_be_bytes(), payload].concat()
}

/// Written as bytes, since a client library leaves out a stream that is cancelled before it is sent.
#[tokio::test]
async fn cancelling_many_new_h2c_streams_leaves_the_connections_others_alone() {
    let [data, headers, reset, settings, go_away] = [0, 1, 3, 4, 7];
    // `GET http://x/`, in HPACK, with the flags that end the headers and the stream.
    let get = |stream| h2_frame(headers, 5, stream, &[0x82, 0x86, 0x84, 0x01, 1, b'x']);
    let (_api, gateway) = with_stand_in(&[]);
    let mut bytes = [&b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"[..], &h2_frame(settings, 0, 0, &[])].concat();
    for stream in (0..550).map(|n| 2 * n + 1) {
        bytes.extend(get(stream));
        if stream > 100 {
            bytes.extend(h2_frame(reset, 0, stream, &8_u32.to_be_bytes()));
        }
    }
    let (mut client, mut answered) = (raw::connect(&gateway.url, bytes).await, 0);
    while answered < 50 {
        let mut head = [0; 9];
        client.read_exact(&mut head).await.unwrap();
        let [_, high, low, kind, flags, stream @ ..] = head;
        client.read_exact(&mut vec![0; u16::from_be_bytes([high, low]).into()]).await.unwrap();
        assert_ne!(kind, go_away);
        answered += usize::from(kind == data && flags & 1 == 1 && u32::from_be_bytes(stream) < 100);
    }
}
