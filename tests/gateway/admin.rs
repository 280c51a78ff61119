//! The admin port, and the log.

use http::Request;
use serde_json::{Value, json};

use crate::{
    rig::{assert_has, with_script, with_stand_in},
    support::{app::App, messages::request},
};

#[tokio::test]
async fn probes_and_metrics_are_open_and_the_status_only_on_localhost_unless_made_public() {
    for (public, elsewhere) in [("false", 403), ("true", 200)] {
        let (_api, gateway) = with_script(&[("server.public_status", public)]);
        let get = async |path, host| {
            gateway
                .client
                .send(Request::get(format!("{}{path}", gateway.admin)).header("host", host), "")
                .await
                .status
        };
        for path in ["/healthz", "/readyz", "/metrics"] {
            assert_eq!(get(path, "pod.example").await, 200);
        }
        for path in ["/", "/status.json"] {
            assert_eq!([get(path, "localhost:9787").await, get(path, "[::1]:9787").await], [200, 200]);
            assert_eq!(get(path, "localhost.example").await, elsewhere);
        }
    }
}

#[tokio::test]
async fn an_app_pointed_at_the_admin_port_is_told_so() {
    let (_api, gateway) = with_script(&[]);
    assert_has(App::new(&gateway.admin, "Go").step().await.text(), "server.listen");
}

#[tokio::test]
async fn the_line_for_each_request_is_optional_and_has_the_apis_request_id() {
    let (_api, gateway) = with_stand_in(&[("log.requests", "true"), ("log.format", "json")]);
    let reply = App::new(&gateway.url, "Go").named("shop").step().await;
    gateway.logs(reply.header("request-id")).await;
    let line: Value = serde_json::from_str(gateway.log().lines().last().unwrap()).unwrap();
    assert_eq!([&line["app"], &line["outcome"], &line["stop_reason"]], ["shop", "ok", "tool_use"]);
}

#[tokio::test]
async fn by_default_requests_are_not_logged_and_a_repeated_warning_only_once() {
    let (_api, gateway) = with_script(&[]);
    for _ in 0..20 {
        gateway.send(&request(json!({"model": "claude-haiku-4-5"}))).await;
    }
    gateway.send(&json!([])).await;
    gateway.logs("passed unread").await;
    assert_eq!(gateway.log().lines().count(), 3, "{}", gateway.log());
}
