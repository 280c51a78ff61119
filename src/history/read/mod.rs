//! Questions to the history. Their answers are also the JSON of the admin port and of the commands.

mod conversations;
mod csv;
mod dimension;
mod explain;
mod failures;
mod filter;
mod findings;
mod period;
mod plan;
mod recent_findings;
mod report;
mod scan;
mod search;
pub(super) mod segments;
mod selection;
mod summary;

use std::{ops::Range, sync::Arc};

use jiff::tz::TimeZone;

pub use self::{
    conversations::ConversationOrder,
    dimension::Dimension,
    explain::{AppPart, ExplainedTurn, Explanation},
    filter::{Filter, NO_NAME},
    findings::RecordedFinding,
    period::{Period, PeriodQuery, TimeQuery},
    plan::Plan,
    recent_findings::FindingQuery,
    report::{Figures, Report},
    summary::{Interval, Summary},
};
use super::{
    calendar::Calendar,
    database::{Access, Database},
    error::Result,
    time,
    trials::{self, TrialResult},
};
use crate::config::{HistoryLocation, Settings};

/// Its methods block.
pub struct Reader {
    database: Arc<Database>,
    /// That of the settings. The history has its own, once it has a record.
    zone: TimeZone,
    /// The most rows in a report, and the most turns in an explanation.
    max_rows: usize,
    max_turns: usize,
    /// The most records that a plan reads.
    max_planned: Option<i64>,
    /// The gateway's records that still wait for the database.
    unwritten: u64,
}

impl Reader {
    /// Reads a database without a gateway, and never changes it.
    pub fn open(location: HistoryLocation, settings: &Settings) -> Self {
        let database = Arc::new(Database::new(location, Access::Read));
        Self {
            database,
            zone: settings.history.time_zone.clone(),
            max_rows: usize::MAX,
            max_turns: 100_000,
            max_planned: None,
            unwritten: 0,
        }
    }

    /// Its limits are lower, since its answers take memory from traffic.
    pub(super) fn of_gateway(database: Arc<Database>, zone: TimeZone, unwritten: u64) -> Self {
        Self { database, zone, max_rows: 10_000, max_turns: 2000, max_planned: Some(100_000), unwritten }
    }

    pub fn period(&self, query: PeriodQuery) -> Result<Period> {
        query.resolve(&self.calendar()?)
    }

    fn calendar(&self) -> Result<Calendar> {
        self.database.transaction(Access::Read, |connection| Calendar::load(connection, &self.zone))
    }

    /// The trials that ran in some part of the period, each with its whole result.
    pub fn trials(&self, period: Period) -> Result<Vec<TrialResult>> {
        self.database.transaction(Access::Read, |connection| trials::overlapping(connection, period.micros()))
    }

    /// For a list that only single records can give.
    fn notes_on_list(&self, period: &Range<i64>, horizon: i64) -> Vec<String> {
        let expired =
            format!("Records before {:.0} have expired, and are not listed.", time::timestamp(horizon));
        self.notes().into_iter().chain((period.start < horizon).then_some(expired)).collect()
    }

    /// What holds for every answer.
    fn notes(&self) -> Vec<String> {
        let in_memory = "This history is in memory, and holds only what this gateway has seen since it started. \
                         Set history.url to keep it.";
        let unwritten =
            || format!("{} of this gateway's records still wait for the database.", self.unwritten);
        let in_memory = self.database.is_in_memory().then(|| in_memory.to_owned());
        in_memory.into_iter().chain((self.unwritten > 0).then(unwritten)).collect()
    }
}
