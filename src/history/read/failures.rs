//! A period's failures and refusals, summed by kind, app and tool.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Filter, Period, Reader,
    findings::{self, given},
};
use crate::{
    history::{
        database::Access,
        error::Result,
        problem::{self, Severity},
        problem_counts::{Occurrences, ProblemKey},
        time,
    },
    wire::Name,
};

const MAX_FAILURES: usize = 500;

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
