//! What `check` has found in a text.

use std::ops::Range;

use super::offsets::translate;
use crate::{
    rules::{Action, Edit, Finding},
    wire::json::{Error, Node},
};

/// One message about a place in a file.
pub(super) struct Diagnostic {
    /// Absent when it is about the file as a whole.
    pub span: Option<Range<usize>>,
    pub kind: DiagnosticKind,
}

pub(super) enum DiagnosticKind {
    Finding {
        finding: Finding,
        /// In a HAR file: the entry whose body the finding's pointer leads into, counted from 0.
        har_entry: Option<usize>,
    },
    PastLimit(String),
    Unreadable(String),
}

/// `deny`, `repair` and `warn` count the findings that are shown, most severe first.
#[derive(Default, serde::Serialize)]
pub(super) struct Counts {
    pub requests: usize,
    pub deny: usize,
    pub repair: usize,
    pub warn: usize,
    pub unreadable: usize,
    pub not_shown: usize,
    pub tools: usize,
    /// The tools that `--assume-programmatic` has given a code caller. Absent without that flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumed_programmatic: Option<usize>,
    /// The files in a directory that were passed over for their extension.
    pub skipped_files: usize,
    /// The keys that `--fix` has removed or moved.
    pub fixed: usize,
}

/// All spans are in one text: a file, or a document within it.
#[derive(Default)]
pub(super) struct CheckReport {
    pub diagnostics: Vec<Diagnostic>,
    /// What the repairs would change.
    pub edits: Vec<Edit>,
    pub requests: usize,
    pub tools: usize,
    pub assumed_programmatic: usize,
    pub not_shown: usize,
}

impl CheckReport {
    /// A problem with the file as a whole.
    pub fn of_file(problem: impl ToString) -> Self {
        let mut report = Self::default();
        report.add_unreadable(None, problem);
        report
    }

    pub fn add_unreadable(&mut self, at: Option<usize>, problem: impl ToString) {
        let kind = DiagnosticKind::Unreadable(problem.to_string());
        self.diagnostics.push(Diagnostic { span: at.map(|at| at..at + 1), kind });
    }

    pub fn cannot_read(&mut self, node: Node, problem: impl ToString) {
        self.add_unreadable(Some(node.span().start), problem);
    }

    pub fn add_json_error(&mut self, error: Error) {
        match error {
            Error::Syntax { offset, .. } => {
                self.add_unreadable(Some(offset), format!("broken JSON: {error}"))
            }
            Error::TooManyValues => self.add_unreadable(
                Some(0),
                format!("{error} in one document; split it, or save a batch as JSON Lines"),
            ),
        }
    }

    /// Takes in the report on a document that begins at `offset`.
    pub fn append(&mut self, mut inner: Self, offset: usize) {
        inner.offsets().for_each(|inner| *inner += offset);
        self.diagnostics.append(&mut inner.diagnostics);
        self.edits.append(&mut inner.edits);
        self.requests += inner.requests;
        self.tools += inner.tools;
        self.assumed_programmatic += inner.assumed_programmatic;
        self.not_shown += inner.not_shown;
    }

    /// Moves its spans from a decoded text to the encoded one. See [`translate`].
    pub fn translate(&mut self, units: impl Iterator<Item = (usize, usize)>) {
        translate(self.offsets().collect(), units);
    }

    fn offsets(&mut self) -> impl Iterator<Item = &mut usize> {
        let spans = self.diagnostics.iter_mut().filter_map(|diagnostic| diagnostic.span.as_mut());
        spans
            .chain(self.edits.iter_mut().map(|edit| &mut edit.range))
            .flat_map(|span| [&mut span.start, &mut span.end])
    }
}

impl Counts {
    pub fn add(&mut self, report: &CheckReport) {
        self.requests += report.requests;
        self.tools += report.tools;
        self.not_shown += report.not_shown;
        self.assumed_programmatic =
            self.assumed_programmatic.map(|count| count + report.assumed_programmatic);
        for diagnostic in &report.diagnostics {
            *match &diagnostic.kind {
                DiagnosticKind::Finding { finding, .. } => match finding.action {
                    Action::Deny => &mut self.deny,
                    Action::Repair => &mut self.repair,
                    Action::Warn => &mut self.warn,
                },
                DiagnosticKind::PastLimit(_) => &mut self.deny,
                DiagnosticKind::Unreadable(_) => &mut self.unreadable,
            } += 1;
        }
    }
}
