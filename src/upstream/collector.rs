//! Sends batches of spans with the gateway's own client, so that its certificate authorities and proxy apply.

use std::fmt;

use bytes::Bytes;
use http::{Request, Response, Uri};
use opentelemetry_http::{HttpClient, HttpError};
use tokio::runtime::Handle;

use super::{Client, client, connect::fetch, describe};
use crate::{
    config::{Settings, StartError},
    telemetry::LogLimiter,
};

pub struct CollectorClient {
    client: Client,
    /// The exporter calls from a thread of its own, which has no runtime.
    runtime: Handle,
    warnings: LogLimiter,
}

impl CollectorClient {
    pub fn new(settings: &Settings, endpoint: &Uri) -> Result<Self, StartError> {
        Ok(Self {
            client: client(settings, endpoint)?,
            runtime: Handle::current(),
            warnings: LogLimiter::default(),
        })
    }
}

impl fmt::Debug for CollectorClient {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("CollectorClient")
    }
}

#[async_trait::async_trait]
impl HttpClient for CollectorClient {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let exchange = fetch(self.client.clone(), request);
        let limit = opentelemetry_otlp::OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT;
        let sent: Result<Response<Bytes>, HttpError> =
            self.runtime.spawn(async move { tokio::time::timeout(limit, exchange).await? }).await?;
        let error = match &sent {
            Ok(response) => (!response.status().is_success()).then(|| response.status().to_string()),
            Err(error) => Some(describe(&**error)),
        };
        if let Some(error) = error
            && let Some(left_out) = self.warnings.admit("spans")
        {
            tracing::warn!(error, left_out, "the collector did not take a batch of spans");
        }
        sent
    }
}
