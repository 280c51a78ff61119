//! Mistakes that lie between several values.

use std::path::Path;

use super::{ServerSettings, Settings, UpstreamUrl, apps};

/// The key to blame, and what is wrong.
type Conflict<'a> = (Vec<&'a str>, String);

pub(super) fn find(settings: &Settings) -> Vec<Conflict<'_>> {
    let prices = settings.prices.invalid_rows();
    let prices = prices.map(|(model, expected)| (vec!["prices", "models", model], expected.to_string()));
    let apps = apps::listed_twice(&settings.apps).into_iter().map(|(key, mistake)| (key.to_vec(), mistake));
    prices.chain(apps).chain(trials(settings)).chain(tls(&settings.server)).chain(signing(settings)).collect()
}

fn trials(settings: &Settings) -> impl Iterator<Item = Conflict<'_>> {
    let trials = settings.apps.iter().filter_map(|(name, app)| Some((name, app.trial.as_ref()?)));
    trials.flat_map(|(app, trial)| {
        trial.mistakes().map(move |(key, expected)| (vec!["apps", app, "trial", key], expected.to_owned()))
    })
}

fn tls(server: &ServerSettings) -> Option<Conflict<'static>> {
    let (key, expected) = match (server.has_tls(), server.tls_key_file != Path::new("")) {
        (true, false) => ("tls_cert_file", "expected server.tls_key_file too"),
        (false, true) => ("tls_key_file", "expected server.tls_cert_file too"),
        (false, false) if server.demands_certificates() => {
            ("tls_client_ca_file", "expected server.tls_cert_file and server.tls_key_file too")
        }
        _ => return None,
    };
    Some((vec!["server", key], expected.to_owned()))
}

fn signing(Settings { server, upstream, .. }: &Settings) -> Option<Conflict<'static>> {
    let region = upstream.signs().then_some(&upstream.sigv4_region)?;
    let is_region = region.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let expected = if !is_region {
        "expected an AWS region, such as us-east-1".to_owned()
    } else if upstream.url.authority == UpstreamUrl::default().authority
        || upstream.url.aws_region().is_some_and(|other| other != region)
    {
        format!("expected upstream.url to be https://aws-external-anthropic.{region}.api.aws")
    } else if !server.listen.ip().to_canonical().is_loopback() && !server.demands_certificates() {
        format!(
            "whoever reaches {} could use the gateway's AWS credentials: expected server.listen on loopback, or \
             server.tls_client_ca_file",
            server.listen
        )
    } else {
        return None;
    };
    Some((vec!["upstream", "sigv4_region"], expected))
}
