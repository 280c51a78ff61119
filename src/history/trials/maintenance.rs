//! What the history's writer does for trials: it reads their list, counts pending requests, runs the guard, stores
//! results and expires marks.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    TrialResult, Trials, bookkeeping,
    definitions::{self, LIFETIME, StoredTrial},
    guard, marks,
};
use crate::history::{
    database::{Access, Database},
    error::Result,
    time,
};

/// How often a gateway reads which trials there are. Its own settings may lack one that has conversations.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);

pub struct TrialMaintenance {
    pub trials: Arc<Trials>,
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
    /// Says whether more pending requests are due.
    pub fn refresh_if_due(&mut self) -> Result<bool> {
        if !self.until_refresh().is_zero() {
            return Ok(false);
        }
        let is_first = self.refreshed.replace(Instant::now()).is_none();
        if !is_first && !self.database.is_connected() {
            return Ok(false);
        }
        let Self { trials, database, .. } = &*self;
        let has_more = trials.refresh(database)?
            && database.transaction(Access::Write, |db| bookkeeping::retry(db, trials))?;
        if has_more {
            self.refreshed = Instant::now().checked_sub(REFRESH_INTERVAL);
        }
        Ok(has_more)
    }

    /// For when the records have been written, since they may hold a trial's first conversation.
    pub fn catch_up(&mut self) -> Result<()> {
        self.trials.store_announced(&self.database)?;
        if std::mem::take(&mut self.is_guard_due) {
            self.trials.refresh(&self.database)?;
            self.trials.guard(&self.database)?;
        }
        Ok(())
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
    /// Says whether pending requests are due.
    fn refresh(&self, database: &Database) -> Result<bool> {
        let read =
            database.transaction(Access::Read, |db| Ok((definitions::all(db)?, bookkeeping::has_due(db)?)));
        let has_due = read.map(|(list, has_due)| {
            log_stops(&self.list.swap(Arc::new(list)), &self.list());
            has_due
        });
        self.refreshed.notify_one();
        has_due
    }

    fn store_announced(&self, database: &Database) -> Result<()> {
        let announced = self.announced.lock().clone();
        if announced.is_empty() {
            return Ok(());
        }
        self.refresh(database)?;
        for stored in self.list().iter() {
            if announced.get(&stored.trial.app).is_some_and(|&open| stored.is_outdated(open)) {
                let (id, has_ended) = (stored.trial.id, stored.ended.is_none());
                database.transaction(Access::Write, |db| definitions::set_ended(db, id, has_ended))?;
            }
        }
        self.announced.lock().retain(|app, open| announced.get(app) != Some(open));
        self.refresh(database).map(drop)
    }

    /// Stops each trial whose changed arm has clearly more trouble.
    fn guard(&self, database: &Database) -> Result<()> {
        for StoredTrial { trial, .. } in
            self.list().iter().filter(|stored| stored.is_live() && stored.stopped.is_none())
        {
            if let Some(cause) = database.transaction(Access::Read, |db| guard::cause_to_stop(db, trial))? {
                database.transaction(Access::Write, |db| definitions::stop(db, trial.id, cause))?;
                self.refresh(database)?;
            }
        }
        Ok(())
    }

    /// Stores the results for the views, unless they are younger than `max_age` or final.
    fn publish(&self, database: &Database, max_age: Duration) -> Result<()> {
        let is_due = |stored: &&StoredTrial| {
            let is_final_from = stored.last_request + if stored.is_live() { time::DAY } else { LIFETIME };
            stored.published < (time::now() - max_age.as_micros() as i64).min(is_final_from)
        };
        for stored in self.list().iter().filter(is_due) {
            let result = database.transaction(Access::Read, |db| TrialResult::read(db, stored))?;
            database.transaction(Access::Write, |db| result.publish(db, stored.trial.id))?;
        }
        Ok(())
    }

    /// For the exit, once the records have been written.
    pub(in crate::history) fn finish(&self, database: &Database) -> Result<()> {
        self.store_announced(database)?;
        self.refresh(database)?;
        self.publish(database, Duration::ZERO)
    }
}

/// Every replica says so, whichever one's guard it was.
fn log_stops(before: &[StoredTrial], now: &[StoredTrial]) {
    for StoredTrial { trial, stopped, .. } in now.iter().filter(|stored| stored.is_live()) {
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
