//! Signs requests for Claude Platform on AWS, with AWS's Signature Version 4 (SigV4).

mod context;
mod credentials;
mod sources;

use std::{fmt::Write, sync::Arc};

use http::{HeaderName, HeaderValue, Request, header, request::Parts, uri::Builder};
use http_body::Body as _;
use http_body_util::{BodyExt, Limited};
use reqsign_aws_v4::{PercentEncodingMode, RequestSigner};
use reqsign_core::{Context, ErrorKind, SignRequest};
use ring::digest::{self, SHA256};
use tower::BoxError;

use self::credentials::Credentials;
use super::{UpstreamError, describe};
use crate::{
    body::Body,
    config::{Settings, StartError},
    telemetry::metrics::Metrics,
};

const SERVICE: &str = "aws-external-anthropic";
const PAYLOAD_HASH: HeaderName = HeaderName::from_static("x-amz-content-sha256");
/// Others may be changed on the way, by a proxy, without breaking the signature.
const SIGNED_HEADERS: [HeaderName; 3] =
    [header::HOST, header::CONTENT_TYPE, HeaderName::from_static("anthropic-workspace-id")];
/// So much is hashed on the runtime, in about a millisecond.
const LIGHT_HASH: u64 = 512 * 1024;

pub(crate) struct Signer {
    context: Context,
    signer: RequestSigner,
    credentials: Arc<Credentials>,
    max_body: usize,
}

impl Signer {
    /// `None` unless the settings ask for signing.
    pub async fn start(settings: &Arc<Settings>, metrics: &Metrics) -> Result<Option<Self>, StartError> {
        if !settings.upstream.signs() {
            return Ok(None);
        }
        let context = context::new(settings.clone());
        let credentials = Credentials::start(context.clone(), metrics).await;
        Ok(Some(Self {
            context,
            signer: RequestSigner::new(SERVICE, &settings.upstream.sigv4_region)
                .with_percent_encoding_mode(PercentEncodingMode::Double),
            credentials: credentials.map_err(|error| StartError::new("upstream.sigv4_region", error))?,
            max_body: settings.limits.body,
        }))
    }

    /// Puts the gateway's signature in place of the client's credentials. The request must have its final
    /// address and body.
    pub(super) async fn sign(&self, request: Request<Body>) -> Result<Request<Body>, UpstreamError> {
        let (mut head, body) = request.into_parts();
        let failed = |error: BoxError| UpstreamError::Unsignable(describe(&*error));
        let (hash, body) = self.hash(body).await.map_err(failed)?;
        let credential = self.credentials.current();
        let mut signed = part_to_sign(&head, hash).map_err(failed)?;
        let signing = self.signer.sign_request(&self.context, &mut signed, Some(&credential), None);
        signing.await.map_err(|error| match error.kind() {
            ErrorKind::CredentialInvalid => UpstreamError::CredentialsExpired,
            _ => failed(error.into()),
        })?;

        // AWS refuses an `x-amz-` header that the signature leaves out.
        let is_replaced = |name: &&HeaderName| *name == "x-api-key" || name.as_str().starts_with("x-amz-");
        for name in head.headers.keys().filter(is_replaced).cloned().collect::<Vec<_>>() {
            head.headers.remove(name);
        }
        head.headers.extend(signed.headers);
        Ok(Request::from_parts(head, body))
    }

    async fn hash(&self, mut body: Body) -> Result<(HeaderValue, Body), BoxError> {
        // `Inspect` has it in memory, within the body budget, unless a library user's layer replaced it.
        if body.slices().is_none() {
            body = Limited::new(body, self.max_body).collect().await?.to_bytes().into();
        }
        let is_light = body.size_hint().lower() <= LIGHT_HASH;
        let hash = move || (sha256(body.slices().unwrap_or_default()), body);
        let (hash, body) = if is_light { hash() } else { tokio::task::spawn_blocking(hash).await? };
        Ok((hash.try_into()?, body))
    }
}

/// The signer signs every header that it is given.
fn part_to_sign(head: &Parts, payload_hash: HeaderValue) -> Result<Parts, BoxError> {
    let (mut part, ()) = Request::new(()).into_parts();
    let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let target = normalized(head.uri.path()) + &query;
    (part.method, part.uri) =
        (head.method.clone(), Builder::from(head.uri.clone()).path_and_query(target).build()?);
    let present = |name: HeaderName| head.headers.get(&name).cloned().map(|value| (name, value));
    part.headers.extend(SIGNED_HEADERS.into_iter().filter_map(present));
    part.headers.insert(PAYLOAD_HASH, payload_hash);
    Ok(part)
}

/// AWS verifies a path without its empty and relative segments. A base URL that ends in a slash makes one.
fn normalized(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/') {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            name => segments.push(name),
        }
    }
    let end = if path.ends_with('/') && !segments.is_empty() { "/" } else { "" };
    format!("/{}{end}", segments.join("/"))
}

fn sha256(slices: Vec<&[u8]>) -> String {
    let mut context = digest::Context::new(&SHA256);
    slices.into_iter().for_each(|slice| context.update(slice));
    let mut hex = String::new();
    context.finish().as_ref().iter().for_each(|byte| _ = write!(hex, "{byte:02x}"));
    hex
}
