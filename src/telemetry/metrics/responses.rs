//! What the API's responses held, and what the gateway could not read.

use prometheus::{IntCounter, IntCounterVec};

use super::{labels::CappedLabel, register::Register};
use crate::{
    accounting::{ExchangeRecord, Uninspected},
    wire::Name,
};

pub(super) struct Responses {
    uninspected: [IntCounter; Uninspected::ALL.len()],
    stop_reasons: CappedCounter,
    stream_errors: CappedCounter,
    code_errors: CappedCounter,
    code_runs: IntCounter,
    partial: IntCounter,
    spliced: IntCounter,
}

/// Counts by one label whose values the API chooses.
struct CappedCounter(IntCounterVec, CappedLabel);

impl CappedCounter {
    fn count<'a>(&self, values: impl IntoIterator<Item = &'a Name>) {
        values.into_iter().for_each(|value| self.0.with_label_values(&[self.1.admit(value)]).inc());
    }
}

impl Responses {
    pub fn new(register: Register, label_values: usize) -> Self {
        let uninspected = register.counts(
            "ptc_uninspected_total",
            "Requests and responses that passed unread.",
            &["reason"],
        );
        let capped = |name, help, label| {
            CappedCounter(register.counts(name, help, &[label]), CappedLabel::new(label, label_values))
        };
        Self {
            uninspected: Uninspected::ALL.map(|reason| uninspected.with_label_values(&[reason.as_str()])),
            stop_reasons: capped("ptc_stop_reasons_total", "Responses, by stop reason.", "reason"),
            stream_errors: capped(
                "ptc_stream_errors_total",
                "Error events in streams that began with 200.",
                "type",
            ),
            code_errors: capped(
                "ptc_code_execution_errors_total",
                "Runs of code that ended with an error code.",
                "code",
            ),
            code_runs: register
                .count("ptc_code_execution_runs_total", "Runs of code, counted by their result blocks."),
            partial: register.count(
                "ptc_partial_responses_total",
                "Responses that ended early, so that their usage is counted only in part.",
            ),
            spliced: register
                .count("ptc_spliced_responses_total", "Streams into which a relay spliced a second message."),
        }
    }

    pub fn count(&self, record: &ExchangeRecord) {
        let response = &record.response;
        self.stop_reasons.count(&response.stop_reason);
        self.stream_errors.count(record.error_type.as_ref().filter(|_| record.is_accepted()));
        self.code_errors.count(&response.code_errors);
        self.code_runs.inc_by(response.code_runs);
        self.partial.inc_by(response.partial.into());
        self.spliced.inc_by(response.spliced.into());
    }

    pub fn count_uninspected(&self, reason: Uninspected) {
        self.uninspected[reason as usize].inc();
    }
}
