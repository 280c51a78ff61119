//! TLS to PostgreSQL, which checks as much of the certificate as the URL's `sslmode` asks.

use std::{path::Path, sync::Arc};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{
        WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
        verify_tls13_signature_with_raw_key,
    },
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::{
    Certificate, Version,
    der::{Decode, Encode},
};

use super::certificate;
use crate::{
    config::{Verification, read_named_file},
    history::error::{HistoryError, Result},
};

/// Reads the authorities anew, so a rotated file applies at the next connection.
pub fn connector(verification: Verification, ca_file: Option<&Path>) -> Result<MakeRustlsConnect> {
    #[allow(deprecated, reason = "ring is the one provider that is built")]
    let provider = rustls::crypto::ring::default_provider();
    let (mut roots, mut own_roots) = (RootCertStore::empty(), None);
    match ca_file {
        _ if verification == Verification::Nothing => {}
        Some(path) => {
            let certificates = read_certificates(path)?;
            own_roots = Some(parse_all(&certificates));
            roots.add_parsable_certificates(certificates);
        }
        None => {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
    }
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier { verification, roots, own_roots, algorithms };
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

/// At least one.
fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let pem =
        read_named_file("sslrootcert", path).map_err(|error| HistoryError::Database(error.to_string()))?;
    let all: Vec<_> = CertificateDer::pem_slice_iter(pem.unwrap_or_default().as_bytes()).flatten().collect();
    let none =
        || HistoryError::Database(format!("sslrootcert: {}: expected certificates in PEM", path.display()));
    Some(all).filter(|all| !all.is_empty()).ok_or_else(none)
}

fn parse_all(certificates: &[CertificateDer]) -> Vec<Certificate> {
    certificates.iter().filter_map(|der| Certificate::from_der(der).ok()).collect()
}

/// rustls cannot even take the key from such a certificate.
fn before_version_3(der: &CertificateDer) -> Option<Certificate> {
    Certificate::from_der(der).ok().filter(|parsed| parsed.tbs_certificate.version != Version::V3)
}

#[derive(Debug)]
struct Verifier {
    verification: Verification,
    roots: RootCertStore,
    /// The same, if they are from `sslrootcert`.
    own_roots: Option<Vec<Certificate>>,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verified<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        der: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        if self.verification == Verification::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let (checks_name, algorithms) =
            (self.verification == Verification::AuthorityAndName, self.algorithms.all);
        let by_libpq = self.own_roots.as_ref().zip(Certificate::from_der(der).ok());
        let by_common_name =
            |parsed: &Certificate| checks_name && !certificate::has_alternative_name(parsed, name);
        match by_libpq.filter(|(_, parsed)| certificate::is_nonstandard(parsed) || by_common_name(parsed)) {
            Some((roots, parsed)) => {
                certificate::verify_chain(&parsed, &parse_all(intermediates), roots, now, algorithms)?;
                if by_common_name(&parsed) {
                    certificate::verify_common_name(&parsed, name)?;
                    return Ok(ServerCertVerified::assertion());
                }
            }
            None => {
                let parsed = ParsedCertificate::try_from(der)?;
                verify_server_cert_signed_by_trust_anchor(
                    &parsed,
                    &self.roots,
                    intermediates,
                    now,
                    algorithms,
                )?;
            }
        }
        if checks_name {
            verify_server_name(&ParsedCertificate::try_from(der)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        let Some(parsed) = before_version_3(der) else {
            return verify_tls12_signature(message, der, signed, &self.algorithms);
        };
        let is_valid = self.algorithms.mapping.iter().any(|(scheme, algorithms)| {
            *scheme == signed.scheme
                && certificate::has_signed(&parsed, message, signed.signature(), algorithms)
        });
        is_valid.then(HandshakeSignatureValid::assertion).ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        der: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        match before_version_3(der)
            .and_then(|parsed| parsed.tbs_certificate.subject_public_key_info.to_der().ok())
        {
            Some(key) => verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms),
            None => verify_tls13_signature(message, der, signed, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
