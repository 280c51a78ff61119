//! Runs the rules on one request.

use super::report::{CheckReport, Diagnostic, DiagnosticKind};
use crate::{
    rules::{Levels, PriorState, RuleContext, evaluate},
    wire::{Request, Route, schema::MAX_LEVELS},
};

const FINDINGS_PER_REQUEST: usize = 1000;

pub(super) struct Judge {
    levels: Levels,
    assume_programmatic: bool,
}

impl Judge {
    pub fn new(levels: Levels, assume_programmatic: bool) -> Self {
        // Whoever moves tools to PTC will declare code execution too.
        let levels = if assume_programmatic { levels.without("code-tool-missing") } else { levels };
        Self { levels, assume_programmatic }
    }

    pub fn judge(&self, mut request: Request, route: Route, report: &mut CheckReport) {
        report.requests += 1;
        report.tools += request.toolbox.tools.len();
        if self.assume_programmatic {
            report.assumed_programmatic += request.assume_programmatic();
        }
        for schema in request.too_deep_schemas() {
            let problem = format!("this programmatic tool's schema nests deeper than {MAX_LEVELS} levels");
            report.diagnostics.push(Diagnostic {
                span: Some(schema.member_span()),
                kind: DiagnosticKind::PastLimit(problem),
            });
        }

        let context = RuleContext::new(&request, route, PriorState::default());
        let verdict = evaluate(&context, &self.levels, FINDINGS_PER_REQUEST);
        let found: usize = verdict.by_rule.iter().map(|result| result.count).sum();
        report.not_shown += found - verdict.findings.len();
        // Without a ledger there is no container id to add.
        report.edits.extend(verdict.edits);
        report.diagnostics.extend(verdict.findings.into_iter().map(|finding| Diagnostic {
            span: Some(finding.span.clone()),
            kind: DiagnosticKind::Finding { finding, har_entry: None },
        }));
    }
}
