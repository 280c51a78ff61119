//! Logs, to standard error.

use std::{io, panic};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use super::json_log::JsonFormat;
use crate::{
    config::{LogFormat, LogLevel, Settings},
    telemetry::LogLimiter,
};

pub(super) fn start(settings: &Settings) {
    let level = match settings.log.level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    // Libraries stay at warnings, because below that they print what is on the wire.
    let targets = Targets::new().with_target("ptc_gateway", level).with_default(level.min(LevelFilter::WARN));
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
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
}
