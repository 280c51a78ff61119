//! Repairs as edits to a request's own bytes. All other bytes stay, so the prompt cache holds.

use std::ops::Range;

use bytes::Bytes;

use crate::wire::json::Node;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    range: Range<usize>,
    text: String,
}

impl Edit {
    /// Gives an object's member this JSON value, and adds the member if it is not there.
    pub(super) fn set(object: Node, key: &str, value: &str) -> Self {
        if let Some(old) = object.get(key) {
            return Self { range: old.span(), text: value.to_owned() };
        }
        let inside = object.span().start + 1;
        let comma = if object.members().next().is_some() { "," } else { "" };
        Self { range: inside..inside, text: format!("\"{key}\":{value}{comma}") }
    }

    /// Removes a key, duplicates too, from a block. The block's `type` always stays, so there is a
    /// comma to take: the one after a member that precedes `type`, else the one before it.
    pub(super) fn remove<'a>(block: Node<'a>, key: &'a str) -> impl Iterator<Item = Self> + 'a {
        let kind = block.get("type").map_or(u32::MAX, Node::id);
        let mut previous_end = block.span().start + 1;
        block.members().filter_map(move |member| {
            let span = member.member_span();
            let before = std::mem::replace(&mut previous_end, span.end);
            let range = match member.past_comma() {
                Some(past_comma) if member.id() < kind => span.start..past_comma,
                _ => before..span.end,
            };
            (*member.key() == *key.as_bytes()).then(|| Self { range, text: String::new() })
        })
    }
}

/// Applies the edits of one verdict, which never overlap. The pieces share the original's memory.
pub fn splice(original: &Bytes, mut edits: Vec<Edit>) -> Vec<Bytes> {
    edits.sort_by_key(|edit| edit.range.start);
    let (mut pieces, mut kept_from) = (Vec::new(), 0);
    for edit in edits {
        pieces.extend([original.slice(kept_from..edit.range.start), edit.text.into()]);
        kept_from = edit.range.end;
    }
    pieces.push(original.slice(kept_from..));
    pieces.retain(|piece| !piece.is_empty());
    pieces
}
