//! The flags and the output of `report`, and the routes behind it.

use super::*;
use crate::{
    rig::{assert_has, with_stand_in},
    support::{app::App, server::reserved_port},
};

fn csv_rows(text: &str) -> Vec<Vec<String>> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

#[tokio::test]
async fn csv_has_the_fixed_columns_six_decimals_and_no_zero_for_an_unknown_cost() {
    let (api, gateway) = with_stand_in(&[]);
    App::new(&gateway.url, "rounds=2").finish().await;
    let billed = format!("{:.6}", api.billed_usd());
    App::new(&gateway.url, "rounds=2").with(json!({"model": "unheard-of"})).finish().await;
    written(&gateway).await;

    let ran = gateway.run("report --by model,app --by model --format csv");
    let [header, priced, unpriced] = &csv_rows(&ran.stdout)[..] else { panic!("{}", ran.stdout) };
    let fixed = "model,app,requests,billed_usd,unpriced_tokens,estimated_net_usd,estimated_net_usd_low,estimated_net_usd_high";
    assert_eq!(header[..8].join(","), fixed);
    assert_eq!(priced[..5], ["claude-opus-5-5", "default", "3", &billed, "0"]);
    assert!(priced[5..8].iter().all(|usd| usd.starts_with("-0.") && usd.len() == 9), "{priced:?}");
    assert_eq!([&unpriced[3], &unpriced[5], &unpriced[6], &unpriced[7]], [""; 4]);
    assert_has(ran.stderr, &format!("note: No dollar figure includes {} tokens of unheard-of", unpriced[4]));
    assert_eq!(csv_rows(&gateway.text("report --format csv"))[1][..2], ["6", &billed]);
    assert_has(gateway.text("report --since 7d"), "+ no price");
}

#[tokio::test]
async fn names_in_a_csv_stay_text_in_a_spreadsheet() {
    let database = Database::sqlite().await;
    let names = [
        (" =1+1", "' =1+1"),
        ("+1", "'+1"),
        ("-x", "'-x"),
        ("0012345678901234", "'0012345678901234"),
        ("1/2", "'1/2"),
        ("12e4", "'12e4"),
        ("9b346041bc9a4957", "9b346041bc9a4957"),
        ("=HYPERLINK(\"a\",\"b\")", "'=HYPERLINK(\"a\",\"b\")"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("TRUE", "'TRUE"),
        ("a,\"b\"", "a,\"b\""),
        ("a;=1+1", "a;'=1+1"),
        ("infinity", "infinity"),
        ("상점-1", "상점-1"),
    ];
    write(&database, &[], names.map(|(name, _)| record(now(), name, 1)));
    let rows = csv_rows(&database.text("report --by app --format csv"));
    assert_eq!(rows[1..].iter().map(|row| row[0].as_str()).collect::<Vec<_>>(), names.map(|(_, cell)| cell));
    assert_eq!(column(&database.json("report --by app")["rows"], "app"), json!(names.map(|(name, _)| name)));
}

#[test]
fn bad_flags_are_named_and_show_no_password() {
    for (words, message) in [
        ("--since yesterday", "expected a month"),
        ("--since 2026-02-30", "expected a month"),
        ("--by app,colour", "possible values: day, month, app, team, model, tool, key, conversation"),
        ("--history history.db", "expected sqlite://PATH"),
        ("--history memory", "only its own gateway"),
        ("--history mysql://user:s3cr3t@127.0.0.1/db", "expected sqlite://PATH"),
        ("--history postgres://user:a@s3cr3t@127.0.0.1/db", "percent-encoded"),
        ("--history postgres://user:a@127.0.0.1/s3cr3t@127.0.0.1/db", "percent-encoded"),
        ("--history postgres://user:a@127.0.0.1?s3cr3t@127.0.0.1/db=1", "percent-encoded"),
        ("--history postgres://user:s3cr3t@127.0.0.1/db?sslmode=maybe", "expected sslmode to be"),
        ("--history postgres://user:s3cr3t@127.0.0.1/db?colour=red", "colour"),
    ] {
        let ran = run(binary().arg("report").args(words.split(' ')), "");
        assert_eq!(ran.code, 2, "{words}: {}", ran.stderr);
        assert_has(&ran.stderr, message);
        assert!(!ran.stderr.contains("s3cr3t"), "{}", ran.stderr);
    }
}

#[tokio::test]
async fn an_empty_period_is_bad_input() {
    let database = Database::sqlite().await;
    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[]);
    opened(&gateway).await;
    let words = "report --since 2026-02 --until 2026-02-01";
    for ran in [database.run(words), gateway.run(words)] {
        assert_eq!(ran.code, 2);
        assert_has(ran.stderr, "the period is empty");
    }
}

#[test]
fn without_a_gateway_it_points_to_the_database() {
    let admin = format!("127.0.0.1:{}", reserved_port());
    assert_has(
        run(binary().args(["report", "--since", "7d", "--admin-listen", &admin]), "").stderr,
        "add --history",
    );
}

#[tokio::test]
async fn the_routes_are_private_like_the_status_and_name_a_bad_parameter() {
    let (_api, gateway) = with_stand_in(&[]);
    for route in ["report", "status", "findings", "explain"] {
        let url = format!("{}/history/{route}.json", gateway.admin);
        assert_eq!(gateway.client.get(&url).await.status, 200);
        assert_eq!(
            gateway.client.send(http::Request::get(&url).header("host", "rebound.test"), "").await.status,
            403
        );
    }
    for query in ["since=soon", "by=rule", "colour=red"] {
        let reply = gateway.admin(&format!("/history/report.json?{query}")).await;
        assert_eq!(reply.status, 400);
        assert!(reply.text().starts_with(query.split('=').next().unwrap()), "{}", reply.text());
    }
    assert_eq!(gateway.admin("/history/explain.json?id=%00%ff").await.text(), "null");
}
