//! The settings that a reload can change.

use std::{collections::BTreeMap, sync::Arc};

use super::attribution::Apps;
use crate::{
    accounting::{Prices, Trial},
    config::{AppSettings, Mode, Settings},
    rules::Levels,
    wire::{Name, sanitize},
};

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
    pub trial: Option<Offer>,
}

/// A trial in the settings, which new conversations may join.
#[derive(Clone)]
pub(super) struct Offer {
    pub trial: Arc<Trial>,
    pub share: f64,
}

impl Offer {
    fn new(name: &Name, app: &AppSettings) -> Option<Self> {
        let trial = app.trial.as_ref()?;
        let tools = trial.tools.iter().map(Name::new).collect();
        let definition = Trial::new(name.clone(), Name::new(&trial.name), trial.to?, tools);
        Some(Self { trial: Arc::new(definition), share: trial.share?.0 })
    }
}

impl Policy {
    pub(super) fn new(settings: &Settings) -> Self {
        let enforcement = |app, trial| {
            let (mode, levels) = settings.enforcement(app, settings.server.mode);
            Arc::new(Enforcement { mode, levels, trial })
        };
        let by_app = settings.apps.iter().map(|(name, app)| {
            let name = sanitize(name);
            let enforcement = enforcement(app, Offer::new(&name, app));
            (name, enforcement)
        });
        Self {
            prices: settings.prices.clone(),
            apps: Apps::new(settings),
            general: enforcement(&AppSettings::default(), None),
            by_app: by_app.collect(),
        }
    }

    pub(super) fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.by_app.values().filter_map(|app| app.trial.as_ref())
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
