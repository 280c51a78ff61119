//! Decides from one request what its conversation is in a trial, and what the API is to be sent.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{
    envelope::{Envelope, Header, ScriptDigest, trial_tag},
    hide::Hider,
    marks::{RequestMarks, in_arm},
    restore::{ClientMessages, Restored, restore_continuation},
    rewrite::{Rewrite, Unfit, objection_under_way},
};
use crate::{
    accounting::{Joining, LeaveCause, Place, Skipped, Trial, TrialActivity},
    rules::Edit,
    wire::{BlockKind, Mark, Name, Request, Route, Thread, json::Node, signature_field},
};

/// A trial in the settings.
#[derive(Clone)]
pub struct Offer {
    pub trial: Arc<Trial>,
    pub share: f64,
}

/// All that a decision depends on besides the request.
pub struct Situation {
    pub route: Route,
    pub app: Name,
    /// From a header.
    pub conversation: Option<Name>,
    /// `None` at a share of 0.
    pub offer: Option<Offer>,
    /// Why no conversation may take that up.
    pub barred: Option<Skipped>,
    /// The app's trials, present and past.
    pub trials: Vec<Arc<Trial>>,
    /// Conversations of one of them may be under way, and must be counted.
    pub keeps_marks: bool,
    pub may_have_envelopes: bool,
    /// A random number.
    pub lot: u128,
    /// The most bytes that envelopes may add.
    pub room: usize,
    pub now: Timestamp,
    /// How long a script waits for results.
    pub call_timeout: Duration,
}

#[derive(Default)]
pub struct Decision {
    pub activity: TrialActivity,
    pub marks: Option<RequestMarks>,
    /// Why a new conversation stays out, with the rule that it would break.
    pub skipped: Option<(Skipped, Option<&'static str>)>,
    /// The joining, the fallback or the leaving in `activity` shows here for the first time.
    pub is_new: bool,
    /// The thinking blocks that are left out.
    pub dropped_thinking: usize,
    pub change: Change,
}

#[derive(Default)]
pub enum Change {
    #[default]
    None,
    Body {
        json: Vec<u8>,
        /// `None` if the response is to pass as it is.
        hider: Option<Box<Hider>>,
        /// The ledger's id for a pause that will never be resumed.
        abandoned_pause: Option<Name>,
    },
    /// The API keeps a thread that cannot go on. The client must send its whole history again.
    Replay,
}

/// `recall` gives the place of a conversation that this gateway has served lately. Only a conversation with no envelope
/// needs it: one in the unchanged arm, or one that has had neither a call nor thinking.
pub fn decide(root: Node, situation: &Situation, recall: impl Fn(Mark) -> Option<Place>) -> Decision {
    let request = Request::read(root);
    let marks = RequestMarks::new(&request, situation.app.clone(), situation.conversation.clone());
    let activity = TrialActivity {
        is_named: situation.conversation.is_some(),
        only_warms_cache: root.get("max_tokens").and_then(Node::as_u64) == Some(0),
        is_offered: situation.offer.is_some() && situation.barred.is_none(),
        resumes_turn: request.messages.answer().is_empty(),
        shown: if situation.keeps_marks { marks.shown.clone() } else { Vec::new() },
        ..TrialActivity::default()
    };
    let mut decider =
        Decider { request: &request, situation, decision: Decision { activity, ..Decision::default() } };

    let previous = match request.thread {
        Thread::Continue { at, .. } => at.get("previous_message_id"),
        _ => None,
    };
    let messages = ClientMessages::read(request.messages.list.filter(|_| situation.may_have_envelopes));
    let on_previous = || Some(Envelope::open(&previous?.text()?)?.1.header);
    match on_previous().or_else(|| messages.latest_header()) {
        Some(header) => decider.go_on(header, messages, previous),
        None => decider.place(&marks, recall),
    }
    let TrialActivity { place, shown, .. } = &mut decider.decision.activity;
    if let Some(place) = place.as_ref().filter(|_| situation.keeps_marks && !marks.has_unique_marks) {
        shown.splice(..0, marks.shown.iter().map(|&mark| in_arm(mark, place.arm)));
    }
    Decision { marks: situation.keeps_marks.then_some(marks), ..decider.decision }
}

struct Decider<'a> {
    request: &'a Request<'a>,
    situation: &'a Situation,
    decision: Decision,
}

impl Decider<'_> {
    /// For a request with an envelope.
    fn go_on(&mut self, header: Header, mut messages: ClientMessages, previous: Option<Node>) {
        let (request, Situation { trials, room, now, call_timeout, .. }) = (self.request, self.situation);
        let is_late = messages.latest_header().unwrap_or(header).sealed_at.is_older_than(*call_timeout, *now);
        let trial = match trials.iter().find(|trial| trial_tag(trial.id) == header.trial) {
            _ if messages.has_left() => Err(LeaveCause::LeftEarlier),
            None => Err(LeaveCause::UnknownTrial),
            Some(trial) => objection_under_way(request, trial).map_or(Ok(trial), Err),
        };
        if request.continues_thread() {
            let continued = trial.ok().and_then(|trial| {
                Some((trial, restore_continuation(&mut messages, request, previous, trial, *room, is_late)?))
            });
            match continued {
                Some((trial, (restored, edit))) => self.change(
                    Rewrite { trial, setup: header.setup },
                    messages,
                    restored,
                    Vec::from_iter(edit),
                ),
                None => {
                    let activity = &mut self.decision.activity;
                    activity.place = trial.ok().map(|trial| Place { trial: trial.clone(), arm: trial.to });
                    (activity.left, self.decision.change) = (trial.err(), Change::Replay);
                }
            }
            return;
        }
        let restored = messages.restore(request, trial.ok().map(Arc::as_ref), *room, is_late);
        self.decision.dropped_thinking = messages.dropped_thinking();
        match trial {
            Ok(trial) => {
                let rewrite = Rewrite { trial, setup: header.setup };
                self.change(rewrite, messages, restored, rewrite.edits(request.root));
            }
            Err(cause) => {
                self.leave(cause);
                let (json, abandoned_pause) =
                    (messages.write(request.root, Vec::new()), restored.abandoned_pause);
                self.decision.change = Change::Body { json, hider: None, abandoned_pause };
            }
        }
    }

    /// For a request without one.
    fn place(&mut self, marks: &RequestMarks, recall: impl Fn(Mark) -> Option<Place>) {
        let Situation { offer, barred, .. } = self.situation;
        // A name may cover many histories for a long time. It draws one in only while the trial takes conversations,
        // and never one that has marks of its own.
        let name = (offer.as_ref().filter(|_| barred.is_none() && !marks.has_unique_marks))
            .and_then(|offer| marks.of_name(offer.trial.id));
        if marks.is_first {
            if let Some(offer) = offer {
                let recalled = name.and_then(recall);
                self.decision.skipped = self.join(offer, name, recalled).err();
            }
            return;
        }
        self.decision.activity.shown.extend(name);
        let Some(place) = marks.shown.iter().copied().chain(name).find_map(recall) else { return };
        if !place.is_changed() {
            self.decision.activity.place = Some(place);
        } else if self.is_bound_to_its_tools() {
            self.leave(LeaveCause::EnvelopeLost);
        } else if let Ok(rewrite) = Rewrite::for_first(self.request, &place.trial) {
            self.change_tools(rewrite);
        } else {
            self.leave(LeaveCause::Invalid);
        }
    }

    fn join(
        &mut self,
        Offer { trial, share }: &Offer,
        name: Option<Mark>,
        recalled: Option<Place>,
    ) -> Result<(), (Skipped, Option<&'static str>)> {
        self.situation.barred.map_or(Ok(()), |why| Err((why, None)))?;
        let rewrite = Rewrite::for_first(self.request, trial).map_err(|unfit| match unfit {
            Unfit::Tools => (Skipped::OtherTools, None),
            Unfit::Invalid(cause) => (Skipped::Invalid, Some(cause)),
        })?;
        // A conversation with a name gets the same arm and id on every replica.
        let lot = name.map_or(self.situation.lot, |name| name.0);
        let is_drawn = f64::from((lot >> 96) as u32) < share * 2_f64.powi(32);
        let is_changed = recalled.as_ref().map_or(is_drawn, Place::is_changed);

        let activity = &mut self.decision.activity;
        if self.situation.route == Route::Messages && !activity.only_warms_cache {
            activity.joining = Some(Joining { id: lot as i64 ^ i64::from(is_changed), share: *share });
            activity.added.extend(name);
            self.decision.is_new = recalled.is_none();
        } else if name.is_none() && *share < 1.0 {
            // A count, or a request that warms the cache, begins no conversation. It has an arm only where its
            // conversation is sure to get the same.
            return Ok(());
        }
        match is_changed {
            true => self.change_tools(rewrite),
            false => activity.place = Some(Place { trial: trial.clone(), arm: trial.to.other() }),
        }
        Ok(())
    }

    /// Whether its history has calls or thinking that would have an envelope, had they come from the changed arm.
    fn is_bound_to_its_tools(&self) -> bool {
        let mut blocks = self.request.messages.blocks.iter();
        self.request.continues_thread()
            || blocks.any(|block| block.kind == BlockKind::Call || signature_field(block.node).is_some())
    }

    fn leave(&mut self, cause: LeaveCause) {
        (self.decision.activity.left, self.decision.is_new) = (Some(cause), cause != LeaveCause::LeftEarlier);
    }

    fn change_tools(&mut self, rewrite: Rewrite) {
        let mut messages = ClientMessages::read(self.request.messages.list);
        let restored = messages.restore(self.request, Some(rewrite.trial), 0, false);
        self.change(rewrite, messages, restored, rewrite.edits(self.request.root));
    }

    fn change(
        &mut self,
        rewrite: Rewrite,
        messages: ClientMessages,
        restored: Restored,
        mut edits: Vec<Edit>,
    ) {
        let (Rewrite { trial, setup }, request) = (rewrite, self.request);
        let Restored { digest, container, fallback, abandoned_pause } = restored;
        let mut hider = None;
        // A count has no container, and its answer no blocks.
        if self.situation.route == Route::Messages {
            let unnamed = container.as_ref().filter(|_| request.container_id().is_none());
            edits.extend(unnamed.map(|id| Edit::set_container(request, id)));
            let digest = digest.unwrap_or(ScriptDigest::EMPTY);
            hider =
                Some(Box::new(Hider::new(trial.clone(), setup, request.is_on_thread(), container, digest)));
        }
        self.decision.activity.place = Some(Place { trial: trial.clone(), arm: trial.to });
        self.decision.activity.fallback = fallback.map(|fallback| fallback.cause);
        self.decision.is_new |= fallback.is_some_and(|fallback| fallback.is_new);
        self.decision.change =
            Change::Body { json: messages.write(request.root, edits), hider, abandoned_pause };
    }
}
