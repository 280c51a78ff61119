//! What `check` has found in a text.

use std::ops::Range;

use crate::rules::Finding;

/// One message about a place in a file.
pub(super) struct Diagnostic {
    /// Absent when it is about the file as a whole.
    pub span: Option<Range<usize>>,
    pub kind: DiagnosticKind,
}

pub(super) enum DiagnosticKind {
    Finding { finding: Finding },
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
}
