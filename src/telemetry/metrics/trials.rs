//! The metrics of trials. Their names come from the settings and the history, never from traffic.

use prometheus::{GaugeVec, IntCounterVec};

use super::register::Register;
use crate::{
    accounting::{Arm, FallbackCause, LeaveCause, Place, Skipped, Trial},
    wire::{Name, OTHER},
};

pub struct TrialMetrics {
    joined: IntCounterVec,
    skipped: IntCounterVec,
    fallbacks: IntCounterVec,
    left: IntCounterVec,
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
            fallbacks: register.counts(
                "ptc_trial_fallbacks_total",
                "Scripts that were left out, so that their calls reached the API as direct calls.",
                &["app", "trial", "cause"],
            ),
            left: register.counts(
                "ptc_trial_left_total",
                "Conversations of a changed arm that went on with their own tools.",
                &["app", "cause"],
            ),
            unavailable: register.counts(
                "ptc_trial_unavailable_total",
                "Requests that got a 503 because they may be in a trial, and could not be read in time.",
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
        FallbackCause::ALL
            .iter()
            .for_each(|cause| _ = self.fallbacks.with_label_values(&[app, name, cause.as_str()]));
        let causes = LeaveCause::ALL.into_iter().filter(|&cause| cause != LeaveCause::LeftEarlier);
        causes.for_each(|cause| _ = self.left.with_label_values(&[app, cause.as_str()]));
        self.unavailable.with_label_values(&[app]);
    }

    /// Those that have joined it, and those that have not.
    pub fn new_conversations(
        &self,
        Trial { app, name, .. }: &Trial,
    ) -> (u64, impl Iterator<Item = (Skipped, u64)>) {
        let count = |counter: &IntCounterVec, last: &str| counter.with_label_values(&[app, name, last]).get();
        let skipped = Skipped::ALL.map(|why| (why, count(&self.skipped, why.as_str())));
        (Arm::ALL.iter().map(|arm| count(&self.joined, arm.as_str())).sum(), skipped.into_iter())
    }

    pub fn count_joined(&self, Place { trial, arm }: &Place) {
        self.joined.with_label_values(&[&trial.app, &trial.name, arm.as_str()]).inc();
    }

    pub fn count_skipped(&self, trial: &Trial, why: Skipped) {
        self.skipped.with_label_values(&[&trial.app, &trial.name, why.as_str()]).inc();
    }

    pub fn count_fallback(&self, trial: &Trial, cause: FallbackCause) {
        self.fallbacks.with_label_values(&[&trial.app, &trial.name, cause.as_str()]).inc();
    }

    /// `app` is `None` if it has no trial that this gateway knows of, since its name may then come from traffic.
    pub fn count_left(&self, app: Option<&Name>, cause: LeaveCause) {
        self.left.with_label_values(&[app.map_or(OTHER, Name::as_str), cause.as_str()]).inc();
    }

    /// `app` is as for [`Self::count_left`].
    pub fn count_unavailable(&self, app: Option<&Name>) {
        self.unavailable.with_label_values(&[app.map_or(OTHER, Name::as_str)]).inc();
    }

    pub fn set_stopped(&self, trial: &Trial, is_stopped: bool) {
        self.stopped.with_label_values(&[&trial.app, &trial.name]).set(is_stopped.into());
    }

    pub fn forget_stopped(&self) {
        self.stopped.reset();
    }
}
