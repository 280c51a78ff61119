//! The command line.

mod admin_client;
mod check;
mod explain;
mod figures;
mod fingerprint;
mod history;
mod misses;
mod plan;
mod report;
mod source;
mod status;
mod table;
mod trials;

use std::{
    io::{self, Write},
    num::NonZeroUsize,
    path::PathBuf,
    process::ExitCode,
};

use clap::{Args, Parser, Subcommand, ValueEnum};
use tower::BoxError;

use self::source::{HistorySource, SourceFlags};
use crate::{
    config::{AppSettings, Mode, Settings, SettingsError, Sources},
    history::{Dimension, Filter, PeriodQuery, TimeQuery},
    rules::{self, Levels},
    server,
};

/// Settings or input that cannot be used. clap exits with the same.
const BAD_INPUT: u8 = 2;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gateway
    Serve {
        /// Where applications connect [default: 127.0.0.1:8787]
        #[arg(long, value_name = "ADDRESS")]
        listen: Option<String>,
        /// Where probes, metrics and the status page are served [default: 127.0.0.1:9787]
        #[arg(long, value_name = "ADDRESS")]
        admin_listen: Option<String>,
        /// The API, with a path prefix if it has one [default: https://api.anthropic.com]
        #[arg(long, value_name = "URL")]
        upstream: Option<String>,
        /// Whether to refuse and repair, or only to warn [default: enforce]
        #[arg(long, value_parser = ["enforce", "observe"])]
        mode: Option<String>,
        #[command(flatten)]
        settings: SettingsFlag,
    },
    /// Judge saved requests and tools by the same rules, offline
    #[command(
        after_help = "Exits 0 when clean or only warned, 1 where a rule would deny or repair, 2 on unreadable input."
    )]
    Check {
        /// Requests, a batch, tools (also MCP's and OpenAI's), a HAR file, or a directory; - for standard input
        #[arg(value_name = "FILE", default_value = "-")]
        files: Vec<PathBuf>,
        /// Use the mode and the rules' levels of this app in the settings
        #[arg(long, value_name = "NAME")]
        app: Option<String>,
        #[command(flatten)]
        options: check::Options,
        #[command(flatten)]
        settings: SettingsFlag,
    },
    /// List the rules, or explain one
    Rules {
        name: Option<String>,
        /// Print the manual of all rules
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
    /// Show cost and savings: a running gateway's since its start, or the history's for a period
    #[command(
        after_help = "A period, a name, --by, --limit, --history or --format csv reports from the history."
    )]
    Report {
        /// The period's start: a month or a date in history.time_zone, a timestamp, or a span back from now such as 7d
        #[arg(long, value_name = "TIME")]
        since: Option<TimeQuery>,
        /// The period's end, which is not part of it
        #[arg(long, value_name = "TIME")]
        until: Option<TimeQuery>,
        #[command(flatten)]
        filter: Filter,
        /// What the rows are, separated by commas
        #[arg(long, value_name = "DIMENSIONS", value_delimiter = ',')]
        by: Vec<Dimension>,
        /// List only so many of the dearest rows
        #[arg(long, value_name = "ROWS")]
        limit: Option<NonZeroUsize>,
        #[arg(long, default_value = "text")]
        format: report::ReportFormat,
        #[command(flatten)]
        source: SourceFlags,
    },
    /// Show one request or one conversation from the history
    Explain {
        /// A request's id, or a conversation's
        id: String,
        /// Only this app's turns, where several use the id
        #[arg(long, value_name = "NAME")]
        app: Option<String>,
        #[arg(long, default_value = "text")]
        format: Format,
        #[command(flatten)]
        source: SourceFlags,
    },
    /// List the steps that would lower each app's bill, the best first
    Plan {
        /// The start of the traffic to go by [default: 30 days before the last request]
        #[arg(long, value_name = "TIME")]
        since: Option<TimeQuery>,
        #[arg(long, default_value = "text")]
        format: Format,
        #[command(flatten)]
        source: SourceFlags,
    },
    /// Correct, copy or erase what the history holds
    #[command(subcommand)]
    History(history::HistoryCommand),
    /// Print the fingerprint of each API key on standard input, for an app's `keys`
    Fingerprint,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Args)]
struct SettingsFlag {
    /// A TOML file of settings. PTC_GATEWAY__SECTION__KEY variables override it, and flags those
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsFlag {
    /// `flags` are each a flag, the key that it sets, and its value.
    fn sources(self, flags: &[(&str, &str, Option<String>)]) -> Sources {
        let sources = self.config.into_iter().fold(Sources::default().environment(), Sources::file);
        let given = flags.iter().filter_map(|(flag, key, value)| Some((flag, key, value.as_ref()?)));
        given.fold(sources, |sources, (flag, key, value)| sources.flag(flag, key, value))
    }
}

/// The binary's `main`.
pub fn run(trim: server::TrimHeap) -> ExitCode {
    execute(Cli::parse().command, trim).unwrap_or_else(|error| {
        error.to_string().lines().for_each(|line| eprintln!("error: {line}"));
        if error.is::<SettingsError>() || error.is::<BadInput>() {
            BAD_INPUT.into()
        } else {
            ExitCode::FAILURE
        }
    })
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BadInput(String);

fn levels_of(settings: &Settings, app: Option<&str>) -> Result<Levels, BadInput> {
    let named = |name| {
        settings.apps.get(name).ok_or_else(|| {
            let known: Vec<_> = settings.apps.keys().collect();
            BadInput(format!("--app: the settings have no app {name:?}; their apps are {known:?}"))
        })
    };
    // `server.mode` does not apply: it could make every check pass.
    Ok(settings.enforcement(app.map(named).transpose()?.unwrap_or(&AppSettings::default()), Mode::Enforce).1)
}

fn execute(command: Command, trim: server::TrimHeap) -> Result<ExitCode, BoxError> {
    let (output, code) = match command {
        Command::Serve { listen, admin_listen, upstream, mode, settings } => {
            let sources = settings.sources(&[
                ("--listen", "server.listen", listen),
                ("--admin-listen", "server.admin_listen", admin_listen),
                ("--upstream", "upstream.url", upstream),
                ("--mode", "server.mode", mode),
            ]);
            let settings = sources.load()?;
            return Ok(server::serve(sources, settings, trim));
        }
        Command::Check { files, app, options, settings } => {
            check::run(&files, &options, levels_of(&settings.sources(&[]).load()?, app.as_deref())?)?
        }
        Command::Rules { name: Some(name), .. } => {
            let unknown = || BadInput(format!("no rule is named {name:?}; `ptc-gateway rules` lists them"));
            (rules::explain(rules::named(&name).ok_or_else(unknown)?), 0)
        }
        Command::Rules { markdown, .. } => (if markdown { rules::manual() } else { rules::list() }, 0),
        Command::Report { since, until, filter, by, limit, format, source } => {
            let period = PeriodQuery { since, until };
            let is_bare = period == PeriodQuery::default()
                && filter == Filter::default()
                && by.is_empty()
                && limit.is_none();
            let output = match (source.resolve()?, format) {
                (HistorySource::Gateway(admin), report::ReportFormat::Text) if is_bare => {
                    status::run(admin, Format::Text)
                }
                (HistorySource::Gateway(admin), report::ReportFormat::Json) if is_bare => {
                    status::run(admin, Format::Json)
                }
                (source, format) => report::run(&source, period, &filter, by, limit, format),
            };
            (output?, 0)
        }
        Command::Explain { id, app, format, source } => {
            (explain::run(&source.resolve()?, &id, app.as_deref(), format)?, 0)
        }
        Command::Plan { since, format, source } => {
            (plan::run(&source.resolve()?, PeriodQuery { since, until: None }, format)?, 0)
        }
        Command::History(command) => (history::run(command)?, 0),
        Command::Fingerprint => (fingerprint::run()?, 0),
    };
    match io::stdout().write_all(output.as_bytes()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code.into()),
    }
}
