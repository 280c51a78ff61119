//! Prints what `check` found: as a compiler would, or as JSON.

mod text;

use serde_json::{Value, json};

use self::text::render;
use super::{Counts, Diagnostic, DiagnosticKind, Format};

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
