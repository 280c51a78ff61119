//! What the gateway reports about its traffic: Prometheus metrics, log lines and OTLP spans.

mod log_limiter;
pub mod metrics;
#[cfg(feature = "otlp")]
pub mod otlp;

pub use log_limiter::LogLimiter;
