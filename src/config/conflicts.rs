//! Mistakes that lie between several values.

use std::path::Path;

use super::{Server, Settings, apps};

/// The key to blame, and what is wrong.
type Conflict<'a> = (Vec<&'a str>, String);

pub(super) fn find(settings: &Settings) -> Vec<Conflict<'_>> {
    let prices = settings.prices.invalid_rows();
    let prices = prices.map(|(model, expected)| (vec!["prices", "models", model], expected.to_string()));
    let apps = apps::listed_twice(&settings.apps).into_iter().map(|(key, mistake)| (key.to_vec(), mistake));
    prices.chain(apps).chain(tls(&settings.server)).collect()
}

fn tls(server: &Server) -> Option<Conflict<'static>> {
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
