//! How far the estimate's tokens are from the API's own count of the same text.

use prometheus::{Counter, GaugeVec, IntCounter};

use super::register::Register;
use crate::{accounting::Generation, wire::TextKind};

#[derive(Clone)]
pub struct CalibrationMetrics {
    measured: IntCounter,
    failed: IntCounter,
    counted: Counter,
    estimated: Counter,
    error: GaugeVec,
    bytes_per_token: GaugeVec,
}

impl CalibrationMetrics {
    pub(super) fn new(register: Register) -> Self {
        let samples = register.counts(
            "ptc_calibrations_total",
            "Programmatic results sent to count_tokens.",
            &["outcome"],
        );
        Self {
            measured: samples.with_label_values(&["measured"]),
            failed: samples.with_label_values(&["failed"]),
            counted: register.sum(
                "ptc_calibration_counted_tokens_total",
                "Sampled results' tokens, as the API counted them.",
            ),
            estimated: register.sum(
                "ptc_calibration_estimated_tokens_total",
                "Sampled results' tokens, as estimated beforehand.",
            ),
            error: register.gauges(
                "ptc_calibration_error_ratio",
                "Estimated over counted tokens, less one. Absent before the first sample.",
                &[],
            ),
            bytes_per_token: register.gauges(
                "ptc_calibration_bytes_per_token",
                "The ratio that the estimate uses, where samples have been taken.",
                &["generation", "kind"],
            ),
        }
    }

    pub fn failed(&self) {
        self.failed.inc();
    }

    /// `error` is over all samples so far.
    pub fn measured(&self, estimated: f64, counted: f64, error: f64) {
        self.estimated.inc_by(estimated);
        self.counted.inc_by(counted);
        self.error.with_label_values::<&str>(&[]).set(error);
        self.measured.inc();
    }

    pub fn uses(&self, generation: Generation, kind: TextKind, bytes_per_token: f64) {
        let kind = match kind {
            TextKind::Data => "data",
            TextKind::Code => "code",
            TextKind::Prose => "prose",
        };
        self.bytes_per_token.with_label_values(&[generation.as_str(), kind]).set(bytes_per_token);
    }
}
