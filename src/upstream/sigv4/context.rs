//! What the signing library reaches the world through: variables, files, programs, HTTP and hashes.

use std::{collections::HashMap, env, sync::Arc};

use bytes::Bytes;
use http::{Request, Response};
use reqsign_command_execute_tokio::TokioCommandExecute;
use reqsign_core::{Context, Error, FileRead, HttpSend, Result, StaticEnv, crypto::CryptoProvider};
use ring::{digest, hmac};

use crate::{
    config::Settings,
    upstream::{client, connect::fetch, describe},
};

pub(super) fn new(settings: Arc<Settings>) -> Context {
    Context::new()
        .with_env(environment(&settings.upstream.sigv4_region))
        .with_file_read(TextFiles)
        .with_command_execute(TokioCommandExecute)
        .with_http_send(Http(settings))
        .with_crypto(Ring)
}

fn environment(region: &str) -> StaticEnv {
    let defaults = [
        ("AWS_REGION", region),
        ("AWS_STS_REGIONAL_ENDPOINTS", "regional"),
        ("AWS_ROLE_SESSION_NAME", "ptc-gateway"),
    ];
    let mut envs = HashMap::from(defaults.map(|(name, value)| (name.to_owned(), value.to_owned())));
    // A Secret made from a file ends in a line break, and a manifest may leave a variable empty.
    let set = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_str()?.trim().to_owned())));
    envs.extend(set.filter(|(_, value)| !value.is_empty()));
    StaticEnv { home_dir: env::home_dir(), envs }
}

/// The library's own reader keeps a byte order mark, and then finds no profile.
#[derive(Debug)]
struct TextFiles;

impl FileRead for TextFiles {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        let bytes =
            tokio::fs::read(path).await.map_err(|error| Error::unexpected(path).with_source(error))?;
        Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned().into_bytes())
    }
}

/// The gateway's own client, so that its certificate authorities and proxy apply.
#[derive(Debug)]
struct Http(Arc<Settings>);

impl HttpSend for Http {
    async fn http_send(&self, request: Request<Bytes>) -> Result<Response<Bytes>> {
        let exchange = async { fetch(client(&self.0, request.uri())?, request).await };
        exchange.await.map_err(|error| Error::unexpected(describe(&*error)))
    }
}

/// The library's own provider would add a second implementation of what TLS has already.
#[derive(Debug)]
struct Ring;

impl CryptoProvider for Ring {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        fixed(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        fixed(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        fixed(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        fixed(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}

fn fixed<const N: usize>(digest: impl AsRef<[u8]>) -> Result<[u8; N]> {
    Ok(digest.as_ref().try_into().expect("the algorithm gives this length"))
}
