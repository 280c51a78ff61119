//! `--format sarif`: a SARIF 2.1.0 log.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{DiagnosticKind, ListedFinding, full_message, is_warning};
use crate::rules::{Level, RULES, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const NOT_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
/// Viewers show only results, so what was not judged must be one too.
const NOT_JUDGED: &str = "not-judged";

pub(super) fn log(entries: &[ListedFinding]) -> Value {
    let not_judged = json!({
        "id": NOT_JUDGED,
        "shortDescription": {"text": "Input that could not be read, or is past a limit"},
        "defaultConfiguration": {"level": "error"},
    });
    let rules: Vec<_> = RULES.iter().copied().map(describe).chain([not_judged]).collect();
    let driver =
        json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let results: Vec<_> = entries.iter().map(result).collect();
    let run = json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results});
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})
}

fn describe(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.finds.replace('`', "")},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": if rule.default >= Level::Deny { "error" } else { "warning" }},
    })
}

fn result(ListedFinding { file, start, kind }: &ListedFinding) -> Value {
    let path = utf8_percent_encode(file.strip_prefix("./").unwrap_or(file), NOT_IN_PATHS);
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let mut location = json!({"artifactLocation": {"uri": format!("{scheme}{path}")}});
    if let Some(at) = start {
        location["region"] = json!({"startLine": at.line, "startColumn": at.column});
    }
    json!({
        "ruleId": match kind {
            DiagnosticKind::Finding { finding, .. } => finding.rule.name,
            _ => NOT_JUDGED,
        },
        "level": if is_warning(kind) { "warning" } else { "error" },
        "message": {"text": full_message(kind)},
        "locations": [{"physicalLocation": location}],
    })
}
