//! One log line for each record, which holds all of it.

use std::fmt;

use serde::Serialize;
use tracing::{
    Level,
    field::{DisplayValue, display},
};

use crate::accounting::{
    BatchBill, Bill, ExchangeRecord, MissedDeadline, RecordConsumer, RuleFinding, TraceContext, Unmetered,
};

/// The fields whose text is JSON. The JSON log format nests them, in place of quoting them.
pub const JSON_FIELDS: [&str; 13] = [
    "tokens",
    "bill",
    "batch",
    "charges",
    "estimated",
    "estimated_unreported_output",
    "cache_miss",
    "finding_details",
    "tools",
    "code_errors",
    "container",
    "wait",
    "uninspected",
];

pub struct RequestLog {
    /// Logs at `info`. Otherwise the line appears only at `debug`.
    pub is_enabled: bool,
}

/// A level must be a constant, so this is a macro. Fields that are empty, zero or false are left out.
macro_rules! log_record {
    ($level:expr, $record:expr) => {{
        let (record, response) = ($record, &$record.response);
        let millis = |duration: std::time::Duration| duration.as_millis() as u64;
        tracing::event!(
            $level,
            method = record.method.as_str(),
            route = record.route.as_str(),
            status = record.status,
            outcome = record.outcome.as_str(),
            ms = millis(record.duration),
            request_id = record.request_id.as_str(),
            app = record.app.as_str(),
            conversation = record.conversation.as_deref(),
            model = response.model.as_deref(),
            stop_reason = response.stop_reason.as_deref(),
            input_tokens = response.tokens.map(|tokens| tokens.all_input()),
            output_tokens = response.tokens.map(|tokens| tokens.output),
            billed_usd = response.bill.as_ref().and_then(Bill::usd),
            findings = RuleFinding::list(&record.findings),
            error_type = record.error_type.as_deref(),
            error = record.error.as_deref(),
            team = record.team.as_deref(),
            ignored_claim = record.ignored_claim.as_deref(),
            key = record.key.as_deref(),
            certificate = record.certificate.as_deref(),
            trial = record.place().map(|place| place.trial.name.as_str()),
            arm = record.place().map(|place| place.arm.as_str()),
            trial_fallback = record.trial.as_ref().and_then(|trial| trial.fallback).map(|cause| cause.as_str()),
            trial_left = record.trial.as_ref().and_then(|trial| trial.left).map(|cause| cause.as_str()),
            trace_id = record.trace.as_ref().map(TraceContext::trace_id),
            exchange = %record.id,
            started_at = %record.started_at,
            first_byte_ms = record.first_byte.map(millis),
            inspection_us = record.inspection.map(|duration| duration.as_micros() as u64),
            requested_model = record.requested_model.as_deref(),
            response_id = response.response_id.as_deref(),
            partial = response.partial.then_some(true),
            spliced = response.spliced.then_some(true),
            unsampled = response.unsampled.then_some(true),
            unforeseen_refusal = response.unforeseen_refusal.then_some(true),
            unmetered = record.unmetered.map(Unmetered::as_str),
            free_refusal = response.free_refusal.then_some(true),
            code_runs = (response.code_runs > 0).then_some(response.code_runs),
            failed_scripts = (response.failed_scripts > 0).then_some(response.failed_scripts),
            tokens = response.tokens.map(json),
            bill = response.bill.as_ref().map(json),
            batch = record.batch.as_ref().map(json),
            estimated = response.saving.map(json),
            estimated_unreported_output = response.unreported_output.map(json),
            cache_miss = response.cache.miss.as_ref().map(json),
            cache_miss_reason = response.cache.cache_miss_reason.as_deref(),
            finding_details = json_list(&record.findings),
            tools = json_list(&response.tools),
            code_errors = json_list(&response.code_errors),
            container = response.container.as_ref().map(json),
            wait = response.wait.map(json),
            uninspected = json_list(&record.uninspected),
            "request"
        )
    }};
}

macro_rules! log_missed_deadline {
    ($level:expr, $record:expr) => {
        tracing::event!(
            $level,
            app = $record.app.as_str(),
            team = $record.team.as_deref(),
            conversation = $record.conversation.as_deref(),
            tool = $record.tool.as_str(),
            calls = $record.calls,
            cause = $record.cause.as_str(),
            deadline = %$record.deadline,
            allowed_ms = $record.allowed.as_millis() as u64,
            "missed deadline"
        )
    };
}

macro_rules! log_batch_bill {
    ($level:expr, $bill:expr) => {
        tracing::event!(
            $level,
            app = $bill.app(),
            batch_id = $bill.batch(),
            billed_usd = $bill.billed_usd(),
            charges = %Json(&$bill.charges),
            "billed a batch's results"
        )
    };
}

impl RecordConsumer for RequestLog {
    fn exchange(&self, record: &ExchangeRecord) {
        match self.is_enabled {
            true => log_record!(Level::INFO, record),
            false => log_record!(Level::DEBUG, record),
        }
    }

    fn batch_billed(&self, bill: &BatchBill) {
        match self.is_enabled {
            _ if bill.charges.is_empty() => {}
            true => log_batch_bill!(Level::INFO, bill),
            false => log_batch_bill!(Level::DEBUG, bill),
        }
    }

    fn missed_deadline(&self, record: &MissedDeadline) {
        match self.is_enabled {
            true => log_missed_deadline!(Level::INFO, record),
            false => log_missed_deadline!(Level::DEBUG, record),
        }
    }
}

struct Json<T>(T);

impl<T: Serialize> fmt::Display for Json<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&serde_json::to_string(&self.0).map_err(|_| fmt::Error)?)
    }
}

fn json<T: Serialize>(value: T) -> DisplayValue<Json<T>> {
    display(Json(value))
}

fn json_list<T: Serialize>(values: &[T]) -> Option<DisplayValue<Json<&[T]>>> {
    (!values.is_empty()).then(|| json(values))
}
