//! Why a request got no response from the API.

use std::{error::Error, io, iter, time::Duration};

use http::uri::Authority;
use hyper_util::client::legacy;
use tower::timeout::error::Elapsed;

use crate::config::UpstreamUrl;

#[derive(Debug, thiserror::Error)]
pub enum UpstreamError {
    #[error("the request's target is not a path")]
    BadTarget,
    #[error("the client did not deliver the request's body")]
    ClientBody(#[source] legacy::Error),
    #[error("ptc-gateway got its own request back: its upstream {0} leads to the gateway itself")]
    Loop(UpstreamUrl),
    #[error("it cannot be signed: {0}")]
    Unsignable(String),
    #[error(
        "ptc-gateway sent nothing: its AWS credentials have expired, and its log says why it has no new ones"
    )]
    CredentialsExpired,
    #[error(
        "ptc-gateway could not reach its upstream {host}, and sent nothing: {}",
        describe(cause_of(source))
    )]
    Connect { host: Authority, source: legacy::Error },
    #[error("ptc-gateway sent the request to its upstream {host}, which did not answer in {limit:?}")]
    NoAnswer { host: Authority, limit: Duration },
    #[error(
        "ptc-gateway lost its upstream {host} before an answer, and the request may have been processed: {}",
        describe(cause_of(source))
    )]
    Lost { host: Authority, source: legacy::Error },
}

impl UpstreamError {
    pub(super) fn from_client(source: legacy::Error, host: Authority) -> Self {
        let is_body_error =
            |cause: &(dyn Error + 'static)| cause.downcast_ref().is_some_and(hyper::Error::is_user);
        if source.is_connect() {
            Self::Connect { host, source }
        } else if causes(&source).any(is_body_error) {
            Self::ClientBody(source)
        } else {
            Self::Lost { host, source }
        }
    }

    /// Whether the whole request may have reached the API.
    pub fn may_have_arrived(&self) -> bool {
        matches!(self, Self::NoAnswer { .. } | Self::Lost { .. })
    }

    pub fn is_timeout(&self) -> bool {
        match self {
            Self::NoAnswer { .. } => true,
            Self::Connect { source, .. } => causes(source).any(|cause| {
                cause.is::<Elapsed>()
                    || cause.downcast_ref().is_some_and(|io: &io::Error| io.kind() == io::ErrorKind::TimedOut)
            }),
            _ => false,
        }
    }
}

/// Skips the client's own message, which only repeats the error's kind.
pub fn cause_of(error: &legacy::Error) -> &(dyn Error + 'static) {
    error.source().unwrap_or(error)
}

/// An error and its sources.
pub fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}

/// An error and its sources on one line.
pub fn describe(error: &(dyn Error + 'static)) -> String {
    causes(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
