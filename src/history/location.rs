//! Where the history is kept.

use std::{env, path::PathBuf};

use crate::config::{HistoryLocation, Settings, StartError};

/// That of `history.url`, or else the default file.
pub fn location(settings: &Settings) -> Result<HistoryLocation, StartError> {
    if let Some(location) = settings.history.url.location() {
        return Ok(location.clone());
    }
    let in_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = state.or_else(|| Some(env::home_dir()?.join(in_home)));
    let state = state.ok_or_else(|| no_place("neither XDG_STATE_HOME nor HOME is set"))?;
    Ok(HistoryLocation::Sqlite(state.join("ptc-gateway/history.db")))
}

pub(super) fn no_place(cause: impl std::fmt::Display) -> StartError {
    let choices = "Set it to sqlite://PATH on a writable volume or to a postgres:// URL, or to \"memory\" for a \
        history that ends with the process";
    StartError::new("history.url", format_args!("the history cannot be kept: {cause}. {choices}"))
}
