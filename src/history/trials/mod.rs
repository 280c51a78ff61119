//! Which conversation is in which arm of a trial, and what each has cost. See `docs/design/trial-statistics.md`.
//!
//! No request waits for any of it.

pub(super) mod bookkeeping;
mod contribution;
mod definitions;
mod erasure;
mod guard;
mod maintenance;
mod marks;
mod members;
mod outcomes;
mod results;
mod tally;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use arc_swap::{ArcSwap, Guard};
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::definitions::StoredTrial;
pub use self::results::{ArmResult, TrialResult};
pub(super) use self::{
    contribution::{Contribution, has_trouble},
    erasure::Selection,
    maintenance::TrialMaintenance,
    outcomes::outcomes,
    results::overlapping,
};
use super::time;
use crate::{accounting::Trial, wire::Name};

const START_TIMEOUT: Duration = Duration::from_secs(2);
const BUSY_FOR: i64 = time::HOUR / 4;

/// What a gateway and its history's writer tell each other about trials.
#[derive(Default)]
pub struct Trials {
    list: ArcSwap<Vec<StoredTrial>>,
    refreshed: Notify,
    /// By app, the id of the one trial that takes conversations here, if one does. The app's others have ended.
    announced: Mutex<BTreeMap<Name, Option<i64>>>,
}

impl Trials {
    /// Those that have had a conversation, as of the last refresh.
    pub fn list(&self) -> Guard<Arc<Vec<StoredTrial>>> {
        self.list.load()
    }

    pub fn is_stopped(&self, trial: &Trial) -> bool {
        self.list().iter().any(|stored| stored.trial.id == trial.id && stored.stopped.is_some())
    }

    /// Waits for the first attempt at a refresh.
    pub async fn started(&self) {
        _ = tokio::time::timeout(START_TIMEOUT, self.refreshed.notified()).await;
    }

    /// Says which of an app's trials takes conversations, if the list has it otherwise. A trial that is busy is left
    /// alone: other replicas may have it in their settings, as during a roll-out.
    pub fn announce(&self, app: &Name, open: Option<&Trial>) {
        let is_outdated = |stored: &StoredTrial| {
            let is_busy = stored.ended.is_none() && stored.last_request > time::now() - BUSY_FOR;
            stored.trial.app == *app && stored.is_outdated(open.map(|trial| trial.id)) && !is_busy
        };
        if self.list().iter().any(is_outdated) {
            self.announce_anyway(app, open);
        }
    }

    /// For an app from the settings. The list may be behind.
    pub fn announce_anyway(&self, app: &Name, open: Option<&Trial>) {
        self.announced.lock().insert(app.clone(), open.map(|trial| trial.id));
    }

    fn was_busy_lately(&self, app: &Name) -> bool {
        self.list()
            .iter()
            .any(|stored| stored.trial.app == *app && stored.last_request > time::now() - time::HOUR)
    }
}
