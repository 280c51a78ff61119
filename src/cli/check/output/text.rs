//! `--format text`: diagnostics as a compiler would print them.

use std::{
    env,
    io::{self, IsTerminal},
    ops::Range,
};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use foldhash::HashMap;

use super::{Counts, Diagnostic, DiagnosticKind, LineColumn, is_warning, place};
use crate::{cli::figures::counted, rules::Action};

/// A minified request is one long line, of which only this much is shown around a finding.
const CONTEXT_BYTES: usize = 40;
const MARKED_BYTES: usize = 70;

/// Keeps the first of each error that a file has several times, and says how many more there are.
pub(super) fn merge_repeated_errors(diagnostics: &mut Vec<Diagnostic>) {
    let mut counts: HashMap<String, usize> = HashMap::default();
    diagnostics.retain(|diagnostic| {
        let DiagnosticKind::Unreadable(problem) = &diagnostic.kind else { return true };
        *counts.entry(problem.clone()).and_modify(|repeats| *repeats += 1).or_default() == 0
    });
    for diagnostic in diagnostics {
        if let DiagnosticKind::Unreadable(problem) = &mut diagnostic.kind
            && let repeats @ 1.. = counts[problem]
        {
            *problem += &format!(" (and {repeats} more in this file)");
        }
    }
}

pub(super) fn summary(counts: &Counts) -> String {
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
    let mut lines = Vec::new();
    if let Some(assumed) = counts.assumed_programmatic {
        lines.push(format!(
            "Assumed a code caller for {assumed} of {}.",
            counted(counts.tools as u64, "tool")
        ));
    }
    if counts.skipped_files > 0 {
        lines.push(format!("Skipped {} of another type.", counted(counts.skipped_files as u64, "file")));
    }
    if counts.fixed > 0 {
        lines.push(format!("Made {}.", counted(counts.fixed as u64, "repair")));
    }
    lines.push(format!("Checked {}: {found}.\n", counted(counts.requests as u64, "request")));
    lines.join("\n")
}

pub(super) fn render(
    file: &str,
    text: &str,
    span: Option<Range<usize>>,
    start: LineColumn,
    kind: &DiagnosticKind,
) -> String {
    let level = if is_warning(kind) { Level::WARNING } else { Level::ERROR };
    let label = place(kind);
    let (title, help) = match kind {
        DiagnosticKind::Finding { finding, .. } => {
            let note = match finding.action {
                Action::Repair => " (the gateway would repair this, and --fix does)",
                _ if finding.unsure => " (unsure: the API may accept this)",
                _ => "",
            };
            let title =
                level.clone().primary_title(format!("{}{note}", finding.problem)).id(finding.rule.name);
            (title, Some(Level::HELP.message(finding.rule.remedy)))
        }
        DiagnosticKind::PastLimit(problem) | DiagnosticKind::Unreadable(problem) => {
            (Level::ERROR.primary_title(problem), None)
        }
    };
    let is_coloured = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none();
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() }.term_width(200);
    let Some(span) = span else {
        return renderer.render(&[title.element(Origin::path(file)).elements(help)]);
    };
    // Rendered apart, since a snippet that names its file would count the column within the excerpt.
    let origin = Origin::path(file).line(start.line).char_column(start.column);
    let (excerpt, marked) = excerpt(text, span);
    let mark = AnnotationKind::Primary.span(marked).label((!label.is_empty()).then_some(&label));
    let snippet = Snippet::source(excerpt).line_start(start.line).annotation(mark);
    let untitled = Group::with_level(level);
    let [title, origin, snippet] = [
        Group::with_title(title),
        untitled.clone().element(origin),
        untitled.element(snippet).elements(help),
    ]
    .map(|group| renderer.render(&[group]));
    let gutter = " ".repeat(start.line.ilog10() as usize + 1);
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
