//! Certificates from PEM files, and the authorities that a TLS connection trusts.

use std::{fmt::Display, path::Path, sync::Arc};

use rustls::{
    RootCertStore,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, pem::PemObject},
};

use crate::config::{StartError, read_named_file};

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but links statically with only a C compiler"
)]
pub fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Trusts the certificates of `own`. With `has_public`, also the system's authorities and the built-in ones, since a
/// scratch image has none.
pub fn root_store(own: Option<&PemFile>, has_public: bool) -> Result<RootCertStore, StartError> {
    let mut roots = RootCertStore::empty();
    if let Some(file) = own {
        for certificate in file.certificates()? {
            roots.add(certificate).map_err(|error| file.error(format_args!("{EXPECTED}: {error}")))?;
        }
    }
    if has_public {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    Ok(roots)
}

const EXPECTED: &str = "expected certificates in PEM";

/// A file that a setting names.
#[derive(Clone, PartialEq)]
pub struct PemFile {
    setting: &'static str,
    path: Box<Path>,
    pub text: String,
}

impl PemFile {
    pub fn read(setting: &'static str, path: &Path) -> Result<Self, StartError> {
        Ok(Self { setting, path: path.into(), text: read_named_file(setting, path)?.unwrap_or_default() })
    }

    /// `None` if the setting is empty.
    pub fn read_if_set(setting: &'static str, path: &Path) -> Result<Option<Self>, StartError> {
        (path != Path::new("")).then(|| Self::read(setting, path)).transpose()
    }

    pub fn error(&self, cause: impl Display) -> StartError {
        StartError::new(self.setting, format_args!("{}: {cause}", self.path.display()))
    }

    /// At least one.
    pub fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, StartError> {
        let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(self.text.as_bytes()).collect();
        all.ok().filter(|all| !all.is_empty()).ok_or_else(|| self.error(EXPECTED))
    }
}
