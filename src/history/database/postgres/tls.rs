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
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::{
    Certificate, Version,
    der::{Decode, Encode},
};

use super::certificate;
use crate::{
    certificates::{PemFile, crypto_provider, root_store},
    config::{StartError, Verification},
};

/// Reads the authorities anew, so a rotated file applies at the next connection.
pub fn connector(
    verification: Verification,
    ca_file: Option<&Path>,
) -> Result<MakeRustlsConnect, StartError> {
    let verifies = verification != Verification::Nothing;
    let own = ca_file.filter(|_| verifies).map(|path| PemFile::read("sslrootcert", path)).transpose()?;
    let verifier = Verifier {
        verification,
        roots: root_store(own.as_ref(), verifies && own.is_none())?,
        own_roots: own.map(|file| file.certificates().map(|all| parse_all(&all))).transpose()?,
        algorithms: crypto_provider().signature_verification_algorithms,
    };
    let mut config = ClientConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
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

type Verified<T> = Result<T, rustls::Error>;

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
