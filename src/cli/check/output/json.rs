//! `--format json`.

use serde_json::{Value, json};

use super::{Counts, DiagnosticKind, ListedFinding};

pub(super) fn document(entries: &[ListedFinding], counts: &Counts) -> Value {
    let (mut findings, mut errors) = (Vec::new(), Vec::new());
    for ListedFinding { file, start, kind } in entries {
        let mut entry =
            json!({"file": file, "line": start.map(|at| at.line), "column": start.map(|at| at.column)});
        match kind {
            DiagnosticKind::Finding { finding, har_entry } => {
                entry["rule"] = finding.rule.name.into();
                entry["level"] = finding.action.as_str().into();
                entry["unsure"] = finding.unsure.into();
                entry["pointer"] = finding.pointer.as_str().into();
                entry["message"] = finding.message().into();
                if let Some(number) = *har_entry {
                    entry["har_entry"] = number.into();
                }
                findings.push(entry);
            }
            DiagnosticKind::PastLimit(problem) | DiagnosticKind::Unreadable(problem) => {
                entry["message"] = problem.as_str().into();
                errors.push(entry);
            }
        }
    }
    json!({"findings": findings, "errors": errors, "summary": counts})
}
