//! Finds and reads the files to check.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

/// The largest Message Batches body.
const MAX_INPUT_BYTES: u64 = 256 << 20;
/// YAML is among them so that it is reported, and does not seem to have passed.
const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "har", "yaml", "yml"];

#[derive(Default)]
pub(super) struct Listing {
    /// Each file, or a path with the reason why it gave none.
    pub files: Vec<(PathBuf, Option<io::Error>)>,
    pub skipped: usize,
}

pub(super) fn list(paths: &[PathBuf]) -> Listing {
    let mut listing = Listing::default();
    for path in paths {
        if path == "-" || !path.is_dir() {
            listing.files.push((path.clone(), None));
            continue;
        }
        let before = listing.files.len();
        let walk = WalkDir::new(path).follow_links(true).sort_by(|a, b| a.file_name().cmp(b.file_name()));
        for entry in walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_ignored(entry)) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.file_type().is_file() && has_known_extension(entry.path()) => {
                    listing.files.push((entry.into_path(), None));
                }
                Ok(_) => listing.skipped += 1,
                // A link to nothing, which would have been skipped.
                Err(error)
                    if error.path().is_some_and(|path| {
                        path.is_symlink() && !path.exists() && !has_known_extension(path)
                    }) =>
                {
                    listing.skipped += 1;
                }
                Err(error) => {
                    let file = error.path().unwrap_or(path).to_owned();
                    let cause = error
                        .into_io_error()
                        .unwrap_or_else(|| io::Error::other("this link leads in a circle"));
                    listing.files.push((file, Some(cause)));
                }
            }
        }
        if listing.files.len() == before {
            let problem = "the directory has no .json, .jsonl, .ndjson or .har file";
            listing.files.push((path.clone(), Some(io::Error::other(problem))));
        }
    }
    listing
}

fn is_ignored(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == "node_modules"
}

fn has_known_extension(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

pub(super) fn read(file: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(io::stdin()) } else { Box::new(fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(io::Error::other("the input is over 256 MiB; split it"));
    }
    Ok(bytes)
}
