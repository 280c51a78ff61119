//! The lists of conversations, of failures and of single findings.

use super::{schema::restore, *};
use crate::{rig::assert_has, support::app::App};

on_both! {
    conversations_are_ranked_by_their_whole_cost_and_kept_apart_by_app,
    a_conversation_follows_a_correction_and_stays_whole_until_its_last_record_expires,
    failures_are_summed_exactly_for_any_period,
    every_finding_is_reached_once_page_by_page,
    a_migrated_history_lists_what_its_records_hold,
}

fn turn(time: i64, app: &str, conversation: &str, usd: u64) -> StoredRecord {
    StoredRecord { conversation: conversation.into(), ..record(time, app, usd) }
}

fn failure(time: i64, app: &str, status: u16) -> StoredRecord {
    let mut record = turn(time, app, &format!("of-{app}"), 0);
    (record.detail.outcome, record.detail.status) = ("api_error".into(), status);
    record
}

fn reader(database: &Database) -> Gateway {
    gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", "100y")])
}

fn at(time: i64) -> Timestamp {
    Timestamp::from_microsecond(time).unwrap()
}

/// Each row of a list is these of its fields.
async fn listed(gateway: &Gateway, route: &str, query: &str, fields: &[&str]) -> Value {
    let answer = gateway.admin(&format!("/history/{route}.json?{query}")).await.json();
    list(&answer[route])
        .iter()
        .map(|row| Value::from_iter(fields.iter().map(|field| row[field].clone())))
        .collect()
}

async fn conversations_are_ranked_by_their_whole_cost_and_kept_apart_by_app(database: Database) {
    let start = now() - 5 * DAY;
    let mut on_other_model = turn(start + DAY, "shop", "long", 3);
    (on_other_model.detail.model, on_other_model.detail.team) = ("other".into(), "commerce".into());
    // By two writers, the later turns first.
    write(&database, &[], [on_other_model, turn(start + 2 * DAY, "shop", "long", 3)]);
    let cheap = (0..60).map(|number| turn(start + 4 * DAY + number, "many", &format!("cheap-{number}"), 1));
    let same_id = [turn(start + HOUR, "shop", "1001", 5), turn(start + 2 * HOUR, "blog", "1001", 4)];
    write(&database, &[], cheap.chain(same_id).chain([turn(start, "shop", "long", 3)]));
    let gateway = reader(&database);
    let ranked =
        async |query| listed(&gateway, "conversations", query, &["conversation", "app", "billed_usd"]).await;

    let dearest = [json!(["long", "shop", 9.0]), json!(["1001", "shop", 5.0]), json!(["1001", "blog", 4.0])];
    assert_eq!(list(&ranked("").await)[..3], dearest);
    assert_eq!([list(&ranked("").await).len(), list(&ranked("page=2").await).len()], [50, 13]);
    assert_eq!(ranked("sort=started").await[0][0], "cheap-59");
    assert_eq!(ranked("team=commerce").await, json!(dearest[..2]));
    assert_eq!(ranked("app=blog").await, json!(dearest[2..]));
    assert_eq!(ranked("app=blog&team=commerce").await, json!([]));
    assert_eq!([ranked("model=othe").await, ranked("model=(none)").await], [json!([]), json!([])]);
    for query in ["model=other", &format!("since={}&until={}", at(start + DAY), at(start + 3 * DAY))] {
        let found = listed(&gateway, "conversations", query, &["models", "first", "requests"]).await;
        assert_eq!(found, json!([[["model", "other"], at(start), 3]]));
    }
    for query in ["tool=query", "page=0", "page=201", "sort=size", "app=%00"] {
        assert_eq!(
            gateway.admin(&format!("/history/conversations.json?{query}")).await.status,
            400,
            "{query}"
        );
    }

    assert_eq!(gateway.json("explain 1001 --app blog")["total"]["billed_usd"], 4.0);
    assert_eq!(gateway.run("explain 1001 --app sho").code, 1);
    let both = database.text("explain 1001");
    assert_has(&both, "Conversation 1001 of blog\n1 request\nBilled: $4.0000");
    assert_has(&both, "Conversation 1001 of shop\n1 request\nBilled: $5.0000");
}

async fn a_conversation_follows_a_correction_and_stays_whole_until_its_last_record_expires(
    database: Database,
) {
    let turns = [(9, "over"), (8, "goes-on"), (1, "goes-on")];
    write(&database, &[], turns.map(|(days, id)| turn(now() - days * DAY, "shop", id, 1)));
    let prices = "[prices.models.model]\ninput = 1\noutput = 2000000e-1\ncache_read = 1\ncache_write_5m = 1\ncache_write_1h = 1";
    reprice(&database, prices, "--since 2d --yes");

    let gateway = gateway_on(&database.url(), "http://127.0.0.1:9", &[("history.keep", "5d")]);
    eventually("expiry", async || database.number("SELECT COUNT(*) FROM ptc_records").await == 1.0).await;
    let answer = gateway.admin("/history/conversations.json").await.json();
    assert_eq!(column(&answer["conversations"], "conversation"), json!(["goes-on"]));
    assert_near(&answer["conversations"][0]["billed_usd"], 1.2);
    assert_has(answer["notes"].to_string(), "have expired");
    for command in ["explain goes-on", "plan --since 30d"] {
        assert_has(gateway.text(command), "have expired");
    }
}

async fn failures_are_summed_exactly_for_any_period(database: Database) {
    let times = Vec::from_iter((0..40).map(|number| now() - DAY + number * HOUR / 7));
    write(
        &database,
        &[],
        times.iter().flat_map(|&time| [failure(time, "shop", 429), turn(time, "shop", "", 1)]),
    );
    write(&database, &[], [failure(times[3], "blog", 529)]);
    let (gateway, fields) = (reader(&database), ["kind", "app", "records", "first", "last"]);
    for (first, end) in [(0, 39), (5, 7), (4, 30)] {
        let query = format!("app=shop&since={}&until={}", at(times[first]), at(times[end]));
        let expected = json!([["api-429", "shop", end - first, at(times[first]), at(times[end - 1])]]);
        assert_eq!(listed(&gateway, "failures", &query, &fields).await, expected);
    }
    assert_eq!(listed(&gateway, "failures", "", &["kind"]).await, json!([["api-429"], ["api-529"]]));

    database.text("history delete --conversation of-shop --yes");
    assert_eq!(listed(&gateway, "failures", "", &fields[..3]).await, json!([["api-529", "blog", 1]]));
}

async fn every_finding_is_reached_once_page_by_page(database: Database) {
    // Some share a time, more than one read takes, and the others are spread over more hours than a page has rows.
    let start = now() - 5 * DAY;
    let times = [start + HOUR / 2; 620].into_iter().chain((1..80).map(|hours| start + hours * HOUR));
    let numbered = times.enumerate().map(|(number, time)| StoredRecord {
        request_id: format!("req_{number}").into(),
        ..failure(time, "noisy", 529)
    });
    write(&database, &[], numbered.chain([failure(start + HOUR / 2, "mine", 429)]));
    let gateway = reader(&database);
    for query in ["app=mine", "kind=api-429", &format!("app=mine&since={}", at(start + HOUR / 2))] {
        assert_eq!(
            listed(&gateway, "findings", query, &["problem", "app"]).await,
            json!([["api-429", "mine"]])
        );
    }

    let (mut ids, mut before) = (Vec::new(), Some(String::new()));
    while let Some(position) = before {
        let page = gateway.admin(&format!("/history/findings.json?app=noisy&before={position}")).await.json();
        ids.extend(list(&page["findings"]).iter().map(|finding| finding["request_id"].to_string()));
        before = page["next"].as_str().map(str::to_owned);
    }
    assert_eq!([ids.len(), std::collections::BTreeSet::from_iter(&ids).len()], [699, 699]);
}

async fn a_migrated_history_lists_what_its_records_hold(database: Database) {
    restore(&database, 2).await;
    let by_conversation = database.json("report --by conversation,app");
    let gateway = reader(&database);
    opened(&gateway).await;

    let rows = list(&by_conversation["rows"]).iter().filter(|row| row["conversation"] != "");
    let mut found = Vec::new();
    for page in 1..=4 {
        let query = format!("page={page}");
        found.extend_from_slice(list(
            &listed(&gateway, "conversations", &query, &["conversation", "app", "requests"]).await,
        ));
    }
    assert_eq!(rows.clone().count(), found.len());
    rows.for_each(|row| {
        assert!(found.contains(&json!([row["conversation"], row["app"], row["requests"]])), "{row}")
    });
    assert_eq!(listed(&gateway, "failures", "kind=response-cut", &["records"]).await, json!([[1]]));
    assert_eq!(
        listed(&gateway, "findings", "kind=response-cut", &["conversation"]).await,
        json!([["varied"]])
    );
}

#[tokio::test]
async fn a_conversation_whose_first_tool_call_came_late_says_that_its_cost_is_not_whole() {
    let api = StandIn::start();
    let gateway = gateway_on("memory", &api.url, &[]);
    App::new(&gateway.url, "rounds=1").named("whole").finish().await;
    let mut late = App::new(&gateway.url, "rounds=0").named("late");
    late.step().await;
    late.messages.push(json!({"role": "user", "content": "rounds=1"}));
    late.finish().await;
    written(&gateway).await;
    for (app, is_late) in [("whole", false), ("late", true)] {
        let found =
            listed(&gateway, "conversations", &format!("app={app}"), &["conversation", "began_earlier"])
                .await;
        assert_eq!(found[0][1], is_late);
        let shown = gateway.text(&format!("explain {}", found[0][0].as_str().unwrap()));
        assert_eq!(shown.contains("This is not the whole cost"), is_late, "{shown}");
    }
}

#[tokio::test]
async fn a_search_through_very_many_findings_stops_and_says_where_to_go_on() {
    let (database, hour) = (Database::sqlite().await, (now() - DAY) / HOUR * HOUR);
    let noise = (1..=100_000)
        .map(|micros| StoredRecord { conversation: "".into(), ..failure(hour + micros, "noisy", 529) });
    write(&database, &[], noise.chain([hour, hour + HOUR / 2].map(|time| failure(time, "mine", 429))));
    let gateway = reader(&database);
    let first = gateway.admin("/history/findings.json?app=mine").await.json();
    assert_eq!(column(&first["findings"], "time"), json!([at(hour + HOUR / 2)]));
    let rest = format!("app=mine&before={}", first["next"].as_str().unwrap());
    assert_eq!(listed(&gateway, "findings", &rest, &["time"]).await, json!([[at(hour)]]));
}
