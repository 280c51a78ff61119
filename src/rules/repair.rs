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

    /// A value, with edits that lie within it.
    pub fn apply(value: Node, edits: Vec<Self>) -> Vec<u8> {
        let mut out = Vec::with_capacity(value.raw().len());
        Self::write(&mut out, value, value.span(), edits);
        out
    }

    /// Writes a part of a value, with edits that lie within that part.
    pub fn write(out: &mut Vec<u8>, value: Node, part: Range<usize>, edits: Vec<Self>) {
        let start = value.span().start;
        for_each_piece(part, edits, |piece| match piece {
            Piece::Kept(range) => out.extend_from_slice(&value.raw()[range.start - start..range.end - start]),
            Piece::Added(text) => out.extend_from_slice(text.as_bytes()),
        });
    }
}

/// Writes an object with other items in one of its arrays, and with edits to the rest.
pub fn write_with_items<T>(
    out: &mut Vec<u8>,
    object: Node,
    edits: Vec<Edit>,
    array: Node,
    items: impl IntoIterator<Item = T>,
    mut write_item: impl FnMut(&mut Vec<u8>, T),
) {
    let (before, after) = edits.into_iter().partition(|edit| edit.range.end <= array.span().start);
    Edit::write(out, object, object.span().start..array.span().start + 1, before);
    for (position, item) in items.into_iter().enumerate() {
        out.extend((position > 0).then_some(b','));
        write_item(out, item);
    }
    Edit::write(out, object, array.span().end - 1..object.span().end, after);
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
pub fn pieces(part: Range<usize>, edits: Vec<Edit>) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for_each_piece(part, edits, |piece| pieces.extend((piece.length() > 0).then_some(piece)));
    pieces
}

fn for_each_piece(part: Range<usize>, mut edits: Vec<Edit>, mut visit: impl FnMut(Piece)) {
    // An insertion goes before a removal that starts at the same place.
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let mut kept_from = part.start;
    for edit in edits {
        visit(Piece::Kept(kept_from..edit.range.start));
        visit(Piece::Added(edit.text));
        kept_from = edit.range.end;
    }
    visit(Piece::Kept(kept_from..part.end));
}

/// Applies the edits of one verdict. The result shares the original's memory.
pub fn splice(original: &Bytes, edits: Vec<Edit>) -> Vec<Bytes> {
    let resolve = |piece| match piece {
        Piece::Kept(range) => original.slice(range),
        Piece::Added(text) => text.into(),
    };
    pieces(0..original.len(), edits).into_iter().map(resolve).collect()
}
