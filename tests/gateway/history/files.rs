//! SQLite's file: its default place, and what can go wrong with it.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use tempfile::TempDir;

use super::*;
use crate::{
    rig::assert_has,
    support::{app::App, gateway::serve},
};

/// The binary with no `history.url`, for a user whose directories are these.
fn by_default(variable: &str, directory: &Path) -> Command {
    let mut command = binary();
    command.env_remove("PTC_GATEWAY__HISTORY__URL").env_remove("XDG_STATE_HOME").env(variable, directory);
    command
}

#[tokio::test]
async fn by_default_it_is_one_private_file_in_the_state_directory() {
    let in_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    for (variable, within) in [("XDG_STATE_HOME", ""), ("HOME", in_home)] {
        let (api, directory) = (StandIn::start(), TempDir::new().unwrap());
        for _ in 0..2 {
            let gateway = Gateway::spawn(serve(by_default(variable, directory.path()), &api.url, &[]));
            App::new(&gateway.url, "rounds=2").finish().await;
            stop(gateway).await;
        }
        let ran =
            run(by_default(variable, directory.path()).args(["report", "--history", "--format", "json"]), "");
        assert_tally(&serde_json::from_str::<Value>(&ran.stdout).unwrap()["total"], &api);

        let files = fs::read_dir(directory.path().join(within).join("ptc-gateway")).unwrap().flatten();
        let modes: Vec<_> = files
            .map(|file| (file.file_name(), file.metadata().unwrap().permissions().mode() & 0o777))
            .collect();
        assert_eq!(modes, [("history.db".into(), 0o600)]);
    }
}

#[test]
fn a_file_that_cannot_be_written_stops_the_start_and_names_the_setting() {
    let directory = TempDir::new().unwrap();
    let named = |url: &str| {
        let mut command = binary();
        command.env("PTC_GATEWAY__HISTORY__URL", url);
        command
    };
    for (command, path) in [
        (by_default("XDG_STATE_HOME", Path::new("/dev/null")), "/dev/null/ptc-gateway/history.db"),
        (named("sqlite:///dev/null/history.db"), "/dev/null/history.db"),
        (named(&format!("sqlite://{}", directory.path().display())), directory.path().to_str().unwrap()),
    ] {
        // Should it start, the port's error ends it.
        let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let listen = taken.local_addr().unwrap().to_string();
        let ran = run(&mut serve(command, "http://127.0.0.1:9", &[("server.listen", &listen)]), "");
        assert_eq!(ran.code, 1);
        assert_has(&ran.stderr, &format!("history.url: the history cannot be kept: {path}: "));
        assert_has(&ran.stderr, "memory");
    }
}

#[tokio::test]
async fn it_is_in_memory_where_the_owner_says_so_and_reports_say_that() {
    let api = StandIn::start();
    let command = by_default("XDG_STATE_HOME", Path::new("/dev/null"));
    let gateway = Gateway::spawn(serve(command, &api.url, &[("history.url", "memory")]));
    App::new(&gateway.url, "rounds=2").finish().await;
    written(&gateway).await;
    assert_tally(&gateway.totals(), &api);
    assert_has(gateway.text("report --by app"), "This history is in memory");
}

#[test]
fn a_history_in_memory_goes_on_taking_records_past_its_size() {
    let sources = Sources::default().set("history.url", "memory").set("history.flush_timeout", "1m");
    let history = History::from_settings(&sources.load().unwrap()).unwrap().unwrap();
    // Several times what its database may hold, over two months, with a new name in each record.
    let start = now() - 60 * DAY;
    for hour in 0..60 * 24 {
        (0..60).for_each(|number| {
            history.add(record(start + hour * HOUR + number, &format!("app-{hour}-{number}"), 1))
        });
        if hour % 24 == 0 {
            history.flush();
        }
    }
    history.flush();
    assert_eq!([history.stats().written, history.stats().errors], [60 * 24 * 60, 0]);
}

#[tokio::test]
async fn a_corrupt_file_is_left_alone_and_nothing_is_lost_once_it_is_moved_away() {
    let (api, directory) = (StandIn::start(), TempDir::new().unwrap());
    let (path, garbage) = (directory.path().join("history.db"), "not a database".repeat(1000));
    fs::write(&path, &garbage).unwrap();
    let url = format!("sqlite://{}", path.display());
    let gateway = gateway_on(&url, &api.url, &[]);
    App::new(&gateway.url, "rounds=2").finish().await;
    gateway.logs("file is not a database").await;
    assert_has(url.run("report").stderr, "file is not a database");

    fs::rename(&path, directory.path().join("aside")).unwrap();
    written(&gateway).await;
    assert_tally(&url.totals(), &api);
    assert_eq!(fs::read_to_string(directory.path().join("aside")).unwrap(), garbage);
}

#[tokio::test]
async fn a_deleted_file_is_made_anew() {
    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    opened(&gateway).await;
    fs::remove_file(&database.url()["sqlite://".len()..]).unwrap();
    App::new(&gateway.url, "rounds=2").finish().await;
    stop(gateway).await;
    assert_tally(&database.totals(), &api);
}

#[tokio::test]
async fn a_file_that_is_moved_away_or_replaced_by_a_copy_keeps_its_own_records() {
    let (api, directory) = (StandIn::start(), TempDir::new().unwrap());
    let path = |name| directory.path().join(name);
    let requests = |name| format!("sqlite://{}", path(name).display()).totals()["requests"].take();
    let gateway = gateway_on(&format!("sqlite://{}", path("live").display()), &api.url, &[]);
    let converse = async || {
        App::new(&gateway.url, "rounds=2").finish().await;
        written(&gateway).await;
    };
    converse().await;
    fs::rename(path("live"), path("old")).unwrap();
    converse().await;
    converse().await;
    assert_eq!([requests("old"), requests("live")], [3, 6]);

    fs::rename(path("old"), path("live")).unwrap();
    assert_eq!(gateway.totals()["requests"], 3);
    converse().await;
    converse().await;
    assert_eq!(requests("live"), 9);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_file_that_cannot_grow_fails_no_request_and_is_written_once_it_can() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let (api, database) = (StandIn::start(), Database::sqlite().await);
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    opened(&gateway).await;
    let pid = Pid::from_raw(gateway.pid().cast_signed());
    let limit = |current| prlimit(pid, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    limit(Some(4096));
    App::new(&gateway.url, "rounds=2").finish().await;
    gateway.reaches("ptc_history_up", 0.0).await;
    App::new(&gateway.url, "rounds=2").finish().await;

    limit(None);
    written(&gateway).await;
    assert_tally(&database.totals(), &api);
}

#[test]
fn a_reader_names_a_missing_file_and_does_not_create_it() {
    let directory = TempDir::new().unwrap();
    let url = format!("sqlite://{}/typo.db", directory.path().display());
    assert_has(url.run("report").stderr, &format!("cannot read {url}: No such file"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);
}
