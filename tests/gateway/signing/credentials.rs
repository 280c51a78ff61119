//! The credential chain, against servers on loopback. The instance metadata service is switched off.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    },
    time::Duration,
};

use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{KEYS, command, signer, signing};
use crate::{
    rig::{Ran, Script, Settings, assert_has, run, typed},
    support::{eventually, gateway::Gateway, server},
};

const ROLE: (&str, &str) = ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/gateway");

fn file(text: &str) -> (NamedTempFile, String) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let path = file.path().display().to_string();
    (file, path)
}

fn temporary(key: &str, seconds: u64) -> Value {
    let expiration = Timestamp::now() + Duration::from_secs(seconds);
    json!({"AccessKeyId": key, "SecretAccessKey": "secret-key", "Token": "secret-token", "Expiration": expiration})
}

/// Off the runtime, which must answer its request for credentials meanwhile.
async fn start(api: &Script, variables: Settings<'_>) -> Gateway {
    let command = command(&api.url, variables, &[("log.level", "trace")]);
    tokio::task::spawn_blocking(|| Gateway::spawn(command)).await.unwrap()
}

async fn fail_to_start(variables: Settings<'_>) -> Ran {
    let mut command = command("http://127.0.0.1:9", variables, &[]);
    let ran = tokio::task::spawn_blocking(move || run(&mut command, "")).await.unwrap();
    assert_eq!(ran.code, 1);
    ran
}

#[tokio::test]
async fn the_environment_is_read_as_secrets_and_manifests_really_set_it() {
    let variables = [("AWS_ACCESS_KEY_ID", "AKIDGATEWAY\r\n"), KEYS[1], ("AWS_SESSION_TOKEN", "")];
    let (api, gateway) = signing(&variables, &[]);
    let head = gateway
        .post("/v1/messages")
        .header("authorization", "Bearer own")
        .header("x-amz-security-token", "own");
    gateway.client.send(head, "{}").await;
    assert_eq!(signer(&api), "AKIDGATEWAY");
    let headers = api.last().headers().clone();
    assert_eq!(headers.get_all("authorization").iter().count(), 1);
    assert_eq!((headers.get("x-api-key"), headers.get("x-amz-security-token")), (None, None));
    assert!(gateway.metrics().await.values("ptc_aws_credentials_expiry_seconds").is_empty());
}

#[tokio::test]
async fn a_profile_gives_keys_or_a_program() {
    let (_answer, answer) =
        file(r#"{"Version": 1, "AccessKeyId": "AKIDPROCESS", "SecretAccessKey": "secret-key"}"#);
    let (_config, config) = file(&format!(
        "\u{feff}[default]\r\naws_access_key_id = AKIDPROFILE\r\naws_secret_access_key = secret-key\r\n\
         [profile vault]\r\ncredential_process = cat {answer}\r\n"
    ));
    for (profile, key) in [("", "AKIDPROFILE"), ("vault", "AKIDPROCESS")] {
        let (api, gateway) = signing(&[("AWS_CONFIG_FILE", &config), ("AWS_PROFILE", profile)], &[]);
        gateway.send(&json!({})).await;
        assert_eq!(signer(&api), key);
    }
}

#[tokio::test]
async fn a_web_identity_is_exchanged_again_with_the_rotated_token() {
    let (api, sts, (_token, token)) = (Script::start(), Script::start(), file("secret-first\n"));
    for (key, seconds) in [("ASIAFIRST", 18), ("ASIASECOND", 3600)] {
        let expiration = Timestamp::now() + Duration::from_secs(seconds);
        sts.then(typed(
            "text/xml",
            format!(
                "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>\
                 <AccessKeyId>{key}</AccessKeyId><SecretAccessKey>secret-key</SecretAccessKey>\
                 <SessionToken>secret-token</SessionToken><Expiration>{expiration}</Expiration>\
                 </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"
            ),
        ));
    }
    let variables = [ROLE, ("AWS_WEB_IDENTITY_TOKEN_FILE", &token), ("AWS_ENDPOINT_URL_STS", &sts.url)];
    let gateway = start(&api, &variables).await;
    fs::write(&token, "secret-second").unwrap();
    let asked = || String::from_utf8(sts.last().body().to_vec()).unwrap();
    assert_has(asked(), "WebIdentityToken=secret-first&");
    assert_has(asked(), "RoleSessionName=ptc-gateway");

    eventually("the second key", async || {
        assert_eq!(gateway.send(&json!({})).await.status, 200);
        signer(&api) == "ASIASECOND"
    })
    .await;
    assert_has(asked(), "WebIdentityToken=secret-second&");
    assert_eq!(
        (sts.count(), api.last().headers()["x-amz-security-token"].as_bytes()),
        (2, &b"secret-token"[..])
    );
    assert!((3500.0..=3600.0).contains(&gateway.total("ptc_aws_credentials_expiry_seconds").await));
    assert!(!gateway.log().contains("secret-"), "{}", gateway.log());
}

#[tokio::test]
async fn a_pod_identity_outlasts_an_outage_for_as_long_as_it_is_valid_and_then_recovers() {
    let (is_down, issued) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicU32::new(0)));
    let state = (is_down.clone(), issued.clone());
    let agent = server::serve(move |request| {
        let (is_down, issued) = state.clone();
        async move {
            assert_eq!(request.headers()["authorization"], "secret-pod-token");
            Ok(match is_down.load(SeqCst) {
                true => server::json(500, &json!("overloaded")),
                false => server::json(200, &temporary(&format!("ASIA{}", issued.fetch_add(1, SeqCst)), 18)),
            })
        }
    });
    let (api, (_token, token)) = (Script::start(), file("secret-pod-token\n"));
    let variables =
        [("AWS_CONTAINER_CREDENTIALS_FULL_URI", &*agent), ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &token)];
    let gateway = start(&api, &variables).await;
    is_down.store(true, SeqCst);

    gateway.reaches("ptc_aws_credentials_refresh_failing", 1.0).await;
    gateway.logs("could not get AWS credentials from the container endpoint").await;
    assert_eq!((gateway.send(&json!({})).await.status, &*signer(&api)), (200, "ASIA0"));

    // They are not used in their last ten seconds.
    eventually("their end", async || gateway.total("ptc_aws_credentials_expiry_seconds").await < 9.0).await;
    let reply = gateway.send(&json!({})).await;
    assert_eq!((reply.status, reply.header("x-should-retry"), api.count()), (502, "true", 1));
    assert_has(reply.error_message(), "its AWS credentials have expired");

    is_down.store(false, SeqCst);
    gateway.reaches("ptc_aws_credentials_refresh_failing", 0.0).await;
    assert_eq!((gateway.send(&json!({})).await.status, &*signer(&api)), (200, "ASIA1"));
    assert!(!gateway.log().contains("secret-"), "{}", gateway.log());
}

#[tokio::test]
async fn a_refused_role_is_an_error_and_no_reason_to_take_another_identity() {
    let (sts, agent, (_token, token)) = (Script::start(), Script::start(), file("secret-token"));
    let refusal = "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not authorized</Message></Error></ErrorResponse>";
    sts.then(http::Response::builder().status(403).body(server::full(refusal)).unwrap());
    agent.then(server::json(200, &temporary("ASIANODE", 3600)));
    let ran = fail_to_start(&[
        ROLE,
        ("AWS_WEB_IDENTITY_TOKEN_FILE", &token),
        ("AWS_ENDPOINT_URL_STS", &sts.url),
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &agent.url),
    ])
    .await;
    assert_has(
        &ran.stderr,
        "could not get AWS credentials from a web identity: AccessDenied: Not authorized",
    );
    assert_eq!(agent.count(), 0);
}

#[tokio::test]
async fn it_does_not_start_without_credentials_or_with_a_profile_that_it_cannot_read() {
    let (_broken, broken) = file("[default\naws_secret_access_key = secret-key");
    for (variables, expected) in [
        (&[][..], "found no AWS credentials"),
        (&[("AWS_CONFIG_FILE", &*broken)], "could not read the AWS profiles"),
        (&[ROLE, ("AWS_WEB_IDENTITY_TOKEN_FILE", "/no/token")], "/no/token"),
    ] {
        let stderr = fail_to_start(variables).await.stderr;
        assert_has(&stderr, expected);
        assert!(!stderr.contains("secret-"), "{stderr}");
    }
}

#[tokio::test]
async fn a_source_that_is_half_set_up_does_not_give_way_to_the_next() {
    let (endpoint, (_config, config)) =
        (Script::start(), file("[default]\naws_access_key_id = AKIDPROFILE\n"));
    for (variable, expected) in [
        (KEYS[0], "AWS_ACCESS_KEY_ID is set, but it takes both"),
        (KEYS[1], "AWS_SECRET_ACCESS_KEY is set, but it takes both"),
        (ROLE, "AWS_ROLE_ARN is set, but it takes both"),
        (("AWS_WEB_IDENTITY_TOKEN_FILE", &*config), "AWS_WEB_IDENTITY_TOKEN_FILE is set, but it takes both"),
        (("AWS_CONFIG_FILE", &*config), r#"aws_access_key_id is set, but the profile "default" gives no"#),
        (("AWS_PROFILE", "prdo"), r#"AWS_PROFILE is set, but the profile "prdo" gives no"#),
    ] {
        let ran = fail_to_start(&[variable, ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &endpoint.url)]).await;
        assert_has(ran.stderr, expected);
    }
    assert_eq!(endpoint.count(), 0);
}
