//! Where the history is kept when `history.url` is not set.

use std::{env, io, path::PathBuf};

use super::database::create_file;
use crate::config::HistoryLocation;

pub fn default_path() -> io::Result<PathBuf> {
    let in_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = state.or_else(|| Some(env::home_dir()?.join(in_home)));
    let state = state.ok_or_else(|| io::Error::other("neither XDG_STATE_HOME nor HOME is set"))?;
    Ok(state.join("ptc-gateway/history.db"))
}

/// The default file, or memory if that cannot be written.
pub fn default_location() -> HistoryLocation {
    match default_path().and_then(|path| create_file(&path).map(|()| path)) {
        Ok(path) => HistoryLocation::Sqlite(path),
        Err(error) => {
            tracing::warn!(
                %error,
                "the history is kept in memory and ends with this process, because its default file cannot be \
                 written; set history.url to keep it"
            );
            HistoryLocation::Memory
        }
    }
}
