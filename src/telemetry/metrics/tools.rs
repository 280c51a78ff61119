//! Each tool's calls, results, missed deadlines and share of the estimate.

use std::sync::{Arc, OnceLock};

use prometheus::{Histogram, HistogramVec, IntCounter, IntCounterVec};

use super::{
    amounts::{AmountMetrics, AmountSeries, SAVING_PARTS, SavingMetrics, SavingSeries, saving_parts},
    labels::{ByApp, CappedLabel},
    register::Register,
};
use crate::{
    accounting::{Amount, CallCounts, ExchangeRecord, MissedDeadline, Saving, ToolActivity, Wait, WaitCause},
    wire::{Name, UNKNOWN},
};

const WAIT_SECONDS: &[f64] = &[0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 180.0, 240.0, 300.0, 600.0];

pub(super) struct Tools {
    by_app: ByApp<ToolSeries>,
    calls: IntCounterVec,
    ignored: IntCounterVec,
    waits: HistogramVec,
    results: IntCounterVec,
    programmatic_bytes: IntCounterVec,
    direct_bytes: IntCounterVec,
    near_deadline: IntCounterVec,
    saving: SavingMetrics,
    direct_input: AmountMetrics<1>,
    direct_input_turns: IntCounterVec,
    overdue: IntCounterVec,
    timeouts: IntCounterVec,
}

struct ToolSeries {
    tool: Name,
    app: Name,
    programmatic: OnceLock<Programmatic>,
    direct: OnceLock<Direct>,
    missed: OnceLock<Missed>,
    saving: SavingSeries,
    direct_input: AmountSeries<1>,
}

struct Programmatic {
    calls: IntCounter,
    results: IntCounter,
    bytes: IntCounter,
    waits: Histogram,
    near_deadline: IntCounter,
}

struct Direct {
    calls: IntCounter,
    results: IntCounter,
    bytes: IntCounter,
    input_turns: IntCounter,
}

struct Missed {
    overdue: [IntCounter; WaitCause::ALL.len()],
    timeouts: IntCounter,
}

impl Tools {
    pub fn new(register: Register, apps: Arc<CappedLabel>, label_values: usize, default_app: &str) -> Self {
        let by_app = &["tool", "app"];
        let tools = Self {
            by_app: ByApp::new("tool", apps, label_values),
            calls: register.counts(
                "ptc_tool_calls_total",
                "Calls to the client's tools.",
                &["tool", "caller"],
            ),
            ignored: register.counts(
                "ptc_caller_ignored_total",
                "Direct calls to a tool that only code should call.",
                &["tool"],
            ),
            waits: register.histograms(
                "ptc_call_wait_seconds",
                "From a pause to its results.",
                &["tool"],
                WAIT_SECONDS,
            ),
            results: register.counts(
                "ptc_tool_results_total",
                "Results that the API accepted.",
                &["tool", "app", "caller"],
            ),
            programmatic_bytes: register.counts(
                "ptc_hidden_result_bytes_total",
                "Bytes of results that only code read.",
                by_app,
            ),
            direct_bytes: register.counts(
                "ptc_direct_result_bytes_total",
                "Bytes of results that the model read.",
                by_app,
            ),
            near_deadline: register.counts(
                "ptc_results_near_deadline_total",
                "Results that took over three quarters of the time to their deadline.",
                by_app,
            ),
            saving: AmountMetrics::new(register, "ptc_estimated_tool", SAVING_PARTS, by_app),
            direct_input: AmountMetrics::new(
                register,
                "ptc_estimated_direct_result",
                [("", "The input that a tool's direct results made up")],
                by_app,
            ),
            direct_input_turns: register.counts(
                "ptc_direct_result_turns_total",
                "Billed responses that had a tool's direct results in their context.",
                by_app,
            ),
            overdue: register.counts(
                "ptc_calls_overdue_total",
                "Pending calls whose deadline passed unanswered.",
                &["tool", "app", "cause"],
            ),
            timeouts: register.counts(
                "ptc_call_timeouts_total",
                "Tool calls that timed out, as seen in a run's stderr.",
                by_app,
            ),
        };
        // Makes a sum over these two counters zero from the start, and not empty.
        tools.missed_series(UNKNOWN, default_app);
        tools
    }

    fn series(&self, tool: &Name, app: &Name) -> Arc<ToolSeries> {
        self.by_app.get(tool, app, |tool, app| ToolSeries {
            tool,
            app,
            programmatic: OnceLock::new(),
            direct: OnceLock::new(),
            missed: OnceLock::new(),
            saving: AmountSeries::default(),
            direct_input: AmountSeries::default(),
        })
    }

    fn programmatic<'a>(&self, series: &'a ToolSeries) -> &'a Programmatic {
        let labels @ [tool, app] = [&*series.tool, &*series.app];
        series.programmatic.get_or_init(|| {
            // These start at zero with the tool's first call, so that `increase` sees their first event.
            self.ignored.with_label_values(&[tool]);
            self.missed(series);
            Programmatic {
                calls: self.calls.with_label_values(&[tool, "programmatic"]),
                results: self.results.with_label_values(&[tool, app, "programmatic"]),
                bytes: self.programmatic_bytes.with_label_values(&labels),
                waits: self.waits.with_label_values(&[tool]),
                near_deadline: self.near_deadline.with_label_values(&labels),
            }
        })
    }

    fn direct<'a>(&self, series: &'a ToolSeries) -> &'a Direct {
        let labels @ [tool, app] = [&*series.tool, &*series.app];
        series.direct.get_or_init(|| Direct {
            calls: self.calls.with_label_values(&[tool, "direct"]),
            results: self.results.with_label_values(&[tool, app, "direct"]),
            bytes: self.direct_bytes.with_label_values(&labels),
            input_turns: self.direct_input_turns.with_label_values(&labels),
        })
    }

    fn missed<'a>(&self, series: &'a ToolSeries) -> &'a Missed {
        series.missed.get_or_init(|| self.missed_series(&series.tool, &series.app))
    }

    fn missed_series(&self, tool: &str, app: &str) -> Missed {
        Missed {
            overdue: WaitCause::ALL.map(|cause| self.overdue.with_label_values(&[tool, app, cause.as_str()])),
            timeouts: self.timeouts.with_label_values(&[tool, app]),
        }
    }

    pub fn count(&self, record: &ExchangeRecord) {
        for activity in &record.response.tools {
            let series = self.series(&activity.tool, &record.app);
            let (labels, is_priced) = ([&*series.tool, &*series.app], record.response.is_priced);
            let is_programmatic = activity.programmatic != CallCounts::default();
            if is_programmatic {
                self.programmatic(&series).count(activity, record.response.wait);
            }
            if is_programmatic || activity.saving != Saving::default() {
                self.saving.add(&series.saving, &labels, saving_parts(activity.saving), is_priced);
            }
            if activity.direct != CallCounts::default() || activity.direct_input != Amount::default() {
                self.direct(&series).count(activity);
                self.direct_input.add(&series.direct_input, &labels, [activity.direct_input], is_priced);
            }
            if activity.caller_ignored > 0 {
                self.ignored.with_label_values(&[&series.tool]).inc_by(activity.caller_ignored);
            }
            if activity.timeouts > 0 {
                self.missed(&series).timeouts.inc_by(activity.timeouts);
            }
        }
    }

    pub fn count_overdue(&self, record: &MissedDeadline) {
        self.missed(&self.series(&record.tool, &record.app)).overdue[record.cause as usize]
            .inc_by(record.calls);
    }
}

impl Programmatic {
    fn count(&self, activity: &ToolActivity, wait: Option<Wait>) {
        let CallCounts { calls, results, result_bytes } = activity.programmatic;
        self.calls.inc_by(calls);
        self.results.inc_by(results);
        self.bytes.inc_by(result_bytes);
        if let Some(wait) = wait {
            (0..results).for_each(|_| self.waits.observe(wait.taken.as_secs_f64()));
            self.near_deadline.inc_by(if wait.is_near_deadline() { results } else { 0 });
        }
    }
}

impl Direct {
    fn count(&self, activity: &ToolActivity) {
        self.calls.inc_by(activity.direct.calls);
        self.results.inc_by(activity.direct.results);
        self.bytes.inc_by(activity.direct.result_bytes);
        self.input_turns.inc_by((activity.direct_input != Amount::default()).into());
    }
}
