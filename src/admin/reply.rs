//! The admin port's kinds of response.

use bytes::Bytes;
use http::{HeaderValue, Response, StatusCode, header};
use serde::Serialize;

use crate::body::Body;

pub(super) fn ok(content_type: &'static str, body: impl Into<Bytes>) -> Response<Body> {
    let mut response = Response::new(body.into().into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub(super) fn json(value: &impl Serialize) -> Response<Body> {
    ok("application/json", serde_json::to_vec(value).expect("an answer has only plain fields"))
}

pub(super) fn csv(text: String) -> Response<Body> {
    let mut response = ok("text/csv; charset=utf-8", text);
    response.headers_mut().insert(header::CONTENT_DISPOSITION, HeaderValue::from_static("attachment"));
    response
}

pub(super) fn text(status: StatusCode, line: &str) -> Response<Body> {
    let mut response = ok("text/plain; charset=utf-8", format!("{line}\n"));
    *response.status_mut() = status;
    response
}
