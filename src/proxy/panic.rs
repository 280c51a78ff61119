//! Keeps a panic in the gateway's own reading from breaking the exchange that it reads.

use std::{
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::Pin,
    task::Poll,
};

use super::Gateway;
use crate::telemetry::metrics::Uninspected;

impl Gateway {
    /// `None` after a panic. The caller must then give up whatever `work` was changing.
    pub(super) fn catch_panic<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outcome = catch_unwind(AssertUnwindSafe(work));
        outcome.inspect_err(|_| self.pass_unread(Uninspected::Panic)).ok()
    }

    pub(super) async fn catch_panic_async<T>(
        &self,
        mut work: Pin<&mut impl Future<Output = T>>,
    ) -> Option<T> {
        poll_fn(|cx| match self.catch_panic(|| work.as_mut().poll(cx)) {
            Some(polled) => polled.map(Some),
            None => Poll::Ready(None),
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use http::{Request, Response};
    use http_body_util::BodyExt;
    use tower::{BoxError, Layer, ServiceExt, service_fn};

    use super::*;
    use crate::{config::Settings, proxy::Body, wire::json::TRIPWIRE};

    #[tokio::test]
    async fn a_panic_in_the_request_or_the_response_is_counted_and_the_exchange_goes_on() {
        let gateway = Gateway::new(Settings::default()).await.unwrap();
        let message = format!(r#"{{"model": "{TRIPWIRE}"}}"#);
        let stream = format!("event: message_start\ndata: {{\"message\": {message}}}\n\n");
        for (content_type, sent, panics) in
            [("application/json", message, 2), ("text/event-stream", stream, 3)]
        {
            let echo = service_fn(move |request: Request<Body>| async move {
                Ok::<_, BoxError>(
                    Response::builder().header("content-type", content_type).body(request.into_body())?,
                )
            });
            let request = Request::post("/v1/messages").body(Body::new(sent.clone())).unwrap();
            let response = gateway.layer(echo).oneshot(request).await.unwrap();
            assert_eq!(response.collect().await.unwrap().to_bytes(), sent);
            assert_eq!(gateway.state.metrics.traffic.uninspected(Uninspected::Panic).get(), panics);
        }
    }
}
