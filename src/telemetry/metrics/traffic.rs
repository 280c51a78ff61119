//! Requests by app: how they ended, how long they took, and what the rules found in them.
//!
//! Prometheus's `increase` misses what a series counts before its first scrape. So the series that alerts
//! read are created at zero with an app's first Messages request, and all of the default app's at the start.

use std::sync::{Arc, OnceLock};

use prometheus::{Histogram, IntCounter, IntCounterVec};

use super::{
    labels::{CappedLabel, SeriesCache},
    register::Register,
};
use crate::{
    accounting::{ExchangeRecord, Outcome, RouteKind, Unmetered},
    rules::{Action, Level, RULES},
    wire::Name,
};

const SECONDS: &[f64] =
    &[0.05, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 20.0, 40.0, 80.0, 160.0, 300.0, 600.0, 1800.0, 3600.0];
const OWN_SECONDS: &[f64] = &[
    1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.5, 1.0, 2.5, 10.0,
];

pub(super) struct TrafficMetrics {
    apps: Arc<CappedLabel>,
    by_app: SeriesCache<Name, AppSeries>,
    requests: IntCounterVec,
    findings: IntCounterVec,
    disagreements: IntCounterVec,
    unforeseen: IntCounterVec,
    unmetered: IntCounterVec,
    metered_batches: IntCounterVec,
    ignored_claims: IntCounterVec,
    duration: [Histogram; RouteKind::ALL.len()],
    first_byte: [Histogram; RouteKind::ALL.len()],
    own_time: Histogram,
}

struct AppSeries {
    app: Name,
    /// By route, then by outcome.
    requests: [OnceLock<[IntCounter; Outcome::ALL.len()]>; RouteKind::ALL.len()],
}

impl TrafficMetrics {
    pub fn new(register: Register, apps: Arc<CappedLabel>, default_app: &str) -> Self {
        let by_route = |name, help| {
            let histograms = register.histograms(name, help, &["route"], SECONDS);
            RouteKind::ALL.map(|route| histograms.with_label_values(&[route.as_str()]))
        };
        let traffic = Self {
            apps,
            by_app: SeriesCache::new(),
            requests: register.counts("ptc_requests_total", "Requests, by how they ended.", &["route", "outcome", "app"]),
            findings: register.counts(
                "ptc_findings_total",
                "Requests in which a rule found something, by what was done.",
                &["rule", "action", "app"],
            ),
            disagreements: register.counts(
                "ptc_rule_disagreements_total",
                "Requests that the API accepted, though by default a rule would have denied or repaired them.",
                &["rule", "app"],
            ),
            unforeseen: register.counts(
                "ptc_unforeseen_refusals_total",
                "The API's 400s about tools for requests in which no rule found a cause.",
                &["app"],
            ),
            unmetered: register.counts(
                "ptc_unmetered_requests_total",
                "Requests that may have cost money which no billed figure includes.",
                &["reason", "app"],
            ),
            metered_batches: register.counts(
                "ptc_metered_batches_total",
                "Message Batches that counted as unmetered when they were created, and have since been billed in full.",
                &["app"],
            ),
            ignored_claims: register.counts(
                "ptc_ignored_app_claims_total",
                "Requests that named an app without one of its keys or certificates.",
                &["app"],
            ),
            duration: by_route("ptc_request_duration_seconds", "From a request's headers to the end of its response."),
            first_byte: by_route("ptc_first_byte_seconds", "From a request's headers to those of its response."),
            own_time: register
                .histograms("ptc_own_time_seconds", "How long the gateway held a request up before its verdict.", &[], OWN_SECONDS)
                .with_label_values::<&str>(&[]),
        };
        let series = traffic.series(&default_app.into());
        for route in RouteKind::ALL {
            traffic.requests(&series, route);
        }
        for reason in Unmetered::ALL {
            traffic.unmetered.with_label_values(&[reason.as_str(), default_app]);
        }
        traffic.metered_batches.with_label_values(&[default_app]);
        for rule in RULES {
            traffic.findings(rule.name, Action::Warn, default_app);
            traffic.findings(rule.name, Action::Deny, default_app);
        }
        traffic
    }

    fn series(&self, app: &Name) -> Arc<AppSeries> {
        let create = |app: &Name| AppSeries { app: app.clone(), requests: Default::default() };
        self.by_app.get(app).unwrap_or_else(|| self.by_app.get_or_create(self.apps.admit(app), create))
    }

    pub fn count_metered_batch(&self, app: &Name) {
        self.metered_batches.with_label_values(&[&self.series(app).app]).inc();
    }

    pub fn start_claims_at_zero(&self, app: &str) {
        self.ignored_claims.with_label_values(&[app]);
    }

    fn start_rules_at_zero(&self, app: &str) {
        self.unforeseen.with_label_values(&[app]);
        for rule in RULES.iter().filter(|rule| rule.default >= Level::Deny) {
            self.disagreements.with_label_values(&[rule.name, app]);
            self.findings(rule.name, Action::Deny, app);
            if rule.can_repair() {
                self.findings(rule.name, Action::Repair, app);
            }
        }
    }

    fn requests<'a>(&self, series: &'a AppSeries, route: RouteKind) -> &'a [IntCounter] {
        series.requests[route as usize].get_or_init(|| {
            if route == RouteKind::Messages {
                self.start_rules_at_zero(&series.app);
            }
            Outcome::ALL.map(|outcome| {
                self.requests.with_label_values(&[route.as_str(), outcome.as_str(), &series.app])
            })
        })
    }

    fn findings(&self, rule: &str, action: Action, app: &str) -> IntCounter {
        self.findings.with_label_values(&[rule, action.as_str(), app])
    }

    pub fn count(&self, record: &ExchangeRecord) {
        let series = self.series(&record.app);
        for finding in &record.findings {
            self.findings(finding.rule, finding.action, &series.app).inc();
            if finding.api_disagrees {
                self.disagreements.with_label_values(&[finding.rule, &series.app]).inc();
            }
        }
        if record.response.unforeseen_refusal {
            self.unforeseen.with_label_values(&[&series.app]).inc();
        }
        if let Some(app) = &record.ignored_claim {
            self.ignored_claims.with_label_values(&[app]).inc();
        }
        if let Some(reason) = record.unmetered {
            self.unmetered.with_label_values(&[reason.as_str(), &series.app]).inc();
        }

        let route = record.route as usize;
        let times = [
            (&self.duration[route], Some(record.duration)),
            (&self.first_byte[route], record.first_byte),
            (&self.own_time, record.inspection),
        ];
        for (histogram, time) in times {
            time.inspect(|time| histogram.observe(time.as_secs_f64()));
        }
        self.requests(&series, record.route)[record.outcome as usize].inc();
    }
}
