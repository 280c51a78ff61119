//! Digests of a prompt's parts, and of keys for the ledger. They are keyed with a secret of the process, and never leave its memory.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    sync::LazyLock,
};

use foldhash::quality::RandomState;

use crate::wire::json::{Kind, Node};

static SECRET: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// Deeper values are taken as they are written.
const MAX_DEPTH: usize = 32;
/// An image or a PDF has far fewer tokens than text of its length. It counts as this much text, or as this
/// part of its data if that is more.
const MEDIA_BYTES: u64 = 5000;
const MEDIA_DATA_PER_BYTE: u64 = 16;

pub fn digest(value: impl Hash) -> u64 {
    SECRET.hash_one(value)
}

/// The digests of a JSON value, whatever its spacing and escapes.
#[derive(Clone, Copy, Default)]
pub(super) struct ValueDigests {
    /// Whatever the order of its keys.
    pub parsed: u64,
    /// In the order of its keys, which the model reads.
    pub ordered: u64,
}

impl ValueDigests {
    pub fn of(value: Node) -> Self {
        Self::within(value, MAX_DEPTH)
    }

    /// Of a tool's definition, whose own keys have no order.
    pub fn of_definition(tool: Node) -> Self {
        let is_default = |member: &Node| member.kind() == Kind::False || member.is("custom");
        let members = significant(tool).filter(|member| *member.key() == *b"name" || !is_default(member));
        members.fold(Self::default(), |sum, member| {
            let own = Self::of(member);
            Self {
                parsed: sum.parsed.wrapping_add(digest((member.key(), own.parsed))),
                ordered: sum.ordered.wrapping_add(digest((member.key(), own.ordered))),
            }
        })
    }

    fn within(value: Node, depth: usize) -> Self {
        let both = |digest| Self { parsed: digest, ordered: digest };
        match value.kind() {
            Kind::Object if depth > 0 => value.members().fold(both(0), |sum, member| {
                let (key, own) = (member.key(), Self::within(member, depth - 1));
                Self {
                    parsed: sum.parsed.wrapping_add(digest((&key, own.parsed))),
                    ordered: digest((sum.ordered, &key, own.ordered)),
                }
            }),
            Kind::Array if depth > 0 => value.items().fold(both(1), |sum, item| {
                let own = Self::within(item, depth - 1);
                Self { parsed: digest((sum.parsed, own.parsed)), ordered: digest((sum.ordered, own.ordered)) }
            }),
            kind => both(digest((kind as u8, value.bytes().as_deref().unwrap_or(value.raw())))),
        }
    }
}

/// A block's members, without those that a client adds and removes from one turn to the next.
fn significant(block: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    block
        .members()
        .filter(|member| !member.is_null() && !matches!(&*member.key(), b"cache_control" | b"caller"))
}

/// The digest of a message's block, and about the bytes of text that the model reads of it.
///
/// Strings are taken as they are written, since decoding a history would cost more than all the rest of its
/// inspection. A plain string is the same as a text block.
pub(super) fn of_block(block: Node) -> (u64, u64) {
    of_block_within(block, MAX_DEPTH)
}

fn of_block_within(block: Node, depth: usize) -> (u64, u64) {
    let length = |value: Node| value.text_len().unwrap_or(value.raw().len()) as u64;
    if block.kind() != Kind::Object || depth == 0 {
        return (of_member(b"", block.raw()), length(block));
    }
    if let [Some(kind), Some(text)] = block.fields(["type", "text"])
        && kind.is("text")
    {
        return (of_member(b"", text.raw()), length(text));
    }
    significant(block).fold((0, 0), |(sum, bytes), member| {
        let key = member.key();
        let (own, own_bytes) = match &*key {
            b"content" if member.kind() == Kind::Array => {
                let parts = member.items().map(|part| of_block_within(part, depth - 1));
                let (parts, bytes) =
                    parts.reduce(|all, part| (digest((all.0, part.0)), all.1 + part.1)).unwrap_or_default();
                (digest(parts), bytes)
            }
            // The same as a list of one text block.
            b"content" => (digest(of_member(b"", member.raw())), length(member)),
            b"source" if is_media(member) => {
                (of_member(&key, member.raw()), MEDIA_BYTES.max(length(member) / MEDIA_DATA_PER_BYTE))
            }
            b"signature" => (of_member(&key, member.raw()), 0),
            _ => (of_member(&key, member.raw()), length(member)),
        };
        (sum.wrapping_add(own), bytes + own_bytes)
    })
}

fn of_member(key: &[u8], value: &[u8]) -> u64 {
    let mut hasher = SECRET.build_hasher();
    hasher.write(key);
    hasher.write(value);
    hasher.finish()
}

fn is_media(source: Node) -> bool {
    source.get("type").is_some_and(|kind| !kind.is("text") && !kind.is("content"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::json::Document;

    #[test]
    fn a_part_is_not_mixed_up_with_its_block_and_a_string_is_a_text_block() {
        let of = |json: &str| of_block(Document::parse(json.as_bytes()).unwrap().root()).0;
        assert_ne!(
            of(r#"{"type":"a","content":[{"type":"b"}]}"#),
            of(r#"{"type":"b","content":[{"type":"a"}]}"#)
        );
        assert_eq!(
            of(r#"{"type":"a","content":"Hi"}"#),
            of(r#"{"content":[{"type":"text","text":"Hi"}],"type":"a"}"#)
        );
    }
}
