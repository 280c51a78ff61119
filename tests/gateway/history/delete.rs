//! `history delete`.

use super::{reprice::with_settings, trials::trial, *};
use crate::{
    rig::assert_has,
    support::app::{App, direct_tool},
};

on_both! {
    an_app_goes_from_every_table_whatever_has_expired,
    a_conversation_goes_from_its_totals_and_its_trial,
    what_counted_as_other_is_taken_from_there,
    a_record_is_taken_from_an_hour_that_has_expired_in_part,
}

async fn assert_nowhere(database: &Database, text: &str) {
    for table in database.tables().await {
        let rows = database.rows(&format!("SELECT * FROM {table}")).await;
        assert!(!rows.concat().concat().contains(text), "{table}: {rows:?}");
    }
}

async fn play(gateway: &Gateway, app: &str, conversation: &str) {
    let mut app = App::new(&gateway.url, &format!("rounds=2 {conversation}")).named(app);
    app.headers.push(("ptc-gateway-conversation", conversation.to_owned()));
    app.with(json!({"tools": [direct_tool("query")]})).finish().await;
}

async fn an_app_goes_from_every_table_whatever_has_expired(database: Database) {
    let days = || (0..6).map(|days| now() - HOUR - days * DAY);
    write(&database, &[], days().flat_map(|time| [record(time, "shop", 1), record(time, "stays", 10)]));
    let api = StandIn::start();
    let (gateway, _file) =
        with_settings(&database, &api.url, &format!("history.keep = '60h'\n{}", trial("programmatic", 1.0)));
    play(&gateway, "shop", "one").await;
    written(&gateway).await;
    eventually("expiry", async || database.number("SELECT horizon_us FROM ptc_expiry").await > 0.0).await;

    let shown = database.text("history delete --app shop");
    ["6 records, and 1 conversation in trials", "add --yes"]
        .into_iter()
        .for_each(|words| assert_has(&shown, words));
    assert_bills(&database, &[("shop", 6.0 + api.billed_usd()), ("stays", 60.0)]).await;

    database.text("history delete --app shop --yes");
    assert_bills(&database, &[("stays", 60.0)]).await;
    assert_nowhere(&database, "shop").await;
    assert_has(database.text("history delete --app shop --yes"), "nothing to change");
    let used = "SELECT (SELECT SUM(bytes) FROM ptc_writers) - freed_bytes FROM ptc_expiry";
    assert_eq!(database.number(used).await, database.number("SELECT SUM(bytes) FROM ptc_records").await);
}

async fn a_conversation_goes_from_its_totals_and_its_trial(database: Database) {
    let api = StandIn::start();
    let (gateway, _file) = with_settings(&database, &api.url, &trial("programmatic", 1.0));
    play(&gateway, "shop", "kept").await;
    let of_shop = api.billed_usd();
    play(&gateway, "blog", "erased").await;
    let of_blog = api.billed_usd() - of_shop;
    play(&gateway, "shop", "erased").await;
    stop(gateway).await;

    database.text("history delete --conversation erased --app shop --yes");
    assert_bills(&database, &[("shop", of_shop), ("blog", of_blog)]).await;
    let in_trial = &database.json("report")["trials"][0]["programmatic"];
    assert_near(&in_trial["billed_usd"], of_shop);

    database.text("history delete --conversation erased --yes");
    assert_bills(&database, &[("shop", of_shop)]).await;
    assert_nowhere(&database, "erased").await;
    assert_eq!(database.run("history delete --conversation= --yes").code, 2);
}

async fn what_counted_as_other_is_taken_from_there(database: Database) {
    let time = now() - HOUR;
    let unbilled = |number| {
        let mut record = record(time, &format!("app-{number}"), 0);
        (record.conversation, record.detail.charges) = (format!("of-{number}").into(), Vec::new());
        record
    };
    write(&database, &[], (0..6300).map(unbilled));
    database.text("history delete --conversation of-6299 --yes");
    for by in ["month", "conversation"] {
        assert_eq!(database.json(&format!("report --by {by}"))["total"]["requests"], 6299);
    }
    assert_eq!(database.number("SELECT MIN(requests) FROM ptc_totals").await, 1.0);
}

#[tokio::test]
async fn a_mistyped_path_creates_no_history() {
    let database = Database::sqlite().await;
    assert_eq!(database.run("history delete --app shop --yes").code, 1);
    assert!(!std::fs::exists(&database.url()["sqlite://".len()..]).unwrap());
}

async fn a_record_is_taken_from_an_hour_that_has_expired_in_part(database: Database) {
    let hour = (now() / HOUR - 48) * HOUR;
    let named = |minutes, app, usd| StoredRecord {
        conversation: "long".into(),
        ..record(hour + minutes * (HOUR / 60), app, usd)
    };
    write(&database, &[], [named(1, "shop", 1), named(58, "shop", 10), named(59, "blog", 100)]);
    let keep = format!("{}s", (now() - hour - HOUR / 2) / 1_000_000);
    let _gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", &keep)]);
    eventually("expiry", async || database.number("SELECT horizon_us FROM ptc_expiry").await > 0.0).await;
    let shown = database.text("history delete --conversation long --yes");
    ["$110.0000", "have expired stays in the totals"].into_iter().for_each(|words| assert_has(&shown, words));
    assert_bills(&database, &[("shop", 1.0)]).await;
}
