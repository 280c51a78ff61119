//! The stage that takes a request's body into memory. It leaves the request ready to be sent as it came.

mod pace;
mod reader;

use std::{mem, sync::Arc};

use http::{Request, header};
use http_body::Body as _;

use self::reader::{BodyReader, ReadError};
use super::{
    admit::Admitted, body_bytes::BodyBytes, error::ProxyError, exchange::Exchange, gateway::Gateway, headers,
    memory::Expected, parser::RequestText, reservation::BodyLimits,
};
use crate::{
    accounting::Uninspected,
    body::{Body, is_gzip},
    config::Mode,
    wire::Route,
};

pub(super) struct Buffer {
    limits: Arc<BodyLimits>,
}

pub(super) enum Buffered {
    /// The JSON to inspect: the body itself, or a gunzipped copy.
    Json(Route, RequestText),
    /// The body goes on to the API as it comes.
    Unread(Route, Uninspected),
    /// The gateway does not inspect this route.
    OtherRoute,
}

impl Buffer {
    pub fn new(gateway: &Gateway) -> Self {
        Self { limits: gateway.body_limits.clone() }
    }

    pub async fn run(
        &self,
        exchange: &Exchange,
        request: &mut Request<Body>,
        admitted: &mut Admitted,
    ) -> Result<Buffered, ProxyError> {
        let BodyLimits { max_body, holds_all, .. } = *self.limits;
        let route = headers::inspected_route(request);
        let is_gzipped = match route {
            Some(_) => is_gzip(request.headers().get(header::CONTENT_ENCODING)),
            None if holds_all => Some(false),
            None => return Ok(Buffered::OtherRoute),
        };
        let (mut reader, mut received) = (BodyReader::new(&self.limits), BodyBytes::default());
        let outcome = reader.read(request.body_mut(), is_gzipped, &mut received).await;
        admitted.unread = Expected::default();
        received.trim();

        let (received, rest) = (Arc::new(received), mem::take(request.body_mut()));
        let is_unsignable = holds_all && (route.is_none() || !rest.is_end_stream());
        let buffered = match (outcome, route) {
            (Err(ReadError::Broken(error)), _) => return Err(error),
            (Err(ReadError::TooLarge), Some(_)) if admitted.enforcement.mode == Mode::Enforce => {
                Err(ProxyError::too_large(max_body))
            }
            (Err(ReadError::TooLarge), _) if is_unsignable => Err(ProxyError::too_large_to_sign(max_body)),
            (Err(ReadError::Unread(_)), _) if is_unsignable => Err(ProxyError::no_room_to_sign()),
            (_, None) => Ok(Buffered::OtherRoute),
            (Err(ReadError::TooLarge), Some(route)) => {
                Ok(Buffered::Unread(route, Uninspected::RequestTooLarge))
            }
            (Err(ReadError::Unread(reason)), Some(route)) => Ok(Buffered::Unread(route, reason)),
            (Ok(unzipped), Some(route)) => Ok(Buffered::Json(
                route,
                RequestText::new(unzipped.map_or_else(|| received.clone(), Arc::new)),
            )),
        };
        match buffered {
            Err(_) if received.bytes.is_empty() => rest.discard_unless_unsent(request.headers()),
            Err(_) => rest.discard(),
            Ok(_) => {
                if route.is_some() && !reader.own_time.is_zero() {
                    exchange.add_own_time(reader.own_time);
                }
                *request.body_mut() = received.followed_by(rest);
            }
        }
        buffered
    }
}
