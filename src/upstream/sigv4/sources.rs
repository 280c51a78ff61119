//! Where AWS credentials come from: the standard chain.

use std::time::Duration;

use jiff::Timestamp;
use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, DefaultCredentialProvider,
    ECSCredentialProvider, EnvCredentialProvider, IMDSv2CredentialProvider, ProcessCredentialProvider,
    SharedConfig,
};
use reqsign_core::{Context, ProvideCredentialDyn};

use crate::upstream::describe;

const TIMEOUT: Duration = Duration::from_secs(20);
const NONE_FOUND: &str = "found no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the \
    gateway a profile, a web identity or a pod identity";

pub(super) struct Source {
    pub name: &'static str,
    provider: Box<dyn ProvideCredentialDyn<Credential = Credential>>,
}

impl Source {
    /// The first that has credentials. The library's own chain goes on after a source has failed, so a pod
    /// whose role is refused would get its node's. This one stops.
    pub async fn first(context: &Context) -> Result<(Self, Credential), String> {
        // The providers take a file that they cannot parse for an empty one.
        let profiles = SharedConfig::new().load(context).await;
        profiles.map_err(|error| format!("could not read the AWS profiles: {}", describe(&error)))?;
        let profile = DefaultCredentialProvider::builder().no_env().no_web_identity().no_process();
        let configured = [
            Self::new("the environment", EnvCredentialProvider::new()),
            Self::new("a profile", profile.no_ecs().no_imds().build()),
            Self::new("a web identity", AssumeRoleWithWebIdentityCredentialProvider::new()),
            Self::new("a profile's credential_process", ProcessCredentialProvider::new()),
            Self::new("the container endpoint", ECSCredentialProvider::new()),
        ];
        for source in configured {
            if let Some(credential) = source.ask(context).await? {
                return Ok((source, credential));
            }
        }
        // Nothing tells whether this one is meant, so its failure most often says that none is.
        let instance = Self::new("the instance metadata service", IMDSv2CredentialProvider::new());
        let found = instance.ask(context).await.map_err(|error| format!("{NONE_FOUND}. It {error}"))?;
        Ok((instance, found.ok_or(NONE_FOUND)?))
    }

    fn new(name: &'static str, provider: impl ProvideCredentialDyn<Credential = Credential>) -> Self {
        Self { name, provider: Box::new(provider) }
    }

    /// `None` if this source is not set up.
    pub async fn ask(&self, context: &Context) -> Result<Option<Credential>, String> {
        let cause = match tokio::time::timeout(TIMEOUT, self.provider.provide_credential_dyn(context)).await {
            Ok(Ok(found)) => match found.as_ref().and_then(expiry) {
                Some(expiry) if expiry <= Timestamp::now() => format!("they expired at {expiry}"),
                _ => return Ok(found),
            },
            Ok(Err(error)) => describe(&error),
            Err(_) => format!("no answer in {TIMEOUT:?}"),
        };
        Err(format!("could not get AWS credentials from {}: {cause}", self.name))
    }
}

pub(super) fn expiry(credential: &Credential) -> Option<Timestamp> {
    Timestamp::from_second(credential.expires_in?.as_second()).ok()
}
