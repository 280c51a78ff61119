//! The metrics that only a gateway with TLS on its proxy port has.

use std::ops::Range;

use jiff::Timestamp;
use prometheus::{Gauge, IntCounter};

use super::register::{Countdown, Register};
use crate::accounting::HandshakeFailure;

pub struct TlsMetrics {
    expiry: Countdown,
    lifetime: Gauge,
    rejected: Gauge,
    failures: [IntCounter; HandshakeFailure::ALL.len()],
}

impl TlsMetrics {
    pub(super) fn new(register: Register) -> Self {
        let failures =
            register.counts("ptc_tls_handshake_failures_total", "TLS handshakes that failed.", &["reason"]);
        Self {
            expiry: register.countdown(
                "ptc_tls_certificate_expiry_seconds",
                "Time until the served certificate expires.",
            ),
            lifetime: register.gauge(
                "ptc_tls_certificate_lifetime_seconds",
                "The whole time for which the served certificate is valid.",
            ),
            rejected: register
                .gauge("ptc_tls_files_rejected", "1 while the TLS files on disk are not the ones in use."),
            failures: HandshakeFailure::ALL.map(|reason| failures.with_label_values(&[reason.as_str()])),
        }
    }

    pub fn set_validity(&self, validity: &Range<Timestamp>) {
        self.expiry.set(validity.end);
        self.lifetime.set(validity.end.duration_since(validity.start).as_secs_f64());
    }

    pub fn set_rejected(&self, is_rejected: bool) {
        self.rejected.set(is_rejected.into());
    }

    pub fn count_failure(&self, reason: HandshakeFailure) {
        self.failures[reason as usize].inc();
    }
}
