//! Repairs as edits to a request's own bytes. All other bytes stay, so the prompt cache holds.

use std::ops::Range;

use bytes::Bytes;

use crate::wire::{
    Request,
    json::{Kind, Node},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    /// What takes the place of those bytes.
    pub text: String,
}

impl Edit {
    /// Gives an object's member this JSON value, and adds the member if it is not there.
    pub fn set(object: Node, key: &str, value: &str) -> Self {
        if let Some(old) = object.get(key) {
            return Self { range: old.span(), text: value.to_owned() };
        }
        let inside = object.span().start + 1;
        let comma = if object.members().next().is_some() { "," } else { "" };
        Self { range: inside..inside, text: format!("\"{key}\":{value}{comma}") }
    }

    /// Names the container in a request that names none.
    pub fn set_container(request: &Request, id: &str) -> Self {
        let id = serde_json::Value::from(id).to_string();
        match request.container {
            Some(object) if object.kind() == Kind::Object => Self::set(object, "id", &id),
            _ => Self::set(request.root, "container", &id),
        }
    }

    /// Puts this JSON value first in an array that is not empty.
    pub fn prepend(array: Node, value: &str) -> Self {
        let inside = array.span().start + 1;
        Self { range: inside..inside, text: format!("{value},") }
    }

    /// Removes an item, with its comma, from an array that has others. `before` is the item before it.
    pub fn remove_item(item: Node, before: Option<Node>) -> Self {
        let range = match before {
            Some(before) => before.span().end..item.span().end,
            None => item.span().start..item.past_comma().unwrap_or(item.span().end),
        };
        Self { range, text: String::new() }
    }

    /// Removes a key, duplicates too, from a block. The block's `type` always stays, so there is a
    /// comma to take: the one after a member that precedes `type`, else the one before it.
    pub fn remove<'a>(block: Node<'a>, key: &'a str) -> impl Iterator<Item = Self> + 'a {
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

/// A part of a repaired request.
pub enum Piece {
    /// These bytes of the original.
    Kept(Range<usize>),
    Added(String),
}

impl Piece {
    pub fn length(&self) -> usize {
        match self {
            Self::Kept(range) => range.len(),
            Self::Added(text) => text.len(),
        }
    }
}

/// What the edits of one verdict, which never overlap, make of this part of an original.
pub fn pieces(part: Range<usize>, mut edits: Vec<Edit>) -> Vec<Piece> {
    // An insertion goes before a removal that starts at the same place.
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let (mut pieces, mut kept_from) = (Vec::new(), part.start);
    for edit in edits {
        pieces.extend([Piece::Kept(kept_from..edit.range.start), Piece::Added(edit.text)]);
        kept_from = edit.range.end;
    }
    pieces.push(Piece::Kept(kept_from..part.end));
    pieces.retain(|piece| piece.length() > 0);
    pieces
}

/// Applies the edits of one verdict. The result shares the original's memory.
pub fn splice(original: &Bytes, edits: Vec<Edit>) -> Vec<Bytes> {
    let resolve = |piece| match piece {
        Piece::Kept(range) => original.slice(range),
        Piece::Added(text) => text.into(),
    };
    pieces(0..original.len(), edits).into_iter().map(resolve).collect()
}
