//! Each tool's calls, results and share of the estimate.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use prometheus::{Counter, CounterVec, Histogram, HistogramVec, IntCounter, IntCounterVec};

use super::{
    labels::{ByApp, Label},
    register::{Amounts, Register},
};
use crate::{
    accounting::{Amount, Obstacle, ToolFigures, ToolShare},
    ledger::Wait,
    wire::{Call, Name},
};

const WAIT_SECONDS: &[f64] = &[0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 180.0, 240.0, 300.0, 600.0];
/// A result is near its deadline once this share of the time to it has passed.
const NEAR_DEADLINE: f64 = 0.75;

pub struct Tools {
    by_app: ByApp<ToolSeries>,
    calls: IntCounterVec,
    ignored: IntCounterVec,
    waits: HistogramVec,
    results: IntCounterVec,
    programmatic_bytes: IntCounterVec,
    direct_bytes: IntCounterVec,
    near_deadline: IntCounterVec,
    avoided: Amounts<CounterVec>,
    overhead: Amounts<CounterVec>,
    exposed: Amounts<CounterVec>,
    exposed_turns: IntCounterVec,
}

struct ToolSeries {
    tool: Name,
    app: Name,
    programmatic: OnceLock<Programmatic>,
    direct: OnceLock<Direct>,
}

struct Programmatic {
    calls: IntCounter,
    results: IntCounter,
    bytes: IntCounter,
    waits: Histogram,
    near_deadline: IntCounter,
    avoided: Amounts<Counter>,
    overhead: Amounts<Counter>,
}

struct Direct {
    calls: IntCounter,
    results: IntCounter,
    bytes: IntCounter,
    exposed: Amounts<Counter>,
    exposed_turns: IntCounter,
    obstacles: [AtomicBool; Obstacle::ALL.len()],
}

impl Tools {
    pub(super) fn new(register: Register, apps: Arc<Label>, label_values: usize) -> Self {
        let by_app = &["tool", "app"];
        Self {
            by_app: ByApp::new(apps, label_values),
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
                "Results that the API took.",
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
            avoided: register.amounts(
                "ptc_estimated_tool_avoided",
                "What direct calls to a tool would have added",
                by_app,
            ),
            overhead: register.amounts(
                "ptc_estimated_tool_overhead",
                "A tool's share of PTC's overhead",
                by_app,
            ),
            exposed: register.amounts(
                "ptc_estimated_direct_result",
                "What a tool's direct results took of the input",
                by_app,
            ),
            exposed_turns: register.counts(
                "ptc_direct_result_turns_total",
                "Billed responses that had a tool's direct results in their context.",
                by_app,
            ),
        }
    }

    fn series(&self, tool: &str, app: &str) -> Arc<ToolSeries> {
        self.by_app.get(tool, app, |tool, app| ToolSeries {
            tool,
            app,
            programmatic: OnceLock::new(),
            direct: OnceLock::new(),
        })
    }

    fn programmatic<'a>(&self, series: &'a ToolSeries) -> &'a Programmatic {
        let labels @ [tool, app] = [&*series.tool, &*series.app];
        series.programmatic.get_or_init(|| {
            self.ignored.with_label_values(&[tool]);
            Programmatic {
                calls: self.calls.with_label_values(&[tool, "programmatic"]),
                results: self.results.with_label_values(&[tool, app, "programmatic"]),
                bytes: self.programmatic_bytes.with_label_values(&labels),
                waits: self.waits.with_label_values(&[tool]),
                near_deadline: self.near_deadline.with_label_values(&labels),
                avoided: self.avoided.with(&labels),
                overhead: self.overhead.with(&labels),
            }
        })
    }

    fn direct<'a>(&self, series: &'a ToolSeries) -> &'a Direct {
        let labels @ [tool, app] = [&*series.tool, &*series.app];
        series.direct.get_or_init(|| Direct {
            calls: self.calls.with_label_values(&[tool, "direct"]),
            results: self.results.with_label_values(&[tool, app, "direct"]),
            bytes: self.direct_bytes.with_label_values(&labels),
            exposed: self.exposed.with(&labels),
            exposed_turns: self.exposed_turns.with_label_values(&labels),
            obstacles: Default::default(),
        })
    }

    pub fn call(&self, call: &Call, app: &str, against_callers: bool) {
        let series = self.series(&call.tool, app);
        if call.programmatic {
            self.programmatic(&series).calls.inc()
        } else {
            self.direct(&series).calls.inc()
        }
        if against_callers {
            self.ignored.with_label_values(&[&series.tool]).inc();
        }
    }

    pub fn programmatic_result(&self, tool: &str, app: &str, bytes: u64, wait: Option<Wait>) {
        let series = self.series(tool, app);
        let programmatic = self.programmatic(&series);
        programmatic.results.inc();
        programmatic.bytes.inc_by(bytes);
        if let Some(wait) = wait {
            programmatic.waits.observe(wait.taken.as_secs_f64());
            programmatic.near_deadline.inc_by((wait.taken > wait.allowed.mul_f64(NEAR_DEADLINE)).into());
        }
    }

    /// `obstacles` is in the order of [`Obstacle::ALL`].
    pub fn direct_result(&self, tool: &str, app: &str, bytes: u64, obstacles: [bool; 3]) {
        let series = self.series(tool, app);
        let direct = self.direct(&series);
        direct.results.inc();
        direct.bytes.inc_by(bytes);
        for ((obstacle, noted), stands) in Obstacle::ALL.iter().zip(&direct.obstacles).zip(obstacles) {
            // A definition can be mended. One image among a tool's results stays a reason for care.
            if stands || *obstacle != Obstacle::NonTextResults {
                noted.store(stands, Relaxed);
            }
        }
    }

    pub fn share(&self, share: &ToolShare, app: &str) {
        let series = self.series(&share.tool, app);
        if share.avoided + share.overhead != Amount::default() {
            let programmatic = self.programmatic(&series);
            programmatic.avoided.add(share.avoided);
            programmatic.overhead.add(share.overhead);
        }
        if share.exposed != Amount::default() {
            let direct = self.direct(&series);
            direct.exposed.add(share.exposed);
            direct.exposed_turns.inc();
        }
    }

    pub fn figures(&self) -> Vec<ToolFigures> {
        self.by_app.all().iter().map(|series| series.figures()).collect()
    }
}

impl ToolSeries {
    fn figures(&self) -> ToolFigures {
        let mut figures =
            ToolFigures { tool: self.tool.to_string(), app: self.app.to_string(), ..ToolFigures::default() };
        if let Some(programmatic) = self.programmatic.get() {
            (figures.programmatic_results, figures.programmatic_bytes) =
                (programmatic.results.get(), programmatic.bytes.get());
            (figures.avoided, figures.overhead) = (programmatic.avoided.get(), programmatic.overhead.get());
            figures.late_results = programmatic.near_deadline.get();
        }
        if let Some(direct) = self.direct.get() {
            (figures.direct_results, figures.direct_bytes) = (direct.results.get(), direct.bytes.get());
            (figures.exposed, figures.exposed_turns) = (direct.exposed.get(), direct.exposed_turns.get());
            let stands = |obstacle: &Obstacle| direct.obstacles[*obstacle as usize].load(Relaxed);
            figures.obstacles = Obstacle::ALL.into_iter().filter(stands).collect();
        }
        figures
    }
}
