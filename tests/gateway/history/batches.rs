//! Message Batches are billed from their results, once.

use std::io::Write;

use http::Request;

use super::*;
use crate::{
    rig::{Script, assert_has, typed},
    support::{
        app::with,
        batches::PATH,
        client::Reply,
        messages::{request, response, usage, user},
    },
};

on_both! {
    a_batch_is_billed_once_whoever_fetches_it_and_however_often,
    a_fetch_in_a_later_month_leaves_the_earlier_one_as_it_was,
}

/// Gives the path of its results.
pub async fn create(gateway: &Gateway, app: &str, copies: usize) -> String {
    let item = |(id, words): (&str, usize)| json!({"custom_id": id, "params": request(json!({"tools": [], "messages": [user(json!("word ".repeat(words)))]}))});
    let body = json!({"requests": ([("a", 100), ("b", 3000), ("c", 9000), ("errored", 1), ("expired", 1)].map(item))});
    let head = gateway.post(PATH).header("ptc-gateway-app", app).header("stand-in-copies", copies);
    let created = gateway.client.send(head, body.to_string()).await.json();
    format!("{PATH}/{}/results", created["id"].as_str().unwrap())
}

pub async fn fetch(gateway: &Gateway, app: &str, path: &str, fault: &str) -> Reply {
    let head = Request::get(format!("{}{path}", gateway.url)).header("x-api-key", "sk-test");
    let reply =
        gateway.client.send(head.header("ptc-gateway-app", app).header("stand-in-fault", fault), "").await;
    written(gateway).await;
    reply
}

async fn a_batch_is_billed_once_whoever_fetches_it_and_however_often(database: Database) {
    let api = StandIn::start();
    let [one, other] = [(); 2].map(|()| gateway_on(&database.url(), &api.url, &[]));
    let (path, usd) = (create(&one, "submitter", 20).await, api.billed_usd());
    create(&one, "submitter", 1).await;
    written(&one).await;
    assert_eq!(
        [&database.totals()["billed_usd"], &database.totals()["unmetered_requests"]],
        [&json!(null), &json!(2)]
    );

    for gateway in [&one, &other] {
        assert!(fetch(gateway, "nightly", &path, "cut").await.is_cut);
        let total = database.totals();
        assert!(number(&total["billed_usd"]) > 0.0 && number(&total["billed_usd"]) < usd, "{total}");
        assert_eq!(total["unmetered_requests"], 2);
    }
    let (reply, _) = tokio::join!(fetch(&one, "nightly", &path, ""), fetch(&other, "nightly", &path, ""));
    assert_eq!(reply.text().lines().count(), 100);
    fetch(&other, "latecomer", &path.replace("msgbatch", "%6Dsgbatch"), "").await;
    fetch(&other, "latecomer", &path, "").await;
    let created = one.admin("/history/conversations.json?app=submitter&sort=started").await.json();
    assert_eq!(column(&created["conversations"], "unmetered_requests"), json!([1, 0]));

    assert_bills(&database, &[("nightly", usd), ("latecomer", 0.0), ("submitter", 0.0)]).await;
    for by in ["app", "conversation"] {
        assert_eq!(database.json(&format!("report --by {by}"))["total"]["unmetered_requests"], 1);
    }
    assert_eq!(database.number("SELECT SUM(billed_responses) FROM ptc_daily_usage").await, 60.0);
    let both = async |selector| json!(one.total(selector).await + other.total(selector).await);
    assert_near(&both("ptc_billed_usd_total app=nightly").await, usd);
    assert_eq!(
        [both("ptc_billed_responses_total").await, both("ptc_metered_batches_total app=submitter").await],
        [60.0, 1.0]
    );
    assert_near(
        &database.json(&format!("explain {}", path.split('/').nth(4).unwrap()))["total"]["billed_usd"],
        usd,
    );

    reprice(&database, "prices.discount = 0.5", "--since 1d --yes");
    fetch(&one, "nightly", &path, "").await;
    assert_near(&database.totals()["billed_usd"], usd / 2.0);
}

async fn a_fetch_in_a_later_month_leaves_the_earlier_one_as_it_was(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    let path = create(&gateway, "nightly", 1).await;
    written(&gateway).await;
    // As if that had been 32 days ago.
    let back = 32 * DAY;
    let time = database.rows("SELECT time_us FROM ptc_records").await[0][0].parse::<i64>().unwrap();
    database.execute(&format!(
        "UPDATE ptc_records SET time_us = time_us - {back}; UPDATE ptc_totals SET start_us = start_us - {back};
         UPDATE ptc_days SET date_us = date_us - {back}, start_us = start_us - {back}, end_us = end_us - {back};
         UPDATE ptc_batches SET unmetered = REPLACE(unmetered, '{time}', '{}')", time - back
    )).await;
    fetch(&gateway, "nightly", &path, "").await;
    let rows = database.rows_by("month");
    assert_eq!(
        [column(&rows, "unmetered_requests"), rows[0]["billed_usd"].clone()],
        [json!([1, 0]), json!(null)]
    );
    assert_near(&rows[1]["billed_usd"], api.billed_usd());
}

#[tokio::test]
async fn the_view_since_the_start_and_the_log_have_the_bill() {
    let api = StandIn::start();
    let gateway = gateway_to(&api.url, &[("log.requests", "true")]);
    let path = create(&gateway, "nightly", 1).await;
    for _ in 0..2 {
        fetch(&gateway, "nightly", &path, "").await;
    }
    let status = gateway.admin("/status.json").await.json();
    assert_near(&status["measured"]["billed_usd"], api.billed_usd());
    assert_eq!([&status["measured"]["unmetered_requests"], &status["requests"]["ok"]], [0, 3]);
    gateway.logs("billed a batch's results").await;
}

#[tokio::test]
async fn each_result_has_its_own_model_and_tier_and_one_that_cannot_be_read_leaves_the_batch_unmetered() {
    let api = Script::start();
    let gateway = gateway_to(&api.url, &[("limits.response_budget", "1MiB")]);
    let line = |model, input, more| {
        let message = with(response(json!({"model": model, "usage": usage(input, 0)})), more);
        json!({"custom_id": "secret-id", "result": {"type": "succeeded", "message": message}}).to_string()
    };
    let haiku = |input| line("claude-haiku-5-5", input, json!({}));
    // 0.005 + 0.005 + 0.05 + 2
    let lines =
        [haiku(100_000), haiku(100_000), haiku(200_000), line("claude-opus-5-5", 1_000_000, json!({}))];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(lines.join("\r\n").as_bytes()).unwrap();
    let huge = line("claude-opus-5-5", 1_000_000, json!({"padding": "x".repeat(4 << 20)}));
    for (app, encoding, body, unmetered) in [
        ("zipped", "gzip", gzip.finish().unwrap(), 0),
        ("malformed", "identity", format!("{{\n{}\n", lines.join("\n")).into_bytes(), 1),
        ("too-large", "identity", format!("{huge}\n{}\n", lines.join("\n")).into_bytes(), 1),
    ] {
        let mut results = typed("application/binary", body.clone());
        results.headers_mut().insert("content-encoding", encoding.try_into().unwrap());
        api.then(results);
        assert!(fetch(&gateway, app, &format!("{PATH}/{app}/results"), "").await.body == body);
        let rows = gateway.rows_by("app");
        let row = list(&rows).iter().find(|row| row["app"] == app).unwrap();
        assert_near(&row["billed_usd"], 2.06);
        assert_eq!(row["unmetered_requests"], unmetered, "{app}");
    }
    assert_has(gateway.text("explain zipped"), "Billed: $2.0600");
    assert!(!gateway.text("explain zipped --format json").contains("secret-id"));
}

#[tokio::test]
async fn results_url_leads_back_wherever_that_is_safe_and_no_other_byte_changes() {
    let api = Script::start();
    let (enforcing, observing) =
        (gateway_to(&api.url, &[]), gateway_to(&api.url, &[("server.mode", "observe")]));
    let batch =
        |base: &str| format!(r#"{{ "id":"b1", "n": 1.0, "results_url" : "{base}{PATH}/b1/results" }}"#);
    let list = |base: &str| {
        format!(
            r#"{{"data": [{0}, {{"id": "b2", "results_url": "https://files.test/b2"}}, {0}]}}"#,
            batch(base)
        )
    };
    let (original, own) = ("https://api.test", format!("{}/prefix", enforcing.url));
    let remote = ("host", "gateway.test:8443");
    for (gateway, headers, base, findings) in [
        (&enforcing, &[("x-stainless-lang", "python"), remote][..], "", "results-url=repair"),
        (&enforcing, &[], &own, "results-url=repair"),
        (
            &enforcing,
            &[("x-forwarded-proto", "https"), remote],
            "https://gateway.test:8443/prefix",
            "results-url=repair",
        ),
        (
            &enforcing,
            &[("x-forwarded-proto", "https"), ("x-forwarded-host", "outer.test")],
            "https://outer.test/prefix",
            "results-url=repair",
        ),
        (&enforcing, &[remote], original, ""),
        (&observing, &[], original, "results-url=warn"),
    ] {
        for (path, body) in [("/b1", &batch as &dyn Fn(&str) -> String), ("?limit=3", &list)] {
            api.then(typed("application/json", body(original)));
            let head = Request::get(format!("{}/prefix{PATH}{path}", gateway.url));
            let reply = gateway
                .client
                .send(headers.iter().fold(head, |head, (name, value)| head.header(*name, *value)), "")
                .await;
            assert_eq!((reply.text(), reply.findings()), (&*body(base), findings), "{headers:?}");
        }
    }
}
