//! Whose bill usage is on, and at which prices.

use super::*;
use crate::{
    rig::{Script, assert_has},
    support::{
        app::{App, with},
        messages::{request, response, usage},
    },
};

on_both! {
    usage_of_customers_and_under_priority_tier_is_shown_apart_and_gets_no_discount,
}

async fn usage_of_customers_and_under_priority_tier_is_shown_apart_and_gets_no_discount(database: Database) {
    let api = Script::start();
    let gateway = gateway_on(&database.url(), &api.url, &[("prices.discount", "0.25")]);
    let policy = |payer| json!({"billing_policy": {"type": "billing_policy", "bill_to": payer}});
    // At list prices, these cost 8, 9 and 10 dollars.
    let cases = [
        (policy("self"), "standard", 0),
        (policy("user_profile"), "priority", 100),
        (json!({}), "priority", 200),
    ];
    for as_stream in [false, true] {
        for (more, tier, searches) in &cases {
            let searches = json!({"web_search_requests": searches + 400});
            let usage = with(usage(1_000_000, 0), json!({"service_tier": tier, "server_tool_use": searches}));
            api.then_message(&response(json!({"usage": usage})), as_stream);
            App::new(&gateway.url, "").send(&request(more.clone())).await;
        }
    }
    written(&gateway).await;
    let assert_split = |figures: &Value, billed| {
        let expected = [("billed_usd", billed), ("customer_usd", 18.0), ("priority_tier_usd", 20.0)];
        expected.into_iter().for_each(|(field, usd)| assert_near(&figures[field], usd));
    };
    assert_split(&database.totals(), 12.0);
    let status = gateway.admin("/status.json").await.json();
    assert_split(&status["measured"], 12.0);
    assert_eq!(gateway.total("ptc_billed_usd_total").await, 12.0);
    assert_eq!(gateway.total("ptc_separately_billed_usd_total billing=customer").await, 18.0);
    assert_eq!(database.number("SELECT SUM(priority_tier_usd) FROM ptc_daily_usage").await, 20.0);
    let prices = format!("25% off list prices of {}", status["prices_as_of"].as_str().unwrap());
    for text in [gateway.text("report"), database.text("report")] {
        assert_has(&text, &format!(", at {prices}\n"));
        assert_has(&text, "$18.00 billed to customers, and $20.00 under Priority Tier");
    }
    assert_has(database.run("report --format csv").stderr, &prices);
    stop(gateway).await;

    for (discount, billed) in [(0.5, 8.0), (0.0, 16.0)] {
        reprice(&database, &format!("prices.discount = {discount}"), "--since 2020-01 --yes");
        assert_split(&database.totals(), billed);
        expire(&database).await;
    }
}

#[test]
fn a_discount_is_a_share() {
    let load = |key, value| Sources::default().set(key, value).load();
    for value in ["15", "1", "-0.1", "nan"] {
        assert_has(load("prices.discount", value).unwrap_err().to_string(), "such as 0.15 for 15%");
    }
}

#[tokio::test]
async fn rows_are_in_the_order_of_time_and_then_of_cost_and_a_limit_keeps_the_dearest() {
    let (database, day) = (Database::sqlite().await, (now() / DAY - 3) * DAY);
    let mut cached = record(day, "b", 5);
    (cached.detail.charges[0].tokens.cache_read, cached.detail.charges[0].tokens.cache_write_1h) =
        (7001, 803);
    write(
        &database,
        &[],
        [record(day, "a", 1), cached, record(day + DAY, "a", 2), record(day + DAY, "c", 9)],
    );
    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[]);
    for (flags, apps) in [
        ("--by app", json!(["c", "b", "a"])),
        ("--by app,day", json!(["b", "a", "c", "a"])),
        ("--by day,app --limit 2", json!(["b", "c"])),
    ] {
        for report in [database.json(&format!("report {flags}")), gateway.json(&format!("report {flags}"))] {
            assert_eq!(
                [&column(&report["rows"], "app"), &report["total"]["billed_usd"]],
                [&apps, &json!(17.0)]
            );
        }
    }
    let text = Vec::from_iter(gateway.text("report --limit 2").split_whitespace()).join(" ");
    for words in
        ["Input tokens Cache reads Cache writes", "b 1 0 7804 7001 803 5 $5.00", "the dearest 2 of 3 rows"]
    {
        assert_has(&text, words);
    }
}
