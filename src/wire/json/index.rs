//! Builds the index in one loop. It never recurses, so depth cannot exhaust the stack.

use fearless_simd::{Level, Simd, dispatch};

use super::{Error, IndexEntry, Kind, UNCOUNTED, strings::Scanner};

const NO_PARENT: u32 = u32::MAX;

pub(super) fn build(text: &[u8], max_values: usize) -> Result<Vec<IndexEntry>, Error> {
    // Offsets are 32 bits wide.
    let text = &text[..text.len().min(u32::MAX as usize - 1)];
    dispatch!(Level::new(), simd => walk(simd, text, max_values))
}

#[inline(always)]
fn walk<S: Simd>(simd: S, text: &[u8], max_values: usize) -> Result<Vec<IndexEntry>, Error> {
    let mut entries: Vec<IndexEntry> = Vec::with_capacity((text.len() / 16).clamp(8, 2048).min(max_values));
    // While a container is open, its `size` holds its own parent: the index is its own stack.
    let mut parent = NO_PARENT;
    let mut in_object = false;
    let mut depth = 0_usize;
    let mut at = 0;
    let mut strings = Scanner::default();

    loop {
        at = skip_space(text, at);
        let (mut key_start, mut key_len, mut key_escaped) = (0, 0, false);
        if in_object {
            key_start = expect(text, at, b'"', "a key in double quotes")?;
            let key = strings.scan(simd, text, key_start)?;
            key_len = key.close - key_start;
            key_escaped = key.decoded_len != key_len;
            at = expect(text, skip_space(text, key.close + 1), b':', "`:`")?;
            at = skip_space(text, at);
        }

        let mut count = depth;
        let (kind, end, size) = match text.get(at) {
            Some(b'"') => {
                let string = strings.scan(simd, text, at + 1)?;
                count = string.marks.unwrap_or(UNCOUNTED.into());
                (Kind::String, string.close + 1, string.decoded_len as u32)
            }
            Some(b'{') => (Kind::Object, at + 1, parent),
            Some(b'[') => (Kind::Array, at + 1, parent),
            Some(b'-' | b'0'..=b'9') => (Kind::Number, number_end(text, at)?, 0),
            _ if text[at..].starts_with(b"null") => (Kind::Null, at + 4, 0),
            _ if text[at..].starts_with(b"true") => (Kind::True, at + 4, 0),
            _ if text[at..].starts_with(b"false") => (Kind::False, at + 5, 0),
            _ => return Err(syntax(at, "a value")),
        };
        if entries.len() == entries.capacity() {
            grow(&mut entries, at, text.len(), max_values)?;
        }
        entries.push(IndexEntry {
            key_start: key_start as u32,
            key_len: key_len as u32,
            start: at as u32,
            end: end as u32,
            size,
            count: count.min(u16::MAX.into()) as u16,
            kind,
            key_escaped,
        });
        at = end;

        if matches!(kind, Kind::Object | Kind::Array) {
            parent = entries.len() as u32 - 1;
            in_object = kind == Kind::Object;
            depth += 1;
            at = skip_space(text, at);
            if text.get(at) != Some(if in_object { &b'}' } else { &b']' }) {
                continue;
            }
        }

        // Close every container that ends here, up to the comma before the next value.
        loop {
            if parent == NO_PARENT {
                return Ok(entries);
            }
            at = skip_space(text, at);
            match (text.get(at), in_object) {
                (Some(b','), _) => break at += 1,
                (Some(b'}'), true) | (Some(b']'), false) => at += 1,
                (_, true) => return Err(syntax(at, "`,` or `}`")),
                (_, false) => return Err(syntax(at, "`,` or `]`")),
            }
            let past = entries.len() as u32;
            let closed = &mut entries[parent as usize];
            closed.end = at as u32;
            parent = std::mem::replace(&mut closed.size, past);
            in_object = parent != NO_PARENT && entries[parent as usize].kind == Kind::Object;
            depth -= 1;
        }
    }
}

/// Expects the rest of the text to be as dense as what has been read, so that the entries are seldom moved twice.
#[cold]
fn grow(entries: &mut Vec<IndexEntry>, read: usize, length: usize, max_values: usize) -> Result<(), Error> {
    let room = max_values.checked_sub(entries.len()).filter(|&room| room > 0).ok_or(Error::TooManyValues)?;
    let expected = (entries.len() as f64 * (length - read) as f64 / read as f64) as usize;
    entries.reserve_exact((expected + entries.len() / 2).min(8 * entries.len()).min(room));
    Ok(())
}

#[inline(always)]
pub(super) fn skip_space(text: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = text.get(at) {
        at += 1;
    }
    at
}

#[inline(always)]
fn expect(text: &[u8], at: usize, byte: u8, expected: &'static str) -> Result<usize, Error> {
    if text.get(at) == Some(&byte) { Ok(at + 1) } else { Err(syntax(at, expected)) }
}

fn number_end(text: &[u8], mut at: usize) -> Result<usize, Error> {
    let digits = |from: usize| match text[from..].iter().take_while(|b| b.is_ascii_digit()).count() {
        0 => Err(syntax(from, "a digit")),
        count => Ok(from + count),
    };
    at += usize::from(text[at] == b'-');
    at = if text.get(at) == Some(&b'0') { at + 1 } else { digits(at)? };
    if text.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(at) {
        at = digits(at + 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

fn syntax(offset: usize, expected: &'static str) -> Error {
    Error::Syntax { offset, expected }
}
