//! `--fix`: cuts the keys that a repair removes out of a file, and keeps every other byte.

use std::{
    fs,
    io::{self, Write},
    ops::Range,
    os::unix::fs::{MetadataExt, fchown},
    path::Path,
};

use encoding_rs::{Encoding, UTF_8};
use tempfile::NamedTempFile;

use super::offsets::translate;

/// `removals` are spans of `text`, which is `bytes` decoded. Returns the file's new bytes.
pub(super) fn apply(
    file: &Path,
    bytes: &[u8],
    text: &str,
    mut removals: Vec<Range<usize>>,
) -> io::Result<Vec<u8>> {
    let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let offsets = removals.iter_mut().flat_map(|span| [&mut span.start, &mut span.end]).collect();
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

    removals.sort_by_key(|span| span.start);
    let (mut fixed, mut kept_from) = (Vec::with_capacity(bytes.len()), 0);
    for span in removals {
        fixed.extend_from_slice(&bytes[kept_from..bom + span.start]);
        kept_from = bom + span.end;
    }
    fixed.extend_from_slice(&bytes[kept_from..]);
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
