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
const UNREADABLE_PROFILES: &str = "could not read the AWS profiles in ~/.aws/config and ~/.aws/credentials, or in \
    the files that AWS_CONFIG_FILE and AWS_SHARED_CREDENTIALS_FILE name";

pub(super) struct Source {
    pub name: &'static str,
    provider: Box<dyn ProvideCredentialDyn<Credential = Credential>>,
}

impl Source {
    /// The first that has credentials. The library's own chain goes on after a source that fails or is half set
    /// up, so a pod whose role is refused would get its node's. This one stops.
    pub async fn first(context: &Context) -> Result<(Self, Credential), String> {
        let profile = DefaultCredentialProvider::builder().no_env().no_web_identity().no_process();
        let set = |names: &[&'static str]| names.iter().copied().find(|name| context.env_var(name).is_some());
        let incomplete = |part: &str, expected: &str| Err(format!("{part} is set, but {expected}"));

        if let Some(found) = Self::new("the environment", EnvCredentialProvider::new()).found(context).await?
        {
            return Ok(found);
        } else if let Some(name) = set(&["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]) {
            return incomplete(name, "it takes both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
        }

        // The providers take a file that they cannot parse for an empty one.
        let properties = SharedConfig::new().load(context).await;
        let properties =
            properties.map_err(|error| format!("{UNREADABLE_PROFILES}: {}", describe(&error)))?;
        for source in [
            Self::new("a profile", profile.no_ecs().no_imds().build()),
            Self::new("a profile's credential_process", ProcessCredentialProvider::new()),
        ] {
            if let Some(found) = source.found(context).await? {
                return Ok(found);
            }
        }
        let key = ["aws_access_key_id", "aws_secret_access_key"]
            .into_iter()
            .find(|key| properties.get(key).is_some());
        if let Some(name) = key.or(set(&["AWS_PROFILE"])) {
            return incomplete(name, &format!("the profile {:?} gives no credentials", properties.name()));
        }

        let web_identity = Self::new("a web identity", AssumeRoleWithWebIdentityCredentialProvider::new());
        if let Some(found) = web_identity.found(context).await? {
            return Ok(found);
        } else if let Some(name) = set(&["AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"]) {
            return incomplete(name, "it takes both AWS_ROLE_ARN and AWS_WEB_IDENTITY_TOKEN_FILE");
        }

        if let Some(found) =
            Self::new("the container endpoint", ECSCredentialProvider::new()).found(context).await?
        {
            return Ok(found);
        }
        // Nothing tells whether this one is meant, so its failure most often says that none is.
        let instance = Self::new("the instance metadata service", IMDSv2CredentialProvider::new());
        let found = instance.found(context).await.map_err(|error| format!("{NONE_FOUND}. It {error}"))?;
        Ok(found.ok_or(NONE_FOUND)?)
    }

    async fn found(self, context: &Context) -> Result<Option<(Self, Credential)>, String> {
        Ok(self.ask(context).await?.map(|credential| (self, credential)))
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
