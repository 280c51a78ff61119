//! The state of trials: which conversation is in which arm, and what each has cost. See `docs/design/trial-statistics.md`.
//!
//! It is the one part of the history that requests wait for, and only those of an app with a trial.

mod definitions;
mod guard;
mod maintenance;
mod marks;
mod members;
mod results;
mod usage;

use std::{sync::Arc, time::Duration};

use arc_swap::{ArcSwap, Guard};
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::results::{ArmResult, TrialResult};
use self::{definitions::StoredTrial, marks::FoundMember};
pub(super) use self::{
    maintenance::TrialMaintenance,
    results::overlapping,
    usage::{MemberRows, has_trouble},
};
use super::{
    database::{Access, Pool, Value},
    error::{HistoryError, Result},
    time,
};
use crate::{
    accounting::{Member, Skipped, Trial},
    config::HistoryLocation,
    wire::{Mark, Name},
};

/// A new trial's first requests wait until it is this old, so that every replica has heard of it.
const NOTICE: i64 = 2_000_000;
const START_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_UNSAVED_MARKS: usize = 100_000;

/// The second condition is that of the partial index.
const EARLIER_RECORD: &str =
    "SELECT time_us FROM ptc_records WHERE conversation = $1 AND conversation <> '' AND time_us < $2 LIMIT 1";

pub struct Trials {
    live: ArcSwap<Vec<StoredTrial>>,
    refreshed: Notify,
    /// Marks that the database did not take in time, each with its conversation.
    unsaved: Mutex<Vec<(Mark, i64)>>,
    /// Apart, so that a look-up never waits behind a write.
    readers: Arc<Pool>,
    writers: Arc<Pool>,
}

impl Trials {
    pub(super) fn new(location: &HistoryLocation) -> Self {
        let [readers, writers] =
            [Access::Read, Access::Write].map(|access| Pool::new(location.clone(), access));
        Self {
            live: ArcSwap::default(),
            refreshed: Notify::new(),
            unsaved: Mutex::default(),
            readers,
            writers,
        }
    }

    /// Those with a conversation that may go on.
    pub fn live(&self) -> Guard<Arc<Vec<StoredTrial>>> {
        self.live.load()
    }

    /// As of the last refresh.
    pub fn is_stopped(&self, trial: &Trial) -> bool {
        self.live().iter().any(|stored| stored.trial.id == trial.id && stored.stopped.is_some())
    }

    /// Waits for the first attempt at a refresh.
    pub async fn started(&self) {
        _ = tokio::time::timeout(START_TIMEOUT, self.refreshed.notified()).await;
    }

    /// The conversation of the first of these marks that has one.
    pub async fn find(&self, marks: Vec<Mark>) -> Result<Option<FoundMember>> {
        let has_unsaved = self.unsaved.lock().iter().any(|(mark, _)| marks.contains(mark));
        match self.readers.transaction(move |db| marks::find(db, &marks)).await? {
            None if has_unsaved => {
                Err(HistoryError::Database("it has yet to take the last response".to_owned()))
            }
            found => Ok(found),
        }
    }

    /// Enters a conversation, and gives it as it is stored: one with a name may have joined already. `name` is that
    /// from a header, with its mark.
    pub async fn join(&self, member: Member, name: Option<(Name, Mark)>) -> Result<Result<Member, Skipped>> {
        let joining = self.writers.transaction(move |db| {
            let stored = definitions::get_or_create(db, &member.trial)?;
            if stored.stopped.is_some() {
                return Ok(Err(Skipped::Stopped));
            }
            if let Some((name, _)) = &name
                && db.integer(EARLIER_RECORD, &[Value::Text(name), Value::Integer(stored.started)])?.is_some()
            {
                return Ok(Err(Skipped::BeganEarlier));
            }
            // Another replica's clock may be ahead.
            let wait = (stored.started + NOTICE - time::now()).clamp(0, NOTICE);
            let member = members::get_or_create(db, member, time::now() + wait)?;
            marks::save(db, name.map(|(_, mark)| (mark, member.id)))?;
            Ok(Ok((member, wait)))
        });
        let joined = joining.await?;
        if let Ok((_, wait @ 1..)) = joined {
            tokio::time::sleep(Duration::from_micros(wait.unsigned_abs())).await;
        }
        Ok(joined.map(|(member, _)| member))
    }

    /// After an error, the history's writer goes on trying.
    pub async fn save_marks(&self, member: i64, marks: Vec<Mark>) -> Result<()> {
        let rows: Vec<_> = marks.into_iter().map(|mark| (mark, member)).collect();
        let copy = rows.clone();
        self.writers.transaction(move |db| marks::save(db, copy)).await.inspect_err(|_| {
            let mut unsaved = self.unsaved.lock();
            if unsaved.len() < MAX_UNSAVED_MARKS {
                unsaved.extend(rows);
            }
        })
    }
}
