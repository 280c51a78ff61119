//! The consumers that turn records into Prometheus metrics, log lines and OTLP spans.

mod log_limiter;
pub mod log_queue;
pub mod metrics;
#[cfg(feature = "otlp")]
pub mod otlp;
mod request_log;
mod warning_log;

pub use log_limiter::LogLimiter;
pub use request_log::{JSON_FIELDS, RequestLog};
pub use warning_log::WarningLog;
