//! A period's single findings, page by page.

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Filter, Period, Reader, RecordedFinding,
    findings::{self, given},
    search::{Position, Search},
};
use crate::{
    history::{
        database::Access, error::Result, problem::Severity, problem_counts::ProblemKey, record::StoredRecord,
        time,
    },
    wire::Name,
};

const RECORDS_SHOWN: usize = 50;
/// A search that has read this many gives what it has, and where to go on.
const MAX_RECORDS_READ: usize = 100_000;

#[derive(Default)]
pub struct FindingQuery {
    pub only_failures: bool,
    /// The name of a rule or of a problem.
    pub kind: Option<Name>,
    pub before: Option<Position>,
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

impl Reader {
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
}

impl Search<'_> {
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
