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
        Self::of(Identity::for_loopback())
    }

    pub fn of(identity: Identity) -> Self {
        let this = Self { identity, directory: TempDir::new().unwrap() };
        this.write("ca", &this.identity.authority);
        this.replace(&this.identity);
        this
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.file(name), content).unwrap();
    }

    /// Writes `cert`, and then `key`.
    pub fn replace(&self, identity: &Identity) {
        self.write("cert", &identity.certificate);
        self.write("key", &identity.key);
    }

    /// The path of `ca`, `cert` or `key`.
    pub fn file(&self, name: &str) -> String {
        self.directory.path().join(name).display().to_string()
    }
}
