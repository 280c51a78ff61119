//! The default log: refusals, findings, errors and missed deadlines, each with its app.

use super::log_limiter::{LogLimiter, Topic};
use crate::{
    accounting::{ExchangeRecord, MissedDeadline, Outcome, RecordConsumer, RuleFinding},
    rules::Action,
};

/// Lines a minute for each app and rule, where a request failed. A client will quote its request id.
const FAILURE_LINES: u32 = 60;
/// The same, where the request went on.
const NOTICE_LINES: u32 = 1;

#[derive(Default)]
pub struct WarningLog(LogLimiter);

/// Logs a warning about a record, with the fields that identify it, unless the topic is past its limit.
macro_rules! warn_of {
    ($log:expr, $record:expr, ($lines:expr, $kind:expr, $subject:expr), $($fields:tt)+) => {
        if let Some(left_out) = $log.0.admit_up_to($lines, Topic::new($kind, &$record.app, $subject)) {
            tracing::warn!(
                app = $record.app.as_str(),
                request_id = $record.request_id.as_str(),
                conversation = $record.conversation.as_deref(),
                left_out,
                $($fields)+
            );
        }
    };
}

impl RecordConsumer for WarningLog {
    fn exchange(&self, record: &ExchangeRecord) {
        for finding in &record.findings {
            self.finding(record, finding);
        }
        for reason in record.uninspected.iter().map(|reason| reason.as_str()) {
            warn_of!(
                self,
                record,
                (NOTICE_LINES, "uninspected", reason),
                reason,
                "an exchange passed unread"
            );
        }
        if let Some(claim) = record.ignored_claim.as_deref() {
            warn_of!(
                self,
                record,
                (NOTICE_LINES, "claim", claim),
                ignored_claim = claim,
                key = record.key.as_deref(),
                certificate = record.certificate.as_deref(),
                "a request named an app that lists neither its key nor its certificate"
            );
        }
        let kind = record.error_type.as_deref().unwrap_or_default();
        if let Some(error) = record.error.as_deref() {
            let status = record.status;
            warn_of!(
                self,
                record,
                (FAILURE_LINES, "error", kind),
                status,
                error,
                "answered with an error of its own"
            );
        }
        if record.outcome == Outcome::StreamError {
            warn_of!(
                self,
                record,
                (NOTICE_LINES, "stream_error", ""),
                kind,
                "the API sent an error within a 200"
            );
        }
        if record.response.unforeseen_refusal {
            let message = "the API refused a request over tools, and no rule foresaw it";
            warn_of!(self, record, (FAILURE_LINES, "unforeseen", ""), "{message}");
        }
    }

    fn missed_deadline(&self, record: &MissedDeadline) {
        let (app, tool, cause) = (record.app.as_str(), record.tool.as_str(), record.cause.as_str());
        if let Some(left_out) = self.0.admit_up_to(NOTICE_LINES, Topic::new(cause, app, tool)) {
            tracing::warn!(
                app,
                tool,
                conversation = record.conversation.as_deref(),
                calls = record.calls,
                cause,
                left_out,
                "paused code got no results by its deadline"
            );
        }
    }
}

impl WarningLog {
    fn finding(&self, record: &ExchangeRecord, finding: &RuleFinding) {
        let is_api_refusal = record.outcome == Outcome::ApiError && record.status == Some(400);
        let (lines, kind, prefix) = match finding.action {
            Action::Deny => (FAILURE_LINES, "refusal", "refused a request: "),
            Action::Warn if is_api_refusal => {
                (FAILURE_LINES, "api_refusal", "the API answered 400 after a warning: ")
            }
            _ if finding.api_disagrees => (NOTICE_LINES, "disagreement", ""),
            _ => (NOTICE_LINES, "finding", ""),
        };
        warn_of!(
            self,
            record,
            (lines, kind, finding.rule),
            rule = finding.rule,
            action = finding.action.as_str(),
            pointer = finding.pointer.as_str(),
            remedy = finding.remedy,
            api_disagrees = finding.api_disagrees.then_some(true),
            "{prefix}{}",
            finding.finds
        );
    }
}
