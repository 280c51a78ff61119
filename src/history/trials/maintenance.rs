//! What the history's writer does for trials: it reads their list, runs the guard, stores results and expires marks.

use std::{sync::Arc, time::Duration};

use super::{
    TrialResult, Trials,
    definitions::{self, StoredTrial},
    guard, marks,
};
use crate::history::{
    database::{Access, Database},
    error::Result,
    time,
};

/// How often a gateway reads which trials there are. Its own settings may lack one that has conversations.
pub const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// A conversation that has been idle for this long is forgotten. The API keeps its container no longer.
const LIFETIME: i64 = 30 * time::DAY;

impl Trials {
    pub(in crate::history) fn refresh(&self, database: &Database) -> Result<()> {
        let live = database
            .transaction(Access::Read, |db| definitions::active(db, time::now() - LIFETIME..time::END));
        let stored = live.map(|live| log_stops(&self.live.swap(Arc::new(live)), &self.live()));
        self.refreshed.notify_one();
        stored?;
        let unsaved = self.unsaved().clone();
        if !unsaved.is_empty() {
            database.transaction(Access::Write, |db| marks::save(db, unsaved.iter().copied()))?;
            self.unsaved().drain(..unsaved.len());
        }
        Ok(())
    }

    /// Stops each trial whose changed arm has clearly more trouble.
    pub(in crate::history) fn guard(&self, database: &Database) -> Result<()> {
        for StoredTrial { trial, .. } in self.live().iter().filter(|stored| stored.stopped.is_none()) {
            if let Some(cause) = database.transaction(Access::Read, |db| guard::cause_to_stop(db, trial))? {
                database.transaction(Access::Write, |db| definitions::stop(db, trial.id, cause))?;
                self.refresh(database)?;
            }
        }
        Ok(())
    }

    /// Stores the results for the views, unless they are younger than `max_age` or final.
    pub(in crate::history) fn publish(&self, database: &Database, max_age: Duration) -> Result<()> {
        let is_due = |stored: &&StoredTrial| {
            stored.published < (time::now() - max_age.as_micros() as i64).min(stored.last_request + time::DAY)
        };
        for stored in self.live().iter().filter(is_due) {
            let result = database.transaction(Access::Read, |db| TrialResult::read(db, stored))?;
            database.transaction(Access::Write, |db| result.publish(db, stored.trial.id))?;
        }
        Ok(())
    }

    /// Takes one step, and says whether there is more.
    pub(in crate::history) fn expire(database: &Database) -> Result<bool> {
        database.transaction(Access::Write, |db| marks::expire(db, time::now() - LIFETIME))
    }

    pub(in crate::history) fn close(&self) {
        self.readers.close();
        self.writers.close();
    }
}

/// Every replica says so, whichever one's guard it was.
fn log_stops(before: &[StoredTrial], now: &[StoredTrial]) {
    for StoredTrial { trial, stopped, .. } in now {
        if let Some((_, cause)) = stopped
            && !before.iter().any(|known| known.trial.id == trial.id && known.stopped.is_some())
        {
            tracing::warn!(
                app = trial.app.as_str(),
                trial = trial.name.as_str(),
                cause = cause.as_str(),
                "the guard has stopped a trial: no new conversation joins it"
            );
        }
    }
}
