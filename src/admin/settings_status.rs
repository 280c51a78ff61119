//! What the status says of the settings: whether their file applies, and whether each trial in them runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    accounting::Skipped,
    config::Mode,
    proxy::{Gateway, SettingsFileState},
    trial::Offer,
    wire::Name,
};

#[derive(Serialize, Deserialize)]
pub struct SettingsStatus {
    pub file: Option<String>,
    /// Why the file, as it is now, does not apply.
    pub rejected: Option<String>,
    pub trials: Vec<TrialSetting>,
}

#[derive(Serialize, Deserialize)]
pub struct TrialSetting {
    pub app: Name,
    pub name: Name,
    pub share: f64,
    /// `running`, or why no conversation joins: `observe_mode`, `no_share` or `stopped`.
    pub state: Name,
    /// The new conversations since this gateway's start that joined, and by reason those that did not.
    pub joined: u64,
    pub skipped: BTreeMap<Name, u64>,
}

impl SettingsStatus {
    pub(super) fn new(gateway: &Gateway) -> Self {
        let (SettingsFileState { path, rejected }, policy) = (gateway.settings_file(), gateway.policy());
        let setting = |Offer { trial, share }: &Offer| {
            let (joined, skipped) = gateway.trial_metrics().new_conversations(trial);
            let state = match () {
                _ if policy.mode_of(&trial.app) == Mode::Observe => Skipped::ObserveMode.as_str(),
                _ if *share == 0.0 => "no_share",
                _ if gateway.trials().is_some_and(|trials| trials.is_stopped(trial)) => {
                    Skipped::Stopped.as_str()
                }
                _ => "running",
            };
            TrialSetting {
                app: trial.app.clone(),
                name: trial.name.clone(),
                share: *share,
                state: state.into(),
                joined,
                skipped: skipped
                    .filter(|(_, count)| *count > 0)
                    .map(|(why, count)| (why.as_str().into(), count))
                    .collect(),
            }
        };
        Self { file: path, rejected, trials: policy.offers().map(setting).collect() }
    }
}
