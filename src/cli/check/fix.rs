//! `--fix`: makes the repairs in a file, and keeps every other byte.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::{MetadataExt, fchown},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use tempfile::NamedTempFile;

use super::offsets::translate;
use crate::rules::{Edit, Piece, pieces};

/// `edits` apply to `text`, which is `bytes` decoded. Returns the file's new bytes.
pub(super) fn apply(file: &Path, bytes: &[u8], text: &str, mut edits: Vec<Edit>) -> io::Result<Vec<u8>> {
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let offsets = edits.iter_mut().flat_map(|edit| [&mut edit.range.start, &mut edit.range.end]).collect();
    if encoding == UTF_8 {
        let units = bytes[bom..].utf8_chunks().flat_map(|chunk| {
            let replaced = (!chunk.invalid().is_empty())
                .then(|| (char::REPLACEMENT_CHARACTER.len_utf8(), chunk.invalid().len()));
            chunk.valid().bytes().map(|_| (1, 1)).chain(replaced)
        });
        translate(offsets, units);
    } else {
        translate(offsets, text.chars().map(|character| (character.len_utf8(), 2 * character.len_utf16())));
    }

    let (mut fixed, body) = (bytes[..bom].to_vec(), &bytes[bom..]);
    let to_bytes = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    for piece in pieces(0..body.len(), edits) {
        match piece {
            Piece::Kept(range) => fixed.extend_from_slice(&body[range]),
            Piece::Added(text) if encoding == UTF_8 => fixed.extend_from_slice(text.as_bytes()),
            Piece::Added(text) => fixed.extend(text.encode_utf16().flat_map(to_bytes)),
        }
    }
    replace(file, &fixed)?;
    Ok(fixed)
}

/// A reader sees the old content or the new, also after a crash. A symbolic link stays one.
fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let target = fs::canonicalize(file)?;
    let mut replacement = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    replacement.write_all(content)?;
    // Only root may give a file away, as when `check` runs in a container on a mounted directory.
    _ = fchown(replacement.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    replacement.as_file().set_permissions(metadata.permissions())?;
    replacement.as_file().sync_all()?;
    replacement.persist(target)?;
    Ok(())
}
