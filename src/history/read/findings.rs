//! The latest findings: what rules found, and what else went wrong.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Period, Reader};
use crate::{
    accounting::FindingDetail,
    history::{
        database::{Access, Value},
        error::Result,
        problem::{Problem, Severity, describe, problems},
        record::StoredRecord,
        records, time,
    },
    rules::{self, Action},
    wire::Name,
};

const RECORDS_SHOWN: usize = 50;

/// Has either `rule` or `problem`.
#[derive(Default, Serialize, Deserialize)]
pub struct RecordedFinding {
    pub rule: Option<Name>,
    pub problem: Option<Name>,
    pub action: Option<Action>,
    /// In observe mode, what enforce mode would have done.
    pub would: Option<Action>,
    /// The first of `count` places in the request.
    pub pointer: Option<Name>,
    /// For a problem with a tool, that of the `count` calls.
    pub tool: Option<Name>,
    pub count: u64,
    pub description: String,
    pub remedy: String,
}

#[derive(Serialize)]
pub struct RecentFindings {
    /// The latest first.
    pub findings: Vec<RecentFinding>,
    /// The period has earlier ones too.
    pub is_cut: bool,
}

#[derive(Serialize)]
pub struct RecentFinding {
    pub time: Timestamp,
    pub app: Name,
    pub request_id: Option<Name>,
    pub conversation: Option<Name>,
    #[serde(flatten)]
    pub finding: RecordedFinding,
}

impl Reader {
    pub fn findings(&self, period: Period, only_failures: bool) -> Result<RecentFindings> {
        // A literal, so that the partial index applies.
        let least = if only_failures { Severity::Failure } else { Severity::Warning } as u8;
        let clauses = format!(
            "WHERE severity >= {least} AND time_us >= $1 AND time_us < $2 ORDER BY time_us DESC LIMIT $3"
        );
        let range = period.micros();
        let parameters = [range.start, range.end, RECORDS_SHOWN as i64 + 1].map(Value::Integer);
        let records =
            self.database.transaction(Access::Read, |db| records::select(db, &clauses, &parameters))?;
        let findings = records.iter().take(RECORDS_SHOWN).flat_map(|record| {
            of_record(record).into_iter().map(|finding| RecentFinding {
                time: time::timestamp(record.time),
                app: record.detail.app.clone(),
                request_id: given(&record.request_id),
                conversation: given(&record.conversation),
                finding,
            })
        });
        Ok(RecentFindings { findings: findings.collect(), is_cut: records.len() > RECORDS_SHOWN })
    }
}

pub(super) fn given(name: &Name) -> Option<Name> {
    (!name.is_empty()).then(|| name.clone())
}

pub(super) fn of_record(StoredRecord { detail, .. }: &StoredRecord) -> Vec<RecordedFinding> {
    let of_problem = |(position, Problem { name, tool, count })| {
        let [description, remedy] = describe(&name, &detail.cause);
        RecordedFinding {
            problem: Some(name),
            tool: given(&tool),
            count,
            // The gateway's own message is the more exact, and is about the outcome, which comes first.
            description: if detail.error.is_empty() || position > 0 { description } else { &detail.error }
                .to_owned(),
            remedy: remedy.to_owned(),
            ..RecordedFinding::default()
        }
    };
    detail.findings.iter().map(of_rule).chain(problems(detail).enumerate().map(of_problem)).collect()
}

fn of_rule(finding: &FindingDetail) -> RecordedFinding {
    let (description, remedy) = match rules::named(&finding.rule) {
        Some(rule) => (rule.finds.replace('`', ""), rule.remedy),
        None => ("A rule of a later release.".to_owned(), "Run `ptc-gateway rules` of that release."),
    };
    RecordedFinding {
        rule: Some(finding.rule.clone()),
        action: finding.action,
        would: finding.would,
        pointer: Some(finding.pointer.clone()),
        count: finding.count,
        description,
        remedy: remedy.to_owned(),
        ..RecordedFinding::default()
    }
}
