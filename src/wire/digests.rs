//! Digests of what the API has said, by which a conversation is recognized. They are stored, and must not change.

use std::fmt;

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

use super::json::Node;

const MAX_SEALS: usize = 8;

pub type Digest = [u8; 32];

/// A digest of one thing in one app's conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Mark(pub u128);

impl Mark {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut context = Context::new(&SHA256);
        for part in parts {
            context.update(&(part.len() as u64).to_be_bytes());
            context.update(part);
        }
        Self(u128::from_be_bytes(*finish(context).first_chunk().expect("it has 32 bytes")))
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

pub fn finish(context: Context) -> Digest {
    context.finish().as_ref().try_into().expect("SHA-256 has 32 bytes")
}

/// Skips white space, since clients trim text and join its blocks.
#[derive(Clone)]
pub struct TextDigest(pub Context);

impl Default for TextDigest {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl TextDigest {
    /// Takes a message's plain string, a text block, or a delta of one.
    pub fn add(&mut self, block: Node) {
        let text = block.get("text").unwrap_or(block).bytes().unwrap_or_default();
        text.split(u8::is_ascii_whitespace).for_each(|word| self.0.update(word));
    }
}

/// The field that holds a thinking block's signature.
pub fn signature_field(block: Node) -> Option<&'static str> {
    match &*block.get("type")?.bytes()? {
        b"thinking" | b"signature_delta" => Some("signature"),
        b"redacted_thinking" => Some("data"),
        _ => None,
    }
}

/// The field that a client must replay exactly: a signature, or a compaction's summary.
fn sealed_field(block: Node) -> Option<&'static str> {
    let is_compaction = |kind: Node| kind.is("compaction") || kind.is("compaction_delta");
    signature_field(block).or_else(|| block.get("type").is_some_and(is_compaction).then_some("content"))
}

/// The digest of that field, once `unwrap` has taken off what is not the API's.
pub fn seal(block: Node, unwrap: fn(&str) -> &str) -> Option<Digest> {
    let mut context = Context::new(&SHA256);
    context.update(
        unwrap(&block.get(sealed_field(block)?)?.text().filter(|value| !value.is_empty())?).as_bytes(),
    );
    Some(finish(context))
}

/// What the marks of a response need beyond its summary.
#[derive(Default)]
pub struct ContentDigests {
    pub text: TextDigest,
    pub seals: Vec<Digest>,
}

impl ContentDigests {
    /// Takes a block, or a delta.
    pub(super) fn add(&mut self, block: Node) {
        self.text.add(block);
        self.seals.extend(seal(block, |value| value).filter(|_| self.seals.len() < MAX_SEALS));
    }
}
