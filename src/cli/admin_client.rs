//! Asks a running gateway's admin port.

use std::{net::SocketAddr, time::Duration};

use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, Empty};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use serde::de::DeserializeOwned;
use tower::BoxError;

use crate::wire::printable;

const STATUS_TIMEOUT: Duration = Duration::from_secs(10);
/// A report by conversation reads every record of its period.
const HISTORY_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_MESSAGE_CHARACTERS: usize = 500;

#[derive(Debug, thiserror::Error)]
#[error("it answered {status}")]
pub(super) struct ErrorStatus {
    pub status: StatusCode,
    pub message: String,
}

pub(super) fn get<T: DeserializeOwned>(
    admin: SocketAddr,
    path: &str,
    query: &[(&str, String)],
) -> Result<T, BoxError> {
    let mut url = format!("http://{admin}{path}");
    if !query.is_empty() {
        url =
            format!("{url}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish());
    }
    let limit = if path.starts_with("/history/") { HISTORY_TIMEOUT } else { STATUS_TIMEOUT };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { tokio::time::timeout(limit, fetch(&url)).await? })
}

async fn fetch<T: DeserializeOwned>(url: &str) -> Result<T, BoxError> {
    let client: Client<_, Empty<Bytes>> = Client::builder(TokioExecutor::new()).build_http();
    let (head, body) = client.get(url.parse()?).await.map_err(|_| "the connection failed")?.into_parts();
    let body = body.collect().await?.to_bytes();
    if !head.status.is_success() {
        let message = printable(String::from_utf8_lossy(&body).trim(), MAX_MESSAGE_CHARACTERS).into();
        return Err(ErrorStatus { status: head.status, message }.into());
    }
    Ok(serde_json::from_slice(&body)?)
}
