//! An HTTPS server on loopback, under a certificate authority of its own.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use super::server::{self, Handler};

/// All in PEM.
pub struct Identity {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

impl Identity {
    /// Valid for `127.0.0.1`, `localhost` and `api.test`.
    pub fn for_loopback() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(DnType::CommonName, format!("Test authority {}", fastrand::u32(..)));
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let (names, key) =
            (["127.0.0.1", "localhost", "api.test"].map(String::from), KeyPair::generate().unwrap());
        let certificate = CertificateParams::new(names).unwrap().signed_by(&key, &authority).unwrap();
        Self { authority: authority.pem(), certificate: certificate.pem(), key: key.serialize_pem() }
    }

    /// Serves until the runtime ends, and returns the URL.
    pub fn serve(&self, handler: impl Handler) -> String {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes()).unwrap()];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap();
        #[allow(deprecated, reason = "ring is the one provider that is built")]
        let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap();
        let (acceptor, listener) = (TlsAcceptor::from(Arc::new(config)), server::listen());
        let url = format!("https://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                stream.set_nodelay(true).unwrap();
                let (handshake, handler) = (acceptor.accept(stream), handler.clone());
                tokio::spawn(async { handshake.await.map(|stream| server::converse(stream, handler)) });
            }
        });
        url
    }
}
