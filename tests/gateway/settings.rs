//! Where settings come from, their mistakes, and their reload.

use std::{fs, os::unix::fs::symlink, path::Path, process::Command, thread};

use rustix::process::Signal;
use serde_json::json;
use tempfile::TempDir;

use crate::{
    rig::{Script, Settings, assert_close, assert_has, binary, run, with_file},
    support::{
        gateway::{Gateway, serve},
        messages::request,
    },
};

fn serve_with(file: &Path, api: &Script, settings: Settings) -> Command {
    let mut command = serve(binary(), &api.url, settings);
    command.arg("--config").arg(file);
    command
}

#[tokio::test]
async fn flags_beat_the_environment_which_beats_the_file() {
    let (api, directory) = (Script::start(), TempDir::new().unwrap());
    let file = directory.path().join("settings.toml");
    fs::write(&file, "\u{feff}[server]\r\napp = 'file'\r\n[rules]\r\nmodel-unsupported = 'deny'\r\n")
        .unwrap();
    let mut command = serve_with(&file, &api, &[("server.app", "2026"), ("server.mode", "observe")]);
    // What Kubernetes sets for a Service named ptc-gateway.
    command.env("PTC_GATEWAY_PORT", "tcp://10.0.0.1:8787").env("PTC_GATEWAY_SERVICE_HOST", "10.0.0.1");
    command.args(["--mode", "enforce"]);
    let gateway = Gateway::spawn(command);

    assert_eq!(gateway.send(&request(json!({"model": "claude-haiku-4-5"}))).await.status, 400);
    gateway.send(&json!({})).await;
    assert_eq!(gateway.total("ptc_billed_responses_total app=2026").await, 1.0);
}

#[tokio::test]
async fn every_mistake_is_told_at_once_with_its_key_its_origin_and_what_was_expected() {
    let (api, directory) = (Script::start(), TempDir::new().unwrap());
    let file = directory.path().join("settings.toml");
    fs::write(&file, "[server]\nlisen = 1\n[rules]\nstrict-tool = 'repair'\nstrict = 'off'\n[prices.models.new]\ninput = 1").unwrap();
    let wrong = [("containers.call_timeout", "soon"), ("containers.store", "http://:hunter2@localhost")];
    let ran = run(&mut serve_with(&file, &api, &wrong), "");

    assert_eq!((ran.code, ran.stderr.lines().count()), (2, 6), "{}", ran.stderr);
    for part in [
        &format!("server.lisen (from {}): unknown field `lisen`, expected one of `listen`", file.display()),
        "expected off, warn or deny",
        "unknown rule",
        "prices.models.new",
        "containers.call_timeout (from PTC_GATEWAY__CONTAINERS__CALL_TIMEOUT)",
        "redis://",
    ] {
        assert_has(&ran.stderr, part);
    }
    assert!(!ran.stderr.contains("hunter2"));
}

#[tokio::test]
async fn a_value_of_the_wrong_kind_is_told_what_would_do() {
    let api = Script::start();
    for (key, value, expected) in [
        ("rules.strict-tool", "false", "`off`, `warn`"),
        ("server.mode", "1", "`enforce` or `observe`"),
        ("apps.shop.mode", "true", "`enforce` or `observe`"),
        ("apps.shop.trial.to", "1", "`programmatic`"),
        ("server.threads", "300", "integer `300`"),
        ("server.listen", "localhost:8787", "an IP address and a port"),
    ] {
        assert_has(run(&mut serve(binary(), &api.url, &[(key, value)]), "").stderr, expected);
    }
}

#[tokio::test]
async fn a_taken_port_and_a_missing_file_name_their_setting() {
    let api = Script::start();
    for (key, value) in [("server.listen", &api.url["http://".len()..]), ("upstream.ca_file", "no-such.pem")]
    {
        let ran = run(&mut serve(binary(), &api.url, &[(key, value)]), "");
        assert_eq!(ran.code, 1);
        assert_has(&ran.stderr, key);
        assert_has(&ran.stderr, value);
    }
}

#[tokio::test]
async fn levels_and_prices_reload_as_a_config_map_swaps_them_and_a_bad_file_changes_nothing() {
    let (api, directory) = (Script::start(), TempDir::new().unwrap());
    let at = |name: &str| directory.path().join(name);
    let publish = |version: &str, text: &str| {
        fs::create_dir(at(version)).unwrap();
        fs::write(at(version).join("settings.toml"), text).unwrap();
        symlink(version, at("..data_tmp")).unwrap();
        fs::rename(at("..data_tmp"), at("..data")).unwrap();
    };
    publish("one", "");
    symlink("..data/settings.toml", at("settings.toml")).unwrap();
    let gateway = Gateway::spawn(serve_with(&at("settings.toml"), &api, &[]));
    let doubtful = request(json!({"model": "claude-haiku-4-5"}));

    publish("two", "rules.model-unsupported = 'deny'\nprices.models.claude-opus-5-5.input = 1000");
    gateway.reaches("ptc_settings_reloads_total outcome=applied", 1.0).await;
    assert_eq!(gateway.send(&doubtful).await.status, 400);
    gateway.send(&json!({})).await;
    assert_close(gateway.total("ptc_billed_usd_total").await, 0.0101);

    publish("three", "rules.model-unsupported = 'maybe'");
    gateway.logs("kept the old settings").await;
    gateway.reaches("ptc_settings_rejected", 1.0).await;
    assert_eq!(gateway.send(&doubtful).await.status, 400);

    gateway.signal(Signal::HUP);
    gateway.reaches("ptc_settings_reloads_total", 3.0).await;
}

#[tokio::test]
async fn an_emptied_file_and_a_drained_pipe_do_not_bring_back_the_defaults() {
    const OBSERVE: &str = "server.mode = 'observe'";
    let (api, directory) = (Script::start(), TempDir::new().unwrap());
    let [file, pipe] = ["file", "pipe"].map(|name| directory.path().join(name));
    let start = |path| Gateway::spawn(serve_with(path, &api, &[("server.threads", "1")]));
    fs::write(&file, OBSERVE).unwrap();
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let (from_pipe, from_file) = thread::scope(|scope| {
        scope.spawn(|| fs::write(&pipe, OBSERVE).unwrap());
        (start(&pipe), start(&file))
    });

    fs::write(&file, "").unwrap();
    from_file.logs("the file is empty").await;
    from_pipe.signal(Signal::HUP);
    from_pipe.logs("only a regular file").await;
    for gateway in [from_file, from_pipe] {
        let reply = gateway.send(&json!({"tools": [{"name": "query", "allowed_callers": ["python"]}]})).await;
        assert_eq!((reply.status, reply.findings()), (200, "allowed-callers=warn"));
        gateway.reaches("ptc_settings_reloads_total", 1.0).await;
    }
}

#[test]
fn a_price_or_a_multiplier_that_could_overflow_a_sum_is_refused() {
    for key in ["MODELS__CLAUDE_OPUS_5_5__INPUT", "WEB_SEARCH_PER_1000", "CONTAINER_HOUR", "FAST"] {
        let check = |price| {
            run(binary().env(format!("PTC_GATEWAY__PRICES__{key}"), price).arg("check"), "{\"messages\": []}")
        };
        assert_has(check("1e308").stderr, "expected a number from 0 to 1000000");
        assert_eq!(check("1e6").code, 0);
    }
}

/// With work that grows as the square of their number, the reload would take hours.
#[tokio::test]
async fn ten_thousand_apps_can_be_loaded() {
    let (_api, gateway, file) = with_file("# Nothing yet.");
    let app = |number| format!("[apps.app-{number}]\nteam = 'team'\nrules.model-unsupported = 'deny'\n");
    fs::write(&file, String::from_iter((1..=10_000).map(app))).unwrap();
    gateway.signal(Signal::HUP);
    gateway.logs("reloaded the mode").await;

    let head = gateway.post("/v1/messages").header("ptc-gateway-app", "app-10000");
    let reply = gateway.client.send(head, request(json!({"model": "claude-haiku-4-5"})).to_string()).await;
    assert_eq!(reply.findings(), "model-unsupported=deny");
}

/// While one process has a lease on a file, another that opens it waits, as on a volume that hangs.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[tokio::test]
async fn a_settings_file_that_hangs_stops_no_traffic_and_no_probe_and_applies_once_it_is_back() {
    use std::{io::Write, os::fd::AsRawFd, time::Duration};

    use tokio::signal::unix::{SignalKind, signal};

    use crate::support::eventually;

    let (api, directory) = (Script::start(), TempDir::new().unwrap());
    let path = directory.path().join("settings.toml");
    fs::write(&path, "server.mode = 'observe'\n").unwrap();
    let gateway = Gateway::spawn(serve_with(&path, &api, &[("server.threads", "1")]));

    // The lease's holder is sent this signal, which would end it.
    let _signals = signal(SignalKind::io()).unwrap();
    let mut file = fs::File::options().append(true).open(&path).unwrap();
    let descriptor = file.as_raw_fd();
    #[expect(unsafe_code, reason = "leases have no safe wrapper")]
    // SAFETY: it takes plain integers.
    let fcntl = |command, argument: i32| unsafe { libc::fcntl(descriptor, command, argument) };
    eventually("the lease", async || fcntl(libc::F_SETLEASE, libc::F_WRLCK) == 0).await;
    eventually("a read that waits", async || fcntl(libc::F_GETLEASE, 0) == libc::F_RDLCK).await;

    let statuses = async { [gateway.send(&json!({})).await.status, gateway.admin("/readyz").await.status] };
    assert_eq!(
        tokio::time::timeout(Duration::from_secs(30), statuses).await.expect("it has hung"),
        [200, 200]
    );

    file.write_all(b"rules.strict-tool = 'off'").unwrap();
    drop(file);
    gateway.reaches("ptc_settings_reloads_total outcome=applied", 1.0).await;
}

#[tokio::test]
async fn the_status_names_a_rejected_files_mistakes_and_none_of_its_values() {
    let (_api, gateway, file) = with_file("# Nothing yet");
    let keys = [
        "log.requests",
        "apps.a.mode",
        "limits.body",
        "history.keep",
        "server.listen",
        "prices.discount",
        "upstream.url",
        "history.url",
        "containers.store",
        "rules.results-only",
        "apps.b.cache",
        "metrics.label_values",
    ];
    std::fs::write(file.path(), keys.map(|key| format!("{key} = 'x://u:SECRET@h'\n")).concat()).unwrap();
    gateway.signal(Signal::HUP);
    gateway.logs("kept the old settings").await;
    let rejected = gateway.admin("/status.json").await.json()["settings"]["rejected"].to_string();
    keys.iter().for_each(|key| assert_has(&rejected, key));
    assert!(!(rejected + &gateway.log()).contains("SECRET"), "{}", gateway.log());
}
