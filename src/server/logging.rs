//! Logs, to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
    panic,
    time::Duration,
};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use super::json_log::JsonFormat;
use crate::{
    config::{LogFormat, LogLevel, Settings},
    telemetry::{LOG_QUEUE, LogLimiter},
};

/// At the exit, the longest wait for standard error to take the last lines.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) fn start(settings: &Settings) -> io::Result<()> {
    LOG_QUEUE.start()?;
    let level = match settings.log.level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    // Libraries stay at warnings, because below that they print what is on the wire.
    let targets = Targets::new().with_target("ptc_gateway", level).with_default(level.min(LevelFilter::WARN));
    let lines = fmt::layer().with_writer(|| &LOG_QUEUE).with_target(false).log_internal_errors(false);
    let lines = match settings.log.format {
        LogFormat::Text => lines.boxed(),
        LogFormat::Json => lines.event_format(JsonFormat).boxed(),
    };
    tracing_subscriber::registry().with(targets).with(lines).init();

    // A panic's message may quote the text that caused it, so only its location is logged.
    let limiter = LogLimiter::default();
    panic::set_hook(Box::new(move |panic| {
        if let Some(left_out) = limiter.admit("panic") {
            tracing::error!(
                at = panic.location().map(ToString::to_string),
                left_out,
                "a bug: the gateway panicked"
            );
        }
    }));
    Ok(())
}

/// Writes the last lines, and then the error that ends the process, if any.
pub(super) fn finish(error: Option<&impl Display>) {
    for line in error.map(ToString::to_string).unwrap_or_default().lines() {
        _ = (&LOG_QUEUE).write(format!("error: {line}\n").as_bytes());
    }
    LOG_QUEUE.drain(DRAIN_TIMEOUT);
}
