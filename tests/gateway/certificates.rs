//! Files of a private certificate authority, and of a server on loopback that it has signed.

use std::fs;

use tempfile::TempDir;

use crate::support::tls::Identity;

pub struct Certificates {
    pub identity: Identity,
    directory: TempDir,
}

impl Certificates {
    pub fn new() -> Self {
        let (identity, directory) = (Identity::for_loopback(), TempDir::new().unwrap());
        for (name, pem) in
            [("ca", &identity.authority), ("cert", &identity.certificate), ("key", &identity.key)]
        {
            fs::write(directory.path().join(name), pem).unwrap();
        }
        Self { identity, directory }
    }

    /// The path of `ca`, `cert` or `key`.
    pub fn file(&self, name: &str) -> String {
        self.directory.path().join(name).display().to_string()
    }
}
