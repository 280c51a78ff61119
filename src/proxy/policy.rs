//! The settings that a reload can change.

use std::{collections::BTreeMap, sync::Arc};

use super::attribution::Apps;
use crate::{
    accounting::{Prices, Trial},
    config::{AppSettings, Mode, Settings},
    rules::Levels,
    trial::Offer,
    wire::{Lifetime, Name, sanitize},
};

pub(crate) struct Policy {
    pub prices: Prices,
    pub price_label: Name,
    pub(super) apps: Apps,
    /// For an app that the settings do not name.
    general: Arc<Enforcement>,
    by_app: BTreeMap<Name, Arc<Enforcement>>,
    /// By app, the trials that the settings have had in enforce mode since the start. Their conversations go on.
    enforced_trials: BTreeMap<Name, Vec<Arc<Trial>>>,
}

/// How one app's requests are judged.
pub(super) struct Enforcement {
    pub mode: Mode,
    pub levels: Levels,
    pub cache: Option<Lifetime>,
    pub trial: Option<Offer>,
}

impl Enforcement {
    /// The trial that new conversations may join.
    pub fn open_trial(&self) -> Option<&Trial> {
        let offer = self.trial.as_ref().filter(|offer| offer.share > 0.0 && self.mode == Mode::Enforce);
        offer.map(|offer| &*offer.trial)
    }

    /// A client that was written for direct calls cannot do without the repairs.
    pub fn for_changed_request(&self) -> Self {
        Self { levels: self.levels.clone().for_rebuilt_history(), trial: None, ..*self }
    }
}

fn offer(name: &Name, app: &AppSettings) -> Option<Offer> {
    let trial = app.trial.as_ref()?;
    let tools = trial.tools.iter().map(Name::new).collect();
    let definition = Trial::new(name.clone(), Name::new(&trial.name), trial.to?, tools);
    Some(Offer { trial: Arc::new(definition), share: trial.share?.0 })
}

impl Policy {
    pub(super) fn new(settings: &Settings, previous: Option<&Self>) -> Self {
        let enforcement = |app: &AppSettings, trial| {
            let (mode, levels) = settings.enforcement(app, settings.server.mode);
            Arc::new(Enforcement { mode, levels, cache: app.cache, trial })
        };
        let by_app = settings.apps.iter().map(|(name, app)| {
            let name = sanitize(name);
            let enforcement = enforcement(app, offer(&name, app));
            if app.cache.is_some() && enforcement.mode == Mode::Observe {
                tracing::warn!(app = name.as_str(), "an app sets cache, but observe mode changes no request");
            }
            if enforcement.trial.as_ref().is_some_and(|offer| offer.share > 0.0)
                && enforcement.mode == Mode::Observe
            {
                tracing::warn!(
                    app = name.as_str(),
                    "an app has a trial, but in observe mode no conversation joins it"
                );
            }
            (name, enforcement)
        });
        let by_app: BTreeMap<_, _> = by_app.collect();
        let mut enforced_trials = previous.map(|policy| policy.enforced_trials.clone()).unwrap_or_default();
        let enforced = by_app.values().filter(|app| app.mode == Mode::Enforce);
        for Offer { trial, .. } in enforced.filter_map(|app| app.trial.as_ref()) {
            let of_app = enforced_trials.entry(trial.app.clone()).or_default();
            of_app.retain(|known| known.id != trial.id);
            of_app.push(trial.clone());
        }
        Self {
            enforced_trials,
            prices: settings.prices.clone(),
            price_label: settings.prices.label(),
            apps: Apps::new(settings),
            general: enforcement(&AppSettings::default(), None),
            by_app,
        }
    }

    pub fn offers(&self) -> impl Iterator<Item = &Offer> {
        self.by_app.values().filter_map(|app| app.trial.as_ref())
    }

    pub(super) fn enforced_trials(&self, app: &Name) -> impl Iterator<Item = &Arc<Trial>> {
        self.enforced_trials.get(app).into_iter().flatten()
    }

    /// The apps that the settings name or have given a trial, each with the one that its conversations may join.
    pub(super) fn open_trials(&self) -> impl Iterator<Item = (&Name, Option<&Trial>)> {
        let apps = self.by_app.keys().chain(self.enforced_trials.keys());
        apps.map(|app| (app, self.by_app.get(app).and_then(|app| app.open_trial())))
    }

    pub(super) fn enforcement(&self, app: &Name) -> Arc<Enforcement> {
        self.by_app.get(app).unwrap_or(&self.general).clone()
    }

    /// `server.mode`.
    pub fn mode(&self) -> Mode {
        self.general.mode
    }

    pub fn mode_of(&self, app: &Name) -> Mode {
        self.enforcement(app).mode
    }

    /// The apps that are in another mode than `server.mode`.
    pub fn app_modes(&self) -> impl Iterator<Item = (&Name, Mode)> {
        self.by_app.iter().map(|(app, own)| (app, own.mode)).filter(|(_, mode)| *mode != self.mode())
    }
}
