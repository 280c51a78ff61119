//! Requests, how they ended, and what the gateway could not read or do.

use std::time::Duration;

use prometheus::{Gauge, Histogram, IntCounter, IntCounterVec};

use super::{labels::Label, register::Register};

/// Defines a label's fixed values, so that each of its series can start at zero.
macro_rules! label_values {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }
    };
}

label_values! {
    /// A path holds ids, so only its kind is a label.
    RouteLabel {
        Messages = "messages",
        CountTokens = "count_tokens",
        Batches = "batches",
        Files = "files",
        Other = "other",
    }
}

label_values! {
    Outcome {
        Ok = "ok",
        /// The API answered with an error status.
        ApiError = "api_error",
        /// The API sent an `error` event in a stream that began with 200.
        StreamError = "stream_error",
        /// A rule denied the request.
        Refused = "refused",
        /// The request was past a limit, or the client did not deliver it.
        Rejected = "rejected",
        /// The API could not be reached, or did not answer.
        UpstreamFailed = "upstream_failed",
        /// The API's response broke off.
        Cut = "cut",
        /// The client left first.
        Cancelled = "cancelled",
    }
}

label_values! {
    Uninspected {
        RequestMalformed = "request_malformed",
        RequestEncoding = "request_encoding",
        RequestTooLarge = "request_too_large",
        RequestTooComplex = "request_too_complex",
        RequestSlow = "request_slow",
        RequestNoRoom = "request_no_room",
        ResponseMalformed = "response_malformed",
        ResponseEncoding = "response_encoding",
        ResponseTooLarge = "response_too_large",
        Panic = "panic",
    }
}

const SECONDS: &[f64] =
    &[0.05, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 40.0, 80.0, 160.0, 300.0, 600.0, 1800.0, 3600.0];
const OWN_SECONDS: &[f64] =
    &[1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.5];

pub struct Traffic {
    routes: Vec<RouteSeries>,
    pub in_flight: Gauge,
    own_time: Histogram,
    uninspected: Vec<IntCounter>,
    stop_reasons: CappedCounter,
    stream_errors: CappedCounter,
    code_errors: CappedCounter,
    pub code_runs: IntCounter,
    pub partial_responses: IntCounter,
    reloads: IntCounterVec,
    settings_rejected: Gauge,
}

struct RouteSeries {
    outcomes: Vec<IntCounter>,
    duration: Histogram,
    first_byte: Histogram,
}

/// Counts by one label whose values the API chooses.
struct CappedCounter(IntCounterVec, Label);

impl CappedCounter {
    fn count(&self, value: &str) {
        self.0.with_label_values(&[self.1.admit(value)]).inc();
    }
}

impl Traffic {
    pub(super) fn new(register: Register, label_values: usize) -> Self {
        let requests =
            register.counts("ptc_requests_total", "Requests, by how they ended.", &["route", "outcome"]);
        let by_route = |name, help| register.histograms(name, help, &["route"], SECONDS);
        let duration =
            by_route("ptc_request_duration_seconds", "From a request's headers to the end of its response.");
        let first_byte =
            by_route("ptc_first_byte_seconds", "From a request's headers to those of its response.");
        let routes = RouteLabel::ALL.iter().map(|route| RouteSeries {
            outcomes: (Outcome::ALL.iter())
                .map(|outcome| requests.with_label_values(&[route.as_str(), outcome.as_str()]))
                .collect(),
            duration: duration.with_label_values(&[route.as_str()]),
            first_byte: first_byte.with_label_values(&[route.as_str()]),
        });
        let uninspected = register.counts(
            "ptc_uninspected_total",
            "Requests and responses that passed unread.",
            &["reason"],
        );
        let tally = |name, help, label| {
            CappedCounter(register.counts(name, help, &[label]), Label::new(label_values))
        };
        let reloads = register.counts("ptc_settings_reloads_total", "Reloads of the settings.", &["outcome"]);
        for outcome in ["applied", "rejected"] {
            reloads.with_label_values(&[outcome]);
        }
        Self {
            routes: routes.collect(),
            in_flight: register.gauge("ptc_requests_in_flight", "Exchanges under way."),
            own_time: register
                .histograms(
                    "ptc_own_time_seconds",
                    "From a request's last byte to its verdict.",
                    &[],
                    OWN_SECONDS,
                )
                .with_label_values::<&str>(&[]),
            uninspected: Uninspected::ALL
                .iter()
                .map(|reason| uninspected.with_label_values(&[reason.as_str()]))
                .collect(),
            stop_reasons: tally("ptc_stop_reasons_total", "Responses, by stop reason.", "reason"),
            stream_errors: tally(
                "ptc_stream_errors_total",
                "Error events in streams that began with 200.",
                "type",
            ),
            code_errors: tally(
                "ptc_code_execution_errors_total",
                "Runs of code that ended with an error code.",
                "code",
            ),
            code_runs: register
                .count("ptc_code_execution_runs_total", "Runs of code, counted by their result blocks."),
            partial_responses: register.count(
                "ptc_partial_responses_total",
                "Responses that ended early, so that their usage is counted only in part.",
            ),
            reloads,
            settings_rejected: register
                .gauge("ptc_settings_rejected", "1 while the latest reload of the settings stands rejected."),
        }
    }

    pub fn first_byte(&self, route: RouteLabel, after: Duration) {
        self.routes[route as usize].first_byte.observe(after.as_secs_f64());
    }

    pub fn ended(&self, route: RouteLabel, outcome: Outcome, after: Duration) {
        let series = &self.routes[route as usize];
        series.outcomes[outcome as usize].inc();
        series.duration.observe(after.as_secs_f64());
    }

    pub fn requests(&self, outcome: Outcome) -> u64 {
        self.routes.iter().map(|series| series.outcomes[outcome as usize].get()).sum()
    }

    pub fn own_time(&self, spent: Duration) {
        self.own_time.observe(spent.as_secs_f64());
    }

    pub fn uninspected(&self, reason: Uninspected) -> &IntCounter {
        &self.uninspected[reason as usize]
    }

    pub fn stop_reason(&self, reason: &str) {
        self.stop_reasons.count(reason);
    }

    pub fn stream_error(&self, kind: &str) {
        self.stream_errors.count(kind);
    }

    pub fn code_error(&self, code: &str) {
        self.code_errors.count(code);
    }

    pub fn reloaded(&self, applied: bool) {
        self.settings_rejected.set((!applied).into());
        self.reloads.with_label_values(&[if applied { "applied" } else { "rejected" }]).inc();
    }
}
