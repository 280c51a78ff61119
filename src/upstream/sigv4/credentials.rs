//! Keeps the gateway's AWS credentials fresh in the background, so that no request waits for them.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use arc_swap::ArcSwap;
use jiff::{SignedDuration, Timestamp};
use reqsign_aws_v4::Credential;
use reqsign_core::Context;
use tracing::field::display;

use super::sources::{Source, expiry};
use crate::telemetry::metrics::{AwsCredentialMetrics, Metrics};

const TICK: Duration = Duration::from_secs(1);
/// For those without an expiry, since another program may rotate them in their file.
const REREAD: SignedDuration = SignedDuration::from_mins(5);
/// The signer does not use credentials that expire within this time.
const UNUSED_END: SignedDuration = SignedDuration::from_secs(10);
const FIRST_RETRY: SignedDuration = SignedDuration::from_secs(1);
const LONGEST_RETRY: SignedDuration = SignedDuration::from_secs(30);

pub(super) struct Credentials(ArcSwap<Credential>);

impl Credentials {
    pub async fn start(context: Context, metrics: &Metrics) -> Result<Arc<Self>, String> {
        let (source, first) = Source::first(&context).await?;
        let expires = expiry(&first);
        tracing::info!(source = source.name, expires = expires.map(display), "got AWS credentials");
        let metrics = metrics.watch_aws_credentials(expires.is_some());
        metrics.refreshed(expires);
        let credentials = Arc::new(Self(ArcSwap::from_pointee(first)));
        tokio::spawn(refresh(Arc::downgrade(&credentials), source, context, metrics, next_refresh(expires)));
        Ok(credentials)
    }

    pub fn current(&self) -> Arc<Credential> {
        self.0.load_full()
    }
}

/// When half of their usable time has passed, which leaves the other half for retries.
fn next_refresh(expiry: Option<Timestamp>) -> Timestamp {
    let now = Timestamp::now();
    now + expiry.map_or(REREAD, |expiry| (expiry.duration_since(now) - UNUSED_END) / 2)
}

/// Asks only the source that gave the first ones, so that the gateway never changes its identity.
async fn refresh(
    credentials: Weak<Credentials>,
    source: Source,
    context: Context,
    metrics: AwsCredentialMetrics,
    mut due: Timestamp,
) {
    let mut retry = FIRST_RETRY;
    loop {
        // By the wall clock, since a timer stands still while a laptop sleeps.
        tokio::time::sleep(TICK).await;
        let Some(credentials) = credentials.upgrade() else { return };
        if Timestamp::now() < due {
            continue;
        }
        let gone = || format!("the AWS credentials from {} are gone", source.name);
        match source.ask(&context).await.and_then(|found| found.ok_or_else(gone)) {
            Ok(fresh) => {
                let expires = expiry(&fresh);
                credentials.0.store(Arc::new(fresh));
                metrics.refreshed(expires);
                (due, retry) = (next_refresh(expires), FIRST_RETRY);
            }
            Err(error) => {
                let expires = expiry(&credentials.0.load()).map(display);
                tracing::error!(error, expires, "kept the old AWS credentials");
                metrics.failed();
                (due, retry) = (Timestamp::now() + retry, LONGEST_RETRY.min(retry * 2));
            }
        }
    }
}
