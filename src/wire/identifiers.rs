//! Finds the calls whose input repeats an identifier from the results before it, as a cursor does. A model
//! could not have made such a call without reading those results first.

use std::hash::BuildHasher;

use super::{TextSize, json::Node};

/// A cursor stands near the start or the end of a result.
const BYTES_AT_EACH_END: usize = 512;
/// More results than this at once are a batch, and no page of a list.
const MAX_RESULTS: usize = 8;
const MAX_TEXTS_IN_RESULT: usize = 4;
const MAX_IN_INPUT: usize = 8;

/// Hashes of the words in some text that look like identifiers. Sorted.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Identifiers(Box<[u64]>);

/// One bit of 64 for each identifier in a call's input. That is enough to tell that one is new, and too
/// little to tell what it was, so it may be stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct InputBits {
    pub all: u64,
    pub in_last_results: u64,
}

impl Identifiers {
    pub(super) fn of_input(input: Option<Node>) -> Self {
        let mut hashes = Vec::new();
        let is_short = |node: &Node| node.text_len().is_some_and(|length| length <= BYTES_AT_EACH_END);
        for text in input.into_iter().flat_map(Node::descendants).filter(is_short).filter_map(Node::bytes) {
            hashes.extend(text.split(is_separator).filter_map(hash).take(MAX_IN_INPUT - hashes.len()));
        }
        Self::sorted(hashes)
    }

    /// From `tool_result` blocks. Their text is not decoded, since only its ends are needed.
    pub fn of_results<'a>(results: impl Iterator<Item = Node<'a>>) -> Self {
        let results: Vec<_> = results.take(MAX_RESULTS + 1).collect();
        if results.len() > MAX_RESULTS {
            return Self::default();
        }
        let texts = results.into_iter().flat_map(|result| TextSize::texts(result).take(MAX_TEXTS_IN_RESULT));
        let ends = texts.map(Node::raw).flat_map(|raw| match raw.len() > 2 * BYTES_AT_EACH_END {
            true => [&raw[..BYTES_AT_EACH_END], &raw[raw.len() - BYTES_AT_EACH_END..]],
            false => [raw, &[]],
        });
        Self::sorted(
            ends.flat_map(between_escapes)
                .flat_map(|text| text.split(is_separator))
                .filter_map(hash)
                .collect(),
        )
    }

    fn sorted(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self(hashes.into())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn bits(&self, last_results: &Self) -> InputBits {
        let set = |bits: u64, hash: &u64| bits | 1 << (hash % 64);
        let repeated = self.0.iter().filter(|hash| last_results.0.binary_search(hash).is_ok());
        InputBits { all: self.0.iter().fold(0, set), in_last_results: repeated.fold(0, set) }
    }
}

/// The parts of a JSON string that hold no escape.
fn between_escapes(raw: &[u8]) -> impl Iterator<Item = &[u8]> {
    raw.split(|&byte| byte == b'\\').enumerate().map(|(position, part)| {
        let escape = if part.starts_with(b"u") { "u0000".len() } else { 1 };
        part.get(if position == 0 { 0 } else { escape }..).unwrap_or_default()
    })
}

fn is_separator(byte: &u8) -> bool {
    !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}

/// `None` for short words, plain numbers, dates and times, which recur by chance.
fn hash(word: &[u8]) -> Option<u64> {
    let is_long = word.len() >= 12 || word.len() >= 4 && word.iter().any(u8::is_ascii_digit);
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() && !matches!(byte, b'T' | b'Z');
    (is_long && word.iter().any(is_letter)).then(|| foldhash::quality::FixedState::default().hash_one(word))
}
