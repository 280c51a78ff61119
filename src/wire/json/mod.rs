//! The fast path: an index over JSON text, which is not copied.
//!
//! One pass checks the syntax and notes where each value is. Strings, which are most of an agent's
//! history, are skipped 64 bytes at a time and decoded only on demand. Every value keeps its byte
//! span, which repairs and `check` need. `serde_json` is the reference: property tests and a fuzz
//! target check that the index accepts the same texts and finds the same content.
//!
//! It departs from `serde_json::Value` only where the API is more lenient too: half an emoji and
//! bytes that are not UTF-8 are let through, and nesting has no limit.

mod index;
mod node;
mod strings;

use std::borrow::Cow;

pub use node::{MAX_NAME_BYTES, Node};

/// The index costs 24 bytes a value, so this bounds its memory. Real bodies of 32 MiB stay far below.
pub const MAX_VALUES: usize = 700_000;

/// In unit tests, reading this name panics, as a bug would.
#[cfg(test)]
pub const TRIPWIRE: &str = "tripwire";

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("expected {expected}")]
    Syntax { offset: usize, expected: &'static str },
    #[error("more than {MAX_VALUES} JSON values")]
    TooManyValues,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    False,
    True,
    Number,
    String,
    Array,
    Object,
}

const UNCOUNTED: u16 = u16::MAX;

/// One value. Entries are in document order, so a container is followed by all that it holds.
#[derive(Clone, Copy)]
struct IndexEntry {
    /// Just past the opening quote of a member's key; 0 outside an object.
    key_start: u32,
    key_len: u32,
    start: u32,
    end: u32,
    /// For a string, its decoded length. For a container, the index past its last descendant.
    size: u32,
    /// For a string, its [marks](Node::marks), or [`UNCOUNTED`]. For a container, its depth.
    count: u16,
    kind: Kind,
    key_escaped: bool,
}

pub struct Document<'a> {
    text: &'a [u8],
    entries: Cow<'a, [IndexEntry]>,
}

/// A document without its text, so that it can be kept beside that.
pub struct Index(Vec<IndexEntry>);

impl Index {
    /// `text` is the one that it was made from.
    pub fn over<'a>(&'a self, text: &'a [u8]) -> Document<'a> {
        Document { text, entries: Cow::Borrowed(&self.0) }
    }
}

impl<'a> Document<'a> {
    /// Indexes a text that holds exactly one value.
    pub fn parse(text: &'a [u8]) -> Result<Self, Error> {
        Self::parse_within(text, MAX_VALUES)
    }

    pub fn parse_within(text: &'a [u8], max_values: usize) -> Result<Self, Error> {
        let document = Self { text, entries: index::build(text, max_values)?.into() };
        let offset = index::skip_space(text, document.root().span().end);
        if offset < text.len() {
            return Err(Error::Syntax { offset, expected: "nothing more after the value" });
        }
        Ok(document)
    }

    /// Indexes the first value of a text, whatever follows it.
    pub fn parse_first(text: &'a [u8]) -> Result<Self, Error> {
        index::build(text, MAX_VALUES).map(|entries| Self { text, entries: entries.into() })
    }

    pub fn into_index(self) -> Index {
        Index(self.entries.into_owned())
    }

    pub fn root(&self) -> Node<'_> {
        Node::at(self, 0)
    }
}
