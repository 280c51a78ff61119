//! Splits a text into its JSON documents.

use super::{har, judge::Judge, report::CheckReport, shapes};
use crate::wire::{Route, json::Document};

const YAML: &str = "this looks like YAML, and check reads only JSON: a request, a tool, a list of either, a batch \
    or a HAR file. It reads no cassette, even as JSON; save a cassette's request bodies, one on each line";

/// A text is any number of JSON values, each on one line or on many.
pub(super) fn check_text(text: &str, judge: &Judge) -> CheckReport {
    let mut lines = text.lines().map(str::trim_ascii).filter(|line| !line.is_empty());
    let Some(first) = lines.clone().next() else { return CheckReport::of_file("the input is empty") };
    let mut report = CheckReport::default();
    if is_event_stream(first, lines.clone()) {
        check_events(text, judge, &mut report);
    } else if lines.find(|line| !line.starts_with('#')).is_some_and(|first| is_yaml(first, text)) {
        return CheckReport::of_file(YAML);
    } else {
        check_values(text, judge, &mut report);
    }
    if report.requests == 0 && report.diagnostics.is_empty() {
        report.add_unreadable(None, "the input holds no Messages request and no tools");
    }
    report
}

/// As an MCP server answers over HTTP.
fn is_event_stream<'a>(first: &str, mut lines: impl Iterator<Item = &'a str>) -> bool {
    is_event_field(first) && lines.any(|line| event_json(line).is_some())
}

fn is_event_field(line: &str) -> bool {
    ["event:", "data:", "id:", "retry:", ":"].iter().any(|field| line.starts_with(field))
}

/// Other data, such as the path in an `endpoint` event, holds no tools.
fn event_json(line: &str) -> Option<&str> {
    line.strip_prefix("data:").filter(|data| data.trim_ascii_start().starts_with(['{', '[']))
}

fn is_yaml(first_line: &str, text: &str) -> bool {
    let is_key = |key: &str| {
        key.trim_matches(['"', '\'']).chars().all(|c| c.is_alphanumeric() || "_-.$/ ".contains(c))
    };
    let is_mapping = |(key, rest): (&str, &str)| is_key(key) && (rest.is_empty() || rest.starts_with(' '));
    first_line == "-"
        || ["---", "%YAML", "- ", "!"].iter().any(|start| first_line.starts_with(start))
        // JSON Lines may have a stray line at the top.
        || first_line.split_once(':').is_some_and(is_mapping) && !text.lines().any(|line| line.starts_with('{'))
}

fn check_events(text: &str, judge: &Judge, report: &mut CheckReport) {
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        if let Some(data) = event_json(line) {
            report.append(shapes::check_document(data.as_bytes(), judge, Route::Messages), end - data.len());
        } else if !is_event_field(line) && !line.trim_ascii().is_empty() {
            report.add_unreadable(Some(end - line.len()), "expected a line of an event stream");
        }
    }
}

fn check_values(text: &str, judge: &Judge, report: &mut CheckReport) {
    let start_from = |offset: usize| {
        Some(text.len() - text[offset..].trim_ascii_start().len()).filter(|&at| at < text.len())
    };
    // An indented line, or one that closes a value, goes on with the line before it.
    let line_end = |offset: usize| {
        let mut ends = text[offset..].match_indices('\n').map(|(length, _)| offset + length);
        ends.find(|&end| !text[end + 1..].starts_with([' ', '\t', '}', ']'])).unwrap_or(text.len())
    };
    // In JSON Lines, unlike in one document, a broken line need not end the reading.
    let is_whole = |line: &str| line.starts_with(['{', '[']) && Document::parse(line.as_bytes()).is_ok();
    let mut lines = text.lines().filter(|line| !line.trim_ascii().is_empty());
    let is_lines = lines.next().is_some_and(|first| {
        let is_broken = || !first.starts_with('[') && Document::parse_first(text.as_bytes()).is_err();
        is_whole(first) || (lines.any(is_whole) && is_broken())
    });

    let (mut next, mut end) = (start_from(0), if is_lines { 0 } else { text.len() });
    while let Some(start) = next {
        if start >= end {
            end = line_end(start);
        }
        let mut inner = CheckReport::default();
        let resume = match Document::parse_first(&text.as_bytes()[start..end]) {
            Ok(document) => {
                match har::entries(document.root()) {
                    Some(entries) => har::check(entries, judge, &mut inner),
                    None => shapes::check(document.root(), judge, Route::Messages, &mut inner),
                }
                start + document.root().span().end
            }
            Err(error) => {
                inner.add_json_error(error);
                end
            }
        };
        report.append(inner, start);
        next = start_from(resume);
    }
}
