//! The command line.

mod check;
mod figures;
mod status;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Args, Parser, Subcommand, ValueEnum};
use tower::BoxError;

use crate::{
    config::{SettingsError, Sources},
    rules, server,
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
        settings: SettingsFile,
    },
    /// Judge saved requests by the same rules, offline
    #[command(
        after_help = "Exits 0 when clean or only warned, 1 where a rule would deny or repair, 2 on unreadable input."
    )]
    Check {
        /// A request, a tools array, a Message Batches body, or JSON Lines of these; - for standard input
        #[arg(value_name = "FILE", default_value = "-")]
        files: Vec<PathBuf>,
        #[arg(long, default_value = "text")]
        format: Format,
        #[command(flatten)]
        settings: SettingsFile,
    },
    /// List the rules, or explain one
    Rules {
        name: Option<String>,
        /// Print the manual of all rules
        #[arg(long, conflicts_with = "name")]
        markdown: bool,
    },
    /// Show a running gateway's savings, cost and advice
    Report {
        /// Its admin port [default: 127.0.0.1:9787]
        #[arg(long, value_name = "ADDRESS")]
        admin_listen: Option<String>,
        #[arg(long, default_value = "text")]
        format: Format,
        #[command(flatten)]
        settings: SettingsFile,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Args)]
struct SettingsFile {
    /// A TOML file of settings. PTC_GATEWAY__SECTION__KEY variables override it, and flags those
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsFile {
    /// `flags` are each a flag, the key that it sets, and its value.
    fn sources(self, flags: &[(&str, &str, Option<String>)]) -> Sources {
        let sources = self.config.into_iter().fold(Sources::default().environment(), Sources::file);
        let given = flags.iter().filter_map(|(flag, key, value)| Some((flag, key, value.as_ref()?)));
        given.fold(sources, |sources, (flag, key, value)| sources.flag(flag, key, value))
    }
}

/// The binary's `main`.
pub fn run() -> ExitCode {
    execute(Cli::parse().command).unwrap_or_else(|error| {
        error.to_string().lines().for_each(|line| eprintln!("error: {line}"));
        if error.is::<SettingsError>() || error.is::<UnknownRule>() {
            BAD_INPUT.into()
        } else {
            ExitCode::FAILURE
        }
    })
}

#[derive(Debug, thiserror::Error)]
#[error("no rule is named {0:?}; `ptc-gateway rules` lists them")]
struct UnknownRule(String);

fn execute(command: Command) -> Result<ExitCode, BoxError> {
    let (output, code) = match command {
        Command::Serve { listen, admin_listen, upstream, mode, settings } => {
            let sources = settings.sources(&[
                ("--listen", "server.listen", listen),
                ("--admin-listen", "server.admin_listen", admin_listen),
                ("--upstream", "upstream.url", upstream),
                ("--mode", "server.mode", mode),
            ]);
            let settings = sources.load()?;
            server::serve(sources, settings)?;
            return Ok(ExitCode::SUCCESS);
        }
        Command::Check { files, format, settings } => {
            check::run(&files, format, &settings.sources(&[]).load()?.levels())
        }
        Command::Rules { name: Some(name), .. } => {
            (rules::explain(rules::named(&name).ok_or(UnknownRule(name))?), 0)
        }
        Command::Rules { markdown, .. } => (if markdown { rules::manual() } else { rules::list() }, 0),
        Command::Report { admin_listen, format, settings } => {
            let settings =
                settings.sources(&[("--admin-listen", "server.admin_listen", admin_listen)]).load()?;
            (status::run(server::dialable(settings.server.admin_listen), format)?, 0)
        }
    };
    match io::stdout().write_all(output.as_bytes()) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(code.into()),
    }
}
