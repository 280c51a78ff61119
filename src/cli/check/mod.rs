//! `ptc-gateway check`: the rules, offline, on saved requests and tools.

mod files;
mod fix;
mod har;
mod input;
mod judge;
mod offsets;
mod output;
mod report;
mod shapes;
mod tools;

use std::path::{Path, PathBuf};

use clap::Args;
use encoding_rs::UTF_8;

use self::{
    judge::Judge,
    output::{CheckFormat, Output, STDIN},
    report::{CheckReport, Counts},
};
use super::{BAD_INPUT, BadInput};
use crate::rules::Levels;

#[derive(Args)]
pub(super) struct Options {
    #[arg(long, default_value = "text")]
    format: CheckFormat,
    /// Exit 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Judge each tool of your own that has no allowed_callers as if only code could call it
    #[arg(long)]
    assume_programmatic: bool,
    /// Make the repairs that need no earlier response, in the files themselves
    #[arg(long)]
    fix: bool,
}

/// Returns what to print and the exit code.
pub(super) fn run(paths: &[PathBuf], options: &Options, levels: Levels) -> Result<(String, u8), BadInput> {
    if options.fix && paths.iter().any(|path| path == "-") {
        return Err(BadInput(
            "--fix needs a file or a directory, and cannot change standard input".to_owned(),
        ));
    }
    let listing = files::list(paths);
    let mut checker = Checker {
        judge: Judge::new(levels, options.assume_programmatic),
        output: Output::new(options.format),
        counts: Counts {
            assumed_programmatic: options.assume_programmatic.then_some(0),
            skipped_files: listing.skipped,
            ..Counts::default()
        },
    };
    for (file, problem) in listing.files {
        match problem.map_or_else(|| files::read(&file), Err) {
            Ok(bytes) => checker.check(&file, &bytes, options.fix),
            Err(error) => checker.add(&file, "", CheckReport::of_file(error)),
        }
    }
    let Checker { output, counts, .. } = checker;
    let fails = counts.deny + counts.repair > 0 || options.deny_warnings && counts.warn > 0;
    let code = if counts.unreadable > 0 { BAD_INPUT } else { u8::from(fails) };
    Ok((output.finish(&counts), code))
}

struct Checker {
    judge: Judge,
    output: Output,
    counts: Counts,
}

impl Checker {
    fn check(&mut self, file: &Path, bytes: &[u8], may_fix: bool) {
        let (text, ..) = UTF_8.decode(bytes);
        let mut report = input::check_text(&text, &self.judge);
        if may_fix && !report.edits.is_empty() {
            match fix::apply(file, bytes, &text, report.edits.clone()) {
                Ok(fixed) => {
                    // Each repair removes one key, and some put it elsewhere.
                    self.counts.fixed += report.edits.iter().filter(|edit| edit.text.is_empty()).count();
                    // Again, since what is left has moved.
                    return self.check(file, &fixed, false);
                }
                Err(error) => report.add_unreadable(None, format!("could not fix this file: {error}")),
            }
        }
        self.add(file, &text, report);
    }

    fn add(&mut self, file: &Path, text: &str, report: CheckReport) {
        self.counts.add(&report);
        let name = if file == "-" { STDIN.to_owned() } else { file.display().to_string() };
        self.output.add(&name, text, report.diagnostics);
    }
}
