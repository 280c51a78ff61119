//! `[apps.NAME]`: an app's own mode and levels, and the keys that prove it.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{
    report::report,
    request_log::lines_where,
    rig::{Ran, assert_close, assert_has, binary, run, with_file, with_script},
    support::{client::Reply, gateway::Gateway, messages::*},
};

/// `printf key-one | sha256sum`, and the same of `key-two`.
const KEY_ONE: &str = "9b346041bc9a4957";
const KEY_TWO: &str = "c8df51469c308a59";
/// What the plain response of a script costs.
const USD: f64 = 0.00014;

const POLICIES: &str = "
server.mode = 'observe'
rules.model-unsupported = 'off'
apps.shop.mode = 'enforce'
apps.chat = { mode = 'enforce', rules.forced-tool = 'warn' }
apps.batch = { mode = 'enforce', rules.forced-tool = 'off' }
apps.search = { team = 'data', rules.model-unsupported = 'deny' }
";

fn forcing() -> Value {
    request(json!({"tool_choice": {"type": "tool", "name": "query"}}))
}

async fn send(gateway: &Gateway, headers: &[(&str, &str)], body: &Value) -> Reply {
    let head = http::Request::post(format!("{}/v1/messages", gateway.url));
    let head = headers.iter().fold(head, |head, (name, value)| head.header(*name, *value));
    gateway.client.send(head, body.to_string()).await
}

async fn verdict(gateway: &Gateway, app: &str, body: &Value) -> (u16, String) {
    let reply = send(gateway, &[("x-api-key", "key-one"), ("ptc-gateway-app", app)], body).await;
    (reply.status, reply.findings().to_owned())
}

fn check(settings: &str, flags: &[&str], request: &Value) -> Ran {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, settings).unwrap();
    run(binary().arg("check").arg("--config").arg(file.path()).args(flags), request.to_string())
}

#[tokio::test]
async fn apps_get_their_own_verdicts_on_one_request_and_a_reload_moves_one_of_them() {
    let (_api, gateway, file) = with_file(POLICIES);
    for (app, status, findings) in [
        ("shop", 400, "forced-tool=deny"),
        ("chat", 200, "forced-tool=warn"),
        ("batch", 200, ""),
        ("search", 200, "forced-tool=warn"),
        ("unlisted", 200, "forced-tool=warn"),
    ] {
        assert_eq!(verdict(&gateway, app, &forcing()).await, (status, findings.into()), "{app}");
    }
    let old_model = request(json!({"model": "claude-haiku-4-5"}));
    assert_eq!(verdict(&gateway, "shop", &old_model).await, (200, "".into()));
    assert_eq!(verdict(&gateway, "search", &old_model).await, (200, "model-unsupported=warn".into()));
    assert_has(report(&gateway, "text"), "in observe mode (batch: enforce, chat: enforce, shop: enforce)");

    fs::write(&file, POLICIES.replace("team = 'data'", "mode = 'enforce'")).unwrap();
    gateway.reaches("ptc_settings_reloads_total outcome=applied", 1.0).await;
    assert_eq!(verdict(&gateway, "search", &old_model).await, (400, "model-unsupported=deny".into()));
    assert_eq!(verdict(&gateway, "unlisted", &forcing()).await.0, 200);
    assert!(!gateway.log().contains("only after a restart"));
}

#[tokio::test]
async fn an_app_that_observes_is_neither_repaired_nor_held_to_the_body_limit() {
    let (api, gateway) = with_script(&[("apps.chat.mode", "observe"), ("limits.body", "4KiB")]);
    api.then_message(&pause(), false);
    gateway.send(&request(json!({}))).await;
    let lost = without(resuming(json!([result("toolu_1", "[]")])), "container");
    let large = request(json!({"system": "x".repeat(5000)}));

    assert_eq!(verdict(&gateway, "chat", &large).await.0, 200);
    assert_eq!(verdict(&gateway, "shop", &large).await.0, 413);
    api.then(crate::support::stand_in::error(400, "invalid_request_error", "container_id is required"));
    assert_eq!(verdict(&gateway, "chat", &lost).await.1, "container-missing=warn");
    assert_eq!(api.last_json(), lost);
    assert_eq!(verdict(&gateway, "shop", &lost).await.1, "container-missing=repair");
}

#[test]
fn check_goes_by_an_apps_own_mode_and_levels() {
    for (app, code, level) in [
        ("shop", 1, json!("deny")),
        ("chat", 0, json!("warn")),
        ("search", 1, json!("deny")),
        ("batch", 0, Value::Null),
    ] {
        let ran = check(POLICIES, &["--app", app, "--format", "json"], &forcing());
        let output: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!((ran.code, &output["findings"][0]["level"]), (code, &level), "{app}: {output}");
    }
    assert_eq!(check(POLICIES, &[], &forcing()).code, 1);
    assert_eq!(check("apps.new.mode = 'observe'", &["--app", "new"], &forcing()).code, 0);
    let misspelt = check(POLICIES, &["--app", "shpo"], &forcing());
    assert_eq!(misspelt.code, 2);
    assert_has(misspelt.stderr, r#"no app "shpo"; their apps are ["batch", "chat", "search", "shop"]"#);
}

#[tokio::test]
async fn a_forged_header_moves_no_dollar_to_an_app_or_away_from_it() {
    let settings = format!(
        "log = {{ format = 'json', requests = true }}
        apps.shop = {{ team = 'commerce', keys = ['{KEY_ONE}'] }}
        apps.chat = {{ team = 'support', keys = ['{}'], mode = 'observe' }}",
        KEY_TWO.to_uppercase()
    );
    let (_api, gateway, _file) = with_file(&settings);
    let app = |name| ("ptc-gateway-app", name);
    let cases: [(&[_], _, _); 9] = [
        (&[("x-api-key", "key-one")], "shop", None),
        (&[("x-api-key", "key-one"), app("chat")], "shop", None),
        (&[("api-key", "key-one"), app("anything")], "shop", None),
        (&[("x-api-key", "junk"), ("authorization", "bearer  key-one"), app("anything")], "shop", None),
        (&[("x-api-key", "junk"), ("x-api-key", "key-one"), app("anything")], "shop", None),
        (&[("x-api-key", "key-two"), app("shop")], "chat", None),
        (&[("x-api-key", "key-three"), app("shop")], "default", Some("shop")),
        (&[("x-api-key", KEY_ONE), app("shop")], "default", Some("shop")),
        (&[("x-api-key", "key-three"), app("anything")], "anything", None),
    ];
    for (count, (headers, expected, ignored)) in (1..).zip(cases) {
        send(&gateway, headers, &request(json!({}))).await;
        let record = lines_where(&gateway, count, |line| line["message"] == "request").await.pop().unwrap();
        assert_eq!(
            (record["app"].as_str(), record["ignored_claim"].as_str()),
            (Some(expected), ignored),
            "{headers:?}"
        );
        assert_eq!(record["key"] == KEY_ONE, expected == "shop");
    }
    // Nor does it buy another app's mode.
    assert_eq!(send(&gateway, &[("x-api-key", "key-one"), app("chat")], &forcing()).await.status, 400);
    assert_eq!(send(&gateway, &[("x-api-key", "key-three"), app("chat")], &forcing()).await.status, 400);

    gateway.reaches("ptc_ignored_app_claims_total", 3.0).await;
    assert_eq!(gateway.total("ptc_ignored_app_claims_total app=shop").await, 2.0);
    assert_close(gateway.total("ptc_billed_usd_total app=shop").await, 5.0 * USD);
    gateway.logs("named an app that lists neither its key nor its certificate").await;
    let rows = gateway.admin("/history/report.json?by=team").await.json()["rows"].take();
    let [now, stored] = [gateway.admin("/status.json").await, gateway.admin("/history/status.json").await];
    for (position, (team, requests)) in
        [("", 3.0), ("commerce", 5.0), ("support", 1.0)].into_iter().enumerate()
    {
        let row = rows.as_array().unwrap().iter().find(|row| row["team"] == team).unwrap();
        assert_close(row["billed_usd"].as_f64().unwrap(), requests * USD);
        for row in [&now, &stored].map(|status| status.json()["teams"][position].take()) {
            assert_eq!(row["team"], team);
            assert_close(row["measured"]["billed_usd"].as_f64().unwrap(), requests * USD);
        }
    }
}

#[tokio::test]
async fn the_default_app_is_kept_for_its_keys_too() {
    let both = format!("{KEY_TWO}, 0123456789012345");
    let (_api, gateway) = with_script(&[("server.app", "shop"), ("apps.shop.keys", &both)]);
    for key in ["key-one", "key-two", "key-two"] {
        send(&gateway, &[("x-api-key", key)], &request(json!({}))).await;
    }
    gateway.reaches("ptc_billed_responses_total app=shop", 2.0).await;
    assert_eq!(gateway.total("ptc_billed_responses_total app=unknown").await, 1.0);
}

#[tokio::test]
async fn made_up_names_cannot_turn_an_app_of_the_settings_into_other() {
    let (_api, gateway, file) = with_file("metrics.label_values = 2");
    for app in ["a", "b", "c"] {
        verdict(&gateway, app, &request(json!({}))).await;
    }
    fs::write(&file, "metrics.label_values = 2\n[apps.shop]").unwrap();
    gateway.reaches("ptc_settings_reloads_total outcome=applied", 1.0).await;
    verdict(&gateway, "shop", &request(json!({}))).await;

    gateway.reaches("ptc_requests_total app=shop", 1.0).await;
    assert_close(gateway.total("ptc_billed_usd_total app=shop").await, USD);
    assert_close(gateway.total("ptc_billed_usd_total app=other").await, USD);
    let status = gateway.admin("/status.json").await.json();
    assert!(status["apps"].as_array().unwrap().iter().any(|row| row["app"] == "shop"), "{status}");
    assert_eq!(status["teams"], json!([]));
}

#[test]
fn mistakes_in_apps_are_all_told_and_a_pasted_key_is_not_repeated() {
    let settings = format!(
        "apps.a = {{ keys = ['sk-ant-hunter2'], mode = 'off', rules.strict = 'off', rules.strict-tool = 'repair' }}
        apps.b = {{ keys = 'sk-ant-hunter2', certificates = ['one'] }}
        apps.c = {{ keys = ['{KEY_ONE}'], certificates = ['one'] }}
        apps.d.keys = ['{KEY_ONE}']
        apps.e = ['sk-ant-hunter2']
        apps.f = 'sk-ant-hunter2'"
    );
    let ran = check(&settings, &[], &json!({}));
    assert_eq!((ran.code, ran.stderr.lines().count()), (2, 9), "{}", ran.stderr);
    for part in [
        "never the keys themselves",
        "`enforce` or `observe`",
        "unknown rule",
        "expected a section",
        "this rule has no repair",
        r#""one" is listed for the app "b" too"#,
        &format!(r#""{KEY_ONE}" is listed for the app "c" too"#),
    ] {
        assert_has(&ran.stderr, part);
    }
    assert!(!ran.stderr.contains("hunter2"));
}

#[tokio::test]
async fn an_apps_level_can_come_from_the_environment() {
    let (_api, gateway) = with_script(&[("apps.my_shop.rules.forced-tool", "off")]);
    assert_eq!(verdict(&gateway, "my_shop", &forcing()).await, (200, "".into()));
}

#[test]
fn a_variable_reaches_an_app_whose_name_it_cannot_spell() {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, "apps.'My-shop.eu'.team = 'commerce'").unwrap();
    let mut command = binary();
    command.args(["check", "--app", "My-shop.eu", "--config"]).arg(file.path());
    assert_eq!(run(&mut command, forcing().to_string()).code, 1);
    command.env("PTC_GATEWAY__APPS__MY_SHOP_EU__MODE", "observe");
    assert_eq!(run(&mut command, forcing().to_string()).code, 0);
}

#[tokio::test]
async fn certificates_that_no_client_is_asked_for_get_a_warning() {
    let (_api, gateway, _file) = with_file("apps.shop.certificates = ['shop.svc']");
    gateway.logs("without server.tls_client_ca_file no client shows one").await;
}

#[test]
fn a_fingerprint_is_the_same_however_the_key_was_saved() {
    let fingerprint = |input: &[u8]| run(binary().arg("fingerprint"), input);
    let utf_16: Vec<_> = "\u{feff}key-one\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [b"key-one", "key-one\n".as_bytes(), "\u{feff} key-one\r\n\r\n".as_bytes(), &utf_16] {
        assert_eq!(fingerprint(input).stdout, format!("{KEY_ONE}\n"));
    }
    assert_eq!(fingerprint(b"key-one\nkey-two\n").stdout, format!("{KEY_ONE}\n{KEY_TWO}\n"));
    assert_eq!(fingerprint(b"dG9rZW4=").code, 0);

    for (input, mistake) in [
        ("\n", "holds no key"),
        ("key-one\nANTHROPIC_API_KEY=hunter2", "line 2: expected the key alone"),
        ("ANTHROPIC_API_KEY=", "line 1"),
        ("Bearer hunter2", "line 1"),
        ("\"hunter2\"", "line 1"),
        (&"x".repeat(2 << 20), "over 1 MiB"),
    ] {
        let ran = fingerprint(input.as_bytes());
        assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.contains("hunter2")), (2, "", false));
        assert_has(ran.stderr, mistake);
    }
}
