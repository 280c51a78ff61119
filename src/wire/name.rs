//! Names and ids taken from traffic.

/// Short ones need no allocation.
pub type Name = compact_str::CompactString;

const MAX_CHARACTERS: usize = 64;

/// Stands for a name that is empty or not known.
pub const UNKNOWN: &str = "unknown";
/// Stands for all names past a limit on their number.
pub const OTHER: &str = "other";

/// Makes a name safe for a label, a log line or a terminal.
pub fn sanitize(name: &str) -> Name {
    if name.is_empty() { Name::const_new(UNKNOWN) } else { printable(name, MAX_CHARACTERS) }
}

/// A conversation's id. It is never a label, so it may be longer than a name.
pub fn conversation_id(id: &str) -> Name {
    printable(id, 2 * MAX_CHARACTERS)
}

/// The first characters of a text, with U+FFFD for each that cannot be printed.
pub fn printable(text: &str, max_characters: usize) -> Name {
    if text.len() <= max_characters && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Name::new(text);
    }
    // Debug output escapes all that is not printable, such as the marks that reverse text.
    let is_printable =
        |character: char| matches!(character, '"' | '\'' | '\\') || character.escape_debug().len() == 1;
    (text.chars().take(max_characters))
        .map(|character| if is_printable(character) { character } else { '\u{fffd}' })
        .collect()
}

/// The end of a container's id: enough to find it in a client's log, too little to use it.
pub fn abbreviate(id: &str) -> Name {
    Name::const_new("…") + &sanitize(&id[id.ceil_char_boundary(id.len().saturating_sub(6))..])
}
