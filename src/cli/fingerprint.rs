//! `ptc-gateway fingerprint`. Keys come on standard input, which no process list or shell history shows.

use std::io::{self, IsTerminal, Read};

use tower::BoxError;

use super::BadInput;
use crate::proxy::fingerprint;

const MAX_INPUT: usize = 1 << 20;

pub(super) fn run() -> Result<String, BoxError> {
    if io::stdin().is_terminal() {
        eprintln!("Paste one key on each line, then press Ctrl-D.");
    }
    let mut bytes = Vec::new();
    io::stdin().take(MAX_INPUT as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_INPUT {
        return Err(BadInput("standard input is over 1 MiB; expected one key on each line".to_owned()).into());
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut output = String::new();
    for (number, key) in (1..).zip(text.lines().map(str::trim)).filter(|(_, key)| !key.is_empty()) {
        let is_bare = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\'');
        // An equals sign can only pad a key's end. Further in, it follows a variable's name.
        if !key.bytes().all(is_bare) || key.trim_end_matches('=').contains('=') || key.ends_with("_KEY=") {
            let mistake = format!("line {number}: expected the key alone, with no name, quotes or spaces");
            return Err(BadInput(mistake).into());
        }
        output += &format!("{}\n", fingerprint(key.as_bytes()));
    }
    match output.is_empty() {
        true => Err(BadInput("standard input holds no key".to_owned()).into()),
        false => Ok(output),
    }
}
