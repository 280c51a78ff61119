//! Cache misses in `report`, `explain` and the views.

use super::{reports::assert_alike, *};
use crate::{
    rig::assert_has,
    support::agent::{Agent, Flaw, Markers},
};

on_both! {
    every_view_has_the_misses_of_the_metrics,
    a_late_price_reaches_a_miss,
}

async fn play(gateway: &Gateway) {
    let agent = Agent { questions: 1, ..Agent::default() };
    Agent { flaw: Flaw::Timestamp, ..agent.clone() }.play(&gateway.url, "stamped", 2, || {}).await;
    Agent { markers: Markers::None, ..agent }.play(&gateway.url, "unmarked", 2, || {}).await;
    written(gateway).await;
}

async fn every_view_has_the_misses_of_the_metrics(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    play(&gateway).await;
    let mut expected = Vec::new();
    for (app, cause) in [("stamped", "system_changed"), ("unmarked", "no_breakpoint")] {
        let usd = gateway.total(&format!("ptc_estimated_cache_miss_usd_total app={app} cause={cause}")).await;
        expected.push(json!({"app": app, "cause": cause, "misses": 5, "estimated_usd": usd}));
        let of_view = format!("FROM ptc_daily_cache_misses WHERE app = '{app}' AND cause = '{cause}'");
        assert_near(&json!(usd), database.number(&format!("SELECT SUM(estimated_usd) {of_view}")).await);
    }
    let (live, past) =
        (gateway.admin("/status.json").await.json(), gateway.admin("/history/status.json").await.json());
    for report in [live, past, database.json("report --by model"), gateway.json("report --since 1h")] {
        assert_alike(&report["cache_misses"], &json!(expected), "cache_misses");
    }
    assert_eq!(database.number("SELECT COUNT(*) FROM ptc_daily_findings").await, 0.0);
    assert_has(database.text("report"), "system_changed");

    let rows = database.json("report --by app,conversation")["rows"].take();
    assert_eq!(number(&rows[0]["cache_misses"]) + number(&rows[1]["cache_misses"]), 5.0);
    let explained = database.text(&format!("explain {}", rows[0]["conversation"].as_str().unwrap()));
    assert_has(&explained, "Cache miss system_changed: the system prompt changed at /system/1");
    assert_has(&explained, "Estimated cost over cache hits: $");
}

async fn a_late_price_reaches_a_miss(database: Database) {
    let api = StandIn::start();
    let gateway = gateway_on(&database.url(), &api.url, &[]);
    play(&gateway).await;
    let (priced, unpriced) = (database.json("report --by app"), Database::sqlite().await);
    let mut records = Vec::new();
    for row in database.rows("SELECT time_us, detail FROM ptc_records").await {
        let mut detail: Value = serde_json::from_str(&row[1]).unwrap();
        (detail["unpriced"], detail["charges"][0]["usd"]) = (json!(true), Value::Null);
        detail.pointer_mut("/cache_miss/estimated_usd").map(Value::take);
        let detail =
            serde_json::from_value(crate::support::app::with(detail, json!({"model": "new"}))).unwrap();
        records.push(StoredRecord { time: row[0].parse().unwrap(), detail, ..StoredRecord::default() });
    }
    write(&unpriced, &[], records);
    assert_eq!(
        column(&unpriced.json("report --by app")["rows"], "estimated_cache_miss_usd"),
        json!([null, null])
    );

    reprice(&unpriced, "prices.models.new.alias_of = 'claude-opus-5-5'", "--since 1d --yes");
    assert_alike(&unpriced.json("report --by app")["cache_misses"], &priced["cache_misses"], "cache_misses");
}
