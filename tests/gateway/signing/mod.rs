//! SigV4 signing, with made-up credentials. tests/python/test_aws.py has botocore verify the signatures.

mod access;
mod bodies;
mod credentials;
mod signed_clients;

use std::process::Command;

use crate::{
    rig::{Script, Settings, binary},
    support::gateway::{self, Gateway},
};

const REGION: (&str, &str) = ("upstream.sigv4_region", "us-west-2");
const KEYS: Settings = &[("AWS_ACCESS_KEY_ID", "AKIDGATEWAY"), ("AWS_SECRET_ACCESS_KEY", "secret-key")];

fn command(upstream: &str, variables: Settings, settings: Settings) -> Command {
    let mut command = gateway::serve(binary(), upstream, &[&[REGION], settings].concat());
    command.envs(variables.iter().copied());
    command
}

fn signing(variables: Settings, settings: Settings) -> (Script, Gateway) {
    let api = Script::start();
    let gateway = Gateway::spawn(command(&api.url, variables, settings));
    (api, gateway)
}

/// The access key in the signature of the last request that the API got.
fn signer(api: &Script) -> String {
    let header = api.last().headers()["authorization"].to_str().unwrap().to_owned();
    header.strip_prefix("AWS4-HMAC-SHA256 Credential=").unwrap().split('/').next().unwrap().to_owned()
}
