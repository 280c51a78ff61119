//! The metrics of trials. Their names come from the settings and the history, never from traffic.

use prometheus::{GaugeVec, IntCounterVec};

use super::register::Register;
use crate::accounting::{Arm, Member, Skipped, Trial};

pub struct TrialMetrics {
    joined: IntCounterVec,
    skipped: IntCounterVec,
    unavailable: IntCounterVec,
    stopped: GaugeVec,
}

impl TrialMetrics {
    pub(super) fn new(register: Register) -> Self {
        Self {
            joined: register.counts(
                "ptc_trial_conversations_total",
                "Conversations that joined a trial.",
                &["app", "trial", "arm"],
            ),
            skipped: register.counts(
                "ptc_trial_skipped_total",
                "New conversations that did not join their app's trial.",
                &["app", "trial", "reason"],
            ),
            unavailable: register.counts(
                "ptc_trial_unavailable_total",
                "Exchanges that were failed because a trial's arm could not be found or kept.",
                &["app"],
            ),
            stopped: register.gauges(
                "ptc_trial_stopped",
                "1 if the guard has stopped a trial that has a share above 0.",
                &["app", "trial"],
            ),
        }
    }

    pub fn start_at_zero(&self, Trial { app, name, .. }: &Trial) {
        Arm::ALL.iter().for_each(|arm| _ = self.joined.with_label_values(&[app, name, arm.as_str()]));
        Skipped::ALL.iter().for_each(|why| _ = self.skipped.with_label_values(&[app, name, why.as_str()]));
        self.unavailable.with_label_values(&[app]);
    }

    pub fn count_joined(&self, Member { trial, arm, .. }: &Member) {
        self.joined.with_label_values(&[&trial.app, &trial.name, arm.as_str()]).inc();
    }

    pub fn count_skipped(&self, trial: &Trial, why: Skipped) {
        self.skipped.with_label_values(&[&trial.app, &trial.name, why.as_str()]).inc();
    }

    pub fn count_unavailable(&self, app: &str) {
        self.unavailable.with_label_values(&[app]).inc();
    }

    pub fn set_stopped(&self, trial: &Trial, is_stopped: bool) {
        self.stopped.with_label_values(&[&trial.app, &trial.name]).set(is_stopped.into());
    }

    pub fn forget_stopped(&self) {
        self.stopped.reset();
    }
}
