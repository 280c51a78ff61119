//! The settings that a reload can change.

use std::{collections::BTreeMap, sync::Arc};

use arc_swap::ArcSwap;

use super::attribution::Apps;
use crate::{
    accounting::Prices,
    config::{App, Mode, Settings},
    rules::Levels,
    wire::{Name, sanitize},
};

pub(super) type SharedPolicy = Arc<ArcSwap<Policy>>;

pub(crate) struct Policy {
    pub prices: Prices,
    pub(super) apps: Apps,
    /// For an app that the settings do not name.
    general: Arc<Enforcement>,
    by_app: BTreeMap<Name, Arc<Enforcement>>,
}

/// How one app's requests are judged.
pub(super) struct Enforcement {
    pub mode: Mode,
    pub levels: Levels,
}

impl Policy {
    pub(super) fn new(settings: &Settings) -> Self {
        let enforcement = |app| {
            let (mode, levels) = settings.enforcement(app, settings.server.mode);
            Arc::new(Enforcement { mode, levels })
        };
        Self {
            prices: settings.prices.clone(),
            apps: Apps::new(settings),
            general: enforcement(&App::default()),
            by_app: settings.apps.iter().map(|(name, app)| (sanitize(name), enforcement(app))).collect(),
        }
    }

    pub(super) fn enforcement(&self, app: &Name) -> Arc<Enforcement> {
        self.by_app.get(app).unwrap_or(&self.general).clone()
    }

    /// `server.mode`.
    pub fn mode(&self) -> Mode {
        self.general.mode
    }

    /// The apps that are in another mode than that.
    pub fn app_modes(&self) -> impl Iterator<Item = (&Name, Mode)> {
        self.by_app.iter().map(|(app, own)| (app, own.mode)).filter(|(_, mode)| *mode != self.mode())
    }
}
