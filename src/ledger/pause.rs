//! A pause: code that waits for the client's tool results. Its transitions are pure, and give `None`
//! where the state does not change.
//!
//! ```text
//! Waiting ──results_sent──▶ Answering ──results_accepted──▶ Answered ──settled──▶ Settled
//!    ▲─────results_failed───────┘
//! ```

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    entry::{Entry, RETENTION_AFTER_DEADLINE, calls_weight},
    key::Key,
};
use crate::{
    accounting::{Wait, WaitCause},
    wire::{Call, Name},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PauseState {
    Waiting,
    /// The results have been sent to the API, which has not answered yet.
    Answering,
    /// The API has accepted the results.
    Answered,
    /// The API's response to the results has also been counted in the estimate.
    Settled,
}

/// Tokens rotate, so a request with any credential may end a pause. For that reason the stored entry
/// holds no container id.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pause {
    pub since: Timestamp,
    pub deadline: Timestamp,
    /// Empty if the ledger saw only the results.
    pub calls: Arc<[Call]>,
    pub state: PauseState,
    pub results_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app: Option<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Set only on the replica that saw the pause begin, until it is answered in time or overdue.
    #[serde(skip)]
    pub tracking: Option<Arc<Tracking>>,
    /// It was waiting in the shared store when this replica started.
    #[serde(skip)]
    pub is_inherited: bool,
}

/// The client has answered the pause, but without success.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Failure {
    /// When it first tried.
    first_at: Timestamp,
    /// Its latest try was refused by the gateway, and so never reached the API.
    refused: bool,
}

/// What the replica that tracks a pause's deadline knows besides.
#[derive(Debug)]
pub(super) struct Tracking {
    pub container: Option<(Key, Name)>,
    pub turns: Vec<Key>,
}

impl Pause {
    pub fn new(calls: Arc<[Call]>, since: Timestamp, deadline: Timestamp) -> Self {
        Self {
            since,
            deadline,
            calls,
            state: PauseState::Waiting,
            results_at: None,
            conversation: None,
            app: None,
            failure: None,
            tracking: None,
            is_inherited: false,
        }
    }

    fn with_state(&self, state: PauseState, results_at: Option<Timestamp>) -> Self {
        Self { state, results_at, ..self.clone() }
    }

    pub fn results_sent(&self, at: Timestamp) -> Option<Self> {
        (self.state == PauseState::Waiting).then(|| self.with_state(PauseState::Answering, Some(at)))
    }

    /// The results sent at `sent_at` were not accepted. A newer try that is under way is left alone.
    pub fn results_failed(&self, sent_at: Timestamp) -> Option<Self> {
        (self.state == PauseState::Answering && self.results_at == Some(sent_at))
            .then(|| self.failed(sent_at, false))
    }

    pub fn results_refused(&self, at: Timestamp) -> Option<Self> {
        (self.state == PauseState::Waiting).then(|| self.failed(at, true))
    }

    fn failed(&self, at: Timestamp, refused: bool) -> Self {
        let first_at = self.failure.map_or(at, |failure| failure.first_at);
        Self { failure: Some(Failure { first_at, refused }), ..self.with_state(PauseState::Waiting, None) }
    }

    /// An unknown pause gets an entry too, so that a repeat of its results is not counted again.
    pub fn results_accepted(pause: Option<&Self>, sent_at: Timestamp) -> Option<Self> {
        let unknown = Self::new(Arc::default(), sent_at, sent_at);
        let pause = pause.unwrap_or(&unknown);
        (pause.state < PauseState::Answered).then(|| pause.with_state(PauseState::Answered, Some(sent_at)))
    }

    pub fn settled(&self) -> Option<Self> {
        (self.state == PauseState::Answered).then(|| self.with_state(PauseState::Settled, self.results_at))
    }

    /// Stops tracking a pause that is overdue, or whose results the API has accepted. While the API
    /// has not answered, it may still reject them.
    pub fn tracking_ended(&self, now: Timestamp) -> Option<Self> {
        let has_ended = self.is_overdue(now) || self.state >= PauseState::Answered && self.is_in_time();
        (has_ended && self.tracking.is_some()).then(|| Self { tracking: None, ..self.clone() })
    }

    fn is_in_time(&self) -> bool {
        self.results_at.is_some_and(|at| at <= self.deadline)
    }

    pub fn is_overdue(&self, now: Timestamp) -> bool {
        now >= self.deadline && !self.is_in_time()
    }

    /// Once the results are with the API, the deadline no longer applies, however long the API takes.
    pub fn is_counting_down(&self, now: Timestamp) -> bool {
        self.state == PauseState::Waiting && now < self.deadline
    }

    /// It counts down, or will again if the API rejects its results.
    pub fn is_open(&self, now: Timestamp) -> bool {
        self.state < PauseState::Answered && now < self.deadline
    }

    pub fn cause(&self) -> WaitCause {
        match self.failure.filter(|failure| failure.first_at <= self.deadline) {
            None => WaitCause::NoResults,
            Some(Failure { refused: true, .. }) => WaitCause::Refused,
            Some(Failure { refused: false, .. }) => WaitCause::NotAccepted,
        }
    }

    /// Zero for a time before the pause, which another replica's clock can give.
    pub fn time_until(&self, then: Timestamp) -> Duration {
        then.duration_since(self.since).try_into().unwrap_or_default()
    }

    /// The tool's own time, without what failed tries added. `None` before the results are sent, and if
    /// the ledger did not see the pause begin.
    pub fn wait(&self) -> Option<Wait> {
        let results_at = self.results_at.filter(|_| !self.calls.is_empty())?;
        let first_at = self.failure.map_or(results_at, |failure| failure.first_at);
        Some(Wait { taken: self.time_until(first_at), allowed: self.time_until(self.deadline) })
    }
}

impl Entry for Pause {
    const KIND: &str = "pause";

    fn expires(&self) -> Timestamp {
        self.deadline.max(self.since) + RETENTION_AFTER_DEADLINE
    }

    fn weight(&self) -> usize {
        calls_weight(&self.calls)
            + self.conversation.as_ref().map_or(0, |id| id.len())
            + self.app.as_ref().map_or(0, |app| app.len())
            + self.tracking.as_ref().map_or(0, |_| 2 * size_of::<Tracking>())
    }

    /// Before the API accepts the results, the store is right. Afterwards the state only advances.
    fn merged(&self, stored: &Self) -> Self {
        match self.state < PauseState::Answered || self.state < stored.state {
            true => Self {
                failure: stored.failure.or(self.failure),
                ..self.with_state(stored.state, stored.results_at)
            },
            false => self.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{PauseState::*, *};

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// Begins at second 0, with its deadline at 240.
    fn waiting() -> Pause {
        let call = Call { id: "toolu_1".into(), tool: "query".into(), programmatic: true };
        let tracking = Tracking { container: None, turns: Vec::new() };
        Pause { tracking: Some(Arc::new(tracking)), ..Pause::new([call].into(), at(0), at(240)) }
    }

    fn in_each_state() -> [Pause; 4] {
        let answering = waiting().results_sent(at(10)).unwrap();
        let answered = Pause::results_accepted(Some(&answering), at(10)).unwrap();
        let settled = answered.settled().unwrap();
        [waiting(), answering, answered, settled]
    }

    fn states_after(transition: impl Fn(&Pause) -> Option<Pause>) -> [Option<PauseState>; 4] {
        in_each_state().map(|pause| transition(&pause).map(|pause| pause.state))
    }

    #[test]
    fn each_transition_applies_only_in_its_own_states() {
        assert_eq!(states_after(|pause| pause.results_sent(at(20))), [Some(Answering), None, None, None]);
        assert_eq!(states_after(|pause| pause.results_failed(at(10))), [None, Some(Waiting), None, None]);
        assert_eq!(
            states_after(|pause| Pause::results_accepted(Some(pause), at(20))),
            [Some(Answered), Some(Answered), None, None]
        );
        assert_eq!(states_after(|pause| pause.results_refused(at(20))), [Some(Waiting), None, None, None]);
        assert_eq!(states_after(Pause::settled), [None, None, Some(Settled), None]);
    }

    #[test]
    fn a_failed_try_does_not_undo_a_newer_one() {
        assert!(waiting().results_sent(at(20)).unwrap().results_failed(at(10)).is_none());
    }

    #[test]
    fn results_of_an_unknown_pause_are_accepted_once_and_have_no_wait() {
        let answered = Pause::results_accepted(None, at(10)).unwrap();
        assert_eq!(answered.wait(), None);
        assert!(Pause::results_accepted(Some(&answered), at(20)).is_none());
    }

    #[test]
    fn it_is_overdue_unless_results_were_sent_by_the_deadline() {
        assert_eq!(in_each_state().map(|pause| pause.is_overdue(at(239))), [false; 4]);
        assert_eq!(in_each_state().map(|pause| pause.is_overdue(at(240))), [true, false, false, false]);
        assert!(Pause::results_accepted(Some(&waiting()), at(241)).unwrap().is_overdue(at(242)));
    }

    #[test]
    fn it_counts_down_only_while_the_results_are_with_the_client() {
        assert_eq!(in_each_state().map(|pause| pause.is_counting_down(at(100))), [true, false, false, false]);
        assert!(waiting().results_refused(at(10)).unwrap().is_counting_down(at(100)));
    }

    #[test]
    fn the_cause_is_the_latest_failure_unless_the_first_try_was_too_late() {
        let refused = waiting().results_refused(at(10)).unwrap();
        let failed = refused.results_sent(at(20)).unwrap().results_failed(at(20)).unwrap();
        let late = waiting().results_refused(at(241)).unwrap();
        let learned = waiting().merged(&refused);
        assert_eq!(
            [waiting(), refused, failed, late, learned].map(|pause| pause.cause().as_str()),
            ["no_results", "refused", "not_accepted", "no_results", "refused"]
        );
    }

    #[test]
    fn the_time_that_a_client_takes_to_fix_a_refusal_is_not_the_tools() {
        let refused = waiting().results_refused(at(10)).unwrap();
        let wait = Pause::results_accepted(Some(&refused), at(230)).unwrap().wait().unwrap();
        assert_eq!((wait.taken.as_secs(), wait.allowed.as_secs()), (10, 240));
    }

    #[test]
    fn tracking_ends_once_when_it_is_overdue_or_answered() {
        let ends = |now| in_each_state().map(|pause| pause.tracking_ended(at(now)).is_some());
        assert_eq!(ends(100), [false, false, true, true]);
        assert_eq!(ends(300), [true, false, true, true]);
        assert!(waiting().tracking_ended(at(300)).unwrap().tracking_ended(at(301)).is_none());
    }

    #[test]
    fn a_merge_follows_the_store_but_never_takes_back_an_answer() {
        let stored = in_each_state().map(|pause| Pause { tracking: None, ..pause });
        let merged = in_each_state().map(|own| stored.each_ref().map(|stored| own.merged(stored).state));
        assert_eq!(merged[..2], [[Waiting, Answering, Answered, Settled]; 2]);
        assert_eq!(merged[2..], [[Answered, Answered, Answered, Settled], [Settled; 4]]);
        assert!(waiting().merged(&stored[1]).tracking.is_some());
    }
}
