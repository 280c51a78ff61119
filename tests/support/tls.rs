//! A certificate authority, and an HTTPS server and client on loopback under it.

use std::{sync::Arc, time::SystemTime};

use hyper_rustls::HttpsConnector;
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::TokioExecutor,
};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{
    ClientConfig, RootCertStore, ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use super::{
    client::Client,
    server::{self, Handler},
};

pub type TlsClient = Client<HttpsConnector<HttpConnector>>;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

/// All in PEM.
#[derive(Clone)]
pub struct Identity {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

/// Valid for `127.0.0.1`, `localhost` and `api.test`.
pub fn loopback() -> CertificateParams {
    CertificateParams::new(["127.0.0.1", "localhost", "api.test"].map(String::from)).unwrap()
}

fn authority_params() -> CertificateParams {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, format!("Test authority {}", fastrand::u32(..)));
    params
}

impl Authority {
    pub fn root() -> Self {
        Self(CertifiedIssuer::self_signed(authority_params(), KeyPair::generate().unwrap()).unwrap())
    }

    pub fn intermediate(&self, until: SystemTime) -> Self {
        let mut params = authority_params();
        params.not_after = until.into();
        Self(CertifiedIssuer::signed_by(params, KeyPair::generate().unwrap(), &self.0).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn issue(&self, params: CertificateParams) -> Identity {
        let key = KeyPair::generate().unwrap();
        let certificate = params.signed_by(&key, &self.0).unwrap();
        Identity { authority: self.pem(), certificate: certificate.pem(), key: key.serialize_pem() }
    }

    /// A client that trusts only this authority, shows `identity`, and offers one protocol by ALPN.
    pub fn client(&self, identity: Option<&Identity>, protocol: &str) -> TlsClient {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        #[allow(deprecated, reason = "ring is the one provider that is built")]
        let builder = ClientConfig::builder().with_root_certificates(roots);
        let mut config = match identity {
            Some(identity) => {
                builder.with_client_auth_cert(identity.chain(), identity.private_key()).unwrap()
            }
            None => builder.with_no_client_auth(),
        };
        config.alpn_protocols = vec![protocol.into()];
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        Client(legacy::Client::builder(TokioExecutor::new()).build((tcp, config).into()))
    }
}

impl Identity {
    /// Under an authority of its own.
    pub fn for_loopback() -> Self {
        Authority::root().issue(loopback())
    }

    fn chain(&self) -> Vec<CertificateDer<'static>> {
        CertificateDer::pem_slice_iter(self.certificate.as_bytes()).map(Result::unwrap).collect()
    }

    fn private_key(&self) -> PrivateKeyDer<'static> {
        PrivateKeyDer::from_pem_slice(self.key.as_bytes()).unwrap()
    }

    /// Serves until the runtime ends, and returns the URL.
    pub fn serve(&self, handler: impl Handler) -> String {
        let (chain, key) = (self.chain(), self.private_key());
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
