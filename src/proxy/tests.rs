//! What a test over sockets cannot cause.

use http::{Request, Response};
use http_body_util::BodyExt;
use tower::{BoxError, Layer, ServiceExt, service_fn};

use crate::{Body, Gateway, Settings, wire::json::TRIPWIRE};

#[tokio::test]
async fn a_panic_in_the_request_or_the_response_is_counted_and_the_exchange_goes_on() {
    let gateway = Gateway::new(Settings::default()).await.unwrap();
    let message = format!(r#"{{"model": "{TRIPWIRE}"}}"#);
    let stream = format!("event: message_start\ndata: {{\"message\": {message}}}\n\n");
    for (content_type, sent, panics) in [("application/json", message, 2), ("text/event-stream", stream, 3)] {
        let echo = service_fn(move |request: Request<Body>| async move {
            Ok::<_, BoxError>(
                Response::builder().header("content-type", content_type).body(request.into_body())?,
            )
        });
        let request = Request::post("/v1/messages").body(Body::new(sent.clone())).unwrap();
        let response = gateway.layer(echo).oneshot(request).await.unwrap();
        assert_eq!(response.collect().await.unwrap().to_bytes(), sent);
        assert!(gateway.metrics().contains(&format!("ptc_uninspected_total{{reason=\"panic\"}} {panics}\n")));
    }
}
