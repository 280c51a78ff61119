//! What the history's writer does for trials: it reads their list, runs the guard, stores results and expires marks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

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
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);
/// A conversation that has been idle for this long is forgotten. The API keeps its container no longer.
const LIFETIME: i64 = 30 * time::DAY;

pub struct TrialMaintenance {
    trials: Arc<Trials>,
    database: Arc<Database>,
    /// When the trials were last read.
    refreshed: Option<Instant>,
    /// A changed arm has met trouble since the guard last looked.
    pub is_guard_due: bool,
}

impl TrialMaintenance {
    pub fn new(trials: Arc<Trials>, database: Arc<Database>) -> Self {
        Self { trials, database, refreshed: None, is_guard_due: false }
    }

    pub fn until_refresh(&self) -> Duration {
        self.refreshed.map_or(Duration::ZERO, |at| REFRESH_INTERVAL.saturating_sub(at.elapsed()))
    }

    /// Connecting again is left to writes and to [`Self::step`], so that a file that was closed for the exit stays so.
    pub fn refresh_if_due(&mut self) -> Result<()> {
        if !self.until_refresh().is_zero() {
            return Ok(());
        }
        let is_first = self.refreshed.replace(Instant::now()).is_none();
        if is_first || self.database.is_connected() { self.trials.refresh(&self.database) } else { Ok(()) }
    }

    pub fn guard_if_due(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_guard_due) { self.trials.guard(&self.database) } else { Ok(()) }
    }

    /// Does all of it, with one step of expiry as of `now`, and says whether there is more.
    pub fn step(&self, max_result_age: Duration, now: i64) -> Result<bool> {
        let Self { trials, database, .. } = self;
        trials.refresh(database)?;
        // Calls that get no result leave no record, so the guard looks without one too.
        trials.guard(database)?;
        trials.publish(database, max_result_age)?;
        database.transaction(Access::Write, |db| marks::expire(db, now - LIFETIME))
    }
}

impl Trials {
    fn refresh(&self, database: &Database) -> Result<()> {
        let live = database
            .transaction(Access::Read, |db| definitions::active(db, time::now() - LIFETIME..time::END));
        let stored = live.map(|live| log_stops(&self.live.swap(Arc::new(live)), &self.live()));
        self.refreshed.notify_one();
        stored?;
        let unsaved = self.unsaved.lock().clone();
        if !unsaved.is_empty() {
            database.transaction(Access::Write, |db| marks::save(db, unsaved.iter().copied()))?;
            self.unsaved.lock().drain(..unsaved.len());
        }
        Ok(())
    }

    /// Stops each trial whose changed arm has clearly more trouble.
    fn guard(&self, database: &Database) -> Result<()> {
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
