//! Prints what `check` found: as a compiler would, as JSON, or for a code host.

mod github;
mod json;
mod sarif;
mod text;

use clap::ValueEnum;

use super::report::{Counts, Diagnostic, DiagnosticKind};
use crate::rules::Action;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CheckFormat {
    Text,
    Json,
    /// Annotations in GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

/// How standard input is named.
pub(super) const STDIN: &str = "<stdin>";

pub(super) struct Output {
    format: CheckFormat,
    /// The text format is rendered file by file, while the file's text is at hand.
    rendered: String,
    entries: Vec<ListedFinding>,
}

/// A diagnostic with its place.
struct ListedFinding {
    file: String,
    start: Option<LineColumn>,
    kind: DiagnosticKind,
}

/// Both count from 1, and the column counts characters.
#[derive(Clone, Copy)]
struct LineColumn {
    line: usize,
    column: usize,
}

impl LineColumn {
    fn after(self, text: &str) -> Self {
        text.chars().fold(self, |Self { line, column }, character| match character {
            '\n' => Self { line: line + 1, column: 1 },
            _ => Self { line, column: column + 1 },
        })
    }
}

impl Output {
    pub fn new(format: CheckFormat) -> Self {
        Self { format, rendered: String::new(), entries: Vec::new() }
    }

    pub fn add(&mut self, file: &str, text: &str, mut diagnostics: Vec<Diagnostic>) {
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.as_ref().map(|span| span.start));
        if self.format == CheckFormat::Text {
            text::merge_repeated_errors(&mut diagnostics);
        }
        let (mut offset, mut position) = (0, LineColumn { line: 1, column: 1 });
        for Diagnostic { span, kind } in diagnostics {
            let span =
                span.map(|span| text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end));
            if let Some(span) = &span {
                (offset, position) = (span.start, position.after(&text[offset..span.start]));
            }
            match self.format {
                CheckFormat::Text => {
                    self.rendered += &(text::render(file, text, span, position, &kind) + "\n\n")
                }
                _ => self.entries.push(ListedFinding {
                    file: file.to_owned(),
                    start: span.map(|_| position),
                    kind,
                }),
            }
        }
    }

    pub fn finish(self, counts: &Counts) -> String {
        match self.format {
            CheckFormat::Text => self.rendered + &text::summary(counts),
            CheckFormat::Json => format!("{:#}\n", json::document(&self.entries, counts)),
            CheckFormat::Github => {
                self.entries.iter().map(github::command).chain([text::summary(counts)]).collect()
            }
            CheckFormat::Sarif => format!("{:#}\n", sarif::log(&self.entries)),
        }
    }
}

fn is_warning(kind: &DiagnosticKind) -> bool {
    matches!(kind, DiagnosticKind::Finding { finding, .. } if finding.action == Action::Warn)
}

/// A finding's pointer, with the HAR entry that it leads into.
fn place(kind: &DiagnosticKind) -> String {
    match kind {
        DiagnosticKind::Finding { finding, har_entry: Some(number) } => {
            format!("{} in entry {number}", finding.pointer).trim_start().to_owned()
        }
        DiagnosticKind::Finding { finding, .. } => finding.pointer.clone(),
        _ => String::new(),
    }
}

/// The problem, and for a finding also its remedy and its place.
fn full_message(kind: &DiagnosticKind) -> String {
    match kind {
        DiagnosticKind::Finding { finding, .. } => match place(kind) {
            place if place.is_empty() => finding.message(),
            place => format!("{} ({place})", finding.message()),
        },
        DiagnosticKind::PastLimit(problem) | DiagnosticKind::Unreadable(problem) => problem.clone(),
    }
}
