//! The bill of a response that a relay has spliced or cut.

use serde_json::{Value, json};

use crate::{
    rig::{assert_close, next_bytes, typed, with_script},
    support::{
        app::{App, with},
        client::Reply,
        events,
        messages::*,
        server::full,
    },
};

fn message(id: &str, model: &str) -> Value {
    response(json!({"id": id, "model": model, "usage": usage(100_000, 1000)}))
}

#[tokio::test]
async fn both_messages_of_a_spliced_stream_are_billed_however_far_the_first_came() {
    let (api, gateway) = with_script(&[]);
    let (first, second) =
        (events::of(&message("msg_1", "claude-fable-5")), events::of(&message("msg_2", "claude-opus-4-8")));
    // Its start, up to within its text, up to its usage, and all of it.
    for (length, usd) in [(1, 1.00005), (4, 1.00005), (first.len() - 1, 1.05), (first.len(), 1.05)] {
        let (app, mut feed) = (format!("after-{length}"), api.then_stream());
        let head = gateway.post("/v1/messages").header("ptc-gateway-app", &app);
        let mut open = gateway.client.open(head, full("{}")).await.unwrap();
        for part in [first[..length].concat(), second.concat()] {
            feed.send_data(part.clone().into()).await.unwrap();
            assert_eq!(next_bytes(&mut open, part.len()).await, part);
        }
        drop(feed);
        Reply::read(open).await;

        gateway.reaches(&format!("ptc_requests_total app={app} outcome=ok"), 1.0).await;
        let metrics = gateway.metrics().await;
        assert_close(metrics.total(&format!("ptc_billed_usd_total app={app} model=claude-fable-5")), usd);
        assert_close(metrics.total(&format!("ptc_billed_usd_total app={app} model=claude-opus-4-8")), 0.525);
    }
    assert_eq!(gateway.total("ptc_spliced_responses_total").await, 4.0);
    assert_eq!(gateway.total("ptc_billed_responses_total").await, 4.0);
}

#[tokio::test]
async fn a_message_that_starts_again_or_has_a_trailing_marker_is_billed_once() {
    let (api, gateway) = with_script(&[]);
    let events = events::of(&message("msg_1", "claude-opus-4-8"));
    let whole = events.concat();
    for stream in [events[0].clone() + &whole, whole.repeat(2), whole.clone() + "data: [DONE]\n\n"] {
        api.then(typed("text/event-stream", stream));
        gateway.send(&json!({})).await;
    }
    let metrics = gateway.metrics().await;
    assert_close(metrics.total("ptc_billed_usd_total"), 3.0 * 0.525);
    assert_eq!(
        ["ptc_spliced_responses_total", "ptc_uninspected_total"].map(|name| metrics.total(name)),
        [0.0; 2]
    );
}

#[tokio::test]
async fn a_thread_goes_on_from_the_last_message_of_a_spliced_stream() {
    let (api, gateway) = with_script(&[]);
    let paused =
        |id: &str| with(paused_on(json!([script(), hidden_call(&format!("toolu_{id}"))])), json!({"id": id}));
    let first = events::of(&paused("first"));
    for length in [first.len() - 2, first.len()] {
        let second = events::of(&paused(&format!("second{length}")));
        api.then(typed("text/event-stream", first[..length].concat() + &second.concat()));
        let mut app = App { uses_thread: true, ..App::new(&gateway.url, "Go") };
        app.step().await;
        let reply = app.step().await;
        assert_eq!((reply.status, reply.findings()), (200, ""));
    }
}
