//! The company's proxy that the environment names.

use std::env;

use http::{Uri, uri::Scheme};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::config::StartError;

/// In their order of precedence.
const VARIABLES: [&str; 4] = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];

/// The proxy for an `https://` origin, unless `NO_PROXY` exempts it. hyper-util ignores a value that it
/// cannot read, and traffic that must pass a proxy would then go around it.
pub(super) fn for_origin(origin: &Uri) -> Result<Option<Intercept>, StartError> {
    let Some((variable, value)) = VARIABLES.into_iter().find_map(read) else { return Ok(None) };
    let exempt = ["NO_PROXY", "no_proxy"].into_iter().find_map(read).unwrap_or_default().1;
    let intercept = |proxy: &str| Matcher::builder().https(proxy).no(&exempt).build().intercept(origin);
    // Any proxy shows whether the origin is exempt.
    if intercept("http://proxy").is_none() {
        return Ok(None);
    }
    // The value may hold a password, so no message quotes it.
    let invalid = |cause: &str| Err(StartError::new(variable, cause));
    match intercept(&value) {
        _ if value.contains(char::is_whitespace) => invalid("it has a space or a line break in it"),
        Some(proxy) if proxy.uri().scheme() != Some(&Scheme::HTTP) => {
            invalid("expected an http:// proxy, which the gateway tunnels through")
        }
        Some(proxy) if is_whole(&proxy, &value) => Ok(Some(proxy)),
        _ => invalid(
            "expected http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with the user and the password \
             percent-encoded: \\ as %5C, @ as %40, # as %23 and / as %2F",
        ),
    }
}

fn read(variable: &'static str) -> Option<(&'static str, String)> {
    let value = env::var_os(variable).filter(|value| !value.is_empty())?;
    Some((variable, value.to_string_lossy().into_owned()))
}

/// A password with a raw `/`, `#` or `@` parses, but leaves part of itself where the address should be.
fn is_whole(proxy: &Intercept, value: &str) -> bool {
    let host = proxy.uri().host().unwrap_or_default();
    let port = proxy.uri().port().map(|port| format!(":{port}")).unwrap_or_default();
    !host.is_empty()
        && proxy.uri().authority().is_some_and(|authority| authority.as_str() == format!("{host}{port}"))
        && value.contains('@') == proxy.basic_auth().is_some()
}
