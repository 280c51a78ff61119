//! `ptc-gateway check`: the rules, offline, on saved requests.

mod input;
mod output;
mod report;

use std::{
    fs,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use clap::Args;

use self::{
    output::{Format, Output, STDIN},
    report::{Counts, Diagnostic, DiagnosticKind},
};
use super::BAD_INPUT;
use crate::{
    rules::{Action, Levels, PriorState, RuleContext, evaluate},
    wire::{Request, Route, schema::MAX_LEVELS},
};

/// The largest Message Batches body.
const MAX_INPUT_BYTES: u64 = 256 << 20;
const FINDINGS_PER_REQUEST: usize = 100;

#[derive(Args)]
pub(super) struct Options {
    #[arg(long, default_value = "text")]
    format: Format,
    /// Exit 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

/// Returns what to print and the exit code.
pub(super) fn run(files: &[PathBuf], options: &Options, levels: &Levels) -> (String, u8) {
    let (mut output, mut counts) = (Output::new(options.format), Counts::default());
    for file in files {
        let name = if file == "-" { STDIN.to_owned() } else { file.display().to_string() };
        let mut diagnostics = Vec::new();
        let bytes = read(file).unwrap_or_else(|error| {
            diagnostics.push(Diagnostic { span: None, kind: DiagnosticKind::Unreadable(error.to_string()) });
            Vec::new()
        });
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        if diagnostics.is_empty() {
            input::each_request(&text, &mut |found| match found {
                Ok((request, offset)) => diagnostics.extend(check(request, offset, levels, &mut counts)),
                Err(diagnostic) => diagnostics.push(diagnostic),
            });
        }
        counts.unreadable += diagnostics
            .iter()
            .filter(|diagnostic| matches!(diagnostic.kind, DiagnosticKind::Unreadable(_)))
            .count();
        output.add(&name, &text, diagnostics);
    }
    let fails = counts.deny + counts.repair > 0 || options.deny_warnings && counts.warn > 0;
    let code = if counts.unreadable > 0 { BAD_INPUT } else { u8::from(fails) };
    (output.finish(&counts), code)
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(io::stdin()) } else { Box::new(fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(io::Error::other("the input is over 256 MiB; split it"));
    }
    Ok(bytes)
}

/// `offset` is where in the file the request's document starts.
fn check(request: &Request, offset: usize, levels: &Levels, counts: &mut Counts) -> Vec<Diagnostic> {
    let placed = |span: Range<usize>| Some(offset + span.start..offset + span.end);
    counts.requests += 1;
    if let Some(schema) = request.too_deep_schemas().next() {
        counts.deny += 1;
        let problem = format!("this programmatic tool's schema nests deeper than {MAX_LEVELS} levels");
        return vec![Diagnostic {
            span: placed(schema.member_span()),
            kind: DiagnosticKind::PastLimit(problem),
        }];
    }

    let verdict = evaluate(
        &RuleContext::new(request, Route::Messages, PriorState::default()),
        levels,
        FINDINGS_PER_REQUEST,
    );
    let found: usize = verdict.by_rule.iter().map(|result| result.count).sum();
    counts.not_shown += found - verdict.findings.len();
    let diagnostics = verdict.findings.into_iter().map(|finding| {
        *match finding.action {
            Action::Deny => &mut counts.deny,
            Action::Repair => &mut counts.repair,
            Action::Warn => &mut counts.warn,
        } += 1;
        Diagnostic { span: placed(finding.span.clone()), kind: DiagnosticKind::Finding { finding } }
    });
    diagnostics.collect()
}
