//! Logs, to standard error.

use std::{fmt::Display, io::Write, panic};

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::WorkerGuard;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use super::json_log::JsonFormat;
use crate::{
    config::{LogFormat, LogLevel, Settings},
    telemetry::{LogLimiter, log_queue::LogQueue},
};

pub(super) struct Log {
    queue: LogQueue,
    guard: WorkerGuard,
}

pub(super) fn start(settings: &Settings) -> Log {
    let (queue, guard) = LogQueue::start();
    let level = match settings.log.level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    // Libraries stay at warnings, because below that they print what is on the wire.
    let targets = Targets::new().with_target("ptc_gateway", level).with_default(level.min(LevelFilter::WARN));
    let writer = queue.clone();
    let lines =
        fmt::layer().with_writer(move || writer.clone()).with_target(false).log_internal_errors(false);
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
    Log { queue, guard }
}

impl Log {
    /// Writes the last lines, and then the error that ends the process, if any.
    pub fn finish(self, error: Option<&impl Display>) {
        let Self { mut queue, guard } = self;
        for line in error.map(ToString::to_string).unwrap_or_default().lines() {
            _ = queue.write(format!("error: {line}\n").as_bytes());
        }
        drop(guard);
    }
}
