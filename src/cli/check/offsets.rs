//! Finds a place of a decoded text in the bytes that it was decoded from.

use std::iter;

/// `units` are the pieces of the text in order, each as its decoded and its encoded length.
pub(super) fn translate(mut offsets: Vec<&mut usize>, units: impl Iterator<Item = (usize, usize)>) {
    offsets.sort_unstable();
    let (mut units, mut decoded, mut encoded) = (units.peekable(), 0, 0);
    for offset in offsets {
        while let Some((from, to)) = units.next_if(|(length, _)| decoded + length <= *offset) {
            (decoded, encoded) = (decoded + from, encoded + to);
        }
        *offset = encoded;
    }
}

/// The units of a valid JSON string, without its quotes.
pub(super) fn json_string_units(mut rest: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let code_unit = |escape: &[u8]| {
        u16::from_str_radix(str::from_utf8(escape.strip_prefix(b"\\u")?.get(..4)?).ok()?, 16).ok()
    };
    iter::from_fn(move || {
        let unit = match (rest.first()?, code_unit(rest)) {
            (_, Some(0xD800..0xDC00)) if matches!(code_unit(&rest[6..]), Some(0xDC00..0xE000)) => (4, 12),
            // Half an emoji decodes to three bytes.
            (_, Some(code)) => (char::from_u32(code.into()).map_or(3, char::len_utf8), 6),
            (b'\\', None) => (1, 2),
            _ => (1, 1),
        };
        rest = &rest[unit.1..];
        Some(unit)
    })
}
