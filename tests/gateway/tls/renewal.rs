//! Files that change while the gateway runs.

use std::{
    fs,
    os::unix::fs::symlink,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use futures_util::future::join_all;
use serde_json::json;
use tempfile::TempDir;

use super::{HOUR, send, valid, with_tls};
use crate::{
    certificates::Certificates,
    rig::{next_bytes, with_script},
    support::{
        client::Reply,
        events,
        gateway::Gateway,
        messages::response,
        server::full,
        tls::{Authority, Identity, loopback},
    },
};

const LIFETIME: &str = "ptc_tls_certificate_lifetime_seconds";
const REJECTED: &str = "ptc_tls_files_rejected";

async fn hours_left(gateway: &Gateway) -> f64 {
    (gateway.total("ptc_tls_certificate_expiry_seconds").await / 3600.0).round()
}

fn with_issuer_until(root: &Authority, until: SystemTime) -> Identity {
    let identity = root.intermediate(until).issue(valid(-1, 9));
    Identity { certificate: identity.certificate + &identity.authority, ..identity }
}

#[tokio::test]
async fn the_time_left_ends_with_the_issuer() {
    let files = Certificates::of(with_issuer_until(&Authority::root(), SystemTime::now() + 2 * HOUR));
    assert_eq!(hours_left(&with_tls(&files, &[]).1).await, 2.0);
}

/// As the kubelet updates a Secret's volume: the files are links through one link, which it swaps.
fn mount(volume: &TempDir, version: &str, identity: &Identity) {
    let path = |name: &str| volume.path().join(name);
    fs::create_dir(path(version)).unwrap();
    for (name, pem) in [("tls.crt", &identity.certificate), ("tls.key", &identity.key)] {
        fs::write(path(version).join(name), pem).unwrap();
        _ = symlink(format!("..data/{name}"), path(name));
    }
    symlink(version, path("..data_tmp")).unwrap();
    fs::rename(path("..data_tmp"), path("..data")).unwrap();
}

#[tokio::test]
async fn renewals_under_load_cut_no_stream_and_fail_no_handshake() {
    const STREAMS: usize = 40;
    let (authority, volume) = (Authority::root(), TempDir::new().unwrap());
    mount(&volume, "..1", &authority.issue(valid(-1, 1)));
    let [cert, key] = ["tls.crt", "tls.key"].map(|name| volume.path().join(name).display().to_string());
    let (api, gateway) = with_script(&[("server.tls_cert_file", &cert), ("server.tls_key_file", &key)]);
    assert_eq!(hours_left(&gateway).await, 1.0);

    let (clients, mut streams) = (["h2", "http/1.1"].map(|name| authority.client(None, name)), Vec::new());
    for client in clients.iter().cycle().take(STREAMS) {
        let feed = api.then_stream();
        streams.push((feed, client.open(gateway.post("/v1/messages"), full("{}")).await.unwrap()));
    }
    let is_renewed = AtomicBool::new(false);
    let stream = streams.into_iter().map(async |(mut feed, mut reply)| {
        while !is_renewed.load(SeqCst) {
            feed.send_data(": ping\n\n".into()).await.unwrap();
            assert_eq!(next_bytes(&mut reply, 8).await, ": ping\n\n");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let message = events::of(&response(json!({}))).concat();
        feed.send_data(message.clone().into()).await.unwrap();
        drop(feed);
        let reply = Reply::read(reply).await;
        assert_eq!((reply.is_cut, reply.text()), (false, &*message));
    });
    let connect = async {
        let mut connections = 0;
        while !is_renewed.load(SeqCst) {
            assert_eq!(send(&authority.client(None, "h2"), &gateway).await.unwrap().status, 200);
            connections += 1;
        }
        connections
    };
    let renew = async {
        for hours in [5, 9] {
            mount(&volume, &format!("..{hours}"), &authority.issue(valid(-1, hours)));
            gateway.reaches(LIFETIME, (hours + 1) as f64 * 3600.0).await;
        }
        is_renewed.store(true, SeqCst);
    };
    let (_, connections, ()) = tokio::join!(join_all(stream), connect, renew);
    gateway.reaches("ptc_requests_total outcome=ok", (STREAMS + connections) as f64).await;
    assert_eq!(gateway.total("ptc_tls_handshake_failures_total").await, 0.0);
    assert_eq!(hours_left(&gateway).await, 9.0);
}

#[tokio::test]
async fn a_bad_renewal_keeps_the_old_certificate_until_a_good_one_comes() {
    let (old, new) = (Authority::root(), Authority::root());
    let files = Certificates::of(old.issue(valid(-1, 3)));
    let (_api, gateway) = with_tls(&files, &[]);
    let good = new.issue(loopback());
    let keeps_the_old = async |cause: &str| {
        gateway.logs(cause).await;
        assert_eq!(gateway.total(REJECTED).await, 1.0);
        assert_eq!(send(&old.client(None, "h2"), &gateway).await.unwrap().status, 200);
        assert_eq!(hours_left(&gateway).await, 3.0);
    };
    for (identity, cause) in [
        (
            Identity { key: files.identity.key.clone(), ..good.clone() },
            "not the key of the first certificate",
        ),
        (
            Identity { certificate: good.certificate[..200].into(), ..good.clone() },
            "expected certificates in PEM",
        ),
        (new.issue(valid(-2, -1)), "or its issuer expired at"),
        (with_issuer_until(&new, UNIX_EPOCH + Duration::from_secs(1 << 30)), "or its issuer expired at 2004"),
        (new.issue(valid(1, 2)), "the certificate is not valid before"),
    ] {
        files.replace(&identity);
        gateway.signal(rustix::process::Signal::HUP);
        keeps_the_old(cause).await;
    }
    fs::remove_file(files.file("key")).unwrap();
    keeps_the_old("No such file").await;
    assert_eq!(gateway.log().matches("kept the old TLS files").count(), 6);

    // It becomes valid with no further change to the files.
    let mut soon = loopback();
    soon.not_before = (SystemTime::now() + Duration::from_secs(4)).into();
    files.replace(&new.issue(soon));
    gateway.reaches(REJECTED, 0.0).await;
    assert_eq!(send(&new.client(None, "h2"), &gateway).await.unwrap().status, 200);
    send(&old.client(None, "h2"), &gateway).await.unwrap_err();
}
