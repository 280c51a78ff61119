//! The metrics that only a gateway which signs requests has.

use jiff::Timestamp;
use prometheus::Gauge;

use super::register::{Countdown, Register};

pub struct AwsCredentialMetrics {
    expiry: Option<Countdown>,
    failing: Gauge,
}

impl AwsCredentialMetrics {
    pub(super) fn new(register: Register, do_expire: bool) -> Self {
        let help = "Time until the gateway's AWS credentials expire.";
        Self {
            expiry: do_expire.then(|| register.countdown("ptc_aws_credentials_expiry_seconds", help)),
            failing: register.gauge(
                "ptc_aws_credentials_refresh_failing",
                "1 while the last try to refresh the AWS credentials has failed.",
            ),
        }
    }

    pub fn refreshed(&self, expiry: Option<Timestamp>) {
        if let Some((countdown, expiry)) = self.expiry.as_ref().zip(expiry) {
            countdown.set(expiry);
        }
        self.failing.set(0.0);
    }

    pub fn failed(&self) {
        self.failing.set(1.0);
    }
}
