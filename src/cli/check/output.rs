//! Prints what `check` found: as a compiler would, or as JSON.

use std::{
    env,
    io::{self, IsTerminal},
    ops::Range,
};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};

use super::{Counts, Diagnostic, DiagnosticKind, Format};
use crate::rules::Action;

/// A minified request is one long line, of which only this much is shown around a finding.
const CONTEXT_BYTES: usize = 40;
const MARKED_BYTES: usize = 70;

pub(super) struct Output {
    format: Format,
    text: String,
    findings: Vec<Value>,
    errors: Vec<Value>,
}

/// Counts lines and columns while moving forward through a text.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
    column: usize,
}

impl Cursor<'_> {
    fn advance_to(&mut self, offset: usize) {
        for character in self.text[self.offset..offset].chars() {
            (self.line, self.column) =
                if character == '\n' { (self.line + 1, 1) } else { (self.line, self.column + 1) };
        }
        self.offset = offset;
    }
}

impl Output {
    pub fn new(format: Format) -> Self {
        Self { format, text: String::new(), findings: Vec::new(), errors: Vec::new() }
    }

    pub fn add(&mut self, file: &str, text: &str, mut diagnostics: Vec<Diagnostic>) {
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.as_ref().map(|span| span.start));
        let mut cursor = Cursor { text, offset: 0, line: 1, column: 1 };
        for Diagnostic { span, kind } in diagnostics {
            let span =
                span.map(|span| text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end));
            cursor.advance_to(span.as_ref().map_or(0, |span| span.start));
            match self.format {
                Format::Text => self.text += &(render(file, &cursor, span, &kind) + "\n\n"),
                Format::Json => self.add_json(file, span.map(|_| &cursor), &kind),
            }
        }
    }

    fn add_json(&mut self, file: &str, place: Option<&Cursor>, kind: &DiagnosticKind) {
        let mut entry =
            json!({"file": file, "line": place.map(|at| at.line), "column": place.map(|at| at.column)});
        match kind {
            DiagnosticKind::Finding(finding) => {
                entry["rule"] = finding.rule.name.into();
                entry["level"] = finding.action.as_str().into();
                entry["unsure"] = finding.unsure.into();
                entry["pointer"] = finding.pointer.as_str().into();
                entry["message"] = finding.message().into();
                self.findings.push(entry);
            }
            DiagnosticKind::PastLimit(problem) | DiagnosticKind::Unreadable(problem) => {
                entry["message"] = problem.as_str().into();
                self.errors.push(entry);
            }
        }
    }

    pub fn finish(self, counts: &Counts) -> String {
        if let Format::Json = self.format {
            return format!(
                "{:#}\n",
                json!({"findings": self.findings, "errors": self.errors, "summary": counts})
            );
        }
        let totals = [
            (counts.deny, "to deny"),
            (counts.repair, "to repair"),
            (counts.warn, "to warn of"),
            (counts.not_shown, "more not shown"),
            (counts.unreadable, "unreadable"),
        ];
        let found: Vec<_> = totals
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        let found = if found.is_empty() { "nothing found".to_owned() } else { found.join(", ") };
        let plural = if counts.requests == 1 { "" } else { "s" };
        format!("{}Checked {} request{plural}: {found}.\n", self.text, counts.requests)
    }
}

fn render(file: &str, cursor: &Cursor, span: Option<Range<usize>>, kind: &DiagnosticKind) -> String {
    let is_warning = matches!(kind, DiagnosticKind::Finding(finding) if finding.action == Action::Warn);
    let level = if is_warning { Level::WARNING } else { Level::ERROR };
    let (title, label, help) = match kind {
        DiagnosticKind::Finding(finding) => {
            let note = match finding.action {
                Action::Repair => " (the gateway would repair this)",
                _ if finding.unsure => " (unsure: the API may accept this)",
                _ => "",
            };
            let title =
                level.clone().primary_title(format!("{}{note}", finding.problem)).id(finding.rule.name);
            (title, finding.pointer.as_str(), Some(Level::HELP.message(finding.rule.remedy)))
        }
        DiagnosticKind::PastLimit(problem) | DiagnosticKind::Unreadable(problem) => {
            (Level::ERROR.primary_title(problem), "", None)
        }
    };
    let is_coloured = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none();
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() }.term_width(200);
    let Some(span) = span else {
        return renderer.render(&[title.element(Origin::path(file)).elements(help)]);
    };
    // Rendered apart, since a snippet that names its file would count the column within the excerpt.
    let origin = Origin::path(file).line(cursor.line).char_column(cursor.column);
    let (excerpt, marked) = excerpt(cursor.text, span);
    let mark = AnnotationKind::Primary.span(marked).label((!label.is_empty()).then_some(label));
    let snippet = Snippet::source(excerpt).line_start(cursor.line).annotation(mark);
    let untitled = Group::with_level(level);
    let [title, origin, snippet] = [
        Group::with_title(title),
        untitled.clone().element(origin),
        untitled.element(snippet).elements(help),
    ]
    .map(|group| renderer.render(&[group]));
    let gutter = " ".repeat(cursor.line.ilog10() as usize + 1);
    format!("{title}\n{gutter}{origin}\n{snippet}")
}

/// The part of the span's first line that is worth showing, and the span within it.
fn excerpt(text: &str, span: Range<usize>) -> (String, Range<usize>) {
    let breaks = ['\n', '\r'];
    let from = text.floor_char_boundary(span.start.saturating_sub(CONTEXT_BYTES));
    let to = text.floor_char_boundary(span.end.min(span.start + MARKED_BYTES) + CONTEXT_BYTES);
    let (before, after) = (&text[from..span.start], &text[span.start..to]);
    let before = match before.rsplit_once(breaks) {
        Some((_, start_of_line)) => start_of_line.to_owned(),
        None => format!("{}{before}", if from > 0 { "..." } else { "" }),
    };
    let (after, ellipsis) = match after.split_once(breaks) {
        Some((rest_of_line, _)) => (rest_of_line, ""),
        None => (after, if to < text.len() { "..." } else { "" }),
    };
    let marked = before.len()..before.len() + span.len().min(after.len());
    (format!("{before}{after}{ellipsis}"), marked)
}
