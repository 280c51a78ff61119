//! Applies a changed settings file while the gateway runs.

use std::{fs, io};

use super::file_watcher::Watched;
use crate::{
    config::{Settings, Sources},
    proxy::Gateway,
};

#[derive(Clone, PartialEq)]
pub(super) enum Content {
    Bytes(Vec<u8>),
    /// Such as a pipe, which the start has drained.
    NotRegular,
    Unreadable(String),
}

pub(super) struct SettingsFile {
    sources: Sources,
    gateway: Gateway,
    /// What was last applied or rejected. `None` before the first poll.
    seen: Option<Content>,
}

impl SettingsFile {
    pub fn new(sources: Sources, gateway: Gateway) -> Self {
        let path = sources.path().map(|path| std::path::absolute(path).unwrap_or(path.to_owned()));
        gateway.set_settings_file(path.as_deref());
        Self { sources, gateway, seen: None }
    }

    /// The file may have changed between the start and the first poll.
    fn is_as_at_start(&self, content: &Content) -> bool {
        match content {
            Content::Bytes(bytes) => self
                .sources
                .load_with(bytes)
                .is_ok_and(|settings| settings == *self.gateway.initial_settings()),
            Content::NotRegular => true,
            Content::Unreadable(_) => false,
        }
    }

    /// A drained pipe and a truncated file both read as the defaults, which would turn `observe` into `enforce`.
    fn load(&self, content: &Content) -> Result<Settings, String> {
        let cause = match content {
            Content::Bytes(bytes) if !bytes.is_empty() || !self.has_file() => {
                return self.sources.load_with(bytes).map_err(|mistakes| mistakes.to_string());
            }
            Content::Bytes(_) => "the file is empty; to mean the defaults, leave a comment in it",
            Content::NotRegular => "only a regular file can be read again",
            Content::Unreadable(cause) => cause,
        };
        Err(format!("{}: {cause}", self.sources.path().unwrap_or("".as_ref()).display()))
    }

    fn reload(&self, content: &Content) -> Result<(), String> {
        let settings = self.load(content)?;
        self.gateway.reload(&settings);
        tracing::info!(
            mode = settings.server.mode.as_str(),
            "reloaded the mode, the rules' levels, the prices and the apps"
        );
        if settings.need_restart(self.gateway.initial_settings()) {
            tracing::warn!("other settings have changed too, and apply only after a restart");
        }
        Ok(())
    }
}

impl Watched for SettingsFile {
    const NAME: &str = "the settings file";
    type Content = Content;

    fn has_file(&self) -> bool {
        self.sources.path().is_some()
    }

    fn read(&self) -> Content {
        let Some(path) = self.sources.path() else { return Content::Bytes(Vec::new()) };
        let read = || -> io::Result<_> {
            Ok(if path.metadata()?.is_file() { Content::Bytes(fs::read(path)?) } else { Content::NotRegular })
        };
        read().unwrap_or_else(|error| Content::Unreadable(error.to_string()))
    }

    fn apply(&mut self, content: &Content, is_asked: bool) {
        let is_known =
            self.seen.as_ref().map_or_else(|| self.is_as_at_start(content), |seen| seen == content);
        if is_asked || !is_known {
            let reloaded = self
                .reload(content)
                .inspect_err(|mistakes| tracing::error!(mistakes, "kept the old settings"));
            self.gateway.note_reload(reloaded.err());
        }
        self.seen = Some(content.clone());
    }
}
