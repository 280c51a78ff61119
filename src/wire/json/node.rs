//! Walks an indexed document, much as one walks a `serde_json::Value`.

use std::{borrow::Cow, cmp::Reverse, fmt, iter, ops::Range};

use serde::Deserializer;
use smallvec::SmallVec;

use super::{Document, IndexEntry, Kind, UNCOUNTED, index::skip_space, strings};
use crate::wire::Name;

/// No real name or id is longer, and what the gateway keeps must be bounded.
pub const MAX_NAME_BYTES: usize = 256;

/// One value of a document. Asking for what it is not gives nothing, never an error.
#[derive(Clone, Copy)]
// Without its padding, since a request may have lists of several hundred thousand.
#[repr(Rust, packed(4))]
pub struct Node<'a> {
    document: &'a Document<'a>,
    index: u32,
}

impl<'a> Node<'a> {
    pub(super) fn at(document: &'a Document<'a>, index: u32) -> Self {
        Self { document, index }
    }

    #[inline]
    fn entry(self) -> &'a IndexEntry {
        &self.document.entries[self.index as usize]
    }

    /// The index past this value and all that it holds.
    #[inline]
    fn past(self) -> u32 {
        match self.kind() {
            Kind::Array | Kind::Object => self.entry().size,
            _ => self.index + 1,
        }
    }

    #[inline]
    fn children(self, of: Kind) -> impl Iterator<Item = Node<'a>> {
        let past = if self.kind() == of { self.past() } else { 0 };
        let mut next = self.index + 1;
        iter::from_fn(move || {
            let child = (next < past).then(|| Node::at(self.document, next))?;
            next = child.past();
            Some(child)
        })
    }

    /// All values inside this one, at any depth.
    pub fn descendants(self) -> impl Iterator<Item = Node<'a>> {
        (self.index + 1..self.past()).map(move |index| Node::at(self.document, index))
    }

    /// How many values it is made of, itself included. Their ids follow its own without a gap.
    pub fn values(self) -> usize {
        (self.past() - self.index) as usize
    }

    /// Unique within the document, and rising in document order.
    pub fn id(self) -> u32 {
        self.index
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.entry().kind
    }

    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    pub fn is_true(self) -> bool {
        self.kind() == Kind::True
    }

    /// An array's items.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Node<'a>> {
        self.children(Kind::Array)
    }

    /// An object's values, each of which knows its [`key`](Self::key).
    #[inline]
    pub fn members(self) -> impl Iterator<Item = Node<'a>> {
        self.children(Kind::Object)
    }

    /// Its members, without those that a later one of the same key overrides.
    pub fn distinct_members(self) -> Vec<Node<'a>> {
        let mut members: Vec<_> = self.members().collect();
        members.sort_unstable_by_key(|member| (member.key(), Reverse(member.index)));
        members.dedup_by_key(|member| member.key());
        members.sort_unstable_by_key(|member| member.index);
        members
    }

    pub fn has_repeated_key(self) -> bool {
        let mut keys: SmallVec<[_; 8]> = self.members().map(Node::key).collect();
        keys.sort_unstable_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
        keys.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// The decoded key under which this value stands; empty outside an object.
    #[inline]
    pub fn key(self) -> Cow<'a, [u8]> {
        let entry = self.entry();
        let start = entry.key_start as usize;
        let end = start + entry.key_len as usize;
        if entry.key_escaped {
            Cow::Owned(decode(&self.document.text[start - 1..=end]))
        } else {
            Cow::Borrowed(&self.document.text[start..end])
        }
    }

    #[inline(always)]
    fn has_key(self, key: &str) -> bool {
        let entry = self.entry();
        if entry.key_escaped {
            return self.has_escaped_key(key);
        }
        entry.key_len as usize == key.len()
            && self.document.text[entry.key_start as usize..][..key.len()] == *key.as_bytes()
    }

    #[cold]
    fn has_escaped_key(self, key: &str) -> bool {
        *self.key() == *key.as_bytes()
    }

    /// Several members in one pass. Of duplicate keys the last counts, as it does for the API.
    #[inline(always)]
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Option<Node<'a>>; N] {
        let mut found = [None; N];
        let (text, entries) = (self.document.text, &*self.document.entries);
        let (mut index, past) =
            (self.index + 1, if self.kind() == Kind::Object { self.entry().size } else { 0 });
        // Written out, since this loop is most of the reading of a history.
        while index < past {
            let (member, entry) = (Node::at(self.document, index), &entries[index as usize]);
            let position = match entry.key_escaped {
                false => {
                    let own = &text[entry.key_start as usize..][..entry.key_len as usize];
                    keys.iter().position(|key| key.as_bytes() == own)
                }
                true => keys.iter().position(|key| member.has_escaped_key(key)),
            };
            if let Some(position) = position {
                found[position] = Some(member);
            }
            index = if matches!(entry.kind, Kind::Array | Kind::Object) { entry.size } else { index + 1 };
        }
        found
    }

    #[inline(always)]
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.fields([key])[0]
    }

    /// A member that is there and not null.
    #[inline(always)]
    pub fn given(self, key: &str) -> Option<Node<'a>> {
        self.get(key).filter(|value| !value.is_null())
    }

    /// Whether an object anywhere inside this value has the key.
    pub fn mentions(self, key: &str) -> bool {
        self.descendants().any(|node| node.has_key(key))
    }

    /// A string's decoded bytes.
    #[inline]
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        let length = self.text_len()?;
        let raw = self.raw();
        Some(if length + 2 == raw.len() { Cow::Borrowed(&raw[1..=length]) } else { Cow::Owned(decode(raw)) })
    }

    /// A string's text, with whatever is not UTF-8 replaced.
    pub fn text(self) -> Option<Cow<'a, str>> {
        Some(match self.bytes()? {
            // The strict check is several times as fast.
            Cow::Borrowed(bytes) if let Ok(text) = str::from_utf8(bytes) => Cow::Borrowed(text),
            Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
            Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        })
    }

    /// A string that is short enough to keep.
    pub fn name(self) -> Option<Name> {
        #[cfg(test)]
        assert!(!self.is(super::TRIPWIRE));
        if self.text_len()? > MAX_NAME_BYTES {
            return None;
        }
        self.text().map(|text| Name::new(text))
    }

    #[inline(always)]
    pub fn is(self, text: &str) -> bool {
        self.text_len() == Some(text.len())
            && match self.raw() {
                [_, plain @ .., _] if plain.len() == text.len() => plain == text.as_bytes(),
                escaped => decodes_to(escaped, text),
            }
    }

    /// A string's length in UTF-8, known without decoding it.
    #[inline]
    pub fn text_len(self) -> Option<usize> {
        (self.kind() == Kind::String).then(|| self.entry().size as usize)
    }

    /// How many of a string's characters are digits or one of `,:;"<=>{|}`, known without decoding it.
    pub fn marks(self) -> usize {
        match *self.entry() {
            IndexEntry { kind: Kind::String, count: UNCOUNTED, start, .. } => {
                strings::count_marks(self.document.text, start as usize + 1)
            }
            IndexEntry { kind: Kind::String, count, .. } => count.into(),
            _ => 0,
        }
    }

    pub fn as_u64(self) -> Option<u64> {
        str::from_utf8(self.raw()).ok()?.parse().ok()
    }

    /// About the bytes of this value as compact JSON with plain strings. Spacing and escapes do not
    /// change it, so a value measures the same in a stream and when a client replays it.
    pub fn content_len(self) -> usize {
        let own = |node: Node| match node.kind() {
            Kind::String => node.entry().size as usize + 2,
            Kind::Array | Kind::Object => 1,
            _ => node.span().len(),
        };
        let label = |node: Node| match node.entry().key_start {
            0 => 1,
            _ => node.key().len() + 4,
        };
        let inner = self.descendants().map(|node| label(node) + own(node));
        own(self) + inner.sum::<usize>()
    }

    /// How many arrays and objects nest here, this one included.
    pub fn levels(self) -> usize {
        let subtree = &self.document.entries[self.index as usize..self.past() as usize];
        let containers = subtree.iter().filter(|entry| matches!(entry.kind, Kind::Array | Kind::Object));
        let deepest = containers.map(|entry| entry.count).max();
        deepest.map_or(0, |depth| usize::from(depth - self.entry().count) + 1)
    }

    #[inline]
    pub fn span(self) -> Range<usize> {
        self.entry().start as usize..self.entry().end as usize
    }

    /// The span from the key, where there is one, to the end of the value.
    pub fn member_span(self) -> Range<usize> {
        match self.entry().key_start {
            0 => self.span(),
            key_start => key_start as usize - 1..self.span().end,
        }
    }

    /// The offset just past the comma that follows this value, if one does.
    pub fn past_comma(self) -> Option<usize> {
        let next = skip_space(self.document.text, self.span().end);
        (self.document.text.get(next) == Some(&b',')).then_some(next + 1)
    }

    /// The value as it is written.
    #[inline]
    pub fn raw(self) -> &'a [u8] {
        &self.document.text[self.span()]
    }

    /// This value's JSON pointer (RFC 6901). It walks down from the root, so ask sparingly.
    pub fn pointer(self) -> String {
        let mut pointer = String::new();
        let mut current = self.document.root();
        while let Some((position, child)) = (current.children(current.kind()).enumerate())
            .take_while(|(_, child)| child.index <= self.index)
            .find(|(_, child)| self.index < child.past())
        {
            pointer.push('/');
            pointer += &match current.kind() {
                Kind::Array => position.to_string(),
                _ => String::from_utf8_lossy(&child.key()).replace('~', "~0").replace('/', "~1"),
            };
            current = child;
        }
        pointer
    }
}

#[cold]
fn decodes_to(quoted: &[u8], text: &str) -> bool {
    decode(quoted) == text.as_bytes()
}

/// Decodes a quoted string. As bytes, because serde_json then lets half an emoji through.
#[cold]
fn decode(quoted: &[u8]) -> Vec<u8> {
    struct Bytes;
    impl serde::de::Visitor<'_> for Bytes {
        type Value = Vec<u8>;
        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a string")
        }
        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    serde_json::Deserializer::from_slice(quoted)
        .deserialize_bytes(Bytes)
        .expect("the index has checked every string")
}
