//! TLS to PostgreSQL.

use std::{fs, process::Command};

use tempfile::TempDir;

use super::*;
use crate::{
    rig::assert_has,
    support::{
        app::App,
        postgres::{Postgres, connect},
        tls::Identity,
    },
};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn tls_checks_what_sslmode_asks_and_the_password_is_never_shown() {
    let (api, mut postgres, identity) = (StandIn::start(), Postgres::create(), Identity::for_loopback());
    let access = "host all gateway all trust\nhostssl all secure all scram-sha-256";
    for (setting, text) in
        [("ssl_cert_file", &*identity.certificate), ("ssl_key_file", &identity.key), ("hba_file", access)]
    {
        let path = postgres.file(setting, text);
        postgres.set(setting, path.to_str().unwrap());
    }
    postgres.set("ssl", "on");
    postgres.resume().await;
    let create = "CREATE ROLE secure LOGIN PASSWORD 's3cr3t@'; GRANT ALL ON SCHEMA public TO secure";
    connect(&postgres.url()).await.unwrap().batch_execute(create).await.unwrap();
    let [ours, others] = [("ours", identity.authority), ("others", Identity::for_loopback().authority)]
        .map(|(name, pem)| format!("sslrootcert={}", postgres.file(name, &pem).display()));
    let url = |host, options: &str| {
        format!("postgres://secure:s3cr3t%40@{host}:{}/postgres?hostaddr=127.0.0.1&{options}", postgres.port)
    };

    // As a Secret that was made from a file.
    let gateway =
        gateway_on(&(url("localhost", &format!("sslmode=verify-full&{ours}")) + "\n"), &api.url, &[]);
    App::new(&gateway.url, "rounds=1").finish().await;
    written(&gateway).await;
    for (host, options, error) in [
        ("localhost", String::new(), ""),
        ("wrong.test", "sslmode=require".to_owned(), ""),
        ("wrong.test", format!("sslmode=verify-ca&{ours}"), ""),
        ("wrong.test", format!("sslmode=verify-full&{ours}"), "not valid for name"),
        ("localhost", format!("sslmode=require&{others}"), "UnknownIssuer"),
        ("localhost", "sslmode=verify-full".to_owned(), "UnknownIssuer"),
        ("localhost", "sslmode=disable".to_owned(), "no encryption"),
        ("localhost", "sslrootcert=/missing.pem".to_owned(), "/missing.pem"),
    ] {
        let ran = url(host, &options).run("report");
        assert_eq!(ran.code, i32::from(!error.is_empty()), "{options}: {}", ran.stderr);
        assert_has(&ran.stderr, error);
        assert!(!ran.stderr.contains("s3cr3t"));
    }
    assert!(!(gateway.log() + gateway.admin("/status.json").await.text()).contains("s3cr3t"));
}

/// A connection to 0.0.0.0 stays on this machine, but the gateway does not count that address as local.
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_host_that_is_not_local_gets_nothing_in_the_clear_unless_the_url_allows_it() {
    let database = Database::postgres().await;
    write(&database, &[], [record(now(), "shop", 1)]);
    let url = database.url().replace("127.0.0.1", "0.0.0.0");
    let refused = url.run("report");
    assert_eq!(refused.code, 1);
    assert_has(&refused.stderr, "server does not support TLS");
    assert_has(&refused.stderr, "sslrootcert=FILE, or choose another sslmode");
    assert_eq!(format!("{url}?sslmode=disable").totals()["requests"], 1);
}

/// Certificates as PostgreSQL's manual has people make them, and broken ones of the same kinds.
const CERTIFICATES: &str = r#"
    set -e
    key() { openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$1.key"; }
    self_signed() { key "$1"; openssl req -x509 -key "$1.key" -subj "/CN=$2" -out "$1.crt" "${@:3}"; }
    issued() {
        key "$1"
        openssl req -new -key "$1.key" -subj "/CN=$2" | openssl x509 -req -CA "$3.crt" -CAkey "$3.key" -out "$1.crt" "${@:4}"
        cat "$3.crt" >>"$1.crt"
    }
    # From OpenSSL 3.2 on, version 1 has to be asked for.
    version_1() {
        [ -f "$1.key" ] || key "$1"
        flag=$(openssl req -help 2>&1 | grep -o -- -x509v1 || echo -x509)
        openssl req -new "$flag" -config /dev/null -key "$1.key" -subj "/CN=$2" -CA "$3.crt" -CAkey "$3.key" -out "$1.crt"
        openssl x509 -in "$1.crt" -text | grep 'Version: 1'
        cat "$3.crt" >>"$1.crt"
    }
    authority() { issued "$1" "$1" "$2" -extfile <(printf "basicConstraints=critical,CA:true$3\n"); }

    self_signed root root
    self_signed impostor root
    self_signed self db.test
    self_signed self-named other -addext subjectAltName=DNS:db.test
    self_signed signs-only db.test -addext keyUsage=critical,keyCertSign
    issued address db.test root -extfile <(echo subjectAltName=DNS:127.0.0.1)
    openssl genpkey -algorithm RSA -out v1.key
    version_1 v1 db.test root
    version_1 wildcard '*.example.test' root
    issued expired db.test root -days 0
    version_1 forged db.test impostor
    version_1 by-server db.test v1
    issued subject-only db.test root -extfile <(echo extendedKeyUsage=serverAuth)
    issued client db.test root -extfile <(echo extendedKeyUsage=clientAuth)
    issued named-otherwise db.test root -extfile <(echo subjectAltName=DNS:other.test)
    version_1 by-other-server db.test named-otherwise
    authority middle root ,pathlen:0
    version_1 via-middle db.test middle
    authority lower middle
    version_1 too-deep db.test lower
    authority confined root '\nnameConstraints=permitted;DNS:other.test'
    version_1 out-of-bounds db.test confined
"#;

#[tokio::test]
#[ignore = "needs PostgreSQL and openssl"]
async fn a_certificate_is_accepted_where_psql_accepts_it() {
    let (directory, mut postgres) = (TempDir::new().unwrap(), Postgres::start().await);
    let made = run(Command::new("bash").args(["-c", CERTIFICATES]).current_dir(&directory), "");
    assert_eq!(made.code, 0, "{}", made.stderr);
    let made_at = Timestamp::now().as_second();
    let gateway = gateway_on(&postgres.url(), "http://127.0.0.1:9", &[]);
    opened(&gateway).await;
    stop(gateway).await;
    // Each restart would otherwise sync all of its files.
    postgres.set("fsync", "off");
    eventually("a certificate's expiry", async || Timestamp::now().as_second() > made_at).await;

    for (certificate, protocol, host, mode, root, error) in [
        ("v1", "TLSv1.3", "wrong.test", "require", "", ""),
        ("v1", "TLSv1.2", "wrong.test", "require", "", ""),
        ("v1", "TLSv1.3", "wrong.test", "verify-ca", "root", ""),
        ("v1", "TLSv1.3", "db.test", "verify-full", "root", ""),
        ("v1", "TLSv1.3", "wrong.test", "verify-full", "root", "NotValidForName"),
        ("self", "TLSv1.3", "db.test", "verify-full", "self", ""),
        ("self", "TLSv1.3", "wrong.test", "verify-full", "self", "NotValidForName"),
        ("self", "TLSv1.3", "db.test", "require", "root", "UnknownIssuer"),
        ("self-named", "TLSv1.3", "db.test", "verify-full", "self-named", ""),
        ("self-named", "TLSv1.3", "other", "verify-full", "self-named", "not valid for name"),
        ("signs-only", "TLSv1.3", "db.test", "verify-full", "signs-only", "InvalidPurpose"),
        ("address", "TLSv1.3", "127.0.0.1", "verify-full", "root", ""),
        ("subject-only", "TLSv1.3", "db.test", "verify-full", "root", ""),
        ("named-otherwise", "TLSv1.3", "db.test", "verify-full", "root", "not valid for name"),
        ("wildcard", "TLSv1.2", "db.example.test", "verify-full", "root", ""),
        ("wildcard", "TLSv1.2", "a.db.example.test", "verify-full", "root", "NotValidForName"),
        ("via-middle", "TLSv1.3", "db.test", "verify-full", "root", ""),
        ("expired", "TLSv1.3", "db.test", "verify-full", "root", "Expired"),
        ("forged", "TLSv1.3", "db.test", "verify-ca", "root", "UnknownIssuer"),
        ("by-server", "TLSv1.3", "db.test", "verify-ca", "root", "UnknownIssuer"),
        ("by-other-server", "TLSv1.3", "db.test", "verify-ca", "root", "UnknownIssuer"),
        ("too-deep", "TLSv1.3", "db.test", "verify-ca", "root", "UnknownIssuer"),
        ("client", "TLSv1.3", "db.test", "verify-full", "root", "InvalidPurpose"),
        ("out-of-bounds", "TLSv1.3", "db.test", "verify-full", "root", "UnhandledCriticalExtension"),
    ] {
        postgres.crash();
        for (setting, kind) in [("ssl_cert_file", "crt"), ("ssl_key_file", "key")] {
            let text = fs::read_to_string(directory.path().join(format!("{certificate}.{kind}"))).unwrap();
            let path = postgres.file(setting, &text);
            postgres.set(setting, path.to_str().unwrap());
        }
        postgres.set("ssl", "on");
        postgres.set("ssl_max_protocol_version", protocol);
        postgres.resume().await;

        let mut url =
            format!("postgres://gateway@{host}:{}/postgres?hostaddr=127.0.0.1&sslmode={mode}", postgres.port);
        if !root.is_empty() {
            url += &format!("&sslrootcert={}/{root}.crt", directory.path().display());
        }
        let case = format!("{certificate} {protocol} {host} {mode}");
        let by_psql = run(Command::new("psql").env("HOME", directory.path()).args(["-X", &url]), "");
        assert_eq!(by_psql.code == 0, error.is_empty(), "psql, {case}: {}", by_psql.stderr);
        let ran = url.run("report");
        assert_eq!(ran.code == 0, error.is_empty(), "{case}: {}", ran.stderr);
        assert_has(&ran.stderr, error);
    }
}
