//! The bill of a response that a relay has spliced or cut.

use serde_json::{Value, json};

use crate::{
    rig::{assert_close, next_bytes, typed, with_script},
    saving::script_of,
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

/// 12,000 bytes of text and 3,000 of a script's input: 5,000 tokens.
fn long_message(model: &str) -> Value {
    let content = json!([text(&"so it goes\n\"".repeat(1000)), script_of(3000 - r#"{"code":""}"#.len())]);
    response(json!({"model": model, "content": content, "usage": usage(1000, 4900)}))
}

#[tokio::test]
async fn a_cut_stream_bills_what_it_reported_and_has_an_estimate_of_the_rest() {
    let (api, gateway) = with_script(&[]);
    let events = events::of(&long_message("claude-opus-5-5"));
    let sent = events[..events.len() - 3].concat();
    for outcome in ["cut", "cancelled"] {
        let mut feed = api.then_stream();
        let head = gateway.post("/v1/messages").header("ptc-gateway-app", outcome);
        let mut open = gateway.client.open(head, full("{}")).await.unwrap();
        feed.send_data(sent.clone().into()).await.unwrap();
        next_bytes(&mut open, sent.len()).await;
        match outcome {
            "cut" => feed.abort(std::io::Error::other("cut")),
            _ => drop(open),
        }
        gateway.reaches(&format!("ptc_requests_total app={outcome} outcome={outcome}"), 1.0).await;

        let metrics = gateway.metrics().await;
        assert_eq!(metrics.total(&format!("ptc_billed_tokens_total app={outcome} class=output")), 1.0);
        for (part, expected) in
            [("tokens", 5000.0), ("usd", 0.1), ("low_usd", 0.075), ("high_usd", 0.4 / 3.0)]
        {
            assert_close(
                metrics.total(&format!("ptc_estimated_unreported_output_{part}_total app={outcome}")),
                expected,
            );
        }
    }
}

#[tokio::test]
async fn only_output_that_was_never_reported_is_estimated() {
    let (api, gateway) = with_script(&[]);
    let unreported =
        async |unit| gateway.total(&format!("ptc_estimated_unreported_output_{unit}_total")).await;
    let events = events::of(&long_message("claude-unpriced-5"));
    api.then_message(&long_message("claude-opus-5-5"), false);
    api.then(typed("text/event-stream", events.concat()));
    api.then(typed("text/event-stream", events[..events.len() - 1].concat()));
    for _ in 0..3 {
        gateway.send(&json!({})).await;
    }
    assert_eq!(unreported("tokens").await, 0.0);

    let second = events::of(&message("msg_2", "claude-unpriced-5"));
    api.then(typed("text/event-stream", events[..events.len() - 2].concat() + &second.concat()));
    gateway.send(&json!({})).await;
    assert_close(unreported("tokens").await, 5000.0);
    assert_eq!(gateway.metrics().await.values("ptc_estimated_unreported_output_usd_total"), [0.0; 0]);
}
