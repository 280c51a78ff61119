//! Keys are digests, so that neither memory nor the store holds a credential.

use std::fmt::{self, Display};

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

/// A digest of one credential. Entries keyed with it cannot be looked up with another credential.
#[derive(Clone, Copy)]
pub struct Scope([u8; 16]);

impl Scope {
    /// `parts` are the headers that make up the credential, as names and values.
    pub fn new<'a>(blocks: impl Iterator<Item = (&'a str, &'a [u8])>) -> Self {
        // A header holds no line break, so no two credentials give the same text.
        Self(digest(blocks.flat_map(|(name, value)| [name.as_bytes(), b":", value, b"\n"])))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key([u8; 16]);

impl From<Scope> for Key {
    fn from(scope: Scope) -> Self {
        Self(scope.0)
    }
}

impl Key {
    /// A response, container or call, as one credential saw it. Their ids have different prefixes.
    pub(super) fn scoped(scope: Scope, id: &str) -> Self {
        Self(digest([&scope.0, id.as_bytes()].into_iter()))
    }

    /// For an entry that stays in memory. `digest` is keyed, so it needs no further hashing.
    pub(super) fn of_digest(scope: Scope, digest: u64) -> Self {
        Self((u128::from_ne_bytes(scope.0) ^ u128::from(digest)).to_ne_bytes())
    }

    /// A pause or a container. Their keys omit the credential, so that each counts once when a token rotates.
    pub(super) fn unscoped(id: &str) -> Self {
        Self::scoped(Scope([0; 16]), id)
    }

    pub(super) fn in_store(self, kind: &str) -> String {
        format!("{}{:032x}", Self::prefix(kind), u128::from_be_bytes(self.0))
    }

    pub(super) fn prefix(kind: &str) -> impl Display {
        fmt::from_fn(move |f| write!(f, "ptc-gateway:{kind}:"))
    }

    pub(super) fn from_store(name: &str) -> Option<Self> {
        u128::from_str_radix(name.rsplit(':').next()?, 16).ok().map(|digits| Self(digits.to_be_bytes()))
    }
}

fn digest<'a>(blocks: impl Iterator<Item = &'a [u8]>) -> [u8; 16] {
    let mut context = Context::new(&SHA256);
    blocks.for_each(|part| context.update(part));
    *context.finish().as_ref().first_chunk().expect("SHA-256 has 32 bytes")
}
