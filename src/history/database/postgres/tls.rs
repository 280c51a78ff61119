//! TLS to PostgreSQL, which checks as much of the certificate as the URL's `sslmode` asks.

use std::sync::Arc;

use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{
    config::{PostgresUrl, Verification, read_named_file},
    history::error::{HistoryError, Result},
};

/// Reads the authorities anew, so a rotated file applies at the next connection.
pub fn connector(url: &PostgresUrl) -> Result<MakeRustlsConnect> {
    #[allow(deprecated, reason = "ring is the one provider that is built")]
    let provider = rustls::crypto::ring::default_provider();
    let verifier = Verifier {
        verification: url.verification,
        roots: roots(url)?,
        algorithms: provider.signature_verification_algorithms,
    };
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

fn roots(url: &PostgresUrl) -> Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    match &url.ca_file {
        _ if url.verification == Verification::Nothing => {}
        Some(path) => {
            let pem = read_named_file("sslrootcert", path)
                .map_err(|error| HistoryError::Database(error.to_string()))?;
            roots.add_parsable_certificates(
                CertificateDer::pem_slice_iter(pem.unwrap_or_default().as_bytes()).flatten(),
            );
            if roots.is_empty() {
                let path = path.display();
                return Err(HistoryError::Database(format!(
                    "sslrootcert: {path}: expected certificates in PEM"
                )));
            }
        }
        None => {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
            roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
    }
    Ok(roots)
}

#[derive(Debug)]
struct Verifier {
    verification: Verification,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

type Verified<T> = std::result::Result<T, rustls::Error>;

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Verified<ServerCertVerified> {
        if self.verification != Verification::Nothing {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
            if self.verification == Verification::AuthorityAndName {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Verified<HandshakeSignatureValid> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
