//! What a request's credential means for its inspection.

use std::sync::Arc;

use http::Request;

use crate::{
    config::Settings,
    ledger::Scope,
    proxy::{attribution::ClientCertificate, headers},
    rules::Signature,
};

pub(super) fn scope<B>(request: &Request<B>, settings: &Settings) -> Scope {
    // Where the gateway signs, a certificate is the only credential that a client has.
    let certificate = settings.upstream.signs().then(|| request.extensions().get::<Arc<ClientCertificate>>());
    headers::scope(
        request.headers(),
        certificate.flatten().and_then(|certificate| certificate.names().next()),
    )
}

/// What would become of the client's signature, if it sent one.
pub(super) fn signature<B>(request: &Request<B>, Settings { upstream, .. }: &Settings) -> Option<Signature> {
    headers::is_signed(request.headers()).then(|| {
        let is_for_other_host =
            headers::authority(request).is_some_and(|signed| signed.host() != upstream.url.authority.host());
        match upstream.signs() {
            true => Signature::Replaced,
            false if is_for_other_host && upstream.url.aws_region().is_some() => Signature::Broken,
            false => Signature::Forwarded,
        }
    })
}
