//! `ptc-gateway check`: the rules, offline, on saved requests.

mod input;
mod output;

use std::{
    fs,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use self::output::Output;
use super::{BAD_INPUT, Format};
use crate::{
    rules::{Action, Case, Finding, Levels, Recall, judge},
    wire::{Request, Route, schema::MAX_LEVELS},
};

/// The largest Message Batches body.
const MAX_INPUT_BYTES: u64 = 256 << 20;
const FINDINGS_PER_REQUEST: usize = 100;

/// One thing to tell about a place in a file.
struct Remark {
    /// Absent when it is about the file as a whole.
    span: Option<Range<usize>>,
    about: About,
}

enum About {
    Finding(Finding),
    PastLimit(String),
    Unreadable(String),
}

/// `deny`, `repair` and `warn` count the findings that are told. The gravest are told first.
#[derive(Default, serde::Serialize)]
struct Tally {
    requests: usize,
    deny: usize,
    repair: usize,
    warn: usize,
    unreadable: usize,
    not_shown: usize,
}

/// Returns what to print and the exit code.
pub(super) fn run(files: &[PathBuf], format: Format, levels: &Levels) -> (String, u8) {
    let (mut output, mut tally) = (Output::new(format), Tally::default());
    for file in files {
        let name = if file == "-" { "<stdin>".to_owned() } else { file.display().to_string() };
        let mut remarks = Vec::new();
        let bytes = read(file).unwrap_or_else(|error| {
            remarks.push(Remark { span: None, about: About::Unreadable(error.to_string()) });
            Vec::new()
        });
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        if remarks.is_empty() {
            input::each_request(&text, &mut |found| match found {
                Ok((request, offset)) => remarks.extend(check(request, offset, levels, &mut tally)),
                Err(remark) => remarks.push(remark),
            });
        }
        tally.unreadable +=
            remarks.iter().filter(|remark| matches!(remark.about, About::Unreadable(_))).count();
        output.add(&name, &text, remarks);
    }
    let code = if tally.unreadable > 0 { BAD_INPUT } else { u8::from(tally.deny + tally.repair > 0) };
    (output.finish(&tally), code)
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
fn check(request: &Request, offset: usize, levels: &Levels, tally: &mut Tally) -> Vec<Remark> {
    let placed = |span: Range<usize>| Some(offset + span.start..offset + span.end);
    tally.requests += 1;
    if let Some(schema) = request.too_deep_schema() {
        tally.deny += 1;
        let problem = format!("this programmatic tool's schema nests deeper than {MAX_LEVELS} levels");
        return vec![Remark { span: placed(schema.member_span()), about: About::PastLimit(problem) }];
    }

    let verdict =
        judge(&Case::new(request, Route::Messages, Recall::default()), levels, FINDINGS_PER_REQUEST);
    let found: usize = verdict.rulings.iter().map(|ruling| ruling.count).sum();
    tally.not_shown += found - verdict.findings.len();
    let remarks = verdict.findings.into_iter().map(|finding| {
        *match finding.action {
            Action::Deny => &mut tally.deny,
            Action::Repair => &mut tally.repair,
            Action::Warn => &mut tally.warn,
        } += 1;
        Remark { span: placed(finding.span.clone()), about: About::Finding(finding) }
    });
    remarks.collect()
}
