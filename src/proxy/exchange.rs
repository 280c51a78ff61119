//! An exchange: one request, and its response or failure.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use http::{Request, Response};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::{
    attribution::ClientCertificate,
    error::ProxyError,
    headers,
    observed_body::{BodyObserver, Ending, Release},
    recorder::Recorder,
};
use crate::{
    accounting::{
        Attribution, ExchangeId, ExchangeRecord, Outcome, ResponseFigures, RouteKind, Uninspected, Unmetered,
    },
    wire::{Name, ResponseSummary, conversation_id, sanitize},
};

/// A handle on the record that the layers fill in.
///
/// The record is published when the last handle is dropped. That happens exactly once, and also where no
/// further code runs: after a client's disconnect, or in a panic.
#[derive(Clone)]
pub struct Exchange(Arc<ExchangeState>);

/// Does not delay the record, so it is safe in a request, which other code may keep.
#[derive(Clone)]
pub(super) struct WeakExchange(Weak<ExchangeState>);

struct ExchangeState {
    recorder: Arc<Recorder>,
    started: Instant,
    draft: Mutex<Draft>,
    _open: TaskTrackerToken,
}

struct Draft {
    record: ExchangeRecord,
    /// As it was when the exchange began.
    app_header: Option<Name>,
    /// Set if the gateway failed or refused the request itself.
    own_outcome: Option<Outcome>,
    unmetered_route: Option<Unmetered>,
    /// The request may have reached the API, and no response to it has come.
    awaits_api: bool,
    message: Message,
    ending: Ending,
    /// Set when the response ends. The record may then still wait for the shared store.
    duration: Option<Duration>,
}

/// How much of the API's message came.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Message {
    Unknown,
    /// All that came was read, and its end is missing.
    Truncated,
    Complete,
}

/// Logs one step of an exchange at `debug`.
macro_rules! debug_step {
    ($exchange:expr, $($fields:tt)+) => {
        if tracing::enabled!(tracing::Level::DEBUG) {
            let (id, app) = $exchange.record(|record| (record.id, record.app.clone()));
            tracing::debug!(exchange = %id, app = app.as_str(), $($fields)+);
        }
    };
}
pub(super) use debug_step;

impl Exchange {
    pub(super) fn begin<B>(recorder: &Arc<Recorder>, request: &Request<B>) -> Self {
        let id = ExchangeId(fastrand::u64(..));
        let (method, route) = (sanitize(request.method().as_str()), headers::route_kind(request));
        let mut record = ExchangeRecord {
            conversation: headers::conversation(request.headers()),
            trace: headers::trace(request.headers()),
            ..ExchangeRecord::new(id, Timestamp::now(), method, route)
        };
        let app_header = headers::name(request.headers(), headers::APP);
        record.attribute(attribute(recorder, request, app_header.clone()));
        tracing::debug!(exchange = %id, app = record.app.as_str(), route = route.as_str(), "a request began");
        let draft = Draft {
            record,
            app_header,
            own_outcome: None,
            unmetered_route: (route != RouteKind::Messages)
                .then(|| headers::unmetered_route(request))
                .flatten(),
            awaits_api: false,
            message: Message::Unknown,
            ending: Ending::Dropped,
            duration: None,
        };
        Self(Arc::new(ExchangeState {
            recorder: recorder.clone(),
            started: Instant::now(),
            draft: Mutex::new(draft),
            _open: recorder.open.token(),
        }))
    }

    pub(super) fn downgrade(&self) -> WeakExchange {
        WeakExchange(Arc::downgrade(&self.0))
    }

    fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.draft.lock()
    }

    /// Reads or fills in the record. `access` runs under a lock, so it must not call the exchange.
    pub(super) fn record<T>(&self, access: impl FnOnce(&mut ExchangeRecord) -> T) -> T {
        access(&mut self.draft().record)
    }

    /// Reads the gateway's own headers again, since a library user's layer may have set them.
    pub(super) fn read_own_headers<B>(&self, request: &Request<B>) {
        let (mut draft, app) = (self.draft(), headers::name(request.headers(), headers::APP));
        if app.is_some() && app != draft.app_header {
            draft.record.attribute(attribute(&self.0.recorder, request, app));
        }
        if let Some(conversation) = headers::conversation(request.headers()) {
            draft.record.conversation = Some(conversation);
        }
    }

    /// Names the conversation by the id of a call, unless it has a name already.
    pub(super) fn name_conversation(&self, first_call: impl FnOnce() -> Option<Name>) {
        if let unnamed @ None = &mut self.draft().record.conversation {
            *unnamed = first_call().map(|id| conversation_id(&id));
        }
    }

    pub(super) fn passed_unread(&self, reason: Uninspected) {
        self.0.recorder.metrics.count_uninspected(reason);
        self.record(|record| record.uninspected.push(reason));
    }

    /// Adds to the time for which the gateway held the request up before its verdict.
    pub(super) fn add_own_time(&self, time: Duration) {
        *self.draft().record.inspection.get_or_insert_default() += time;
    }

    pub(super) fn set_awaits_api(&self, awaits: bool) {
        self.draft().awaits_api = awaits;
    }

    /// The gateway refuses or fails the request. Returns the request id for its answer.
    pub(super) fn failed(&self, error: &ProxyError) -> Name {
        let mut draft = self.draft();
        draft.own_outcome = Some(error.outcome);
        draft.record.error_type = Some(error.kind().into());
        draft.record.error = (error.outcome != Outcome::Refused).then(|| error.message.clone());
        draft.record.own_request_id()
    }

    /// The response's headers are on their way to the client. Any response in a trial names the arm, also a refusal.
    pub(super) fn responded<B>(&self, response: &mut Response<B>) {
        let mut draft = self.draft();
        if let Some(activity) = &draft.record.trial {
            response.headers_mut().extend(headers::of_trial(activity));
        }
        draft.record.first_byte = Some(self.0.started.elapsed());
        draft.record.status = Some(response.status().as_u16());
        draft.record.request_id = headers::name(response.headers(), headers::REQUEST_ID).unwrap_or_default();
        // A library user's layer may have retried after a failure.
        if response.status().is_success() && draft.own_outcome.take().is_some() {
            (draft.record.error_type, draft.record.error) = (None, None);
        }
    }

    /// The API's response has been read, as far as it came.
    pub(super) fn read(&self, summary: &ResponseSummary, is_truncated: bool, figures: ResponseFigures) {
        let mut draft = self.draft();
        draft.message = match (summary.complete, is_truncated) {
            (true, _) => Message::Complete,
            (false, true) => Message::Truncated,
            (false, false) => Message::Unknown,
        };
        draft.record.error_type = summary.error.as_ref().map(|error| sanitize(&error.kind));
        if summary.is_only_an_error() {
            draft.record.findings.iter_mut().for_each(|finding| finding.api_disagrees = false);
        }
        draft.record.response.replace(figures);
    }
}

fn attribute<B>(recorder: &Recorder, request: &Request<B>, app_header: Option<Name>) -> Attribution {
    let certificate = request.extensions().get::<Arc<ClientCertificate>>().map(Arc::as_ref);
    let keys = headers::fingerprints(request.headers());
    recorder.policy.load().apps.attribute(app_header, &keys, certificate, &recorder.default_app)
}

impl WeakExchange {
    /// `None` if it has ended, or if it belongs to another gateway further out in the same process.
    pub fn upgrade(&self, recorder: &Arc<Recorder>) -> Option<Exchange> {
        self.0.upgrade().filter(|state| Arc::ptr_eq(&state.recorder, recorder)).map(Exchange)
    }
}

/// The outermost layer observes the body that the client gets.
impl BodyObserver for Exchange {
    fn end(self, ending: Ending) -> Release {
        let mut draft = self.draft();
        (draft.ending, draft.duration) = (ending, Some(self.0.started.elapsed()));
        Release::Now
    }
}

impl Draft {
    fn outcome(&self, is_shutting_down: bool) -> Outcome {
        match (self.own_outcome, self.message, self.ending) {
            (Some(outcome), ..) => outcome,
            _ if self.record.status >= Some(400) => Outcome::ApiError,
            _ if self.record.error_type.is_some() => Outcome::StreamError,
            // SDKs hang up at `message_stop`, without waiting for the stream's end.
            (_, Message::Complete, _) => Outcome::Ok,
            _ if std::thread::panicking() => Outcome::InternalError,
            // A relay may end cleanly a stream that reached it cut.
            (_, Message::Truncated, Ending::Clean) | (.., Ending::Failed) => Outcome::Cut,
            (.., Ending::Clean) => Outcome::Ok,
            _ if is_shutting_down => Outcome::Cut,
            (.., Ending::Dropped) => Outcome::Cancelled,
        }
    }

    fn unmetered(&self) -> Option<Unmetered> {
        let record = &self.record;
        if record.route != RouteKind::Messages {
            let lacks_usage = record.is_accepted() && record.response.tokens.is_none();
            return self.unmetered_route.filter(|_| self.awaits_api || lacks_usage);
        }
        // An error in place of the message costs nothing.
        let is_blank = record.response.tokens.is_none() && record.error_type.is_none();
        let lacks_usage = record.is_accepted() && (is_blank || record.response.lacks_usage);
        self.awaits_api.then_some(Unmetered::NoResponse).or(lacks_usage.then_some(Unmetered::ResponseUnread))
    }
}

impl Drop for ExchangeState {
    fn drop(&mut self) {
        let draft = self.draft.get_mut();
        draft.record.outcome = draft.outcome(self.recorder.open.is_closed());
        draft.record.unmetered = draft.unmetered();
        draft.record.duration = draft.duration.unwrap_or_else(|| self.started.elapsed());
        if draft.record.request_id.is_empty() {
            draft.record.request_id = draft.record.own_request_id();
        }
        self.recorder.for_each(|consumer| consumer.exchange(&draft.record));
    }
}
