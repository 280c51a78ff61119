//! The stage that finds a request's arm in its app's trial, and lets a new conversation join.

use std::{sync::Arc, time::Instant};

use super::{
    admit::Admitted,
    body_bytes::BodyBytes,
    buffer::Buffered,
    error::ProxyError,
    exchange::Exchange,
    gateway::Gateway,
    headers,
    parser::RequestParser,
    policy::{Enforcement, Offer},
    recorder::Recorder,
};
use crate::{
    accounting::{Arm, Member, Skipped, Trial, Uninspected},
    body::Body,
    config::Mode,
    history::{HistoryError, Trials},
    trial::{Rewrite, Unfit},
    wire::{Mark, Name, Request, RequestMarks, Route, json::Node},
};

const UNREAD: &str = "the gateway could not read its body";

pub(super) struct Assign {
    state: Option<Arc<Trials>>,
    parser: Arc<RequestParser>,
    recorder: Arc<Recorder>,
}

/// A request of a conversation that is in a trial.
pub(super) struct Assignment {
    pub member: Member,
    /// How its arm is judged.
    pub enforcement: Arc<Enforcement>,
    pub marks: RequestMarks,
    /// The mark by which it was recognized.
    pub found_by: Option<Mark>,
    pub state: Arc<Trials>,
    pub recorder: Arc<Recorder>,
}

impl Assignment {
    /// The request cannot be given its arm's tools.
    pub fn unread(&self) -> ProxyError {
        unavailable(&self.recorder, &self.member.trial.app, UNREAD)
    }
}

impl Assign {
    pub fn new(gateway: &Gateway) -> Self {
        Self {
            state: gateway.trials().cloned(),
            parser: gateway.parser.clone(),
            recorder: gateway.recorder.clone(),
        }
    }

    pub async fn run(
        &self,
        exchange: &Exchange,
        request: &mut http::Request<Body>,
        Admitted { enforcement, .. }: &Admitted,
        buffered: &Buffered,
    ) -> Result<Option<Arc<Assignment>>, ProxyError> {
        let Some(assigner) = self.assigner(exchange, enforcement) else { return Ok(None) };
        match buffered {
            Buffered::Json(route, text) => {
                let (started, is_signed) = (Instant::now(), headers::is_signed(request.headers()));
                let assigned =
                    Box::pin(assigner.assign(exchange, text, *route, is_signed, enforcement)).await;
                exchange.add_own_time(started.elapsed());
                assigned
            }
            Buffered::OtherRoute | Buffered::Unread(_, Uninspected::RequestMalformed) => Ok(None),
            Buffered::Unread(..) => {
                std::mem::take(request.body_mut()).discard();
                Err(unavailable(&self.recorder, &assigner.app, UNREAD))
            }
        }
    }

    /// `None` unless the request may be in a trial.
    fn assigner(&self, exchange: &Exchange, enforcement: &Enforcement) -> Option<Assigner<'_>> {
        let Self { state: Some(state), parser, recorder } = self else { return None };
        let (live, offered) = (state.live(), enforcement.trial.iter().map(|offer| &offer.trial));
        exchange.record(|record| {
            let own = live.iter().map(|stored| &stored.trial).filter(|trial| trial.app == record.app);
            let trials: Vec<_> = own.chain(offered).cloned().collect();
            (!trials.is_empty()).then(|| Assigner {
                app: record.app.clone(),
                trials,
                state,
                parser,
                recorder,
            })
        })
    }
}

/// For one request of an app that has a trial, or has had one whose conversations may go on.
struct Assigner<'a> {
    app: Name,
    trials: Vec<Arc<Trial>>,
    state: &'a Arc<Trials>,
    parser: &'a RequestParser,
    recorder: &'a Arc<Recorder>,
}

impl Assigner<'_> {
    async fn assign(
        &self,
        exchange: &Exchange,
        text: &Arc<BodyBytes>,
        route: Route,
        is_signed: bool,
        enforcement: &Arc<Enforcement>,
    ) -> Result<Option<Arc<Assignment>>, ProxyError> {
        let named = exchange.record(|record| record.conversation.clone());
        let (marks, depends_on_arm) = match self.read_marks(text, named.clone()).await {
            Ok(read) => read,
            // The API refuses it in either arm.
            Err(Uninspected::RequestMalformed) => return Ok(None),
            Err(_) => return Err(unavailable(self.recorder, &self.app, UNREAD)),
        };

        let offer = enforcement.trial.as_ref().filter(|offer| offer.share > 0.0);
        let barred = match enforcement.mode {
            Mode::Observe => Some(Skipped::ObserveMode),
            // A changed body would void the signature.
            Mode::Enforce => is_signed.then_some(Skipped::Invalid),
        };
        // A name may cover many histories for a long time. It draws one in only while the trial takes conversations,
        // and never one that has marks of its own.
        let name = offer
            .filter(|_| barred.is_none() && !marks.has_unique_marks)
            .and_then(|offer| marks.of_name(offer.trial.id));
        let wanted: Vec<_> = marks.shown.iter().copied().chain(name).collect();
        let found = if wanted.is_empty() { Ok(None) } else { self.state.find(wanted).await };
        let found_by = found.as_ref().ok().and_then(|found| Some(found.as_ref()?.by));
        let member = match (found, offer.filter(|_| marks.is_first)) {
            (Ok(Some(found)), _) if found_by != name => Some(found.member),
            (Ok(Some(found)), _) if !found.is_stopped && self.can_go_on(&found.member, text).await => {
                Some(found.member)
            }
            (Ok(_), None) => None,
            (Ok(_), Some(offer)) => {
                let joined = match barred {
                    Some(why) => Err(why),
                    None => self.join(offer, text, route, named.zip(name)).await,
                };
                joined.unwrap_or_else(|why| self.skip(offer, route, why))
            }
            (Err(error), offer) => {
                self.log(&error);
                if depends_on_arm && !marks.is_first {
                    let cause = "the gateway's history did not say in time whether it is";
                    return Err(unavailable(self.recorder, &self.app, cause));
                }
                offer.and_then(|offer| self.skip(offer, route, Skipped::Unavailable))
            }
        };
        exchange.record(|record| record.member = member.clone().map(Box::new));
        Ok(member.map(|member| {
            let (state, recorder) = (self.state.clone(), self.recorder.clone());
            let enforcement = enforcement_in_arm(&member, enforcement);
            Arc::new(Assignment { member, enforcement, marks, found_by, state, recorder })
        }))
    }

    /// Also says whether the request could differ between the arms.
    async fn read_marks(
        &self,
        text: &Arc<BodyBytes>,
        conversation: Option<Name>,
    ) -> Result<(RequestMarks, bool), Uninspected> {
        let (app, trials) = (self.app.clone(), self.trials.clone());
        let read = move |root: Node| {
            let request = Request::read(root);
            let is_named = |tool: &Name| trials.iter().any(|trial| trial.tools.contains(tool));
            let has_trial_tool = request.toolbox.known().any(|tool| is_named(&tool.name));
            let marks = RequestMarks::new(&request, app, conversation);
            (marks, has_trial_tool || request.continues_thread())
        };
        self.parser.read(text, read).await
    }

    async fn join(
        &self,
        Offer { trial, share }: &Offer,
        text: &Arc<BodyBytes>,
        route: Route,
        name: Option<(Name, Mark)>,
    ) -> Result<Option<Member>, Skipped> {
        if self.state.is_stopped(trial) {
            return Err(Skipped::Stopped);
        }
        let drops_code_tool = self.admit(trial, text).await?;
        let drawn =
            Member::draw(trial.clone(), *share, drops_code_tool, name.as_ref().map(|(_, mark)| *mark));
        // A count begins no conversation, but it has the arm that its conversation is sure to get.
        if route == Route::CountTokens {
            return Ok(Some(drawn).filter(|_| name.is_some() || *share == 1.0));
        }
        let joined = self.state.join(drawn, name).await.inspect_err(|error| self.log(error));
        let member = joined.or(Err(Skipped::Unavailable))??;
        if member.drops_code_tool != drops_code_tool {
            return Err(Skipped::OtherTools);
        }
        self.recorder.metrics.trials.count_joined(&member);
        Ok(Some(member))
    }

    /// Whether a new history under a conversation's name can have that conversation's arm.
    async fn can_go_on(&self, member: &Member, text: &Arc<BodyBytes>) -> bool {
        self.admit(&member.trial, text).await == Ok(member.drops_code_tool)
    }

    /// If both arms would be valid: whether the changed one drops the code execution tool.
    async fn admit(&self, trial: &Arc<Trial>, text: &Arc<BodyBytes>) -> Result<bool, Skipped> {
        let copy = trial.clone();
        let fit = move |root: Node| {
            Ok(Rewrite::for_first(&Request::read(root), copy.to, &copy.tools)?.drops_code_tool)
        };
        match self.parser.read(text, fit).await.or(Err(Skipped::Unavailable))? {
            Ok(drops_code_tool) => Ok(drops_code_tool),
            Err(Unfit::Tools) => Err(Skipped::OtherTools),
            Err(Unfit::Invalid(cause)) => {
                if let Some(left_out) = self.recorder.errors.admit(cause) {
                    let (app, trial) = (trial.app.as_str(), trial.name.as_str());
                    tracing::info!(app, trial, cause, left_out, "a conversation stays out of a trial");
                }
                Err(Skipped::Invalid)
            }
        }
    }

    fn skip(&self, offer: &Offer, route: Route, why: Skipped) -> Option<Member> {
        if route == Route::Messages {
            self.recorder.metrics.trials.count_skipped(&offer.trial, why);
        }
        None
    }

    fn log(&self, error: &HistoryError) {
        if let Some(left_out) = self.recorder.errors.admit("trial_state") {
            let (app, error) = (self.app.as_str(), error.to_string());
            tracing::error!(app, error, left_out, "a trial's state is out of reach");
        }
    }
}

/// A client that was written for direct calls cannot do without the repairs.
fn enforcement_in_arm(member: &Member, of_app: &Arc<Enforcement>) -> Arc<Enforcement> {
    if Rewrite::of(member).is_none_or(|rewrite| rewrite.to != Arm::Programmatic) {
        return of_app.clone();
    }
    Arc::new(Enforcement { mode: of_app.mode, levels: of_app.levels.clone().always_repairing(), trial: None })
}

fn unavailable(recorder: &Recorder, app: &str, cause: &str) -> ProxyError {
    recorder.metrics.trials.count_unavailable(app);
    ProxyError::arm_unknown(cause)
}
