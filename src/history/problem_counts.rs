//! The table `ptc_problems`: how many records of each hour have each finding, and between which times. It sums a
//! period's failures, and says where among the records a rare one is.

use std::collections::BTreeMap;

use super::{
    database::{Connection, Value, earliest, latest},
    error::Result,
    problem::{Severity, problems},
    record::StoredRecord,
    time,
};
use crate::{accounting::RecordDetail, rules::Action, wire::Name};

/// About what the databases take for a row.
const ROW_BYTES: usize = 250;

/// One finding of a record.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProblemKey {
    pub severity: Severity,
    /// The name of a rule or of a problem.
    pub kind: Name,
    /// What the rule did. Empty for a problem.
    pub action: Name,
    pub app: Name,
    pub tool: Name,
    pub model: Name,
}

#[derive(Clone, Copy)]
pub struct Occurrences {
    pub records: i64,
    pub first: i64,
    pub last: i64,
}

/// What some records add, by the start of their hour. Sorted, so that all writers lock rows in one order.
#[derive(Clone, Default)]
pub struct ProblemCounts(BTreeMap<(i64, ProblemKey), Occurrences>);

impl ProblemKey {
    /// Those of its rules, and then those of its problems, as its findings are listed.
    pub fn of_record(detail: &RecordDetail) -> impl Iterator<Item = Self> {
        let key = |severity, kind, action, tool| Self {
            severity,
            kind,
            action: Name::const_new(action),
            app: detail.app.clone(),
            tool,
            model: detail.model.clone(),
        };
        let of_rules = detail.findings.iter().map(move |finding| {
            let action = finding.action.unwrap_or(Action::Warn).as_str();
            key(Severity::of_finding(finding), finding.rule.clone(), action, Name::default())
        });
        of_rules.chain(
            problems(detail).map(move |problem| key(Severity::Failure, problem.name, "", problem.tool)),
        )
    }
}

impl Occurrences {
    pub const NONE: Self = Self { records: 0, first: time::END, last: 0 };

    pub fn at(time: i64) -> Self {
        Self { records: 1, first: time, last: time }
    }

    pub fn add(&mut self, more: Self) {
        *self = Self {
            records: self.records + more.records,
            first: self.first.min(more.first),
            last: self.last.max(more.last),
        };
    }
}

impl ProblemCounts {
    /// What `record` counts towards `history.max_size` if it is the first of its kind in its hour.
    pub fn bytes(record: &StoredRecord) -> usize {
        ProblemKey::of_record(&record.detail).count() * ROW_BYTES
    }

    pub fn add(&mut self, record: &StoredRecord) {
        self.count(record, Occurrences::at(record.time));
    }

    /// The times stay, and still take in the other records.
    pub fn subtract(&mut self, record: &StoredRecord) {
        self.count(record, Occurrences { records: -1, ..Occurrences::NONE });
    }

    fn count(&mut self, record: &StoredRecord, occurrences: Occurrences) {
        for key in ProblemKey::of_record(&record.detail) {
            self.0
                .entry((time::floor(record.time, time::HOUR), key))
                .or_insert(Occurrences::NONE)
                .add(occurrences);
        }
    }

    pub fn write(&self, connection: &mut dyn Connection) -> Result<()> {
        let Some(((first, _), (last, _))) = self.0.keys().next().zip(self.0.keys().last()) else {
            return Ok(());
        };
        let rows = self.0.iter().map(|((hour, key), it)| {
            let names =
                [&key.kind, &key.action, &key.app, &key.tool, &key.model].map(|name| Value::Text(name));
            let slot = [*hour, key.severity as i64].map(Value::Integer);
            [&slot[..], &names, &[it.records, it.first, it.last].map(Value::Integer)].concat()
        });
        let key = ["start_us", "severity", "kind", "action", "app", "tool", "model"];
        let merge = format!(
            "ON CONFLICT ({}) DO UPDATE SET records = old.records + excluded.records, {}, {}",
            key.join(", "),
            earliest("first_us"),
            latest("last_us")
        );
        let columns = [&key[..], &["records", "first_us", "last_us"]].concat();
        connection.insert("ptc_problems AS old", &columns, &Vec::from_iter(rows), &merge)?;
        if self.0.values().any(|it| it.records < 0) {
            let emptied = "DELETE FROM ptc_problems WHERE start_us BETWEEN $1 AND $2 AND records <= 0";
            connection.execute(emptied, &[*first, *last].map(Value::Integer))?;
        }
        Ok(())
    }
}

/// The hour that has expired in part goes too, so readers take its rest from the records.
pub fn expire(connection: &mut dyn Connection, horizon: i64) -> Result<()> {
    connection.execute("DELETE FROM ptc_problems WHERE start_us < $1", &[Value::Integer(horizon)])
}
