//! `ptc-gateway check`: the rules, offline, on saved requests and tools.

mod files;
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
    output::{Format, Output, STDIN},
    report::{Counts, Report},
};
use super::BAD_INPUT;
use crate::rules::Levels;

#[derive(Args)]
pub(super) struct Options {
    #[arg(long, default_value = "text")]
    format: Format,
    /// Exit 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    /// Judge each tool of your own that has no allowed_callers as if only code could call it
    #[arg(long)]
    assume_programmatic: bool,
}

/// Returns what to print and the exit code.
pub(super) fn run(paths: &[PathBuf], options: &Options, levels: Levels) -> (String, u8) {
    let (judge, listing) = (Judge::new(levels, options.assume_programmatic), files::list(paths));
    let mut output = Output::new(options.format);
    let mut counts = Counts {
        assumed_programmatic: options.assume_programmatic.then_some(0),
        skipped_files: listing.skipped,
        ..Counts::default()
    };
    for (file, problem) in listing.files {
        let name = if file == Path::new("-") { STDIN.to_owned() } else { file.display().to_string() };
        let bytes = problem.map_or_else(|| files::read(&file), Err);
        let text = bytes.as_deref().map(|bytes| UTF_8.decode(bytes).0).unwrap_or_default();
        let report = match &bytes {
            Ok(_) => input::check_text(&text, &judge),
            Err(error) => Report::of_file(error),
        };
        counts.add(&report);
        output.add(&name, &text, report.diagnostics);
    }
    let fails = counts.deny + counts.repair > 0 || options.deny_warnings && counts.warn > 0;
    let code = if counts.unreadable > 0 { BAD_INPUT } else { u8::from(fails) };
    (output.finish(&counts), code)
}
