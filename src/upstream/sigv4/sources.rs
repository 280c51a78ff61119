//! Where AWS credentials come from: the standard chain.

use std::time::Duration;

use jiff::Timestamp;
use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider, Credential, DefaultCredentialProvider,
    ECSCredentialProvider, EnvCredentialProvider, IMDSv2CredentialProvider, ProcessCredentialProvider,
    Profile, SharedConfig,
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
        let environment = Self::new("the environment", EnvCredentialProvider::new());
        let mistake = half_of_pair(context, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY");
        if let Some(found) = environment.found(context, mistake).await? {
            return Ok(found);
        }

        // The providers take a file that they cannot parse for an empty one.
        let profile = SharedConfig::new().load(context).await;
        let profile = profile.map_err(|error| format!("{UNREADABLE_PROFILES}: {}", describe(&error)))?;
        let in_profile = DefaultCredentialProvider::builder().no_env().no_web_identity().no_process();
        for (source, mistake) in [
            (Self::new("a profile", in_profile.no_ecs().no_imds().build()), None),
            (
                Self::new("a profile's credential_process", ProcessCredentialProvider::new()),
                half_of_profile(context, &profile),
            ),
            (
                Self::new("a web identity", AssumeRoleWithWebIdentityCredentialProvider::new()),
                half_of_pair(context, "AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE"),
            ),
            (Self::new("the container endpoint", ECSCredentialProvider::new()), None),
        ] {
            if let Some(found) = source.found(context, mistake).await? {
                return Ok(found);
            }
        }
        // Nothing tells whether this one is meant, so its failure most often says that none is.
        let instance = Self::new("the instance metadata service", IMDSv2CredentialProvider::new());
        let found =
            instance.found(context, None).await.map_err(|error| format!("{NONE_FOUND}. It {error}"))?;
        Ok(found.ok_or(NONE_FOUND)?)
    }

    /// `mistake` is the error if it has no credentials.
    async fn found(
        self,
        context: &Context,
        mistake: Option<String>,
    ) -> Result<Option<(Self, Credential)>, String> {
        match self.ask(context).await? {
            Some(credential) => Ok(Some((self, credential))),
            None => mistake.map_or(Ok(None), Err),
        }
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

fn half_of_pair(context: &Context, one: &str, other: &str) -> Option<String> {
    let set = [one, other].into_iter().find(|name| context.env_var(name).is_some())?;
    Some(format!("{set} is set, but it takes both {one} and {other}"))
}

fn half_of_profile(context: &Context, profile: &Profile) -> Option<String> {
    let key =
        ["aws_access_key_id", "aws_secret_access_key"].into_iter().find(|key| profile.get(key).is_some());
    let set = key.or(context.env_var("AWS_PROFILE").map(|_| "AWS_PROFILE"))?;
    Some(format!("{set} is set, but the profile {:?} gives no credentials", profile.name()))
}

pub(super) fn expiry(credential: &Credential) -> Option<Timestamp> {
    Timestamp::from_second(credential.expires_in?.as_second()).ok()
}
