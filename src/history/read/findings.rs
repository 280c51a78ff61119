//! A record's findings: what rules found, and what else went wrong.

use serde::{Deserialize, Serialize};

use crate::{
    accounting::FindingDetail,
    history::{
        problem::{Problem, describe, problems},
        record::StoredRecord,
    },
    rules::{self, Action},
    wire::Name,
};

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

pub(super) fn given(name: &Name) -> Option<Name> {
    (!name.is_empty()).then(|| name.clone())
}

/// In the order of [`ProblemKey::of_record`](crate::history::problem_counts::ProblemKey::of_record).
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

/// What it finds, and its remedy.
pub(super) fn describe_rule(name: &str) -> [String; 2] {
    match rules::named(name) {
        Some(rule) => [rule.finds.replace('`', ""), rule.remedy.to_owned()],
        None => ["A rule of a later release.", "Run `ptc-gateway rules` of that release."].map(str::to_owned),
    }
}

fn of_rule(finding: &FindingDetail) -> RecordedFinding {
    let [description, remedy] = describe_rule(&finding.rule);
    RecordedFinding {
        rule: Some(finding.rule.clone()),
        action: finding.action,
        would: finding.would,
        pointer: Some(finding.pointer.clone()),
        count: finding.count,
        description,
        remedy,
        ..RecordedFinding::default()
    }
}
