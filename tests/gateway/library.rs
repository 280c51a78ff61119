//! The public layers, stacked by another program.

use bytes::Bytes;
use http::Request;
use ptc_gateway::{Body, Gateway, Sources, Upstream, layers::*};
use serde_json::json;
use tower::{Layer, ServiceBuilder, ServiceExt};

use crate::{
    rig::{Script, Settings},
    support::{gateway::Metrics, messages::*},
};

#[tokio::test]
async fn a_layer_of_ones_own_between_them_sees_only_what_the_rules_let_pass() {
    let api = Script::start();
    let gateway =
        Gateway::new(Sources::default().set("upstream.url", &api.url).load().unwrap()).await.unwrap();
    let service = ServiceBuilder::new()
        .layer(Record::new(&gateway))
        .layer(Rescue::new(&gateway))
        .layer(Inspect::new(&gateway))
        .layer(Enforce::new(&gateway))
        .map_request(|mut request: Request<Body>| {
            request.headers_mut().insert("x-team", "reports".parse().unwrap());
            request
        })
        .layer(Observe::new(&gateway))
        .service(Upstream::new(&gateway).unwrap());

    for (more, status) in [(json!({}), 200), (json!({"tool_choice": {"type": "tool", "name": "query"}}), 400)]
    {
        let sent = Request::post("/v1/messages").body(Body::new(request(more).to_string())).unwrap();
        let response = service.clone().oneshot(sent).await.unwrap();
        assert_eq!(response.status(), status);
        http_body_util::BodyExt::collect(response).await.unwrap();
    }
    assert_eq!((api.count(), api.last().headers()["x-team"].to_str().unwrap()), (1, "reports"));
    assert_eq!(Metrics(gateway.metrics()).total("ptc_billed_tokens_total"), 15.0);
}

async fn gateway_to(api: &Script, settings: Settings<'_>) -> Gateway {
    let sources = Sources::default().set("upstream.url", &api.url);
    let sources = settings.iter().fold(sources, |sources, (key, value)| sources.set(key, value));
    Gateway::new(sources.load().unwrap()).await.unwrap()
}

#[tokio::test]
async fn a_body_in_memory_that_passes_unread_reaches_the_api_whole() {
    let api = Script::start();
    let gateway = gateway_to(&api, &[("server.mode", "observe"), ("limits.body", "1KiB")]).await;
    let service = gateway.layer(Upstream::new(&gateway).unwrap());
    for (encoding, length) in [("br", 100), ("identity", 2000), ("gzip", 100)] {
        let sent = Bytes::from("x".repeat(length));
        let request = Request::post("/v1/messages").header("content-encoding", encoding);
        service.clone().oneshot(request.body(Body::from(sent.clone())).unwrap()).await.unwrap();
        assert_eq!(api.last().body(), &sent, "{encoding}");
    }
}
