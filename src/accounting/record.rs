//! The record of one exchange. Its serialized form is documented in `docs/reference/records.md`.

use std::{fmt, hash::BuildHasher, time::Duration};

use compact_str::format_compact;
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::{
    BatchActivity, Habits, Outcome, Place, ResponseFigures, RouteKind, TrialActivity, Uninspected, Unmetered,
};
use crate::{
    rules::{Action, RuleResult},
    wire::{Name, printable},
};

/// A pointer into a schema holds its property names, which can be of any length.
const MAX_POINTER_CHARACTERS: usize = 256;

/// All that the gateway keeps of one exchange: a request, and its response or failure.
///
/// It holds names, ids, sizes and counts, but no credential and no content. The methods give the most
/// used fields. Serialize it for all of them.
#[derive(Debug, Clone, Serialize)]
pub struct ExchangeRecord {
    #[serde(rename = "exchange")]
    pub(crate) id: ExchangeId,
    pub(crate) started_at: Timestamp,
    #[serde(rename = "ms", serialize_with = "as_millis")]
    pub(crate) duration: Duration,
    /// Until the response's headers.
    #[serde(rename = "first_byte_ms", serialize_with = "as_optional_millis")]
    pub(crate) first_byte: Option<Duration>,
    /// From the request's last byte to its verdict.
    #[serde(rename = "inspection_us", serialize_with = "as_optional_micros")]
    pub(crate) inspection: Option<Duration>,
    pub(crate) method: Name,
    pub(crate) route: RouteKind,
    pub(crate) status: Option<u16>,
    pub(crate) outcome: Outcome,
    pub(crate) request_id: Name,
    pub(crate) app: Name,
    pub(crate) team: Option<Name>,
    /// An app that the request named without the key or certificate that it needs.
    pub(crate) ignored_claim: Option<Name>,
    /// The settings name the app, so no limit on names turns it into `other`.
    #[serde(skip)]
    pub(crate) is_app_configured: bool,
    /// The credential's fingerprint.
    pub(crate) key: Option<Name>,
    /// The first name in the client's certificate.
    pub(crate) certificate: Option<Name>,
    pub(crate) conversation: Option<Name>,
    #[serde(flatten)]
    pub(crate) trial: Option<Box<TrialActivity>>,
    pub(crate) batch: Option<Box<BatchActivity>>,
    #[serde(rename = "trace_id")]
    pub(crate) trace: Option<TraceContext>,
    pub(crate) requested_model: Option<Name>,
    #[serde(skip)]
    pub(crate) habits: Habits,
    #[serde(rename = "finding_details")]
    pub(crate) findings: Vec<RuleFinding>,
    pub(crate) uninspected: Vec<Uninspected>,
    pub(crate) unmetered: Option<Unmetered>,
    /// The `error.type` of the API's error or of the gateway's.
    pub(crate) error_type: Option<Name>,
    /// The message of the gateway's own error. Those of refusals and of the API quote the request, so
    /// they are not kept.
    pub(crate) error: Option<String>,
    #[serde(flatten)]
    pub(crate) response: ResponseFigures,
}

/// Whose an exchange is. The fields are those of [`ExchangeRecord`].
pub struct Attribution {
    pub app: Name,
    pub team: Option<Name>,
    pub ignored_claim: Option<Name>,
    pub is_configured: bool,
    pub key: Option<Name>,
    pub certificate: Option<Name>,
}

impl ExchangeRecord {
    /// The app that lists the request's key or certificate, else the `ptc-gateway-app` header, the client
    /// certificate's common name, or the `server.app` setting.
    pub fn app(&self) -> &str {
        &self.app
    }

    /// The API's `request-id`. If the API gave none, the gateway's own, which begins with `req_ptcgw_`.
    pub fn request_id(&self) -> &str {
        &self.request_id
    }

    /// The id that all exchanges of one conversation share: from a header, or else that of its first tool
    /// call. `None` if there is neither.
    pub fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    /// The response's status. `None` if the exchange ended before there was one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// How it ended, as in the `outcome` label of `ptc_requests_total`: `ok`, `refused`, `cut` and so on.
    pub fn outcome(&self) -> &'static str {
        self.outcome.as_str()
    }

    /// The cost at the settings' prices, without what is billed to a customer or under Priority Tier. `None` if no
    /// usage was reported, or if a model in it has no price.
    pub fn billed_usd(&self) -> Option<f64> {
        self.response.bill.as_ref()?.usd()
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.trial.as_ref()?.place.as_ref()
    }

    /// The record of an exchange that has just begun. If nothing more happens, the client has left.
    pub(crate) fn new(id: ExchangeId, started_at: Timestamp, method: Name, route: RouteKind) -> Self {
        Self {
            id,
            started_at,
            duration: Duration::ZERO,
            first_byte: None,
            inspection: None,
            method,
            route,
            status: None,
            outcome: Outcome::Cancelled,
            request_id: Name::default(),
            app: Name::default(),
            team: None,
            ignored_claim: None,
            is_app_configured: false,
            key: None,
            certificate: None,
            conversation: None,
            trial: None,
            batch: None,
            trace: None,
            requested_model: None,
            habits: Habits::default(),
            findings: Vec::new(),
            uninspected: Vec::new(),
            unmetered: None,
            error_type: None,
            error: None,
            response: ResponseFigures::default(),
        }
    }

    pub(crate) fn attribute(&mut self, to: Attribution) {
        (self.app, self.team, self.is_app_configured) = (to.app, to.team, to.is_configured);
        (self.ignored_claim, self.key, self.certificate) = (to.ignored_claim, to.key, to.certificate);
    }

    /// Whether the API answered with a success status.
    pub(crate) fn is_accepted(&self) -> bool {
        self.status.is_some_and(|status| (200..300).contains(&status))
    }

    /// An id for an exchange to which the API gave none.
    ///
    /// Its first eight digits are a hash of the app and the reason for the failure. So where the log's
    /// rate limit has left an id out, that prefix still finds lines with the same app and rule.
    pub(crate) fn own_request_id(&self) -> Name {
        let denial = self.findings.iter().find(|finding| finding.action == Action::Deny);
        let reason = denial.map(|finding| finding.rule).or(self.error_type.as_deref());
        let group = foldhash::quality::FixedState::default().hash_one((self.app.as_str(), reason)) as u32;
        format_compact!("req_ptcgw_{group:08x}{}", self.id)
    }
}

/// Random. It ties together the log lines of one exchange before the API has given it a request id.
#[derive(Debug, Clone, Copy)]
pub struct ExchangeId(pub u64);

impl fmt::Display for ExchangeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for ExchangeId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What one rule found in the request.
#[derive(Debug, Clone, Serialize)]
pub struct RuleFinding {
    pub rule: &'static str,
    pub action: Action,
    /// In observe mode, what enforce mode would have done in place of the warning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would: Option<Action>,
    /// A JSON pointer to the first place in the request. Empty for the top level.
    pub pointer: Name,
    pub count: usize,
    pub remedy: &'static str,
    /// The API accepted the request, though by default this rule would have denied or repaired it.
    pub api_disagrees: bool,
    /// The rule's one-line description.
    #[serde(skip)]
    pub finds: &'static str,
}

impl RuleFinding {
    pub fn new(result: &RuleResult) -> Self {
        Self {
            rule: result.rule.name,
            action: result.action,
            would: result.would,
            pointer: printable(&result.pointer, MAX_POINTER_CHARACTERS),
            count: result.count,
            remedy: result.rule.remedy,
            api_disagrees: false,
            finds: result.rule.finds,
        }
    }

    /// Such as `results-only=deny, caller-mixed=warn`, for the response header, the log and the span.
    pub fn list(findings: &[Self]) -> Option<String> {
        let entries: Vec<_> =
            findings.iter().map(|finding| format!("{}={}", finding.rule, finding.action.as_str())).collect();
        (!entries.is_empty()).then(|| entries.join(", "))
    }
}

/// The request's W3C trace headers. It serializes as the trace id.
#[derive(Debug, Clone)]
pub struct TraceContext {
    pub traceparent: Name,
    #[cfg_attr(not(feature = "otlp"), expect(dead_code))]
    pub tracestate: Option<Name>,
}

impl TraceContext {
    /// `None` unless `traceparent` is well-formed. Fields that a later version adds are ignored.
    pub fn new(traceparent: &str, tracestate: Option<&str>) -> Option<Self> {
        const FORM: &[u8] = b"00-00000000000000000000000000000000-0000000000000000-00";
        const MAX_TRACESTATE_BYTES: usize = 512;
        let traceparent = traceparent.get(..FORM.len())?;
        let fits = |(byte, &form): (u8, &u8)| match form {
            b'-' => byte == b'-',
            _ => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
        };
        traceparent.bytes().zip(FORM).all(fits).then(|| Self {
            traceparent: traceparent.into(),
            tracestate: tracestate.filter(|state| state.len() <= MAX_TRACESTATE_BYTES).map(Name::new),
        })
    }

    pub fn trace_id(&self) -> &str {
        &self.traceparent[3..35]
    }
}

impl Serialize for TraceContext {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.trace_id())
    }
}

pub(super) fn as_millis<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(duration.as_millis() as u64)
}

fn as_optional_millis<S: Serializer>(duration: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    duration.map(|duration| duration.as_millis() as u64).serialize(serializer)
}

fn as_optional_micros<S: Serializer>(duration: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    duration.map(|duration| duration.as_micros() as u64).serialize(serializer)
}
