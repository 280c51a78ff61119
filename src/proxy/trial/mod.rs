//! The stage that carries out a trial's [`decide`]: it changes the request, and has the response changed back. Below
//! it, a request is an ordinary one.

mod body;
mod marks;
mod recent;
mod report;

use std::{pin::pin, sync::Arc, time::Instant};

use http::{HeaderValue, Request, header};

pub(super) use self::{body::hide, marks::MarkRecorder, recent::RecentPlaces};
use super::{
    admit::Admitted,
    body_bytes::BodyBytes,
    budget::{ALLOWANCE, Lease},
    buffer::Buffered,
    error::ProxyError,
    exchange::Exchange,
    gateway::Gateway,
    headers,
    panic::{catch_panic, catch_panic_async},
    parser::{RequestParser, RequestText},
    policy::Enforcement,
    recorder::Recorder,
    reservation::{BodyLimits, Reservation, Size},
};
use crate::{
    accounting::{Skipped, Trial, Uninspected},
    body::Body,
    config::Mode,
    history::Trials,
    ledger::Ledger,
    trial::{Change, Decision, Hider, Situation, decide, unpacked_size, unpacked_size_in},
    wire::{Name, Route},
};

pub(super) struct TrialStage {
    stored: Option<Arc<Trials>>,
    recent: Arc<RecentPlaces>,
    parser: Arc<RequestParser>,
    limits: Arc<BodyLimits>,
    ledger: Arc<Ledger>,
    recorder: Arc<Recorder>,
}

/// What is left to do with the response.
#[derive(Default)]
pub(super) struct ResponsePlan {
    pub hider: Option<Box<Hider>>,
    pub marks: Option<Box<MarkRecorder>>,
}

/// An app's trials, present and past.
#[derive(Default)]
struct AppTrials {
    all: Vec<Arc<Trial>>,
    /// Conversations of a changed arm may be under way.
    are_live: bool,
}

impl TrialStage {
    pub fn new(gateway: &Gateway) -> Self {
        let Gateway { recent_places, parser, body_limits, ledger, recorder, .. } = gateway.clone();
        Self {
            stored: gateway.trials().cloned(),
            recent: recent_places,
            parser,
            limits: body_limits,
            ledger,
            recorder,
        }
    }

    pub fn max_body(&self) -> usize {
        self.limits.max_body
    }

    pub async fn run(
        &self,
        exchange: &Exchange,
        request: &mut Request<Body>,
        admitted: &mut Admitted,
        buffered: &mut Buffered,
    ) -> Result<ResponsePlan, ProxyError> {
        if matches!(buffered, Buffered::OtherRoute) {
            return Ok(ResponsePlan::default());
        }
        let trials = exchange.record(|record| self.trials_of(&record.app, &admitted.enforcement));
        let outcome = match buffered {
            Buffered::Json(route, text) => {
                // Every app's requests are searched, since this replica may not have heard of the trial.
                let started = Instant::now();
                let growth = envelope_growth(text);
                exchange.add_own_time(started.elapsed());
                if growth == 0 && !trials.are_live && admitted.enforcement.trial.is_none() {
                    return Ok(ResponsePlan::default());
                }
                let situation = Situation {
                    may_have_envelopes: growth > 0,
                    room: growth.min(self.limits.max_body.saturating_sub(text.body.bytes.len())),
                    ..self.situation(exchange, request, &admitted.enforcement, &trials, *route)
                };
                let started = Instant::now();
                let outcome = Box::pin(self.change(exchange, request, admitted, text, situation)).await;
                exchange.add_own_time(started.elapsed());
                outcome?.map_err(|reason| (reason, growth > 0))
            }
            Buffered::Unread(_, reason) => Err((*reason, false)),
            Buffered::OtherRoute => Ok(ResponsePlan::default()),
        };
        match outcome {
            // It may hold envelopes, and the next try may be read.
            Err((Uninspected::RequestNoRoom | Uninspected::RequestSlow, has_envelopes))
                if has_envelopes || trials.are_live =>
            {
                std::mem::take(request.body_mut()).discard();
                self.recorder.metrics.trials.count_unavailable(trials.all.first().map(|trial| &trial.app));
                Err(ProxyError::no_room_for_trial())
            }
            outcome => Ok(outcome.unwrap_or_default()),
        }
    }

    fn trials_of(&self, app: &Name, enforcement: &Enforcement) -> AppTrials {
        let mut trials = AppTrials::default();
        trials.all.extend(self.recorder.policy.load().enforced_trials(app).cloned());
        trials.are_live = !trials.all.is_empty();
        trials.all.extend(enforcement.trial.as_ref().map(|offer| offer.trial.clone()));
        if let Some(stored) = &self.stored {
            for stored in stored.list().iter().filter(|stored| stored.trial.app == *app) {
                trials.all.push(stored.trial.clone());
                trials.are_live |= stored.is_live();
            }
        }
        trials
    }

    /// For a request without envelopes.
    fn situation(
        &self,
        exchange: &Exchange,
        request: &Request<Body>,
        enforcement: &Enforcement,
        trials: &AppTrials,
        route: Route,
    ) -> Situation {
        let offer = enforcement.trial.clone().filter(|offer| offer.share > 0.0);
        let is_stopped =
            self.stored.as_ref().zip(offer.as_ref()).is_some_and(|(stored, it)| stored.is_stopped(&it.trial));
        let barred = match enforcement.mode {
            Mode::Observe => Some(Skipped::ObserveMode),
            // A changed body would void the signature.
            Mode::Enforce if headers::is_signed(request.headers()) => Some(Skipped::Invalid),
            Mode::Enforce => is_stopped.then_some(Skipped::Stopped),
        };
        let (app, conversation) = exchange.record(|record| (record.app.clone(), record.conversation.clone()));
        Situation {
            route,
            app,
            conversation,
            offer,
            barred,
            trials: trials.all.clone(),
            keeps_marks: trials.are_live,
            may_have_envelopes: false,
            lot: fastrand::u128(..),
            room: 0,
            now: jiff::Timestamp::now(),
            call_timeout: self.ledger.call_timeout(),
        }
    }

    /// The inner error says why the request could not be read.
    async fn change(
        &self,
        exchange: &Exchange,
        request: &mut Request<Body>,
        admitted: &mut Admitted,
        text: &mut RequestText,
        situation: Situation,
    ) -> Result<Result<ResponsePlan, Uninspected>, ProxyError> {
        let situation = Arc::new(situation);
        let (decision, mut lease) = match self.decide(text, situation.clone()).await {
            Ok(decided) => decided,
            Err(reason) => return Ok(Err(reason)),
        };
        report::report(&self.recorder, &situation, &decision);
        let Decision { activity, marks, change, .. } = decision;
        if let Some(stored) =
            self.stored.as_ref().filter(|_| marks.as_ref().is_some_and(|marks| marks.is_first))
        {
            stored.announce(&situation.app, admitted.enforcement.open_trial());
        }
        let marks = marks.map(|marks| MarkRecorder::new(marks, &activity, self.recent.clone()));
        exchange.record(|record| record.trial = Some(Box::new(activity)));

        let (json, hider, abandoned_pause) = match change {
            Change::None => return Ok(Ok(ResponsePlan { hider: None, marks })),
            Change::Replay => return Err(ProxyError::thread_must_be_replayed()),
            Change::Body { json, .. } if json.len() > self.limits.max_body => {
                return Err(ProxyError::too_large(self.limits.max_body));
            }
            Change::Body { json, hider, abandoned_pause } => (json, hider, abandoned_pause),
        };
        if let Some(pause) = abandoned_pause.filter(|_| situation.route == Route::Messages) {
            self.ledger.abandon(&pause, situation.now);
        }
        // The new body takes over the room of the old one.
        *request.body_mut() = Body::default();
        Arc::get_mut(&mut text.body).into_iter().for_each(|old| lease.add(std::mem::take(&mut old.lease)));
        lease.shrink_to(json.len());
        *text = RequestText::new(Arc::new(BodyBytes { bytes: json, lease }));
        text.body.clone().send_edited(Vec::new(), request);
        request.headers_mut().insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        admitted.enforcement = Arc::new(admitted.enforcement.for_changed_request());
        Ok(Ok(ResponsePlan { hider, marks }))
    }

    /// With the room for what the envelopes add.
    async fn decide(
        &self,
        text: &mut RequestText,
        situation: Arc<Situation>,
    ) -> Result<(Decision, Lease), Uninspected> {
        let (mut reservation, mut lease) =
            (Reservation::beside(&self.limits, &text.body.lease), Lease::default());
        if situation.room > ALLOWANCE {
            text.drop_index();
            reservation
                .grow(&mut lease, situation.room, Size::Final)
                .await
                .or(Err(Uninspected::RequestNoRoom))?;
        }
        let (recent, growth) = (self.recent.clone(), situation.room);
        let deciding =
            self.parser.read(text, growth, move |root| decide(root, &situation, |mark| recent.get(mark)));
        Ok((catch_panic_async(pin!(deciding)).await.ok_or(Uninspected::Panic)??, lease))
    }
}

/// A text that cannot be parsed here is searched whole.
fn envelope_growth(text: &RequestText) -> usize {
    let by_index = catch_panic(|| Some(unpacked_size_in(text.document().ok()??.root())));
    by_index.flatten().unwrap_or_else(|| unpacked_size(&text.body.bytes))
}
