//! Finds the findings that a filter selects: in `ptc_problems` for whole hours, and among the records for the rest.

use std::{fmt, ops::Range, str::FromStr};

use super::{
    Filter, Reader,
    filter::{Conditions, selects},
    selection::Apps,
};
use crate::{
    history::{
        database::{Access, Value},
        error::Result,
        problem::Severity,
        problem_counts::ProblemKey,
        record::StoredRecord,
        records, time,
    },
    wire::Name,
};

const RECORDS_AT_ONCE: usize = 500;

pub(super) struct Search<'a> {
    least: Severity,
    pub kind: &'a Option<Name>,
    pub filter: &'a Filter,
    apps: Apps,
    /// The part of the period that has not expired.
    range: Range<i64>,
    /// The part of that which `ptc_problems` covers.
    hours: Range<i64>,
    pub horizon: i64,
}

impl Reader {
    pub(super) fn search<'a>(
        &self,
        period: Range<i64>,
        filter: &'a Filter,
        kind: &'a Option<Name>,
        least: Severity,
    ) -> Result<Search<'a>> {
        let horizon = self.database.transaction(Access::Read, records::horizon)?;
        let range = period.start.max(horizon).min(period.end)..period.end;
        let start = time::floor(range.start + time::HOUR - 1, time::HOUR).min(range.end);
        let hours = start..time::floor(range.end, time::HOUR).max(start);
        Ok(Search { least, kind, filter, apps: self.apps(&period, filter)?, range, hours, horizon })
    }

    /// Visits the records of at least this severity, the latest first, for as long as `visit` says to go on.
    pub(super) fn for_each_finding(
        &self,
        times: Range<i64>,
        least: Severity,
        before: Option<Position>,
        mut visit: impl FnMut(StoredRecord) -> bool,
    ) -> Result<()> {
        // A literal, so that the partial index applies.
        let clauses = format!(
            "WHERE severity >= {} AND time_us >= $1 AND time_us <= $2 AND (time_us < $2 OR id < $3)
             ORDER BY time_us DESC, id DESC LIMIT {RECORDS_AT_ONCE}",
            least as u8
        );
        let end = Position(times.end, i64::MIN);
        let mut next = Some(before.map_or(end, |before| before.min(end))).filter(|_| !times.is_empty());
        while let Some(Position(time, id)) = next {
            let parameters = [times.start, time, id].map(Value::Integer);
            let page =
                self.database.transaction(Access::Read, |db| records::select(db, &clauses, &parameters))?;
            next = page.get(RECORDS_AT_ONCE - 1).map(|last| Position(last.time, last.id));
            if !page.into_iter().all(&mut visit) {
                break;
            }
        }
        Ok(())
    }
}

impl Search<'_> {
    /// What lies before the whole hours, and what after.
    pub(super) fn ends(&self) -> [Range<i64>; 2] {
        [self.range.start..self.hours.start, self.hours.end..self.range.end]
    }

    pub(super) fn matches(&self, key: &ProblemKey) -> bool {
        key.severity >= self.least
            && self.apps.contains(&key.app)
            && selects(self.kind, &key.kind)
            && selects(&self.filter.model, &key.model)
            && selects(&self.filter.tool, &key.tool)
    }

    /// The same for `ptc_problems`.
    pub(super) fn conditions(&self) -> Conditions<'_> {
        let mut conditions = Conditions::default();
        let bounds = [self.hours.start, self.hours.end, self.least as i64].map(Value::Integer);
        conditions.add("start_us >= ? AND start_us < ? AND severity >= ?", bounds);
        self.apps.add_to(&mut conditions);
        for (column, name) in
            [("kind", self.kind), ("model", &self.filter.model), ("tool", &self.filter.tool)]
        {
            name.iter().for_each(|name| conditions.add_name(column, name));
        }
        conditions
    }
}

/// A record's time and id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub(super) i64, pub(super) i64);

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl FromStr for Position {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            text.split_once('.').and_then(|(time, id)| {
                Some(Self(time.parse().ok().filter(|&time| time >= 0)?, id.parse().ok()?))
            })
        };
        parse().ok_or_else(|| "expected the `next` of an earlier answer".to_owned())
    }
}
