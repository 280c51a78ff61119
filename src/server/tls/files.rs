//! Reads the three TLS files, and checks that they make a server that clients can use.

use std::{ops::Range, sync::Arc};

use jiff::Timestamp;
use rustls::{
    ServerConfig,
    pki_types::{PrivateKeyDer, pem::PemObject},
    server::{NoServerSessionStorage, WebPkiClientVerifier},
};

use super::x509;
use crate::{
    certificates::{PemFile, crypto_provider, root_store},
    config::{ServerSettings, StartError},
};

#[derive(Clone, PartialEq)]
pub(super) struct TlsFiles {
    chain: PemFile,
    key: PemFile,
    client_authorities: Option<PemFile>,
}

impl TlsFiles {
    pub fn read(server: &ServerSettings) -> Result<Self, StartError> {
        Ok(Self {
            chain: PemFile::read("server.tls_cert_file", &server.tls_cert_file)?,
            key: PemFile::read("server.tls_key_file", &server.tls_key_file)?,
            client_authorities: PemFile::read_if_set(
                "server.tls_client_ca_file",
                &server.tls_client_ca_file,
            )?,
        })
    }

    /// Also returns when the certificate is valid. It has not expired by `now`, but may not have begun.
    pub fn load(&self, now: Timestamp) -> Result<(ServerConfig, Range<Timestamp>), StartError> {
        let chain = self.chain.certificates()?;
        let validity = x509::validity(&chain)
            .ok_or_else(|| self.chain.error("its first certificate is not valid X.509"))?;
        if validity.end < now {
            return Err(self
                .chain
                .error(format_args!("the certificate or its issuer expired at {}", validity.end)));
        }
        // The parser's own message may quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(self.key.text.as_bytes())
            .map_err(|_| self.key.error("expected a private key in PEM, without a passphrase"))?;

        let verifier = match &self.client_authorities {
            Some(file) => WebPkiClientVerifier::builder_with_provider(
                root_store(Some(file), false)?.into(),
                crypto_provider(),
            )
            .build()
            .map_err(|error| file.error(error))?,
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let mut config = ServerConfig::builder_with_provider(crypto_provider())
            .with_safe_default_protocol_versions()
            .expect("ring supports the default versions")
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => {
                    self.key.error("it is not the key of the first certificate in server.tls_cert_file")
                }
                rustls::Error::InvalidCertificate(_) => self.chain.error(error),
                _ => self.key.error("expected an RSA key of 2048 to 4096 bits, P-256, P-384 or Ed25519"),
            })?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        if self.client_authorities.is_some() {
            // A resumed session skips the check of the client's certificate, which may have expired since.
            config.session_storage = Arc::new(NoServerSessionStorage {});
            config.send_tls13_tickets = 0;
        }
        Ok((config, validity))
    }

    pub fn not_yet_valid(&self, start: Timestamp) -> StartError {
        self.chain.error(format_args!("the certificate is not valid before {start}"))
    }
}
