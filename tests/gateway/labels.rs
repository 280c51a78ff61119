//! What becomes of names past `metrics.label_values`.

use serde_json::json;

use crate::{
    request_log::lines_where,
    rig::{assert_close, with_script},
    support::{app::with, messages::*},
};

#[tokio::test]
async fn with_200_apps_200_tools_and_10_models_every_dollar_keeps_its_app() {
    let (api, gateway) = with_script(&[("log.format", "json")]);
    let models = [
        "fable-5-2",
        "fable-5-1",
        "fable-5",
        "opus-5-5",
        "opus-5",
        "opus-4-8",
        "opus-4-7",
        "sonnet-5-5",
        "sonnet-5",
        "haiku-4-5",
    ];
    let usd_per_million = 8.0 + 10.0 + 10.0 + 4.0 + 5.0 + 5.0 + 5.0 + 2.0 + 2.0 + 1.0;
    let send_as = async |app: String, path| {
        gateway.client.send(gateway.post(path).header("ptc-gateway-app", app), "{}").await
    };
    // Apps that are billed nothing come first, and must take no place from the others.
    for app in 0..250 {
        send_as(format!("idle-{app}"), "/v1/models").await;
    }
    for (n, model) in models.iter().enumerate() {
        for app in 0..200 {
            let call = with(direct_call("toolu_1"), json!({"name": format!("tool-{}", (app + n) % 200)}));
            let message =
                json!({"model": format!("claude-{model}"), "usage": usage(1000, 0), "content": [call]});
            api.then_message(&response(message), false);
            send_as(format!("app-{app}"), "/v1/messages").await;
        }
    }

    let (metrics, status) = (gateway.metrics().await, gateway.admin("/status.json").await.json());
    assert!(metrics.values("ptc_billed_usd_total app=other").is_empty());
    assert_eq!(status["apps"].as_array().unwrap().len(), 200);
    for app in status["apps"].as_array().unwrap() {
        let selector = format!("ptc_billed_usd_total app={}", app["app"].as_str().unwrap());
        assert_close(metrics.total(&selector), usd_per_million / 1000.0);
        assert_close(app["measured"]["billed_usd"].as_f64().unwrap(), usd_per_million / 1000.0);
    }
    assert_eq!(metrics.values("ptc_billed_usd_total").len(), 600 + 200);
    assert_eq!(metrics.total("ptc_requests_total app=other"), 50.0);

    let capped = lines_where(&gateway, 3, |line| line["label"].is_string()).await;
    let capped: Vec<_> = capped.iter().map(|line| format!("{} {}", line["label"], line["limit"])).collect();
    assert_eq!(capped, [r#""app" 200"#, r#""model" 600"#, r#""tool" 600"#]);
}

#[tokio::test]
async fn the_default_app_keeps_its_name_past_the_cap() {
    let (_api, gateway) = with_script(&[("metrics.label_values", "2")]);
    for app in ["a", "b", "c", "default"] {
        gateway.client.send(gateway.post("/v1/messages").header("ptc-gateway-app", app), "{}").await;
    }
    let status = gateway.admin("/status.json").await.json();
    let apps = ["a", "b", "default", "other"];
    assert_eq!(Vec::from_iter(status["apps"].as_array().unwrap().iter().map(|app| &app["app"])), apps);
    for app in apps {
        assert_eq!(gateway.total(&format!("ptc_billed_responses_total app={app}")).await, 1.0);
    }
}
