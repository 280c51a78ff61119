//! Follows a response's body: enters it in the ledger at its stop reason, and in the record at its end.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::StatusCode;
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::{Parts, reader::ResponseReader};
use crate::{
    accounting::{Generation, Observation, Pricing, RequestSummary, ResponseFigures, Uninspected},
    ledger::{Acceptance, Delivery, MINIMUM_CONTAINER_SECONDS, ObservedResponse, Scope, ThreadState},
    proxy::{
        exchange::{Exchange, debug_step},
        observed_body::{BodyObserver, Ending, Release},
        panic::catch_panic,
    },
    wire::{ErrorSubject, ResponseSummary, Unreadable, abbreviate},
};

pub(super) struct SentRequest {
    pub scope: Scope,
    pub is_read: bool,
    pub summary: RequestSummary,
    /// Present if it delivers results to paused code.
    pub delivery: Option<Delivery>,
    pub at: Instant,
}

pub(super) struct ResponseObserver {
    /// `None` once the response is in the record.
    reading: Option<(ResponseReader, Progress)>,
    /// The stream ends when the connection closes, so only `message_stop` tells its end from a cut.
    is_close_delimited: bool,
    has_new_results: bool,
}

struct Progress {
    parts: Arc<Parts>,
    exchange: Exchange,
    request: SentRequest,
    status: StatusCode,
    acceptance: Option<Acceptance>,
    /// The number of superseded messages and of blocks, and whether there was a container, when it was last
    /// entered in the ledger.
    entered: Option<(usize, usize, bool)>,
    container_seconds: f64,
    generation: Option<oneshot::Sender<Generation>>,
}

impl ResponseObserver {
    /// `reader` is `None` for an encoding that the gateway cannot read.
    pub fn new(
        parts: Arc<Parts>,
        exchange: Exchange,
        mut request: SentRequest,
        status: StatusCode,
        reader: Option<ResponseReader>,
        is_close_delimited: bool,
    ) -> Self {
        // Dropping the delivery puts the pause back to waiting, before the client can retry.
        request.delivery.take_if(|_| !status.is_success());
        let acceptance = catch_panic(|| request.delivery.as_ref()?.accept()).unwrap_or_else(|| {
            exchange.passed_unread(Uninspected::Panic);
            None
        });
        let progress = Progress {
            parts,
            exchange,
            request,
            status,
            acceptance,
            entered: None,
            container_seconds: 0.0,
            generation: None,
        };
        let has_new_results = status.is_success() && !progress.repeats_results();
        let reading = match reader {
            Some(reader) => Some((reader, progress)),
            None => {
                progress.finish(&ResponseSummary::default(), Some(Uninspected::ResponseEncoding));
                None
            }
        };
        Self { reading, is_close_delimited, has_new_results }
    }

    /// Whether the API has accepted the request's results, and not for the second time.
    pub fn has_new_results(&self) -> bool {
        self.has_new_results
    }

    /// The generation of the model that the response names, once it has ended.
    pub fn generation(&mut self) -> oneshot::Receiver<Generation> {
        let (sender, receiver) = oneshot::channel();
        if let Some((_, progress)) = &mut self.reading {
            progress.generation = Some(sender);
        }
        receiver
    }

    /// Runs one step of reading, and then finishes if the response is over. After a panic the reader's
    /// state is unknown, so the record gets only what was known before the body.
    fn read(&mut self, is_last: bool, step: impl FnOnce(&mut ResponseReader, &Parts)) -> Release {
        let Some((reader, progress)) = &mut self.reading else { return Release::Now };
        let release = catch_panic(|| {
            step(reader, &progress.parts);
            progress.update_ledger(reader.summary())
        });
        // Not at `message_stop`, because a relay may splice another message in after it.
        let is_over = is_last || release.is_none();
        if let Some((reader, progress)) = self.reading.take_if(|_| is_over) {
            match release {
                Some(_) => progress.finish(reader.summary(), reader.unreadable().map(reason)),
                None => progress.finish(&ResponseSummary::default(), Some(Uninspected::Panic)),
            }
        }
        release.unwrap_or_default()
    }
}

fn reason(unreadable: Unreadable) -> Uninspected {
    match unreadable {
        Unreadable::Malformed => Uninspected::ResponseMalformed,
        Unreadable::TooLarge => Uninspected::ResponseTooLarge,
    }
}

impl BodyObserver for ResponseObserver {
    fn frame(&mut self, data: &Bytes) -> Release {
        self.read(false, |reader, parts| reader.push(data, &parts.budget))
    }

    fn end(mut self, ending: Ending) -> Release {
        let summary = self.reading.as_ref().map(|(reader, _)| reader.summary());
        let lacks_ending = summary.is_some_and(|summary| !summary.complete && summary.error.is_none());
        let release = self.read(true, |reader, _| {
            if ending == Ending::Clean {
                reader.finish();
            }
        });
        match self.is_close_delimited && lacks_ending {
            true => Release::Fail("the upstream closed before message_stop".into()),
            false => release,
        }
    }
}

impl Progress {
    fn repeats_results(&self) -> bool {
        self.request.delivery.is_some() && self.acceptance.is_none()
    }

    /// A request that was read and gave no id has no call in its history, so the first may be in this response.
    fn name_conversation(&self, response: &ResponseSummary) {
        self.exchange.name_conversation(|| response.first_call().filter(|_| self.request.is_read).cloned());
    }

    /// A client may act on the stop reason, so the ledger is updated before that frame is released. It is
    /// updated again if a stream adds to the message afterwards.
    fn update_ledger(&mut self, response: &ResponseSummary) -> Release {
        let extent = Some((response.superseded.len(), response.blocks.len(), response.container.is_some()));
        let has_stopped = response.stop_reason.is_some() || response.complete;
        if !has_stopped || !self.status.is_success() || self.entered == extent {
            return Release::Now;
        }
        let is_first = std::mem::replace(&mut self.entered, extent).is_none();
        let request = &self.request.summary;
        let thread_state = || {
            let mut totals = request.totals.clone()?;
            totals.extend(response.steps(&request.identifiers));
            Some(ThreadState { toolbox: request.toolbox.clone()?, totals })
        };
        let paused = self.acceptance.as_ref().map_or(Duration::ZERO, |acceptance| acceptance.paused);
        self.name_conversation(response);
        let (app, conversation) =
            self.exchange.record(|record| (record.app.clone(), record.conversation.clone()));
        let observed = ObservedResponse {
            scope: self.request.scope,
            app,
            conversation,
            summary: response,
            requested_container: request.container.as_ref(),
            thread: request.on_thread.then(thread_state),
            busy: if is_first { paused + self.request.at.elapsed() } else { Duration::ZERO },
        };
        let (seconds, write) = self.parts.ledger.add_response(observed, Timestamp::now());
        debug_step!(
            self.exchange,
            pending_calls = response.calls().filter(|call| call.programmatic).count(),
            container_id = response.container.as_ref().map(|container| abbreviate(&container.id)).as_deref(),
            on_thread = request.on_thread,
            waits_for_store = write.is_some(),
            "entered the response in the ledger"
        );
        // Attached files start a container even if no code runs, and then no response names it.
        let starts_unnamed =
            is_first && request.attaches_files && request.container.is_none() && response.container.is_none();
        self.container_seconds += if starts_unnamed { MINIMUM_CONTAINER_SECONDS } else { seconds };
        write.map_or(Release::Now, Release::After)
    }

    fn finish(mut self, response: &ResponseSummary, unread: Option<Uninspected>) {
        if let Some((sender, model)) = self.generation.take().zip(response.model.as_ref()) {
            _ = sender.send(Generation::of(self.parts.policy.load().prices.resolve(model)));
        }
        self.name_conversation(response);
        unread.inspect(|&reason| self.exchange.passed_unread(reason));
        match catch_panic(|| self.account(response, unread.is_none())) {
            Some(figures) => self.exchange.read(response, unread.is_none(), figures),
            None => self.exchange.passed_unread(Uninspected::Panic),
        }
    }

    fn account(&self, response: &ResponseSummary, is_fully_read: bool) -> ResponseFigures {
        let (parts, request) = (&self.parts, &self.request);
        if self.status == StatusCode::NOT_FOUND
            && response.error.as_ref().is_some_and(|error| error.subject == ErrorSubject::ContainerNotFound)
            && let Some(container) = &request.summary.container
        {
            parts.ledger.mark_gone(request.scope, container, Timestamp::now());
        }
        let is_whole = response.complete && response.usage.is_some();
        let observed = Observation {
            request: &request.summary,
            status: self.status.as_u16(),
            response,
            is_fully_read,
            resumes_code: request.delivery.is_some(),
            repeats_results: self.repeats_results(),
            repeats_estimate: is_whole
                && request.delivery.as_ref().is_some_and(|delivery| !delivery.settle()),
            wait: self.acceptance.as_ref().and_then(|acceptance| acceptance.wait),
            container_seconds: self.container_seconds,
        };
        let pricing = Pricing {
            prices: &parts.policy.load().prices,
            calibration: &parts.calibrator.calibration(),
            prompt_tokens: parts.prompt_tokens,
        };
        ResponseFigures::new(&observed, &pricing)
    }
}
