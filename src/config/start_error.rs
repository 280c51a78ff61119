//! A setting that is well-formed, but cannot be put to use.

use std::{fs, io, path::Path};

/// Why a gateway could not be built.
#[derive(Debug, thiserror::Error)]
#[error("{setting}: {cause}")]
pub struct StartError {
    setting: &'static str,
    cause: String,
}

impl StartError {
    pub(crate) fn new(setting: &'static str, cause: impl ToString) -> Self {
        Self { setting, cause: cause.to_string() }
    }
}

/// Reads the text file that a setting names. `None` if the setting is empty.
pub fn read_named_file(setting: &'static str, path: &Path) -> Result<Option<String>, StartError> {
    // As from a Secret that was put into a variable. Quoting it would log a private key.
    if path.to_string_lossy().contains("-----BEGIN") {
        return Err(StartError::new(setting, "expected the path of a file, not its content"));
    }
    let failed = |error: io::Error| StartError::new(setting, format_args!("{}: {error}", path.display()));
    let bytes = (!path.as_os_str().is_empty()).then(|| fs::read(path).map_err(failed)).transpose()?;
    Ok(bytes.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}
