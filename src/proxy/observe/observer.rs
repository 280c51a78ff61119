//! Follows a response's body: enters it in the ledger at its stop reason, and in the record at its end.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::StatusCode;
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::reader::ResponseReader;
use crate::{
    accounting::{
        CacheFigures, Generation, Observation, Pricing, RequestSummary, ResponseFigures, Uninspected,
    },
    ledger::{
        ContainerTime, Delivered, Delivery, Ledger, MINIMUM_CONTAINER_SECONDS, ObservedResponse,
        PendingPrompt, Scope, ThreadState, UnreadRequest,
    },
    proxy::{
        budget::Budget,
        calibrator::Calibrator,
        exchange::{Exchange, debug_step},
        observed_body::{BodyObserver, Ending, Release},
        panic::{catch_panic, catch_panic_async},
        recorder::Recorder,
        trial::MarkRecorder,
    },
    wire::{ErrorSubject, ResponseSummary, abbreviate},
};

/// What the observers of all responses share.
pub(super) struct ObserverContext {
    pub recorder: Arc<Recorder>,
    pub ledger: Arc<Ledger>,
    pub calibrator: Arc<Calibrator>,
    pub budget: Arc<Budget>,
    pub prompt_tokens: u64,
}

pub(super) struct SentRequest {
    pub scope: Scope,
    pub is_read: bool,
    pub summary: RequestSummary,
    /// Present if it delivers results to paused code.
    pub delivery: Option<Delivery>,
    /// Present if it was not read, until the response shows whether it delivered any.
    pub unread: Option<UnreadRequest>,
    pub marks: Option<Box<MarkRecorder>>,
    pub prompt: Option<Box<PendingPrompt>>,
    pub at: Instant,
}

pub(super) struct ResponseObserver {
    /// `None` once the response is in the record.
    reading: Option<(ResponseReader, Box<Progress>)>,
    /// The body ends when the connection closes, so only its content tells its end from a cut.
    is_close_delimited: bool,
    /// The message stops short of its end.
    lacks_ending: bool,
}

struct Progress {
    context: Arc<ObserverContext>,
    exchange: Exchange,
    request: SentRequest,
    status: StatusCode,
    /// Set when the API has accepted the request: how long its container had been paused.
    paused: Option<Duration>,
    /// The number of superseded messages and of blocks, and whether there was a container, when it was last
    /// entered in the ledger.
    entered: Option<(usize, usize, bool)>,
    container_times: Vec<ContainerTime>,
    /// Set once its prompt has been set against its usage.
    cache: Option<Box<CacheFigures>>,
    /// Attached files have started a container that no response names.
    starts_unnamed_container: bool,
    generation: Option<oneshot::Sender<Generation>>,
}

/// How well the gateway could read what came of a response.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Full,
    TruncatedJson,
    Failed(Uninspected),
}

impl ResponseObserver {
    /// `reader` is `None` for an encoding that the gateway cannot read.
    pub fn new(
        context: Arc<ObserverContext>,
        exchange: Exchange,
        mut request: SentRequest,
        status: StatusCode,
        reader: Option<ResponseReader>,
        is_close_delimited: bool,
    ) -> Self {
        // Dropping the delivery puts the pause back to waiting, before the client can retry.
        request.delivery.take_if(|_| !status.is_success());
        request.unread.take_if(|_| !status.is_success());
        request.marks.take_if(|_| !status.is_success());
        let progress = Box::new(Progress {
            context,
            exchange,
            request,
            status,
            paused: None,
            entered: None,
            container_times: Vec::new(),
            cache: None,
            starts_unnamed_container: false,
            generation: None,
        });
        let reading = match reader {
            Some(reader) => Some((reader, progress)),
            None => {
                progress.finish(ResponseSummary::default(), Reading::Failed(Uninspected::ResponseEncoding));
                None
            }
        };
        Self { reading, is_close_delimited, lacks_ending: false }
    }

    /// The generation of the model that the response names, once it has ended with new results.
    pub fn generation(&mut self) -> oneshot::Receiver<Generation> {
        let (sender, receiver) = oneshot::channel();
        if let Some((_, progress)) = &mut self.reading {
            progress.generation = Some(sender);
        }
        receiver
    }

    /// Runs one step of reading, and then finishes if the response is over. After a panic the reader's
    /// state is unknown, so the record gets only what was known before the body.
    fn read(&mut self, is_last: bool, step: impl FnOnce(&mut ResponseReader, &ObserverContext)) -> Release {
        let Some((reader, progress)) = &mut self.reading else { return Release::Now };
        let release = catch_panic(|| {
            step(reader, &progress.context);
            let has_stopped = is_last || reader.summary().stop_reason.is_some();
            if let Some((marks, digests)) =
                progress.request.marks.take_if(|_| has_stopped).zip(reader.digests())
            {
                marks.note(&progress.exchange, reader.summary(), digests);
            }
            progress.update_ledger(reader.summary())
        });
        // Not at `message_stop`, because a relay may splice another message in after it.
        let is_over = is_last || release.is_none();
        if let Some((reader, progress)) = self.reading.take_if(|_| is_over) {
            match release {
                Some(_) => {
                    self.lacks_ending = reader.lacks_ending();
                    let reading = match reader.unreadable() {
                        Some(reason) => Reading::Failed(reason),
                        None if reader.is_truncated() => Reading::TruncatedJson,
                        None => Reading::Full,
                    };
                    progress.finish(reader.into_summary(), reading);
                }
                None => progress.finish(ResponseSummary::default(), Reading::Failed(Uninspected::Panic)),
            }
        }
        release.unwrap_or_default()
    }
}

impl BodyObserver for ResponseObserver {
    fn frame(&mut self, data: &Bytes) -> Release {
        self.read(false, |reader, context| reader.push(data, &context.budget))
    }

    fn end(mut self, ending: Ending) -> Release {
        let release = self.read(true, |reader, _| {
            if ending == Ending::Clean {
                reader.finish();
            }
        });
        match self.is_close_delimited && self.lacks_ending {
            true => release.and(Release::fail("the upstream closed before the end of its message")),
            false => release,
        }
    }
}

impl Progress {
    fn accept(&mut self) -> Duration {
        *self
            .paused
            .get_or_insert_with(|| self.request.delivery.as_mut().map_or(Duration::ZERO, Delivery::accept))
    }

    /// A request that was read and gave no id has no call in its history, so the first may be in this response.
    fn name_conversation(&self, response: &ResponseSummary) {
        self.exchange.name_conversation(|| response.first_call().filter(|_| self.request.is_read).cloned());
    }

    /// A client may act on the stop reason, so the ledger is updated before that frame is released. It is
    /// updated again if a stream adds to the message afterwards.
    fn update_ledger(&mut self, response: &ResponseSummary) -> Release {
        self.request.unread =
            self.request.unread.take().and_then(|unread| unread.follow(response, Timestamp::now()));
        // Not at the status, since a 200 may bring nothing but an error.
        if response.has_begun() {
            self.accept();
        }
        let extent = Some((response.superseded.len(), response.blocks.len(), response.container.is_some()));
        let has_stopped = response.stop_reason.is_some() || response.complete;
        if !has_stopped || !self.status.is_success() || self.entered == extent {
            return Release::Now;
        }
        let is_first = std::mem::replace(&mut self.entered, extent).is_none();
        let paused = self.accept();
        self.name_conversation(response);
        self.assess_cache(response);
        let request = &self.request.summary;
        let thread_state = || {
            let mut totals = request.totals.clone()?;
            totals.extend(response.steps(&request.identifiers));
            Some(ThreadState { toolbox: request.toolbox.clone()?, totals, added_cache: request.added_cache })
        };
        let (app, conversation) =
            self.exchange.record(|record| (record.app.clone(), record.conversation.clone()));
        let observed = ObservedResponse {
            scope: self.request.scope,
            app,
            conversation,
            summary: response,
            requested_container: request.container.as_ref(),
            scripts: &request.scripts,
            turn: request.response_turn,
            thread: request.on_thread.then(thread_state),
            busy: if is_first { paused + self.request.at.elapsed() } else { Duration::ZERO },
        };
        let (time, write) = self.context.ledger.add_response(observed, Timestamp::now());
        debug_step!(
            self.exchange,
            pending_calls = response.calls().filter(|call| call.programmatic).count(),
            container_id = response.container.as_ref().map(|container| abbreviate(&container.id)).as_deref(),
            on_thread = request.on_thread,
            waits_for_store = write.is_some(),
            "entered the response in the ledger"
        );
        // Attached files start a container even if no code runs.
        self.starts_unnamed_container |=
            is_first && request.attaches_files && request.container.is_none() && response.container.is_none();
        self.container_times.push(time);
        write.map_or(Release::Now, Release::after)
    }

    /// Finds any cache miss, and keeps the prompt for later requests to be compared with.
    fn assess_cache(&mut self, response: &ResponseSummary) {
        if self.cache.is_some() || !self.status.is_success() || !response.has_begun() {
            return;
        }
        let (prompt, request) = (self.request.prompt.take(), &self.request.summary);
        let model = response.model.as_deref().or(request.model.as_deref()).unwrap_or_default();
        let prices = &self.context.recorder.policy.load().prices;
        let (figures, usage) =
            CacheFigures::new(prompt.as_ref().map(|it| &it.comparison), response, model, prices);
        self.cache = Some(Box::new(figures));
        // One that is too short for the cache matters only if a signature or a later request may depend on it.
        let may_be_cached =
            response.usage.as_ref().is_some_and(|it| it.tokens.all_input() >= prices.cache_minimum(model));
        let is_needed = may_be_cached || response.has_thinking || request.on_thread;
        if let Some(prompt) = prompt.filter(|prompt| is_needed || prompt.has_previous()) {
            let conversation = self.exchange.record(|record| record.conversation.clone());
            let on_thread = response.id.as_deref().filter(|_| request.on_thread);
            self.context.ledger.add_prompt(
                *prompt,
                usage,
                conversation.as_deref(),
                on_thread,
                Timestamp::now(),
            );
        }
    }

    fn finish(mut self: Box<Self>, response: ResponseSummary, reading: Reading) {
        self.name_conversation(&response);
        let unread = self.request.unread.take();
        if let Reading::Failed(reason) = reading {
            self.exchange.passed_unread(reason);
            if let Some(unread) = unread {
                unread.accepted_unseen(Timestamp::now());
            }
        }
        let (ledger, exchange) = (self.context.ledger.clone(), self.exchange.clone());
        let recorded = async move {
            if !response.is_only_an_error() {
                self.accept();
            }
            self.assess_cache(&response);
            let is_whole = response.complete && response.usage.is_some();
            let delivered = match self.request.delivery.take() {
                Some(delivery) => Some(delivery.conclude(is_whole).await),
                None => None,
            };
            let mut seconds = if self.starts_unnamed_container { MINIMUM_CONTAINER_SECONDS } else { 0.0 };
            for time in std::mem::take(&mut self.container_times) {
                seconds += time.seconds().await;
            }
            let figures = self.account(&response, !matches!(reading, Reading::Failed(_)), delivered, seconds);
            let is_truncated =
                reading == Reading::TruncatedJson || reading == Reading::Full && figures.partial;
            self.exchange.read(&response, is_truncated, figures);
        };
        // The record waits for the shared store to say what this exchange is the first to count. The client does not.
        ledger.run_or_defer(async move {
            if catch_panic_async(pin!(recorded)).await.is_none() {
                exchange.passed_unread(Uninspected::Panic);
            }
        });
    }

    fn account(
        &mut self,
        response: &ResponseSummary,
        is_fully_read: bool,
        delivered: Option<Delivered>,
        container_seconds: f64,
    ) -> ResponseFigures {
        let (context, request) = (&self.context, &self.request);
        if self.status == StatusCode::NOT_FOUND
            && response.error.as_ref().is_some_and(|error| error.subject == ErrorSubject::ContainerNotFound)
            && let Some(container) = &request.summary.container
        {
            context.ledger.mark_gone(request.scope, container, Timestamp::now());
        }
        let resumes_code = delivered.is_some();
        let Delivered { repeats_results, repeats_estimate, wait } = delivered.unwrap_or_default();
        let policy = context.recorder.policy.load();
        let prices = &policy.prices;
        if let Some((sender, model)) =
            self.generation.take().zip(response.model.as_ref()).filter(|_| !repeats_results)
        {
            _ = sender.send(Generation::of(prices.resolve(model)));
        }
        let observed = Observation {
            request: &request.summary,
            status: self.status.as_u16(),
            response,
            is_fully_read,
            resumes_code,
            repeats_results,
            repeats_estimate,
            wait,
            container_seconds,
            cache: self.cache.as_deref(),
        };
        let pricing = Pricing {
            prices,
            label: &policy.price_label,
            calibration: &context.calibrator.calibration(),
            prompt_tokens: context.prompt_tokens,
        };
        ResponseFigures::new(&observed, &pricing)
    }
}
