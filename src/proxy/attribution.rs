//! Decides which app a request belongs to. A header only claims an app; a listed key or certificate proves it.

use foldhash::HashMap;
use ring::digest::{SHA256, digest};

use crate::{
    accounting::Attribution,
    config::Settings,
    wire::{Name, UNKNOWN, sanitize},
};

/// The first 16 hex digits of the SHA-256 of an API key or a bearer token.
pub(crate) fn fingerprint(secret: &[u8]) -> Name {
    let digest = digest(&SHA256, secret);
    let digits = digest.as_ref()[..8].iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// The names in a client's certificate, once it has been verified.
#[derive(Default)]
pub(crate) struct ClientCertificate {
    pub common_name: Option<String>,
    /// Those that are DNS names or URIs.
    pub alternative_names: Vec<String>,
}

impl ClientCertificate {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.common_name.iter().chain(&self.alternative_names).map(String::as_str)
    }
}

/// The apps that the settings name.
#[derive(Default)]
pub(super) struct Apps {
    by_name: HashMap<Name, Configured>,
    by_key: HashMap<Name, Name>,
    by_certificate: HashMap<String, Name>,
}

struct Configured {
    team: Option<Name>,
    /// It lists keys or certificates, so nothing else can claim it.
    needs_proof: bool,
}

impl Apps {
    pub fn new(settings: &Settings) -> Self {
        let mut apps = Self::default();
        for (name, app) in &settings.apps {
            let (name, team) = (sanitize(name), (!app.team.is_empty()).then(|| sanitize(&app.team)));
            apps.by_key.extend(app.keys.iter().map(|key| (key.into(), name.clone())));
            apps.by_certificate.extend(app.certificates.iter().map(|listed| (listed.clone(), name.clone())));
            if !app.certificates.is_empty() && !settings.server.demands_certificates() {
                tracing::warn!(
                    app = name.as_str(),
                    "an app lists certificates, but without server.tls_client_ca_file no client shows one"
                );
            }
            let needs_proof = !app.keys.is_empty() || !app.certificates.is_empty();
            apps.by_name.insert(name, Configured { team, needs_proof });
        }
        apps
    }

    pub fn names(&self) -> impl Iterator<Item = &Name> {
        self.by_name.keys()
    }

    pub fn team_of(&self, app: &Name) -> Option<Name> {
        self.by_name.get(app)?.team.clone()
    }

    /// `keys` are the fingerprints of all credentials in the request. Any of them may be the one that the API
    /// bills, so a listed key cannot hide behind another.
    pub fn attribute(
        &self,
        header: Option<Name>,
        keys: &[Name],
        certificate: Option<&ClientCertificate>,
        default_app: &Name,
    ) -> Attribution {
        let listed_key = keys.iter().find(|key| self.by_key.contains_key(*key));
        let by_certificate = || certificate?.names().find_map(|name| self.by_certificate.get(name));
        let (app, ignored_claim) = match listed_key.map(|key| &self.by_key[key]).or_else(by_certificate) {
            Some(app) => (app.clone(), None),
            None => {
                let common_name = certificate.and_then(|proof| proof.common_name.as_deref()).map(sanitize);
                self.first_open([header, common_name, Some(default_app.clone())])
            }
        };
        Attribution {
            team: self.team_of(&app),
            is_configured: self.by_name.contains_key(&app),
            app,
            ignored_claim,
            key: listed_key.or(keys.first()).cloned(),
            certificate: certificate.and_then(|proof| proof.names().next()).map(sanitize),
        }
    }

    /// The first of these that needs no proof, and the first that was passed over for it.
    fn first_open(&self, claims: [Option<Name>; 3]) -> (Name, Option<Name>) {
        let mut ignored = None;
        for claim in claims.into_iter().flatten() {
            if !self.by_name.get(&claim).is_some_and(|app| app.needs_proof) {
                return (claim, ignored);
            }
            ignored.get_or_insert(claim);
        }
        (Name::const_new(UNKNOWN), ignored)
    }
}
