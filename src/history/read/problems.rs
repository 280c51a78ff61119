//! A period's findings: the failures summed by kind, app and tool, and single findings page by page.

use std::{cmp::Reverse, collections::BTreeMap, fmt, ops::Range, str::FromStr};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Filter, Period, Reader, RecordedFinding,
    filter::{Conditions, selects},
    findings::{self, given},
    selection::Apps,
};
use crate::{
    history::{
        database::{Access, Value},
        error::Result,
        problem::{self, Severity},
        problem_counts::{Occurrences, ProblemKey},
        record::StoredRecord,
        records, time,
    },
    wire::Name,
};

const RECORDS_SHOWN: usize = 50;
const RECORDS_AT_ONCE: usize = 500;
/// A search that has read this many gives what it has, and where to go on.
const MAX_RECORDS_READ: usize = 100_000;
const MAX_FAILURES: usize = 500;

#[derive(Default)]
pub struct FindingQuery {
    pub only_failures: bool,
    /// The name of a rule or of a problem.
    pub kind: Option<Name>,
    pub before: Option<Position>,
}

/// A record's time and id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(i64, i64);

#[derive(Serialize)]
pub struct Failures {
    /// The latest first.
    pub failures: Vec<Failure>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Failure {
    pub kind: Name,
    /// Of a rule: `deny`, or `warn` where enforce mode would have refused.
    pub action: Option<Name>,
    pub app: Name,
    pub tool: Option<Name>,
    pub records: i64,
    pub first: Timestamp,
    pub last: Timestamp,
    pub description: String,
    pub remedy: String,
}

#[derive(Serialize)]
pub struct RecentFindings {
    /// The latest first.
    pub findings: Vec<RecentFinding>,
    /// The period may have earlier ones too, which `before` with the value of `next` gives.
    pub is_cut: bool,
    pub next: Option<String>,
}

#[derive(Serialize)]
pub struct RecentFinding {
    pub time: Timestamp,
    pub app: Name,
    pub model: Option<Name>,
    pub error_type: Option<Name>,
    pub request_id: Option<Name>,
    pub conversation: Option<Name>,
    #[serde(flatten)]
    pub finding: RecordedFinding,
}

struct Search<'a> {
    least: Severity,
    kind: &'a Option<Name>,
    filter: &'a Filter,
    apps: Apps,
    /// The part of the period that has not expired.
    range: Range<i64>,
    /// The part of that which `ptc_problems` covers.
    hours: Range<i64>,
    horizon: i64,
}

impl Reader {
    pub fn failures(&self, period: Period, filter: &Filter, kind: &Option<Name>) -> Result<Failures> {
        let search = self.search(period.micros(), filter, kind, Severity::Failure)?;
        let mut groups = BTreeMap::<[Name; 4], Occurrences>::new();
        let mut add = |names, more| {
            if groups.len() < self.max_rows || groups.contains_key(&names) {
                groups.entry(names).or_insert(Occurrences::NONE).add(more);
            }
        };
        for end in search.ends().into_iter().rev() {
            self.for_each_finding(end, Severity::Failure, None, |record| {
                for key in ProblemKey::of_record(&record.detail).filter(|key| search.matches(key)) {
                    add([key.kind, key.action, key.app, key.tool], Occurrences::at(record.time));
                }
                true
            })?;
        }
        let conditions = search.conditions();
        let sql = format!(
            "SELECT kind, action, app, tool, CAST(SUM(records) AS BIGINT), MIN(first_us), MAX(last_us) FROM ptc_problems
             WHERE {} GROUP BY kind, action, app, tool ORDER BY 7 DESC",
            conditions.sql()
        );
        self.database.transaction(Access::Read, |connection| {
            connection.query(&sql, &conditions.parameters, &mut |row| {
                let names = [row.name()?, row.name()?, row.name()?, row.name()?];
                add(
                    names,
                    Occurrences { records: row.integer()?, first: row.integer()?, last: row.integer()? },
                );
                Ok(())
            })
        })?;

        let (mut groups, mut notes) =
            (Vec::from_iter(groups), self.notes_on_list(&period.micros(), search.horizon));
        groups.sort_by_key(|(_, occurrences)| Reverse(occurrences.last));
        if groups.len() > MAX_FAILURES {
            notes.push(format!(
                "Only the latest {MAX_FAILURES} kinds of failure are listed. Choose an app for more."
            ));
        }
        Ok(Failures { failures: groups.into_iter().take(MAX_FAILURES).map(Failure::new).collect(), notes })
    }

    pub fn findings(&self, period: Period, filter: &Filter, query: &FindingQuery) -> Result<RecentFindings> {
        let mut range = period.micros();
        range.end = query.before.map_or(range.end, |Position(time, _)| range.end.min(time.saturating_add(1)));
        let least = if query.only_failures { Severity::Failure } else { Severity::Warning };
        let search = self.search(range, filter, &query.kind, least)?;

        let [first_end, last_end] = search.ends();
        let (conditions, mut stretches) = (search.conditions(), vec![(last_end, least)]);
        // Each hour has a record that matches, so no more of them can be needed.
        let sql = format!(
            "SELECT MIN(first_us), MAX(last_us) + 1, MIN(severity) FROM ptc_problems WHERE {}
             GROUP BY start_us ORDER BY start_us DESC LIMIT {}",
            conditions.sql(),
            RECORDS_SHOWN + 2
        );
        self.database.transaction(Access::Read, |connection| {
            connection.query(&sql, &conditions.parameters, &mut |row| {
                let (times, only_failures) =
                    (row.integer()?..row.integer()?, row.integer()? == Severity::Failure as i64);
                stretches.push((times, if only_failures { Severity::Failure } else { Severity::Warning }));
                Ok(())
            })
        })?;
        stretches.push((first_end, least));

        let (mut records, mut read, mut last, mut is_cut) = (Vec::new(), 0, query.before, false);
        for (times, least) in stretches {
            self.for_each_finding(times, least, query.before, |record| {
                let is_found = ProblemKey::of_record(&record.detail).any(|key| search.matches(&key));
                is_cut = is_found && records.len() == RECORDS_SHOWN || read == MAX_RECORDS_READ;
                if !is_cut {
                    (read, last) = (read + 1, Some(Position(record.time, record.id)));
                    records.extend(is_found.then_some(record));
                }
                !is_cut
            })?;
            if is_cut {
                break;
            }
        }
        let next = last.filter(|_| is_cut).map(|position| position.to_string());
        Ok(RecentFindings {
            findings: records.iter().flat_map(|record| search.findings(record)).collect(),
            is_cut,
            next,
        })
    }

    fn search<'a>(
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
    fn for_each_finding(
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
    fn ends(&self) -> [Range<i64>; 2] {
        [self.range.start..self.hours.start, self.hours.end..self.range.end]
    }

    fn matches(&self, key: &ProblemKey) -> bool {
        key.severity >= self.least
            && self.apps.contains(&key.app)
            && selects(self.kind, &key.kind)
            && selects(&self.filter.model, &key.model)
            && selects(&self.filter.tool, &key.tool)
    }

    /// The same for `ptc_problems`.
    fn conditions(&self) -> Conditions<'_> {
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

    /// Without a kind or a tool, a failure comes with the warnings that may explain it.
    fn findings(&self, record: &StoredRecord) -> impl Iterator<Item = RecentFinding> {
        let (detail, shows_all) = (&record.detail, self.kind.is_none() && self.filter.tool.is_none());
        let found = findings::of_record(record).into_iter().zip(ProblemKey::of_record(detail));
        found.filter(move |(_, key)| shows_all || self.matches(key)).map(|(finding, _)| RecentFinding {
            time: time::timestamp(record.time),
            app: detail.app.clone(),
            model: given(&detail.model),
            error_type: given(&detail.error_type),
            request_id: given(&record.request_id),
            conversation: given(&record.conversation),
            finding,
        })
    }
}

impl Failure {
    fn new(([kind, action, app, tool], occurrences): ([Name; 4], Occurrences)) -> Self {
        let [description, remedy] = if action.is_empty() {
            problem::describe(&kind, "").map(str::to_owned)
        } else {
            findings::describe_rule(&kind)
        };
        Self {
            kind,
            action: given(&action),
            app,
            tool: given(&tool),
            records: occurrences.records,
            first: time::timestamp(occurrences.first),
            last: time::timestamp(occurrences.last),
            description,
            remedy,
        }
    }
}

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
