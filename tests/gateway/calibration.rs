//! Opt-in calibration against `count_tokens`, whose stand-in counts three bytes a token.

use serde_json::json;

use crate::{
    rig::{with_file, with_script, with_stand_in},
    support::{
        app::{App, rows, with},
        eventually,
        messages::{response, result, resuming},
        server,
    },
};

#[tokio::test]
async fn it_is_off_by_default_and_rate_limited_when_on() {
    let on = [("savings.calibration_share", "1"), ("savings.calibrations_per_minute", "1")];
    for (settings, expected) in [(&[][..], 0), (&on, 1)] {
        let (api, gateway) = with_stand_in(settings);
        App::new(&gateway.url, "rounds=6").finish().await;
        gateway.reaches("ptc_calibrations_total", expected as f64).await;
        assert_eq!(api.tally("count_tokens"), expected);
    }
}

#[tokio::test]
async fn it_exports_the_error_and_then_corrects_the_estimate() {
    let (_api, gateway) =
        with_stand_in(&[("savings.calibration_share", "1"), ("savings.calibrations_per_minute", "60000")]);
    let converse =
        async |name| App::new(&gateway.url, "rounds=1").named(name).returning(rows(30_000)).finish().await;
    converse("first").await;
    gateway.reaches("ptc_calibrations_total", 1.0).await;
    let error = gateway.admin("/status.json").await.json()["calibration_error"].as_f64().unwrap();
    assert!((error - (3.0 / 2.2 - 1.0)).abs() < 0.001, "{error}");

    eventually("ten samples", async || {
        converse("between").await;
        gateway.total("ptc_calibrations_total").await >= 10.0
    })
    .await;
    converse("last").await;
    let avoided = gateway.total("ptc_estimated_avoided_tokens_total app=last").await;
    assert!((10_000.0..10_150.0).contains(&avoided), "{avoided}");
}

#[tokio::test]
async fn it_asks_with_the_callers_credential_and_a_failure_harms_nothing() {
    let (api, gateway) = with_script(&[("savings.calibration_share", "1")]);
    assert_eq!(gateway.send(&resuming(json!([result("toolu_1", rows(2000))]))).await.status, 200);
    gateway.reaches("ptc_calibrations_total outcome=failed", 1.0).await;
    assert_eq!(
        (api.last().uri().path(), api.last().headers()["x-api-key"].to_str().unwrap()),
        ("/v1/messages/count_tokens", "key-one")
    );
    assert_eq!(api.last_json()["messages"][0]["content"], rows(2000));
    assert_eq!(gateway.total("ptc_requests_total").await, 1.0);
}

#[tokio::test]
async fn a_sample_belongs_to_the_generation_of_the_model_that_answered() {
    let settings = "savings.calibration_share = 1\nprices.models.inner.alias_of = 'claude-opus-5-5'";
    for (answered_by, as_stream) in [("claude-opus-5-5", false), ("claude-opus-5-5", true), ("inner", false)]
    {
        let (api, gateway, _file) = with_file(settings);
        api.then_message(&response(json!({"model": answered_by})), as_stream);
        api.then(server::json(200, &json!({"input_tokens": 1000})));
        let request = resuming(json!([result("toolu_1", rows(2000))]));
        gateway.send(&with(request, json!({"model": "deployment-1"}))).await;
        gateway.reaches("ptc_calibrations_total outcome=measured", 1.0).await;
        let metrics = gateway.metrics().await;
        assert_eq!(metrics.values("ptc_calibration_bytes_per_token generation=from_4_7"), [2.2]);
    }
}
